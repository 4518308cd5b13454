"""Libraries that are not installed by default."""

import importlib
from typing import Any

_PACKAGES = {"cv2": "opencv-python-headless", "skimage": "scikit-image"}


def extra(module: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    top = module.partition(".")[0]
    package = _PACKAGES.get(top, top)
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(f"{purpose} needs {package}; install it with: pip install {package}") from None
