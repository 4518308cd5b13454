"""ImageJ's calibration of values, as its Analyze > Calibrate stores it in a TIFF's description."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake.io.stacks.stack import Refusal

_NONE, _OPTICAL_DENSITY = 20, 21
_MOST_COEFFICIENTS = 5
# By ImageJ's numbers for them. The first four are polynomials.
_FUNCTIONS: dict[int, Callable[..., Any]] = {
    **dict.fromkeys(range(4), lambda x, a, b, c, d, e: a + x * (b + x * (c + x * (d + x * e)))),
    4: lambda x, a, b, c, d, e: a * np.exp(b * x),
    5: lambda x, a, b, c, d, e: a * x**b,
    6: lambda x, a, b, c, d, e: np.where(x > 0, a * np.log(b * x), -1000 * a),
    7: lambda x, a, b, c, d, e: d + (a - d) / (1 + (x / c) ** b),
    8: lambda x, a, b, c, d, e: np.where(x > a, b * (x - a) ** c * np.exp((a - x) / d), 0),
    9: lambda x, a, b, c, d, e: np.where(x > c, a + b * np.log(x - c), np.nan),
    10: lambda x, a, b, c, d, e: np.where((x >= a) & (x < d), c * ((x - a) / (d - x)) ** (1 / b), 0),
    11: lambda x, a, b, c, d, e: a * np.exp(-b * x) + c,
    12: lambda x, a, b, c, d, e: a + (b - a) * np.exp(-((x - c) ** 2) / (2 * d * d)),
    13: lambda x, a, b, c, d, e: a * (1 - np.exp(-b * x)) + c,
}


def calibrated(stored: NDArray[Any], facts: Mapping[str, Any], is_inverted: bool) -> tuple[NDArray[Any], bool]:
    """The values that ImageJ measures, and whether it shows larger ones as darker."""
    function = facts.get("cf", _NONE)
    if function == _NONE or stored.ndim > 2 or stored.dtype.kind not in "iu" or stored.itemsize > 2:
        return stored, is_inverted
    # ImageJ holds signed values as unsigned ones, from the least.
    least, size = np.iinfo(stored.dtype).min, 1 << 8 * stored.itemsize
    levels = np.arange(float(size))
    with np.errstate(all="ignore"):
        if function == _OPTICAL_DENSITY and stored.itemsize == 1:
            table = np.log10(255 / np.maximum(255 - levels if is_inverted else levels, 0.5))
        elif function in _FUNCTIONS and "c1" in facts:
            coefficients = (np.float64(facts.get(f"c{index}", 0)) for index in range(_MOST_COEFFICIENTS))
            table = _FUNCTIONS[function](levels, *coefficients)
        elif "c1" in facts:
            raise Refusal(f"its values are calibrated by ImageJ's function {function}, which is not known")
        else:
            return stored, is_inverted
        table = (np.maximum(table, 0) if facts.get("zeroclip") is True else table).astype(np.float32)
        is_falling = np.nansum(np.sign(np.diff(table[int(stored.min()) - least : int(stored.max()) - least + 2]))) < 0
    return np.roll(table, least)[stored], is_inverted != is_falling
