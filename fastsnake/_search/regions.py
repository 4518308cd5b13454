"""Tell inside from outside by colour and texture, and cut out the likeliest region."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._planes import blur
from fastsnake.contour import as_drawn
from fastsnake.kernels.compiler import Floats, Indices, Singles
from fastsnake.kernels.curves import measure
from fastsnake.kernels.distance import mark_distances, spread_distances
from fastsnake.kernels.planes import quantise
from fastsnake.kernels.trace import trace
from fastsnake.kernels.votes import add_votes

_UNSEEN = 0.03  # the share of each histogram that is spread over all bins


class Palette:
    """Sorts a view's cells into bins of like colour and roughness."""

    def __init__(self, planes: Singles, smooth: Singles, strength: Singles) -> None:
        rough = blur(strength, 2.0)
        rough /= rough + (0.9 * float(strength.mean()) + 1e-9)
        if len(planes) == 1:
            axes = [(smooth[0], -2.5, 2.5, 20), (rough, 0.17, 0.83, 5)]
        else:
            spans = 2 * (np.sqrt(np.einsum("aij,aij->a", planes, planes) / rough.size) + 0.02)
            axes = [
                (plane, -span, span, levels)
                for plane, span, levels in zip(planes, spans.tolist(), (6, 6, 4), strict=True)
            ]
            axes.append((rough, 0.15, 0.85, 3))
        self.bins, size = np.zeros(rough.shape, np.int32), 1
        for plane, low, high, levels in axes:
            quantise(plane.ravel(), low, high, levels, self.bins.ravel())
            size *= levels
        self._indices = self.bins.ravel().astype(np.intp)
        self.counts = np.bincount(self._indices, minlength=size).astype(np.float32)

    def _histogram(self, weights: Singles) -> NDArray[Any]:
        return np.bincount(self._indices, weights.ravel(), len(self.counts))

    def log_odds(self, inside: Singles, outside: Singles | None = None) -> Singles:
        """For each cell, by its bin. The weights say which cells are inside, and which (or else the rest) are not."""
        first = self._histogram(inside)
        second = np.abs(self.counts - first) if outside is None else self._histogram(outside)
        floor = _UNSEEN / len(first)
        odds = (first / (first.sum() + 1e-9) + floor) / (second / (second.sum() + 1e-9) + floor)
        return np.log(odds).clip(-3, 3).astype(np.float32).take(self._indices).reshape(self.bins.shape)


def link_costs(planes: Singles) -> tuple[Singles, Singles]:
    """The price of cutting between each cell and the next row, and the next column: about 1, and less at edges."""
    down, across = (
        np.square(planes[:, 1:] - planes[:, :-1]).sum(0),
        np.square(planes[..., 1:] - planes[..., :-1]).sum(0),
    )
    typical = float(down.mean() + across.mean()) / 4 + 1e-9
    return typical / (down + typical) + 0.05, typical / (across + typical) + 0.05


def votes_of(outlines: Floats, weights: ArrayLike, shape: tuple[int, int]) -> Singles:
    """Per cell, the summed weights of the outlines (k, 2, n) around it."""
    votes = np.zeros(shape, np.float32)
    add_votes(outlines, np.array(weights, np.float32), np.zeros(shape, np.uint8), votes)
    return votes


def depths_of(rings: Sequence[Floats], box: Indices) -> Singles:
    """How far each pixel of a box lies inside (n, 2) rings; negative outside."""
    shape, rings = (box[2] - box[0], box[3] - box[1]), [ring - box[:2] for ring in rings]
    distances = np.full(shape, np.inf, np.float32)
    for ring in rings:
        mark_distances(ring.T.copy(), distances)
    spread_distances(distances)
    return np.where(as_drawn(rings, shape).mask(), distances, -distances)


def encloses(outlines: Floats, point: tuple[float, float]) -> NDArray[np.bool_]:
    """For each of (k, 2, n), by the rule that `Contour.mask` follows."""
    down, across = outlines[:, 0] - point[0], outlines[:, 1] - point[1]
    is_right = across > 0
    index, side = np.nonzero(is_right != np.roll(is_right, 1, 1))
    first, second = across[index, side - 1], across[index, side]
    row = down[index, side - 1] + first / (first - second) * (down[index, side] - down[index, side - 1])
    return np.bincount(index[row <= 0], minlength=len(outlines)) % 2 == 1


def avoids(outlines: Floats, points: tuple[tuple[float, float], ...]) -> NDArray[np.bool_]:
    """For each of (k, 2, n), whether it encloses none of them."""
    is_clear = np.ones(len(outlines), bool)
    if points and len(outlines):
        (top, left), (bottom, right) = outlines.min((0, 2)).tolist(), outlines.max((0, 2)).tolist()
        for point in points:
            if top < point[0] < bottom and left < point[1] < right:
                is_clear &= ~encloses(outlines, point)
    return is_clear


def wound(points: Floats) -> Floats:
    """With positive area."""
    return points if measure(points)[1] >= 0 else points[:, ::-1].copy()


def outline_around(
    plane: Singles, seed: tuple[int, int] | None, innermost: bool = False, least: int = 8
) -> Floats | None:
    """The outermost zero line around the seed, or else around the plane's highest cell; or None."""
    row, column = seed or divmod(int(plane.argmax()), plane.shape[1])
    points = np.empty((2 * plane.size + 4, 2))
    count = trace(plane, int(row), int(column), innermost, points)
    return points[:count].T.copy() if count >= least else None
