"""Bring the curve near the boundary in the way its method and force call for, and let it descend."""

from collections.abc import Callable

import numpy as np

from fastsnake._snake import sources
from fastsnake._snake.run import Run
from fastsnake._snake.sources import Subject, Window
from fastsnake._snake.verdict import has_structure, status_of
from fastsnake.alignment import align
from fastsnake.contour import Status, Step
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.snake.model import ALPHA, PINNED, Settings
from fastsnake.kernels.snake.patches import cell_size
from fastsnake.methods import Alignment, Method
from fastsnake.schedule import FastSchedule

Recorder = Callable[[Step], None]
_MOST_ALIGNING = 120  # iterations that the schedule below can take


def run_snake(
    subject: Subject, curve: Floats, method: Method, settings: Settings, record: Recorder | None
) -> tuple[Run, Status]:
    run = _finished(subject, curve, method, settings, record, 0)
    status, iterations = status_of(run, subject.values), int(run.state["iterations"])
    may_look_further = 0 < settings.reach < settings.radius and settings.passes > 1 and iterations < settings.limit
    if status is Status.NO_OBJECT and may_look_further and not has_structure(run, subject.values):
        # A loose start on a bare background: nothing near it can be mistaken for the boundary.
        run = _finished(subject, curve, method, settings._replace(reach=settings.radius), record, iterations)
        status = status_of(run, subject.values)
    return run, status


def _finished(
    subject: Subject, curve: Floats, method: Method, settings: Settings, record: Recorder | None, iterations: int
) -> Run:
    forces, cell = subject.forces, cell_size(settings.sigma, 1.0)
    window = sources.window_around(curve[:2], settings.reach or settings.horizon, subject.values.shape)
    source = sources.source_of(subject, window)
    may_align = isinstance(method, Alignment) and iterations + _MOST_ALIGNING < settings.limit
    if forces and (forces.gvf or (may_align and _can_align(curve, settings))):
        strength = sources.strength_in(Run(source, settings, method, curve), forces, window, cell)
        if forces.gvf:
            source = sources.flow_source(strength, forces.gvf, window, cell)
            settings = settings._replace(sigma=0.5 * cell)  # the flow is smooth already
        elif strength.any():
            curve, taken = _aligned(strength, window, cell, curve, settings.reach, record)
            iterations, settings = iterations + taken, settings._replace(reach=0.0)
    run = Run(source, settings, method, curve)
    run.finish(iterations, record)
    return run


def _can_align(curve: Floats, settings: Settings) -> bool:
    """`align` moves closed curves, and does not keep track of their points."""
    is_uniform = not np.ptp(curve[ALPHA:], axis=1).any() and not curve[PINNED, 0]
    return bool(settings.closed and settings.spacing and is_uniform and settings.reach and any(settings.weights))


def _aligned(
    strength: Singles, window: Window, cell: int, curve: Floats, reach: float, record: Recorder | None
) -> tuple[Floats, int]:
    corner = np.array([part.start for part in window])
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
