"""Gradient vector flow (Xu and Prince): μ ∇²v = |∇f|² (v − ∇f), by conjugate gradients with a multigrid cycle."""

import numpy as np

from fastsnake._planes import blur
from fastsnake.kernels import multigrid
from fastsnake.kernels.compiler import Singles
from fastsnake.kernels.vector import LANES

_TOLERANCE, _MOST_CYCLES = 1e-4, 100


def gradient_vector_flow(strength: Singles, smoothness: float) -> Singles:
    """(2, rows, columns) for an edge map f with a peak of 1. No flow crosses the border.

    Each component's residual ends under 1e-4 times that of a zero field, in the 2-norm.
    """
    padded = np.pad(strength, 1, "edge")
    slopes = np.array([padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]])
    slopes *= 0.5
    slopes[np.abs(slopes) < 1e-7] = 0  # their cubes would be slow subnormal numbers
    holds = np.einsum("aij,aij->ij", slopes, slopes) / np.float32(smoothness)
    grids = Grids(holds)
    for slope in slopes:
        slope[:] = grids.solve(slope * holds)
    return slopes


class Grids:
    """For (holds − ∇²) x = rhs."""

    def __init__(self, holds: Singles) -> None:
        self._levels = []
        while True:
            planes = np.zeros((multigrid.PLANES, holds.shape[0] + 2, holds.shape[1] + 2), np.float32)
            multigrid.set_diagonal(holds, planes)
            self._levels.append(planes)
            if holds.size == 1:
                break
            holds = np.zeros([-(-side // 2) for side in holds.shape], np.float32)
            multigrid.pool_holds(planes, holds)
        self._answer, self._direction, self._image = np.zeros((3, *self._levels[0].shape[1:]), np.float32)

    def solve(self, rhs: Singles) -> Singles:
        """The result is a view, which the next call overwrites."""
        finest, answer, direction, image = self._levels[0], self._answer, self._direction, self._image
        residual = finest[multigrid.RHS]
        residual[1:-1, 1:-1], answer[:] = rhs, 0
        size, last = float(np.vdot(rhs, rhs)), np.inf
        goal = _TOLERANCE**2 * size
        for _ in range(_MOST_CYCLES):
            if size <= goal:
                break
            agreement = self._cycle()
            curvature = multigrid.turn(finest, agreement / last, direction, image)
            size, last = multigrid.stride(agreement / curvature, direction, image, answer, residual), agreement
        return answer[1:-1, 1:-1]

    def _cycle(self) -> float:
        """Approximately solve for the finest level's right side. Returns the product of the two."""
        pairs = list(zip(self._levels, self._levels[1:], strict=False))
        for fine, coarse in pairs:
            multigrid.go_down(fine, coarse)
        last = self._levels[-1]
        last[multigrid.GUESS] = last[multigrid.RHS] * last[multigrid.INVERSE]
        for fine, coarse in reversed(pairs):
            product = multigrid.go_up(fine, coarse)
        return product


def steering(strength: Singles, smoothness: float) -> Singles:
    """The flow, evened out so that it is about as strong far from the edges as near them: (2, rows, columns)."""
    flow = gradient_vector_flow(strength, smoothness)
    width = flow.shape[2]
    speed = np.pad(np.sqrt(np.einsum("aij,aij->ij", flow, flow)), ((0, 0), (0, -width % LANES)), "edge")
    return flow / (blur(speed, 2.0)[:, :width] + np.float32(1e-3 * speed.max() + 1e-20))
