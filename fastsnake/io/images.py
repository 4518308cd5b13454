"""Read image files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps


def read_image(path: Path) -> NDArray[Any]:
    """The pixels, upright as a viewer shows them."""
    try:
        with Image.open(path) as picture:
            # A camera's MPO file is one photograph with previews attached.
            if picture.format != "MPO" and getattr(picture, "is_animated", False):
                raise ValueError("it holds several frames; save the one to outline as its own file")
            upright = ImageOps.exif_transpose(picture)
            # In other modes the stored numbers are palette indices or inks, not brightness.
            is_plain = upright.mode in ("1", "L", "LA", "F", "RGB", "RGBA") or upright.mode.startswith("I")
            return np.asarray(upright if is_plain else upright.convert("RGBA"))
    except (Image.DecompressionBombError, SyntaxError) as error:
        raise ValueError(str(error)) from error
