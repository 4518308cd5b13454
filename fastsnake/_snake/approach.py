"""Bring the curve near the boundary in the way its method and force call for, and let it descend."""

from collections.abc import Callable, Generator, Iterator

import numpy as np

from fastsnake._reuse import Job, Pool
from fastsnake._snake import sources
from fastsnake._snake.plan import Plan
from fastsnake._snake.run import BadPixelError, Run
from fastsnake._snake.sources import Subject
from fastsnake.alignment import align
from fastsnake.contour import Contour, Status, Step
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.snake import outcome
from fastsnake.kernels.snake.model import ALPHA, DONE, PINNED, Settings
from fastsnake.kernels.snake.outset import Window, window_around
from fastsnake.kernels.snake.patches import cell_size
from fastsnake.methods import Alignment, Gaussian
from fastsnake.schedule import FastSchedule

Recorder = Callable[[Step], None]
STATUSES = {
    outcome.CONVERGED: Status.CONVERGED,
    outcome.ITERATION_LIMIT: Status.ITERATION_LIMIT,
    outcome.COLLAPSED: Status.COLLAPSED,
    outcome.DIVERGED: Status.DIVERGED,
    outcome.NO_OBJECT: Status.NO_OBJECT,
}
_MOST_ALIGNING = 120  # iterations that the schedule below can take


class Approach(Job):
    """A step is an iteration."""

    def __init__(self, plan: Plan, pool: Pool, subject: Subject, curve: Floats, settings: Settings) -> None:
        self._plan, self._pool, self._subject, self._curve, self._settings = plan, pool, subject, curve, settings
        self._is_watched = plan.history or plan.callback is not None
        self._history: list[Step] = []
        self._run: Run | None = None
        self._status, self._iterations = Status.TIME_LIMIT, 0
        self._uncertainty: Floats | None = None

    def contour(self) -> Contour:
        run, shape = self._run, self._subject.values.shape
        points = self._curve[:2] if run is None else run.so_far() if self._status is Status.TIME_LIMIT else run.points
        return Contour(
            points.T.copy(),
            (shape[0], shape[1]),
            self._status,
            self._iterations,
            tuple(self._history),
            closed=self._settings.closed,
            uncertainty=self._uncertainty,
        )

    def slices(self) -> Iterator[bool]:
        try:
            status = yield from self._attempt(self._settings)
            if status == outcome.LOOK_FURTHER:
                status = yield from self._attempt(self._settings._replace(reach=self._settings.radius))
            if self._run and isinstance(self._plan.method, Gaussian):
                self._uncertainty = self._run.uncertainty()
        except BadPixelError:
            raise sources.bad_pixel_error(self._subject) from None
        self._status = STATUSES[status]

    def _attempt(self, settings: Settings) -> Generator[bool, None, int]:
        self._run = run = self._brought_near(settings)
        state = run.state
        state["iterations"] = self._iterations
        while state["phase"] != DONE:
            run.advance(0 if self._is_watched else self.budget)
            if is_whole := state["iterations"] > self._iterations and not state["trial"]:
                self._iterations = int(state["iterations"])
                if self._is_watched:
                    self._keep(Step(run.points.T.copy(), float(state["sigma"]), float(state["energy"])))
            yield bool(is_whole)
        return run.status(self._subject.picture)

    def _brought_near(self, settings: Settings) -> Run:
        subject, curve, method = self._subject, self._curve, self._plan.method
        forces, cell = subject.forces, cell_size(settings.sigma, 1.0)
        window = window_around(curve, settings.reach or settings.horizon, *subject.values.shape[:2])
        source = sources.source_of(subject, window)
        may_align = isinstance(method, Alignment) and self._iterations + _MOST_ALIGNING < settings.limit
        if forces and (forces.gvf or (may_align and _can_align(curve, settings))):
            strength = sources.strength_in(Run(source, settings, method, curve, self._pool), forces, window, cell)
            if forces.gvf:
                source = sources.flow_source(strength, forces.gvf, window, cell)
                settings = settings._replace(sigma=0.5 * cell)  # the flow is smooth already
            elif strength.any():
                record = self._keep if self._is_watched else None
                curve, taken = _aligned(strength, window, cell, curve, settings.reach, record)
                self._iterations, settings = self._iterations + taken, settings._replace(reach=0.0)
        return Run(source, settings, method, curve, self._pool)

    def _keep(self, step: Step) -> None:
        if self._plan.history:
            self._history.append(step)
        if self._plan.callback is not None:
            self._plan.callback(step)


def _can_align(curve: Floats, settings: Settings) -> bool:
    """`align` moves closed curves, and does not keep track of their points."""
    is_uniform = not np.ptp(curve[ALPHA:], axis=1).any() and not curve[PINNED, 0]
    return bool(settings.closed and settings.spacing and is_uniform and settings.reach and any(settings.weights))


def _aligned(
    strength: Singles, window: Window, cell: int, curve: Floats, reach: float, record: Recorder | None
) -> tuple[Floats, int]:
    corner = np.array(window[:2])
    # Given time and freedom, the points would share out all the clutter in the window.
    covered = float(strength.sum()) ** 2 / float(np.vdot(strength, strength))  # in cells
    iterations, stiffness = (6, 1.5) if covered * cell < 10 * curve_length(curve, True) else (2, 30.0)
    sigma = min(max(0.3 * reach / cell, 1), 500)
    schedule = FastSchedule(
        first_sigma=sigma, rate=0.7, iterations=iterations, final_iterations=iterations, stiffness=stiffness
    )
    result = align(strength, (curve[:2].T - corner) / cell, schedule=schedule, history=record is not None)
    if record:
        for step in result.history:
            record(Step(step.points * cell + corner, step.sigma * cell, step.energy))
    weights = np.repeat(curve[ALPHA:, :1], len(result.points), 1)
    return np.vstack([(result.points * cell + corner).T, weights]), result.iterations
