"""Outlines proposed by walking along strokes."""

import cmath
import functools
import math
from collections.abc import Iterator

import numpy as np

from fastsnake._planes import blur
from fastsnake._search.ink import Complex, Layer, Strokes
from fastsnake._search.starts import as_points
from fastsnake.kernels.compiler import Bytes, Floats, Indices
from fastsnake.kernels.curves import resample
from fastsnake.kernels.walk import ARRIVED, HEADINGS, Gait, walk

_PAD = 16
# How far a walker sees, in cells; its reluctance to turn; and its lean. At a fork, they choose differently.
_GAITS = (6, 0.22, 0.0), (9, 0.2, 0.08), (9, 0.2, -0.08), (13, 0.15, 0.0)


@functools.lru_cache(16)
def gaits(width: int) -> list[Gait]:
    courses = np.exp(2j * np.pi / HEADINGS * np.arange(HEADINGS))[:, None]
    rays = [np.round(courses * np.arange(1, sight + 1)) for sight, _, _ in _GAITS]
    return [
        Gait((ray.real * width + ray.imag).astype(np.intp), *gait[1:]) for ray, gait in zip(rays, _GAITS, strict=True)
    ]


class _Terrain:
    def __init__(self, layer: Layer) -> None:
        self._normals, self._width = layer.normals, layer.ink.shape[1]
        self._ink, self._path = np.pad(layer.ink, _PAD).ravel(), np.empty((2000, 3))
        self.nowhere = np.zeros(self._ink.size, np.uint8)

    def walk(self, cell: int, backwards: int, gait: int, goal: Bytes) -> tuple[int, Complex]:
        (row, column), pitch = divmod(cell, self._width), self._width + 2 * _PAD
        heading = round((cmath.phase(self._normals[cell]) / math.pi + 1 + 2 * backwards) * HEADINGS / 4) % HEADINGS
        start, visits = (row + _PAD) * pitch + column + _PAD, np.zeros(self._ink.size, np.int32)
        end, length = walk(self._ink, goal, pitch, gaits(pitch)[gait % len(_GAITS)], start, heading, visits, self._path)
        return end, (self._path[:length, 0] - _PAD) + 1j * (self._path[:length, 1] - _PAD)


def _spread(cells: Indices, count: int) -> Iterator[tuple[int, int]]:
    return enumerate(
        cells[((np.arange(count) + 0.5) * (len(cells) / count)).astype(np.intp)].tolist() if len(cells) else ()
    )


def closed_walks(layer: Layer, count: int) -> list[Floats]:
    terrain = _Terrain(layer)
    walks = [
        terrain.walk(cell, index & 1, index >> 1, terrain.nowhere) for index, cell in _spread(layer.firm_cells(), count)
    ]
    return [as_points(path[end:]) for end, path in walks if 0 <= end < len(path) - 12]


def splices(strokes: Strokes, outline: Floats, count: int) -> list[Floats]:
    """For strokes that leave the outline and come back: the outline with each in place of one arc, and of the other."""
    dense, trail = np.empty((2, 4 * outline.shape[1])), np.zeros(strokes.view.shape, np.float32)
    resample(outline, dense)
    trail[strokes.view.nearest_cells(dense)] = 1
    trail = blur(trail, 1.5)
    goal, cells = np.pad(trail > 0.13, _PAD).view(np.uint8).ravel(), strokes.kept.firm_cells()
    terrains, ring = (_Terrain(strokes.kept), _Terrain(strokes.drawn)), outline[0] + 1j * outline[1]

    def way_back(cell: int, backwards: int, gait: int) -> Complex | None:
        tries = (terrain.walk(cell, backwards, gait + index, goal) for index, terrain in enumerate(terrains))
        return next((path for end, path in tries if end == ARRIVED), None)

    found = {}
    for index, cell in _spread(cells[trail.ravel()[cells] < 0.02], count):
        if (back := way_back(cell, 1, index)) is None or (forth := way_back(cell, 0, index)) is None:
            continue
        detour = np.concatenate([back[::-1], forth[1:]])
        leaves, returns = (int(np.abs(ring - end).argmin()) for end in (detour[0], detour[-1]))
        onward, between = np.roll(ring, -returns), (leaves - returns) % len(ring)
        key = min(leaves, returns) // 3, max(leaves, returns) // 3, len(detour) // 4
        found[key] = np.concatenate([detour, onward[: between + 1]]), np.concatenate([detour[::-1], onward[between:]])
    return [as_points(each) for pair in found.values() for each in pair]
