"""Libraries that are not installed by default."""

import importlib
from typing import Any


def extra(module: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(f"{purpose} needs {package}; install it with: pip install {package}") from None
