"""Read image files."""

import contextlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import SAMPLEFORMAT

MAX_FILE_BYTES = 2 << 30

Source = str | PathLike[str] | IO[bytes]


def read_image(path: Source) -> NDArray[Any]:
    """A picture's pixels as a viewer shows them: upright, and with any palette applied."""
    with open_picture(path) as picture:
        # A camera's MPO file is one photograph with previews attached.
        if picture.format != "MPO" and getattr(picture, "is_animated", False):
            raise ValueError("it holds several frames; save the one to outline as its own file, or use track")
        return pixels_of(picture)


def read_bytes(path: Path) -> bytes:
    """A picture's file, to be decoded by a worker."""
    if path.is_char_device() or path.is_block_device() or path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is not a picture of at most {MAX_FILE_BYTES >> 30} GiB")
    return path.read_bytes()


@contextlib.contextmanager
def open_picture(path: Source) -> Iterator[ImageFile.ImageFile]:
    try:
        with Image.open(path) as picture:
            yield picture
    except UnidentifiedImageError:
        raise ValueError(
            "it is not a picture, or not in a format and pixel type that Pillow reads, as float64 is not"
        ) from None
    except (Image.DecompressionBombError, SyntaxError) as error:
        raise ValueError(str(error)) from error


def pixels_of(picture: Image.Image) -> NDArray[Any]:
    # Pillow reads signed bytes as unsigned, and keeps only the high byte of 16-bit colour.
    is_signed = picture.mode == "L" and getattr(picture, "tag_v2", {}).get(SAMPLEFORMAT) == (2,)
    is_reduced = picture.mode.startswith("RGB") and any(
        ";16" in str(tile.args) for tile in getattr(picture, "tile", ())
    )
    upright = ImageOps.exif_transpose(picture) if picture.getexif().get(Base.Orientation, 1) != 1 else picture
    # In other modes the stored numbers are palette indices or inks, not brightness.
    is_plain = upright.mode in ("1", "L", "LA", "F", "RGB", "RGBA") or upright.mode.startswith("I")
    pixels = np.asarray(upright if is_plain else upright.convert("RGBA"))
    if is_reduced and np.ptp(pixels[..., :3]) < 64:
        raise ValueError("its 16-bit colour is too dim to survive Pillow's reduction to 8 bits; save it as 16-bit grey")
    return pixels.view(np.int8) if is_signed else pixels
