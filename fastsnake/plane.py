"""A frame of a file, with what the file says about it."""

import dataclasses
import math
import re
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

_NUMBER = r"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_UNIT = r"((?!x\b)[^\W\d_]+?)?\s*"
_SIZE = re.compile(f"{_NUMBER}{_UNIT}(?:[x×,;]{_NUMBER}{_UNIT})?(?:/\\s*(?:px|pixel))?", re.IGNORECASE)
_SPELLINGS = {"\u03bcm": "um", "\\u00b5m": "um", "micron": "um", "micrometer": "um", "micrometre": "um", "pixel": "px"}
METRES = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "inch": 0.0254}


@dataclasses.dataclass(frozen=True)
class PixelSize:
    """The distance between rows (`height`) and between columns (`width`), in `unit`."""

    height: float = 1.0
    width: float = 1.0
    unit: str = "px"

    def __post_init__(self) -> None:
        if not all(math.isfinite(side) and 1e-30 < side < 1e30 for side in (self.height, self.width)):
            raise ValueError(f"a pixel's size must be positive and finite, not {self.height} x {self.width}")
        spelling = self.unit.casefold().removesuffix("s")
        unit = _SPELLINGS.get(spelling, spelling if spelling in METRES else self.unit)
        for name, value in ("height", float(self.height)), ("width", float(self.width)), ("unit", unit):
            object.__setattr__(self, name, value)

    @classmethod
    def parse(cls, text: str) -> "PixelSize":
        """One size or two, the rows' first.

        >>> PixelSize.parse("0.5 x 0.25 µm")
        PixelSize(height=0.5, width=0.25, unit='um')
        """
        if re.match(r"\s*\d+,\d+(?![\d.])", text):
            one, two = text.replace(",", "."), text.replace(",", "x", 1)
            raise ValueError(f"pixel size {text!r} may hold a decimal comma; write {one}, or for two sizes {two}")
        parts = _SIZE.fullmatch(text)
        if not parts or len(units := {cls(unit=each).unit for each in (parts[2], parts[4]) if each}) > 1:
            raise ValueError(f"pixel size {text!r} is not a size and a unit, such as 0.5um, or 0.5x0.25mm")
        return cls(float(parts[1]), float(parts[3] or parts[1]), units.pop() if units else "unit")


@dataclasses.dataclass(frozen=True, eq=False)
class Plane:
    """One frame of a file.

    Attributes
    ----------
    pixels : (rows, columns) or (rows, columns, channels) array
        As a viewer shows them, so that larger is brighter.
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
    """

    pixels: NDArray[Any] = dataclasses.field(repr=False)
    values: NDArray[Any] = dataclasses.field(repr=False)
    pixel_size: PixelSize = dataclasses.field(default_factory=PixelSize)
    frame: dict[str, int] = dataclasses.field(default_factory=dict)
    channel: int | None = None
    path: Path | None = None
    index: int = 0
    indices: NDArray[Any] | None = dataclasses.field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.path.name if self.path else ""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.pixels.__array__(dtype, copy=copy)


def frame_text(frame: dict[str, int]) -> str:
    """As --frame takes it."""
    return ",".join(str(index) if len(frame) == 1 else f"{axis}={index}" for axis, index in frame.items())
