"""Pixels as kernels see them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats


def read_row(image: NDArray[Any], row: int, offset: float, scale: float) -> Floats:
    values: Floats = (image[row].astype(np.float64) - offset) * scale
    return values
