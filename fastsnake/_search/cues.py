"""The oriented maps of a view: steps, colour edges, ridges, and the edge of a region."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._planes import blur
from fastsnake.kernels.compiler import Singles
from fastsnake.kernels.fields import (
    BRIGHT,
    EDGE,
    FIELDS,
    MARGIN,
    REGION,
    RIDGE,
    VALLEY,
    Fields,
    finish_field,
    plane_size,
)


class Cues:
    """A field that is never set stays empty."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        cells = np.zeros((FIELDS, 2, plane_size(*shape)), np.float32)
        self.fields = Fields(cells.ravel(), *shape)
        self.vectors = cells[..., MARGIN : MARGIN + shape[0] * shape[1]]
        # Flat differences wrap around the sides, where `finish_field` clears them.
        self._inner = slice(shape[1] + 1, -shape[1] - 1)

    def _shifted(self, planes: Singles, rows: int, columns: int) -> Singles:
        size, skip = self.vectors.shape[2], self._inner.start
        shift = rows * self.shape[1] + columns
        return planes.reshape(*planes.shape[:-2], -1)[..., skip + shift : size - skip + shift]

    def _falls(self, planes: Singles) -> tuple[Singles, Singles]:
        at = self._shifted
        return at(planes, -1, 0) - at(planes, 1, 0), at(planes, 0, -1) - at(planes, 0, 1)

    def set(self, field: int, vectors: Singles | tuple[Singles, Singles], half: Singles) -> None:
        """`vectors` come from flat differences. `half` is the length, per cell, at which one is half seen."""
        self.vectors[field, 0, self._inner], self.vectors[field, 1, self._inner] = vectors
        finish_field(self.fields, field, half)

    def set_edges(self, smooth: Singles) -> tuple[Singles, Singles]:
        """Set BRIGHT and EDGE. Returns the edges' strength, and the strength at which they are half seen."""
        down, across = self._falls(smooth)
        tensor = np.array([(down * down - across * across).sum(0), 2 * (down * across).sum(0)])
        strength = np.zeros(self.shape, np.float32)
        inner = np.sqrt(np.sqrt(np.einsum("an,an->n", tensor, tensor)), out=strength.ravel()[self._inner])
        strength[:, 0], strength[:, -1] = strength[:, 1], strength[:, -2]
        strength[0], strength[-1] = strength[1], strength[-2]
        # Edges count against their neighbourhood, so that a faint one in a quiet place rivals a bold one.
        half = blur(strength, 5.0).ravel() * 1.3 + (0.3 * float(strength.sum()) / strength.size + 1e-6)
        self.set(BRIGHT, (down[0], across[0]), half)
        self.set(EDGE, tensor / (inner + 1e-9), half)
        return strength, half

    def curvature(self, plane: Singles) -> tuple[NDArray[Any], ...]:
        """Of the negated Hessian: the doubled direction of its larger eigenvalue, their mean, and half their gap."""
        at = self._shifted
        down, across = at(plane, -1, 0) + at(plane, 1, 0), at(plane, 0, -1) + at(plane, 0, 1)
        mean = 2 * at(plane, 0, 0) - 0.5 * (down + across)
        twist = (at(plane, -1, 1) + at(plane, 1, -1)) - (at(plane, 1, 1) + at(plane, -1, -1))
        direction = np.array([0.5 * (across - down), 0.25 * twist])
        gap = np.sqrt(direction[0] * direction[0] + direction[1] * direction[1])
        direction /= gap + 1e-9
        return direction, mean, gap

    def set_ridges(self, plane: Singles, half: Singles) -> None:
        plane = blur(plane, 2.0)
        direction, mean, gap = self.curvature(plane)
        down, across = self._falls(plane)
        # The shoulders of a step curve too, but they slope as well.
        crest = np.maximum(gap + np.abs(mean) - 0.05 * np.sqrt(down * down + across * across), 0) * 5.7
        self.set(RIDGE, direction * (crest * (mean > 0)), half)
        self.set(VALLEY, direction * (-crest * (mean < 0)), half)

    def set_region(self, log_odds: Singles) -> None:
        inside = np.tanh(0.5 * log_odds)
        inside[0] = inside[-1] = inside[:, 0] = inside[:, -1] = -1
        self.set(REGION, self._falls(blur(inside, 1.2)), np.full(inside.size, 0.3, np.float32))
