"""Pictures of curves over an image."""

import io
import itertools
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from fastsnake._extras import extra
from fastsnake.core import gaps

COLOURS = "#ff3c28", "#28c8ff", "#ffd228", "#50e650", "#ff64dc", "#ff9628"
_SHORTEST, _LONGEST = 512, 2048
_GREYS = 246  # of a palette; the rest are for the curves


class Curve(Protocol):
    @property
    def rings(self) -> Sequence[NDArray[np.float64]]: ...
    @property
    def closed(self) -> bool: ...


class Backdrop:
    """An image at full contrast, resized by a whole factor to be viewable; or without one, a dark frame."""

    def __init__(self, image: gaps.Image | None, shape: tuple[int, int], longest: int = _LONGEST) -> None:
        self.skip, self._zoom = -(-max(shape) // longest), -(-_SHORTEST // max(shape))
        image = image or gaps.Image(np.broadcast_to(np.uint8(0), shape), None)
        window = np.s_[:: self.skip, :: self.skip]
        hidden = image.gaps(window)
        self.shown = _stretched(np.atleast_3d(image.values[window]), None if hidden is None else np.atleast_3d(hidden))

    def beneath(self, curves: Iterable[Curve], colours: Sequence[str] = COLOURS, fineness: int = 400) -> Image.Image:
        is_grey = self.shown.ndim == 2
        picture = Image.fromarray(self.shown)
        if is_grey:  # a third of the bytes to draw on and to compress
            inks = [ImageColor.getrgb(colour) for colour in dict.fromkeys(colours)]
            picture.putpalette(bytes(itertools.chain(np.arange(_GREYS).repeat(3).tolist(), *inks)))
        if self._zoom > 1:
            picture = picture.resize(
                (picture.width * self._zoom, picture.height * self._zoom), Image.Resampling.NEAREST
            )
        pen, width = ImageDraw.Draw(picture), max(2, max(picture.size) // fineness)
        for curve, colour in zip(curves, itertools.cycle(colours)):
            # Pillow takes (x, y) and drops fractions, so its pixel centres are at halves.
            for path in _paths(curve):
                corners = (path[:, ::-1] / self.skip + 0.5) * self._zoom
                pen.line(corners.clip(-1e5, 1e5).ravel().tolist(), colour, width)
        return picture


def _paths(curve: Curve) -> list[NDArray[np.float64]]:
    return [np.concatenate([ring, ring[: int(curve.closed)]]) for ring in curve.rings]


def _stretched(channels: NDArray[Any], hidden: gaps.Mask | None) -> NDArray[np.uint8]:
    """Grey, or the first three channels as RGB. A few hot pixels do not darken the rest, and gaps are black."""
    if hidden is not None:
        channels = np.where(hidden, 0 if hidden.all() else channels[~hidden].min(), channels)
    colours = (
        channels[..., 0] if channels.shape[2] == 1 else channels[..., [0, 1, 0] if channels.shape[2] == 2 else slice(3)]
    )
    with np.errstate(all="ignore"):
        skip = 1 + max(colours.shape) // 200
        sample = np.sort(colours[::skip, ::skip].astype(np.float64), axis=None)
        low, high = sample[sample.size // 2000], sample[-1 - sample.size // 2000]
        if low == high:
            low, high = np.float64(colours.min()), np.float64(colours.max())
        is_bytes = colours.dtype == np.uint8
        shown = (np.arange(256) if is_bytes else colours) - low
        shown *= (255 if colours.ndim == 3 else _GREYS - 1) / (high - low or 1)
        levels = np.fmin(np.fmax(shown, 0), 255 if colours.ndim == 3 else _GREYS - 1).astype(np.uint8, order="C")
    return (
        np.frombuffer(colours.tobytes().translate(levels.tobytes()), np.uint8).reshape(colours.shape)
        if is_bytes
        else levels
    )


def png(pixels: NDArray[Any] | Image.Image) -> bytes:
    # Looking only for runs is three times as fast, and does as well on pictures.
    if isinstance(pixels, Image.Image) and pixels.mode == "P":
        pixels.save(file := io.BytesIO(), "PNG", compress_level=1, compress_type=zlib.Z_RLE)
        return file.getvalue()
    options = {"level": 1, "strategy": zlib.Z_RLE, "filter": imagecodecs.PNG.FILTER.UP}  # Pillow would try every filter
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), **options))


def current_axes() -> Any:
    return extra("matplotlib.pyplot", "plot").gca()


def on_axes(
    curves: Sequence[Curve], shape: tuple[int, int], image: gaps.Image | None, ax: Any, style: dict[str, Any]
) -> None:
    if image is not None:
        backdrop = Backdrop(image, shape)
        half, (bottom, right) = backdrop.skip / 2, np.multiply(backdrop.shown.shape[:2], backdrop.skip)
        ax.imshow(backdrop.shown, cmap="gray", vmin=0, vmax=255, extent=(-half, right - half, bottom - half, -half))
    if image is not None or not ax.has_data():
        ax.set(xlim=(-0.5, shape[1] - 0.5), ylim=(shape[0] - 0.5, -0.5), aspect="equal")
    colours = itertools.islice(itertools.cycle(COLOURS), len(ax.lines), None)
    for curve, colour in zip(curves, colours, strict=False):
        # One line for each, with a break between its rings.
        path = np.concatenate([np.empty((0, 2)), *(each for path in _paths(curve) for each in (path, [[np.nan] * 2]))])
        ax.plot(*path[:-1].T[::-1], **({} if "c" in style else {"color": colour}) | style)
