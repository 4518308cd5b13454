"""Sum or paint the pixels under a mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def channel_means(mask: NDArray[np.bool_], image: NDArray[Any]) -> NDArray[np.float64]:
    """What the totals of `sum_runs` give; NaN if the mask is empty."""
    return image[mask].sum(0, np.float64) / (np.count_nonzero(mask) or np.nan)


def paint_runs(mask: NDArray[np.bool_], image: NDArray[Any], value: int) -> NDArray[Any]:
    return np.where(mask, image.dtype.type(value), image)
