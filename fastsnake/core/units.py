"""The one table of units of length, and the size of a pixel."""

import dataclasses
import math
import re
from typing import Any

METRES = {
    **{"fm": 1e-15, "pm": 1e-12, "angstrom": 1e-10, "nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "dm": 0.1},
    **{"m": 1.0, "km": 1e3, "thou": 2.54e-5, "inch": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
}
PIXELS, UNNAMED = "px", "unit"

_PREFIXES = {"femto": "f", "pico": "p", "nano": "n", "micro": "u", "milli": "m", "centi": "c", "deci": "d", "kilo": "k"}
# In lower case and the singular. ImageJ writes other letters than ASCII's as escapes.
_SPELLINGS = {
    **{
        f"{word}{metre}": f"{letter}m"
        for word, letter in (_PREFIXES | {"": ""}).items()
        for metre in ("meter", "metre")
    },
    **dict.fromkeys(["\u03bcm", "\\u00b5m", "\\u03bcm", "micron"], "um"),
    **dict.fromkeys(["å", "\\u00c5", "\\u212b", "ångström"], "angstrom"),
    **{"in": "inch", "inche": "inch", "foot": "ft", "feet": "ft", "yard": "yd", "mile": "mi", "pixel": PIXELS},
    **{unit: unit for unit in (*METRES, PIXELS)},
}
_NUMBER = r"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_UNIT = r"((?!x\b)[^\W\d_]+?)?\s*"
_SIZE = re.compile(f"{_NUMBER}{_UNIT}(?:[x×,;]{_NUMBER}{_UNIT})?(?:/\\s*(?:px|pixel))?", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class PixelSize:
    """The distance between rows (`height`) and between columns (`width`), in `unit`."""

    height: float = 1.0
    width: float = 1.0
    unit: str = PIXELS

    def __post_init__(self) -> None:
        if not all(math.isfinite(side) and 1e-30 < side < 1e30 for side in (self.height, self.width)):
            raise ValueError(f"a pixel's size must be positive and finite, not {self.height} x {self.width}")
        for name, value in ("height", float(self.height)), ("width", float(self.width)), ("unit", _spelt(self.unit)):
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
        if not parts or len(units := {_spelt(each) for each in (parts[2], parts[4]) if each}) > 1:
            raise ValueError(f"pixel size {text!r} is not a size and a unit, such as 0.5um, or 0.5x0.25mm")
        return cls(float(parts[1]), float(parts[3] or parts[1]), units.pop() if units else UNNAMED)


def _spelt(unit: str) -> str:
    """As the table has it; any other is left as it is."""
    word = unit.strip().casefold()
    return _SPELLINGS.get(word.removesuffix("s") if len(word) > 2 else word, unit)


UNKNOWN_SIZE = PixelSize()


def ratio(unit: str, other: str) -> float:
    """How many of the other make one; NaN if that is unknown."""
    unit, other = _spelt(unit), _spelt(other)
    return 1.0 if unit == other else METRES.get(unit, math.nan) / METRES.get(other, math.nan)


def stated_size(height: Any, width: Any, unit: str, height_unit: str | None = None) -> PixelSize | None:
    """From a file's numbers, in the width's unit; None if they are missing or make no sense."""
    try:
        height = float(height) * ratio(height_unit or unit, unit)
        return PixelSize(float(f"{height:.7g}"), float(f"{float(width):.7g}"), unit)
    except (TypeError, ValueError):
        return None


def stated_aspect(height: Any, width: Any) -> PixelSize | None:
    """Where only their ratio is known. The shorter side is then one px."""
    size = None if height == width else stated_size(height, width, PIXELS)
    shorter = min(size.height, size.width) if size else 1
    return size and stated_size(size.height / shorter, size.width / shorter, PIXELS)
