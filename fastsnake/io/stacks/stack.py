"""What every image reader has in common."""

import contextlib
import dataclasses
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import require_within_limits
from fastsnake.core.gaps import Mask, masked, without_alpha
from fastsnake.core.units import UNKNOWN_SIZE, PixelSize, ratio, stated_aspect, stated_size
from fastsnake.io.stacks.axes import ALL, CHANNEL, UNNAMED, Axes, Channel, Frame, parsed_channel
from fastsnake.plane import Plane

_MOST_FRAMES, _MOST_BYTES = 1 << 24, 16 << 30
# In dots an inch. Programs write a resolution up to this as a default, or for printing; and these in any unit.
_FINEST_PRINT, _USUAL_DEFAULTS = (
    1200.5,
    (1, 2.54, 72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200),
)


class Decoded(NamedTuple):
    values: NDArray[Any]  # (rows, columns), or with colours last
    pixel_size: PixelSize | None = None
    is_negative: bool = False  # whether larger values are shown darker
    indices: NDArray[Any] | None = None  # into the palette that gave the values
    has_alpha: bool = False  # whether the last of the colours is that
    padding: Mask | None = None  # the pixels that the file marks as holding no data


class PastTheEnd(ValueError):
    """From a file that does not know its length."""


class Stack:
    """An open file whose header has been read. A subclass sets `axes`, and decodes."""

    axes: Axes

    def __init__(self, file: IO[bytes], path: Path, closing: contextlib.ExitStack) -> None:
        self.file, self.path, self.closing, self.length = file, path, closing, file.seek(0, io.SEEK_END)
        self._colours: Decoded | None = None  # of the last plane, if it is one of them
        file.seek(0)
        self.read_header()

    def read_header(self) -> None:
        raise NotImplementedError

    def decode(self, place: dict[str, int]) -> Decoded:
        raise NotImplementedError

    def describe(self, sizes: dict[str, int], shape: tuple[int, int]) -> None:
        require_size(shape)
        if not 0 < math.prod(sizes.values()) <= _MOST_FRAMES or not min(shape) > 0:
            raise Refusal(f"it holds no pixels, or over {_MOST_FRAMES:,} frames")
        self.axes = Axes({axis: size for axis, size in sizes.items() if size > 1}, shape)

    def require_bytes(self, end: int) -> None:
        if end > self.length:
            raise Refusal(f"it is cut short: its header describes {end:,} bytes, but it has {self.length:,}")

    def plane(self, frame: Frame, channel: Channel) -> Plane:
        channel = parsed_channel(channel)
        # A file that does not say what its pages are may hold channels.
        if channel is not None and frame is None and list(self.axes.sizes) == [UNNAMED]:
            return self._plane({}, channel, UNNAMED)
        return self._plane(self.axes.one_place(frame, channel), channel, CHANNEL)

    def planes(self, frame: Frame, channel: Channel) -> Iterator[Plane]:
        channel = parsed_channel(channel)
        with contextlib.suppress(PastTheEnd):
            for index, place in self.axes.run(frame, channel):
                yield dataclasses.replace(self._plane(place, channel, CHANNEL), index=index)

    def channels_beside(self, plane: Plane) -> Iterator[NDArray[Any]]:
        """If the last plane is one channel of several, the values of each, one at a time."""
        if plane.channel is not None and CHANNEL in plane.axes:
            axis = CHANNEL if CHANNEL in self.axes.sizes else UNNAMED
            for index in range(plane.axes[CHANNEL]):
                yield (plane if index == plane.channel else self._plane(plane.frame, index, axis)).values
        elif self._colours:
            yield _shown(self._colours)[1]

    def _plane(self, place: dict[str, int], channel: Channel, axis: str) -> Plane:
        count, chosen = self.axes.sizes.get(axis), channel if isinstance(channel, int) else None
        if count and (chosen or 0) >= count:
            raise ValueError(f"there is no channel {channel}: {self.axes}")
        indices = range(count) if count and channel == ALL else [chosen or 0 if count else 0]
        with library_faults():
            decoded = self.decode(place | {axis: indices[0]})
            if len(indices) > 1:
                require_decodable((len(indices), *decoded.values.shape), decoded.values.dtype)
                decoded = _together([decoded, *(self.decode(place | {axis: index}) for index in indices[1:])])
        self._colours = None
        if chosen is not None and not count:
            self._colours, decoded = decoded, _one_colour(decoded, chosen)
        (pixels, values, alpha), size = _shown(decoded), decoded.pixel_size or UNKNOWN_SIZE
        sizes = {CHANNEL if name == axis else name: length for name, length in self.axes.sizes.items()}
        return Plane(pixels, values, size, place, chosen, self.path, indices=decoded.indices, alpha=alpha, axes=sizes)


