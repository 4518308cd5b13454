"""Own the memory of one snake, and call its kernels in slices."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import WORK_PER_CALL, as_picture, row_slices
from fastsnake._reuse import Pool
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats, Singles, direct
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.pixels import Picture
from fastsnake.kernels.snake import chain, looks, model, outcome, outset, patches, rounds, stages
from fastsnake.kernels.snake.curve import LEAST_POINTS
from fastsnake.kernels.snake.descent import descend
from fastsnake.kernels.snake.search import SPACING
from fastsnake.methods import Method

_prepare, _descend, _uncertainty = direct(stages.prepare), direct(descend), direct(chain.uncertainty)
_tidy, _status_of = direct(rounds.tidy), direct(outcome.status_of)


class BadPixelError(Exception):
    """A feature was not finite."""


class Source(NamedTuple):
    """What a snake looks at."""

    values: NDArray[Any]  # (rows, columns, channels)
    offset: float
    scale: float
    features: tuple[bool, bool, bool]  # which are computed
    mix: tuple[float, float, float, float]
    placing: tuple[float, float, float] = (0.0, 0.0, 1.0)


class Run:
    def __init__(self, source: Source, settings: model.Settings, method: Method, curve: Floats, pool: Pool) -> None:
        self._source, self.settings, self._method, self._pool = source, settings, method, pool
        length = curve_length(curve, settings.closed)
        self.state = np.zeros(1, model.STATE)[0]
        self.state["reach"], self.state["sigma"] = settings.reach, -1
        self._allocate_patches(self._patches_along(length))
        finest = min(settings.spacing, SPACING * looks.search_step(min(settings.reach, 14 * settings.unit) or math.inf))
        self._allocate_points(curve, int(1.3 * length / finest) if finest else 0)

    @property
    def points(self) -> Floats:
        """A (2, n) view."""
        return self._curve[:2]

    @property
    def _curve(self) -> Floats:
        return self._memory.rows[: model.CURVE_ROWS * self.state["count"]].reshape(model.CURVE_ROWS, -1)

    def advance(self, budget: int) -> None:
        """One kernel call."""
        state = self.state
        if state["phase"] == model.DESCEND and state["held"] == state["filled"]:
            _descend(self._solver, self._scene, self.settings, self._memory.rows, state, budget)
        else:
            _prepare(self._scene, self.settings, self._memory, state, budget)
            self._provide()

    def status(self, picture: Picture) -> int:
        """Of a finished run."""
        return _status_of(picture, self.settings, self._memory.rows, self.state)

    def so_far(self) -> Floats:
        """The (2, n) points, in the frame and without loops. A move that is yet to be judged is left out."""
        state, curve = self.state.copy(), self._curve
        rows = self._pool.take("copy", model.ROWS * curve.shape[1])
        rows[: curve.size] = curve.ravel()
        if state["trial"]:
            rows[: 2 * curve.shape[1]] = self._memory.rows[model.BEFORE * curve.shape[1] :][: 2 * curve.shape[1]]
        _tidy(self.settings, self._memory._replace(rows=rows, scratch=rows[curve.size :]), state, 0.0)
        return rows[: 2 * state["count"]].reshape(2, -1)

    def uncertainty(self) -> Floats:
        """Of a finished run."""
        count = self.state["count"]
        scratch, out = self._pool.take("marginals", chain.ENTRIES_PER_POINT * count), np.empty(count)
        self._with_patches(_uncertainty, self.settings, self._memory.rows, self.state, scratch, out)
        return out

    def render(self, corner: Floats, shape: tuple[int, int], cell: int) -> Singles:
        """The features in use, (k, rows, columns), at every `cell` pixels from `corner`."""
        scene, (height, width) = self._scene, shape
        patches.lay_grid(scene, self.state, self.settings.sigma, *corner.tolist())
        out = np.empty((scene.depth - scene.channels, height, width), np.float32)
        for top, bottom in row_slices(0, height, 5 * width * scene.depth):
            origins, steps = np.zeros((2, 2, bottom - top))
            origins[0], origins[1] = corner[0] + cell * np.arange(top, bottom), corner[1] + cell * (width // 2)
            steps[1] = cell
            rows = np.empty((scene.depth, bottom - top, width), np.float32)
            self._with_patches(patches.sample_rays, self.state, origins, steps, rows)
            out[:, top:bottom] = rows[scene.channels :]
        return out

    def _with_patches(self, look: Callable[..., None], *arguments: Any) -> None:
        """Call a kernel that takes the scene first, until it orders no more."""
        look(self._scene, *arguments)
        while self.state["held"] > self.state["filled"]:
            while self.state["held"] > self.state["filled"]:
                patches.fill_patches(self._scene, self.state, WORK_PER_CALL)
                self._provide()
            look(self._scene, *arguments)

    def _provide(self) -> None:
        state = self.state
        if state["need"] == model.NOTHING:
            return
        if state["need"] == model.FINITE_PIXELS:
            raise BadPixelError
        if state["need"] == model.MORE_POINTS:
            if state["wanted"] > MAX_POINTS:
                raise ValueError(f"the curve needs over {MAX_POINTS:,} points; give a larger spacing or reach")
            self._allocate_points(self._curve, int(1.5 * state["wanted"]))
        else:
            # Patches that the curve has left behind are dropped. Only if the rest do not fit is more room needed.
            capacity = self._scene.keys.size
            needed = max(capacity * (1 if state["filled"] else 2), self._patches_along(curve_length(self.points, True)))
            self._allocate_patches(needed)
            state["held"] = state["filled"] = 0
        state["need"] = model.NOTHING

    def _patches_along(self, length: float) -> int:
        cell = patches.cell_size(self.settings.sigma, self._source.placing[2]) * self._source.placing[2]
        return int(5 * length / (patches.LEAST_PITCH * cell)) + 24

    def _allocate_patches(self, capacity: int) -> None:
        source, pool, channels = self._source, self._pool, self._source.values.shape[2]
        places, scratch = outset.patch_room(self.settings, source.placing[2], *source.values.shape)
        edge, termination, line = source.features
        layers = channels * edge, (channels + edge) * termination, (channels + edge + termination) * line
        capacity, depth = min(capacity, places), channels + sum(source.features)
        self._scene = patches.Scene(
            *as_picture(source.values, source.offset, source.scale),
            source.placing,
            source.mix,
            layers,
            depth,
            pool.zeros("table", places, np.int32),
            pool.take("keys", capacity, np.int32),
            pool.take("planes", capacity * depth * patches.AREA, np.float32),
            pool.zeros("cells", scratch, np.float32),
        )

    def _allocate_points(self, curve: Floats, wanted: int) -> None:
        pool, capacity = self._pool, max(min(wanted, MAX_POINTS), curve.shape[1], 2 * LEAST_POINTS)
        rows = pool.take("rows", model.ROWS * capacity)
        ribbon = pool.take("ribbon", outset.ribbon_size(self.settings, capacity, self._scene.depth), np.float32)
        self._memory = model.Memory(rows, rows[model.CURVE_ROWS * capacity :], ribbon)
        self._memory.rows[: curve.size], self.state["count"] = curve.ravel(), curve.shape[1]
        self._solver = self._method._workspace(lambda size: pool.take("solver", size * capacity), self.settings.unit)
