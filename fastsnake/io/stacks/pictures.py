"""PNG, JPEG, GIF and the like, through Pillow."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base

from fastsnake._inputs import MAX_PIXELS
from fastsnake.io.stacks.axes import UNNAMED
from fastsnake.io.stacks.stack import Decoded, Refusal, Stack, size_from_resolution, through_palette, upright

_FORMATS = "PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "JPEG2000", "TGA"
_REMARKED = {"interlace", "icc_profile", "chromaticity", "srgb", "gamma", "transparency", "exif"}
_TAIL = 1 << 24  # bytes; a phone may append a short video to a JPEG
_LIMIT_LOCK = threading.Lock()


class Picture(Stack):
    def read_header(self) -> None:
        self._picture: Any = self._opened()
        self._start = self.file.tell()
        # A camera's MPO file is one photograph with previews attached.
        self._count = 1 if self._picture.format == "MPO" else getattr(self._picture, "n_frames", 1)
        self.describe({UNNAMED: self._count}, self._picture.size[::-1])
        if self._picture.format == "PNG":  # far quicker than finding out by decoding
            self._picture.verify()
            self._picture = self._opened()
        elif self._picture.format == "JPEG":
            self._require_end_marker()

    def _opened(self) -> Any:
        try:
            with _our_limit():
                return Image.open(self.file, formats=_FORMATS)
        except UnidentifiedImageError:
            known = "TIFF, DICOM, .npy, " + ", ".join(_FORMATS)
            raise Refusal(f"it is not a picture in a known format ({known}), or its header is damaged") from None
        except Image.DecompressionBombError:
            raise Refusal(f"it has more pixels than the limit, {MAX_PIXELS:,}") from None

    def _require_end_marker(self) -> None:
        for end in range(self.length, self._start, -_TAIL):
            first = self.file.seek(max(end - _TAIL - 1, self._start))
            if b"\xff\xd9" in self.file.read(end - first):
                return
        raise Refusal("it is cut short: its JPEG data has no end")

    def decode(self, place: dict[str, int]) -> Decoded:
        picture = self._picture
        picture.seek(place.get(UNNAMED, 0))
        values = self._at_full_depth() if self._count == 1 else None
        if values is None:
            # A GIF's first frame has a palette, and the others do not.
            values = _pixels(picture.convert("RGBA") if picture.format == "GIF" and self._count > 1 else picture)
        if (
            picture.mode != "P" and values.shape[2:] in ((), (3,)) and "transparency" in picture.info
        ):  # one clear colour
            is_clear = (np.atleast_3d(values) == picture.info["transparency"]).all(2)
            values = np.dstack([values, ~is_clear * values.dtype.type(255)])
        info = picture.info
        across, down = info.get("dpi") or info.get("aspect") or info.get("jfif_density") or (0, 0)
        size = size_from_resolution(float(down), float(across), "inch" if "dpi" in info else None)
        # For a PNG, Pillow's getexif would decode the pixels, to look behind them.
        orientation = Image.Image.getexif(picture).get(Base.Orientation)
        indices = np.asarray(picture) if picture.mode == "P" else None
        return upright(Decoded(values, size, False, indices, values.shape[2:] in ((2,), (4,))), orientation)

    def _at_full_depth(self) -> NDArray[Any] | None:
        """What Pillow would cut to 8 bits, or stretch."""
        picture, tile = self._picture, self._picture.tile[0] if self._picture.tile else None
        # libpng is the faster too, but prints remarks on interlacing and colour profiles.
        is_plain = (
            picture.mode in ("L", "RGB", "RGBA")
            and tile
            and tile.args == picture.mode
            and not _REMARKED & picture.info.keys()
        )
        if picture.format == "JPEG2000" or (picture.format == "PNG" and tile and (is_plain or ";16" in tile.args)):
            self.file.seek(0)
            return (imagecodecs.png_decode if picture.format == "PNG" else imagecodecs.jpeg2k_decode)(self.file.read())
        if tile and tile.codec_name == "ppm":
            shape = picture.height, picture.width, len(picture.getbands())
            self.file.seek(tile.offset)
            return np.ndarray(shape, ">u2" if tile.args[-1] > 255 else "u1", self.file.read())
        if tile and tile.codec_name == "ppm_plain" and picture.mode != "1":
            stretch = (65535 if picture.mode == "I" else 255) / tile.args[-1]
            return np.rint(np.asarray(picture) / stretch).astype(np.uint16 if tile.args[-1] > 255 else np.uint8)
        return None


@contextlib.contextmanager
def _our_limit() -> Iterator[None]:
    """Pillow's own, of 179 megapixels, guards the rest of the process, so it is lifted only to read a header."""
    with _LIMIT_LOCK:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def _pixels(picture: Image.Image) -> NDArray[Any]:
    if picture.mode == "P" and not picture.has_transparency_data:
        indices = np.asarray(picture)
        return through_palette(indices, np.array(picture.getpalette(), np.uint8).reshape(-1, 3))
    if picture.mode in ("L", "LA", "F", "RGB", "RGBA") or picture.mode.startswith("I"):
        return np.asarray(picture)
    return np.asarray(picture.convert("L" if picture.mode == "1" else "RGBA"))
