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
from fastsnake.io.stacks.axes import ALL, CHANNEL, UNNAMED, Axes, Channel, Frame, parsed_channel
from fastsnake.plane import METRES, PixelSize, Plane

_MOST_FRAMES, _MOST_BYTES = 1 << 24, 16 << 30
_FINEST_PRINT = 1200.5  # dots an inch; up to this, a resolution is usually a program's default


class Decoded(NamedTuple):
    values: NDArray[Any]  # (rows, columns), or with colours and alpha last
    pixel_size: PixelSize | None = None
    is_negative: bool = False  # whether larger values are shown darker
    indices: NDArray[Any] | None = None  # into the palette that gave the values


class PastTheEnd(ValueError):
    """From a file that does not know its length."""


class Stack:
    """An open file whose header has been read. A subclass sets `axes`, and decodes."""

    axes: Axes

    def __init__(self, file: IO[bytes], closing: contextlib.ExitStack) -> None:
        self.file, self.closing, self.length = file, closing, file.seek(0, io.SEEK_END)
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

    def plane(self, frame: Frame, channel: Channel, path: Path) -> Plane:
        channel = parsed_channel(channel)
        # A file that does not say what its pages are may hold channels.
        if channel is not None and frame is None and list(self.axes.sizes) == [UNNAMED]:
            return self._plane({}, channel, UNNAMED, path)
        return self._plane(self.axes.one_place(frame, channel), channel, CHANNEL, path)

    def planes(self, frame: Frame, channel: Channel, path: Path) -> Iterator[Plane]:
        channel = parsed_channel(channel)
        with contextlib.suppress(PastTheEnd):
            for index, place in self.axes.run(frame, channel):
                yield dataclasses.replace(self._plane(place, channel, CHANNEL, path), index=index)

    def _plane(self, place: dict[str, int], channel: Channel, axis: str, path: Path) -> Plane:
        count = self.axes.sizes.get(axis)
        if count and (count > 3 if channel == ALL else int(channel or 0) >= count):
            cause = "at most 3 channels can be used together" if channel == ALL else f"there is no channel {channel}"
            raise ValueError(f"{cause}: {self.axes}")
        indices = range(count) if count and channel == ALL else [int(channel or 0) if count else 0]
        with library_faults():
            parts = [self.decode(place | {axis: index}) for index in indices]
        values, pixel_size, is_negative, entries = parts[0]
        if len(parts) > 1:
            layers = [part.values for part in parts]
            # The second of a pair would be taken for alpha. Their mean as a third leaves the mean intensity as it is.
            values = np.dstack(
                layers if len(layers) > 2 else [*layers, np.mean(layers, 0, np.result_type(values, "f4"))]
            )
        elif count or not isinstance(channel, int):
            values = _without_hidden(values)
        elif channel < (colours := np.atleast_3d(values)).shape[2]:
            values = np.ascontiguousarray(colours[..., channel])
        else:
            raise ValueError(f"there is no channel {channel}: it has {colours.shape[2]}, counted from 0")
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        # Integers may wrap on the way, but end in range.
        pixels = values.max() - (values - values.min()) if is_negative else values
        chosen = channel if isinstance(channel, int) else None
        return Plane(pixels, values, pixel_size or PixelSize(), place, chosen, path, indices=entries)


def _without_hidden(values: NDArray[Any]) -> NDArray[Any]:
    """No alpha channel that says nothing, and no colour where it cannot be seen."""
    if values.ndim == 3 and values.shape[2] in (2, 4):
        alpha = values[..., -1:]
        values = values[..., :-1] if alpha.min() == alpha.max() else values * (alpha != 0)
    return values[..., 0] if values.ndim == 3 and values.shape[2] == 1 else values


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


def stated_size(height: Any, width: Any, unit: str) -> PixelSize | None:
    """None if the file's numbers are missing or make no sense."""
    try:
        return PixelSize(float(f"{float(height):.7g}"), float(f"{float(width):.7g}"), unit)
    except (TypeError, ValueError):
        return None


def size_from_dpi(down: float, across: float) -> PixelSize | None:
    if not min(down, across) > _FINEST_PRINT:
        return None
    microns = METRES["inch"] / METRES["um"]
    return stated_size(microns / down, microns / across, "um")


def upright(decoded: Decoded, orientation: object) -> Decoded:
    """By the orientation tag that TIFF and EXIF share."""
    is_swapped, size = orientation in (5, 6, 7, 8), decoded.pixel_size
    flips = np.s_[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]

    def turned(array: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray((array.swapaxes(0, 1) if is_swapped else array)[flips])

    size = PixelSize(size.width, size.height, size.unit) if size and is_swapped else size
    return Decoded(
        turned(decoded.values), size, decoded.is_negative, None if decoded.indices is None else turned(decoded.indices)
    )


def through_palette(indices: NDArray[Any], palette: NDArray[Any]) -> NDArray[Any]:
    """`palette` is (entries, colours). A grey one gives grey; only true shades of grey keep 16 bits."""
    is_grey = (palette == palette[:, :1]).all()
    if palette.max() > 255 and (not is_grey or ((palette % 256 == 0) | (palette % 257 == 0)).all()):
        palette = (palette >> 8).astype(np.uint8)
    return (palette[:, 0] if is_grey else palette).take(indices, axis=0, mode="clip")
