"""Own the memory of one annealing run, and drive its kernels in slices."""

import math

import numpy as np

from fastsnake._inputs import WORK_PER_CALL, aligned_singles, row_slices
from fastsnake.contour import Step
from fastsnake.kernels import anneal, blocks
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.conjugate import conjugate_gradients
from fastsnake.kernels.nearest import SCRATCH_PER_POINT, nearest_moments
from fastsnake.kernels.pixels import Pixels
from fastsnake.kernels.pyramid import Pyramid
from fastsnake.kernels.tiles import TILE_CELLS, Tiles, tiles_along

_WORK_PER_POINT = 100
_TILE_GROWTH = 1.15


class Annealer:
    """Kernels see the map as max(map - floor, 0) * gain. `length` is the start's."""

    def __init__(
        self,
        pyramid: Pyramid,
        floor: float,
        gain: float,
        settings: anneal.Settings,
        start: Floats,
        sigma: float,
        length: float,
    ) -> None:
        self._pyramid, self._settings, self._floor, self._gain = pyramid, settings, floor, gain
        self._state = np.zeros(1, anneal.STATE)[0]
        self._state["sigma"], self._state["stage_iterations"] = sigma, anneal.NOT_BEGUN
        length *= 1.6  # a guess at the final length; the memory grows if it is short
        spaced = length / (settings.spacing * settings.last_sigma) if settings.spacing else 0
        self._allocate_points(start, max(start.shape[1], min(int(spaced), anneal.MAX_POINTS), anneal.MIN_POINTS))
        self._allocate_tiles(int(0.3 * length / settings.last_sigma) + 32)

    @property
    def points(self) -> Floats:
        """A (2, n) view."""
        return self._work.points[: 2 * self._state["count"]].reshape(2, -1)

    @property
    def status(self) -> int:
        return int(self._state["status"])

    @property
    def iterations(self) -> int:
        return int(self._state["iterations"])

    def run(self) -> None:
        """To the end, with the nearest-cell E-step and the direct solver."""
        while self._can_go_on():
            anneal.anneal(
                self._pyramid, self._tiles, self._settings, self._work, self._state, WORK_PER_CALL // _WORK_PER_POINT
            )

    def run_stepwise(self, e_step: str, solver: str, history: list[Step] | None) -> None:
        """The loop of `anneal.anneal` with its parts exchangeable, so that the default compiles none of the others."""
        state = self._state
        while self._can_go_on():
            if state["stage_iterations"] == anneal.NOT_BEGUN:
                anneal.begin_stage(self._settings, self._work, state)
                continue
            fit = self._expect(e_step, history is not None)
            if self.status != anneal.RUNNING:
                continue
            anneal.assemble(self._settings, self._work, state)
            if history is not None:
                history.append(Step(self.points.T.copy(), float(state["sigma"]), fit + float(state["bending"])))
            if solver == "direct":
                anneal.solve_direct(self._work, state)
            else:
                self._solve_iteratively()
            bounds = anneal.frame_bounds(self._pyramid.source.height, self._pyramid.source.width)
            anneal.advance(bounds, self._settings, self._work, state)

    def _expect(self, e_step: str, with_energy: bool) -> float:
        points = self.points
        count, sigma, outlier = points.shape[1], float(self._state["sigma"]), float(self._state["outlier"])
        moments = self._work.moments[: 3 * count].reshape(3, count)
        if e_step != "nearest":
            view = self._pyramid.source, self._floor, self._gain
            return sum_blocks(*view, points, sigma, outlier, e_step == "fgt", moments, with_energy)
        enough, energy = nearest_moments(
            self._pyramid, self._tiles, points, sigma, outlier, self._work.scratch, moments, with_energy
        )
        if not enough:
            self._state["status"] = anneal.NEEDS_TILES
        return energy

    def _solve_iteratively(self) -> None:
        work, count = self._work, self.points.shape[1]
        # The unknown is the move, so starting from zero is starting from the last iteration's points.
        work.move[: 2 * count] = 0
        limit = min(2 * count, max(WORK_PER_CALL // count, 10))
        for axis in slice(count), slice(count, 2 * count):
            conjugate_gradients(work.bands, work.moments[axis], work.move[axis], work.factors, 1e-8, limit)

    def _can_go_on(self) -> bool:
        # Old arrays are dropped before new ones are made, to keep the peak down.
        if self.status == anneal.NEEDS_POINTS:
            points = self.points.copy()
            del self._work
            self._allocate_points(points, self._final_count())
        elif self.status == anneal.NEEDS_TILES:
            capacity = self._tiles.keys.shape[1]
            del self._tiles
            self._allocate_tiles(int(_TILE_GROWTH * capacity) + 1)
        elif self.status != anneal.RUNNING:
            return False
        self._state["status"] = anneal.RUNNING
        return True

    def _final_count(self) -> int:
        """Room for the last stage if the contour keeps about its present length."""
        wanted = 1.05 * self._state["wanted"] * self._state["sigma"] / self._settings.last_sigma
        return min(int(wanted), anneal.MAX_POINTS)

    def _allocate_points(self, points: Floats, capacity: int) -> None:
        self._work = allocate_workspace(capacity)
        self._work.points[: points.size], self._state["count"] = points.ravel(), points.shape[1]

    def _allocate_tiles(self, capacity: int) -> None:
        self._tiles = allocate_tiles(self._pyramid, capacity, self._floor, self._gain)


def allocate_workspace(capacity: int) -> anneal.Workspace:
    scratch = aligned_singles(2 * (SCRATCH_PER_POINT * capacity // 2 + 1))
    floats = scratch.view(np.float64)
    bands, move, factors = floats[: 5 * capacity], floats[5 * capacity : 7 * capacity], floats[7 * capacity :]
    return anneal.Workspace(np.empty(2 * capacity), np.empty(3 * capacity), scratch, bands, move, factors)


def allocate_tiles(pyramid: Pyramid, capacity: int, floor: float, gain: float) -> Tiles:
    # A side under five pixels grows to five cells as it is pooled.
    table = np.zeros(tiles_along(max(pyramid.source.height, 5)) * tiles_along(max(pyramid.source.width, 5)), np.int32)
    capacity = min(capacity, table.size)
    mass, work = aligned_singles(2 * capacity * TILE_CELLS).reshape(2, -1)
    return Tiles(table, np.empty((2, capacity), np.int32), np.array([-1, 0], np.int32), mass, work, floor, gain)


def sum_blocks(
    source: Pixels,
    floor: float,
    gain: float,
    points: Floats,
    sigma: float,
    outlier: float,
    transform: bool,
    moments: Floats,
    with_energy: bool,
) -> float:
    """`blocks.block_moments` over the whole map."""
    count, side = points.shape[1], blocks.block_layout(sigma, transform)[0]
    scratch = (
        np.empty((count, 2, 2, blocks.DIRECT_SIDE)),
        np.empty((4, blocks.MAX_SIDE, blocks.MAX_SIDE)),
        np.empty(blocks.MAX_SIDE, np.float32),
    )
    moments[:] = energy = 0.0
    total = math.ceil(source.height / side) * math.ceil(source.width / side)
    for span in row_slices(0, total, (count + 100) * blocks.DIRECT_SIDE**2):
        energy += blocks.block_moments(
            source, floor, gain, *span, points, sigma, outlier, transform, scratch, moments, with_energy
        )
    moments[2].clip(min=0, out=moments[2])  # the series can undershoot zero
    return energy
