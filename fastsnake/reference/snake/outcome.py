import math

import numpy as np

from fastsnake.reference import Floats


def has_structure(image: Floats, points: Floats, unit: float) -> bool:
    lag = min(round(8 * unit), min(image.shape[:2]) - 1)
    centres = points[:, :: points.shape[1] // 48 + 1, None] + lag * (np.indices((3, 3)).reshape(2, 1, 9) * 0.6 - 1.1)
    rows, columns = (axis.clip(0, size - 1 - lag).astype(int) for axis, size in zip(centres, image.shape, strict=False))
    corner = image[rows, columns]

    def roughness(by: int) -> float:
        return np.abs(
            corner - image[rows + by, columns] - image[rows, columns + by] + image[rows + by, columns + by]
        ).sum()

    return roughness(lag) > 1.3 * roughness(math.ceil(lag / 4)) + 1e-6 * np.abs(corner - corner.flat[0]).sum()
