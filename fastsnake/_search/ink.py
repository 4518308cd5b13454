"""The strokes of a drawing, with and without the straight ones that lead nowhere."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._planes import blur
from fastsnake._search.cues import Cues
from fastsnake._search.view import View
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.fields import RIDGE

Complex = NDArray[np.complex128]  # row + i column

# In cells.
_WIDEST_STROKE = 9  # anything wider is a filled shape
_SHORTEST_STRAY, _LONGEST_GAP, _ELBOW_ROOM = 30, 9, 9
_ANGLES, _MOST_LINES = 120, 16


class Layer(NamedTuple):
    cues: Cues
    ink: Singles  # from 0 to 1
    normals: NDArray[np.complex64]  # flat: the RIDGE field, so with doubled angles

    def firm_cells(self, least: float = 0.55) -> NDArray[np.intp]:
        return np.flatnonzero(np.abs(self.normals) * self.ink.ravel() > least)


class Strokes:
    """`drawn` holds every stroke, and `kept` lacks the strays. A filled shape's edge counts as its stroke."""

    def __init__(self, view: View, is_map: bool, is_close_up: bool = False) -> None:
        self.view, plane = view, view.clean[0] - np.median(view.clean[0, ::3, ::3])
        if not is_map and (plane * plane * plane).sum() < 0:
            plane = -plane
        smooth = blur(plane, 0.8)
        level = _typical_peak(smooth)
        covered = smooth > 0.5 * level
        width = (
            2.5 * covered.sum() / (1 + (covered[1:] != covered[:-1]).sum() + (covered[:, 1:] != covered[:, :-1]).sum())
        )
        self.is_filled = bool(width > _WIDEST_STROKE)
        if self.is_filled:
            plane, width = np.hypot(*np.gradient(smooth)), 0
        self._blur, self._levels = max(1.2, round(0.4 * width, 1)), (0.0, 0.0)
        plane *= view.allowed()
        self.drawn, self._plane = self._layer(plane), plane
        # A close-up cuts strokes short, and a user's map is to be obeyed.
        strays = [] if is_close_up or is_map else _strays(self.drawn)
        self.kept = self._layer(_erased(plane, strays, max(0.8, width / 2 - 0.7))) if strays else self.drawn

    def stands_out(self, outline: Floats) -> bool:
        """Whether the ink along an outline is far above the view's noise, or else too steady to be noise."""
        smooth = blur(self._plane, 0.8)
        everywhere = smooth[self.view.allowed()]
        low, middle, high = np.quantile(smooth[self.view.nearest_cells(outline)], (0.25, 0.5, 0.75))
        floor, usual = np.quantile(everywhere, (0.15, 0.5))
        return bool(middle - usual > 2.1 * everywhere.std() or (low > usual and low - floor > 0.75 * (high - floor)))

    def _layer(self, plane: Singles) -> Layer:
        cues, smooth = Cues(self.view.shape), blur(plane, 0.8)
        direction, mean, gap = cues.curvature(blur(plane, self._blur))
        crest = (gap + mean) * (mean > 0)
        if not any(self._levels):
            self._levels = _typical_peak(smooth), _typical_peak(crest)
        cues.set(RIDGE, direction * crest, np.full(plane.size, 0.4 * self._levels[1], np.float32))
        normals = cues.vectors[RIDGE, 0] + np.complex64(1j) * cues.vectors[RIDGE, 1]
        return Layer(cues, np.clip(smooth * (1.25 / self._levels[0]) - 0.15, 0, 1), normals)


def _typical_peak(values: Singles) -> float:
    """The mean of the values that come near the top, leaving aside a few freaks."""
    top = np.partition(values, -40, axis=None)[-40:]
    near = values[values >= max(top[0], 0.3 * top.mean()) / 2]
    return max(float(near.sum()) / max(len(near), 1), 1e-6)


def _strays(layer: Layer) -> list[tuple[complex, complex]]:
    """The ends of the long straight strokes that have no other ink near one end. Found by Hough's transform."""
    cells, width = layer.firm_cells(0.45), layer.ink.shape[1]
    places, normals = cells // width + 1j * (cells % width), layer.normals[cells] / np.abs(layer.normals[cells])
    angles = (
        np.rint(np.angle(normals) * (_ANGLES / (2 * np.pi))).astype(np.intp)[:, None] + np.arange(-6, 7)
    ) % _ANGLES
    distances = (places[:, None] * np.exp(-1j * np.pi / _ANGLES * np.arange(_ANGLES))[angles]).real
    ballots = np.rint((distances + sum(layer.ink.shape)) / 1.5).astype(np.intp) * _ANGLES + angles
    is_free, strays = np.ones(len(cells), bool), []
    for _ in range(_MOST_LINES):
        counts = np.bincount(ballots[is_free].ravel(), minlength=1)
        if counts.max() < 0.7 * _SHORTEST_STRAY:
            break
        members = (ballots == counts.argmax()).any(1) & is_free
        is_free &= ~members
        for _ in range(3):
            if members.any():
                start, course, length, members = _longest_run(places, normals, members)
        is_free &= ~members
        if members.sum() > length > _SHORTEST_STRAY:
            local = (places - start) / course
            others = local[(np.abs(local.imag) > 2.5) | (np.abs(local.real - length / 2) > length / 2 + 3)]
            if min((np.abs(others - end) < _ELBOW_ROOM).sum() for end in (-2, length + 2)) < 4:
                strays.append((start, start + length * course))
    return strays


def _longest_run(
    places: Complex, normals: Complex, members: NDArray[np.bool_]
) -> tuple[complex, complex, float, NDArray[np.bool_]]:
    """On the line through the members, the longest unbroken stroke: its start, direction, length and cells."""
    middle = places[members].mean()
    course = np.exp(0.5j * np.angle(np.square(places[members] - middle).sum()))
    local = (places - middle) / course
    is_near = (np.abs(local.imag) < 1.3) & ((normals / course**2).real < -0.8)
    along = np.sort(local.real[is_near])
    run = max(np.split(along, np.flatnonzero(np.diff(along) > _LONGEST_GAP) + 1), key=len)
    low, high = (run[0], run[-1]) if len(run) else (0.0, 0.0)
    return middle + low * course, course, high - low, is_near & (low <= local.real) & (local.real <= high)


def _erased(plane: Singles, strays: list[tuple[complex, complex]], half_width: float) -> Singles:
    places, plane = (np.arange(len(plane))[:, None] + 1j * np.arange(plane.shape[1])).astype(np.complex64), plane.copy()
    for start, end in strays:
        local = (places - complex((start + end) / 2)) * complex(abs(end - start) / (end - start))
        plane *= np.maximum(
            np.clip(np.abs(local.imag) - half_width, 0, 1), np.abs(local.real) > abs(end - start) / 2 + 1
        )
    return plane
