"""Read image files."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import SAMPLEFORMAT


def read_image(path: str | PathLike[str]) -> NDArray[Any]:
    """A picture's pixels as a viewer shows them: upright, and with any palette applied."""
    try:
        with Image.open(path) as picture:
            # A camera's MPO file is one photograph with previews attached.
            if picture.format != "MPO" and getattr(picture, "is_animated", False):
                raise ValueError("it holds several frames; save the one to outline as its own file")
            # Pillow reads signed bytes as unsigned, and keeps only the high byte of 16-bit colour.
            is_signed = picture.mode == "L" and getattr(picture, "tag_v2", {}).get(SAMPLEFORMAT) == (2,)
            is_reduced = picture.mode.startswith("RGB") and any(";16" in str(tile.args) for tile in picture.tile)
            upright = ImageOps.exif_transpose(picture)
            # In other modes the stored numbers are palette indices or inks, not brightness.
            is_plain = upright.mode in ("1", "L", "LA", "F", "RGB", "RGBA") or upright.mode.startswith("I")
            pixels = np.asarray(upright if is_plain else upright.convert("RGBA"))
    except UnidentifiedImageError:
        raise ValueError("it is not a picture, or not in a format and pixel type that Pillow reads") from None
    except (Image.DecompressionBombError, SyntaxError) as error:
        raise ValueError(str(error)) from error
    if is_reduced and np.ptp(pixels[..., :3]) < 64:
        raise ValueError("its 16-bit colour is too dim to survive Pillow's reduction to 8 bits; save it as 16-bit grey")
    return pixels.view(np.int8) if is_signed else pixels
