"""Where contours start: the ellipses that fit a view's cues best."""

import functools
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Indices, Singles
from fastsnake.kernels.fields import LEVELS, Fields
from fastsnake.kernels.scan import scan_shapes
from fastsnake.kernels.vector import LANES

_BLOCK = np.arange(LANES) - (LANES - 1) / 2
# Half the log of an ellipse's aspect, and its turn.
FORMS = [(bulge, np.pi * turn / turns) for bulge, turns in ((0.0, 1), (0.15, 4), (0.32, 8)) for turn in range(turns)]


class Family(NamedTuple):
    """Shapes of about one size, and the favour that each has when centred on each cell of a block."""

    shapes: Floats  # (k, 2, n), about the origin
    level: int
    favour: Singles  # (k, 8, 8)


def as_points(curves: np.ndarray) -> Floats:
    """From complex (..., n), row + i column, to (..., 2, n)."""
    return np.stack([curves.real, curves.imag], -2)


def ellipse(aspect: float, turn: float, count: int = 16) -> np.ndarray:
    angle = np.arange(count) * (2 * np.pi / count)
    return (np.cos(angle) * aspect**0.5 + 1j * np.sin(angle) / aspect**0.5) * np.exp(1j * turn)


def family(shapes: Floats, radius: float, reach: float) -> Family:
    """Centres may lie up to `reach` of the way from the block's middle to each shape's own outline."""
    level = min(max(int(np.ceil(np.log2(radius / 7))), 0), LEVELS - 1)
    offsets = np.stack(np.meshgrid(_BLOCK, _BLOCK, indexing="ij")) * 2**level
    metric = np.linalg.inv(2 * shapes @ shapes.swapaxes(1, 2) / shapes.shape[2] + 1e-3 * np.eye(2))
    square = np.einsum("aij,kab,bij->kij", offsets, metric, offsets) / reach**2
    return Family(shapes, level, np.where(square < 1, 1 - 0.15 * square, 1e-3 / (1 + square)).astype(np.float32))


@functools.lru_cache(64)
def ellipses(radius: float, reach: float) -> Family:
    curves = [ellipse(np.exp(2 * bulge), turn) for bulge, turn in FORMS]
    return family(radius * as_points(np.array(curves)), radius, reach)


def best_fits(fields: Fields, cues: Indices, kind: Family, centre: tuple[float, float]) -> tuple[Floats, Singles]:
    """For each cue, the family's best shape near the centre, and its fit from 0 to 1."""
    cell = 2**kind.level
    top, left = (round((position + 0.5) / cell) - LANES // 2 for position in centre)
    fits = np.zeros((len(cues), kind.favour.size), np.float32)
    scan_shapes(fields, cues, kind.level, kind.shapes, top, left, fits.ravel())
    fits += 1e-3
    fits *= kind.favour.ravel()
    best = fits.argmax(1)
    shape, row, column = np.unravel_index(best, kind.favour.shape)
    centres = (np.array([row + top, column + left]).T + 0.5) * cell - 0.5
    return kind.shapes[shape] + centres[..., None], fits.max(1) / kind.shapes.shape[2]
