"""Sum or paint the pixels under a mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sum_runs(mask: NDArray[np.bool_], image: NDArray[Any]) -> tuple[float, int]:
    return float(image[mask].sum(dtype=np.float64)), image[mask].size


def paint_runs(mask: NDArray[np.bool_], image: NDArray[Any], value: int) -> NDArray[Any]:
    return np.where(mask, image.dtype.type(value), image)
