"""A frame of a file, with what the file says about it."""

import dataclasses
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fastsnake.core.units import UNKNOWN_SIZE, PixelSize


@dataclasses.dataclass(frozen=True, eq=False)
class Plane:
    """One frame of a file.

    Attributes
    ----------
    pixels : (rows, columns) or (rows, columns, channels) array
        As a viewer shows them, so that larger is brighter. If the file says that some are not image, it is masked.
    values : array
        What to measure: `pixels`, unless the file holds physical values that it shows as a negative.
    pixel_size : PixelSize
    frame : dict
        Its index along each axis of a stack, such as {"T": 2, "Z": 0}.
    channel : int or None
    path : Path or None
        The file's.
    index : int
        From `read_frames`: its place along the axis that they run over.
    indices : array or None
        Of a file with a palette, each pixel's entry.
    alpha : array or None
        Of a file with transparency, each pixel's opacity.
    axes : dict
        The length of each of the file's axes besides rows and columns, such as {"T": 9, "C": 2}.
    """

    pixels: NDArray[Any] = dataclasses.field(repr=False)
    values: NDArray[Any] = dataclasses.field(repr=False)
    pixel_size: PixelSize = UNKNOWN_SIZE
    frame: dict[str, int] = dataclasses.field(default_factory=dict)
    channel: int | None = None
    path: Path | None = None
    index: int = 0
    indices: NDArray[Any] | None = dataclasses.field(default=None, repr=False)
    alpha: NDArray[Any] | None = dataclasses.field(default=None, repr=False)
    axes: dict[str, int] = dataclasses.field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.name if self.path else ""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.pixels.__array__(dtype, copy=copy)


def frame_text(frame: dict[str, int]) -> str:
    """As --frame takes it."""
    return ",".join(str(index) if len(frame) == 1 else f"{axis}={index}" for axis, index in frame.items())
