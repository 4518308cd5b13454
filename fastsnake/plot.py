"""Pictures of contours."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from fastsnake.contour import Contour
from fastsnake.io.images import open_picture

_SHORTEST, _LONGEST = 512, 2048
_COLOUR = (255, 60, 40)
_NOTE = "fastsnake"


def overlay_png(image: NDArray[Any], contour: Contour, note: str) -> bytes:
    """The contour over the image, which is stretched to full contrast and resized by a whole factor to be viewable."""
    channels = np.atleast_3d(image)
    skip = -(-max(contour.shape) // _LONGEST)
    zoom = -(-_SHORTEST // max(contour.shape))
    shown = channels[::skip, ::skip, : 3 if channels.shape[2] >= 3 else 1].astype(np.float32)
    shown -= shown.min()
    shown *= 255 / (shown.max() or 1)
    if channels.shape[2] in (2, 4):  # over grey, as the shape may lie in the alpha channel alone
        alpha = channels[::skip, ::skip, -1:]
        shown = 128 + (shown - 128) * (alpha / (alpha.max() or 1))
    picture = Image.fromarray(np.broadcast_to(shown.astype(np.uint8), (*shown.shape[:2], 3)))
    picture = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
    if len(contour.points):
        # Pillow takes (x, y) and drops fractions, so its pixel centres are at halves.
        corners = (contour.points[:, ::-1] / skip + 0.5) * zoom
        ImageDraw.Draw(picture).line(
            corners.ravel().tolist() + corners[0].tolist() * contour.closed,
            _COLOUR,
            width=max(2, max(picture.size) // 400),
        )
    file, text = BytesIO(), PngInfo()
    text.add_text(_NOTE, note)
    picture.save(file, "PNG", compress_level=1, pnginfo=text)
    return file.getvalue()


def note_in(path: Path) -> str:
    """That of an overlay; empty if the file is not one, or not whole."""
    try:
        with open_picture(path) as picture:
            picture.verify()
            return str(picture.info.get(_NOTE, ""))
    except (OSError, ValueError):
        return ""