def _together(parts: list[Decoded]) -> Decoded:
    if len({part.values.shape for part in parts}) > 1:
        raise Refusal("its pages differ in size, and so are not channels of one image")
    layers = [_shown(part)[1] for part in parts]
    is_masked = any(map(np.ma.is_masked, layers))
    padding = np.dstack([*map(np.ma.getmaskarray, layers)]) if is_masked else None
    return Decoded(np.dstack([*map(np.asarray, layers)]), parts[0].pixel_size, parts[0].is_negative, padding=padding)


def _one_colour(decoded: Decoded, channel: int) -> Decoded:
    colours = np.atleast_3d(decoded.values)
    if channel >= colours.shape[2]:
        raise ValueError(f"there is no channel {channel}: it has {colours.shape[2]}, counted from 0")
    if decoded.has_alpha and channel < colours.shape[2] - 1:
        return decoded._replace(values=colours[..., [channel, -1]])
    return decoded._replace(values=np.ascontiguousarray(colours[..., channel]), has_alpha=False)


def _shown(decoded: Decoded) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None]:
    """A plane's pixels, values and alpha."""
    values = decoded.values.astype(decoded.values.dtype.newbyteorder("="), copy=False)
    if decoded.has_alpha:
        return without_alpha(values)
    stored = values[..., 0] if values.shape[2:] == (1,) else values
    values = stored if decoded.padding is None else masked(stored, decoded.padding)
    if not decoded.is_negative:
        return values, values, None
    seen = values.compressed() if isinstance(values, np.ma.MaskedArray) else values
    seen = seen[np.isfinite(seen)] if seen.dtype.kind == "f" else seen
    # Integers may wrap on the way, but end in range.
    return seen.max() - (values - seen.min()) if seen.size else values, values, None


class Refusal(ValueError):
    """Our own words, which `library_faults` lets through."""


@contextlib.contextmanager
def library_faults() -> Iterator[None]:
    """Decoders meet a damaged file with every kind of exception."""
    try:
        yield
    except (Refusal, PastTheEnd, MemoryError, ModuleNotFoundError):
        raise
    except Exception as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        raise ValueError(f"it is cut short or damaged ({cause or type(error).__name__})") from error


def require_size(shape: tuple[int, int]) -> None:
    try:
        require_within_limits(*shape, "it")
    except ValueError as error:
        raise Refusal(str(error)) from None


def require_decodable(shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> None:
    """Of a block that must be decoded at once."""
    if dtype is None or dtype.kind not in "biuf":
        raise Refusal(f"its values are {dtype or 'of an unknown type'}, not real numbers")
    if math.prod(shape) * dtype.itemsize > _MOST_BYTES:
        raise Refusal(f"a frame of it would take over {_MOST_BYTES >> 30} GiB")


def size_from_resolution(down: float, across: float, unit: str | None) -> PixelSize | None:
    """From dots for each unit. One that does not tell a real size still tells the pixels' shape."""
    if not min(down, across) > 0:
        return None
    per_inch = min(down, across) * ratio("inch", unit or "")
    if unit == "inch":
        is_real = per_inch > _FINEST_PRINT
    else:
        is_real = unit is not None and not any(math.isclose(per_inch, usual, rel_tol=1e-3) for usual in _USUAL_DEFAULTS)
    if not (unit and is_real):
        return stated_aspect(1 / down, 1 / across)
    shown = "um" if per_inch > _FINEST_PRINT else "mm"
    return stated_size(ratio(unit, shown) / down, ratio(unit, shown) / across, shown)


def upright(decoded: Decoded, orientation: object) -> Decoded:
    """By the orientation tag that TIFF and EXIF share."""
    is_swapped, size = orientation in (5, 6, 7, 8), decoded.pixel_size
    flips = np.s_[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]

    def turned(array: Any) -> Any:
        return None if array is None else np.ascontiguousarray((array.swapaxes(0, 1) if is_swapped else array)[flips])

    size = PixelSize(size.width, size.height, size.unit) if size and is_swapped else size
    return decoded._replace(
        values=turned(decoded.values), pixel_size=size, indices=turned(decoded.indices), padding=turned(decoded.padding)
    )


def through_palette(indices: NDArray[Any], palette: NDArray[Any]) -> NDArray[Any]:
    """`palette` is (entries, colours). A grey one gives grey; only true shades of grey keep 16 bits."""
    is_grey = (palette == palette[:, :1]).all()
    if palette.max() > 255 and (not is_grey or ((palette % 256 == 0) | (palette % 257 == 0)).all()):
        palette = (palette >> 8).astype(np.uint8)
    return (palette[:, 0] if is_grey else palette).take(indices, axis=0, mode="clip")
