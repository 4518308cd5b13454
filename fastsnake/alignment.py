"""Probability alignment (Myronenko and Song, 2009): one annealing run on a map."""

from __future__ import annotations  # keeps the signatures in help() short

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._annealer import Annealer
from fastsnake._inputs import as_image, as_outline, is_column_major, one_of, within_frame
from fastsnake._pyramid import build_pyramid
from fastsnake._result import with_origin
from fastsnake._survey import first_ring, stands_out, survey_background
from fastsnake.contour import Contour, Status, Step
from fastsnake.kernels import anneal
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import is_collapsed, measure, resample
from fastsnake.schedule import FastSchedule, PaperSchedule

_SCHEDULES: dict[str, FastSchedule | PaperSchedule] = {"fast": FastSchedule(), "paper": PaperSchedule()}


def align(
    probability_map: ArrayLike,
    start: ArrayLike | Contour | None = None,
    *,
    schedule: Literal["fast", "paper"] | FastSchedule | PaperSchedule = "fast",
    e_step: Literal["nearest", "exact", "fgt"] = "nearest",
    solver: Literal["direct", "cg"] = "direct",
    history: bool = False,
) -> Contour:
    """Fit one closed contour to the ridges of a map.

    Parameters
    ----------
    probability_map : (rows, columns) array
        Non-negative, and large along the boundary. Any real dtype, layout and scale.
    start : (n, 2) array or Contour, optional
        (row, column) points. By default an ellipse fitted to the map's mass.
    schedule : "fast", "paper", FastSchedule or PaperSchedule
    e_step : "nearest", "exact" or "fgt"
        Sum over each point's nearest cells of a pyramid, over every pixel, or by the fast Gauss
        transform. The last two are for studies.
    solver : "direct" or "cg"
        Elimination, or conjugate gradients started from the previous points.
    history : bool
        Whether to record the contour, σ and energy of every iteration.

    Returns
    -------
    Contour

    Examples
    --------
    >>> rows, columns = np.indices((100, 120))
    >>> ring = np.exp(-((np.hypot(rows - 40, columns - 70) - 25) ** 2))
    >>> contour = align(ring)
    >>> print(contour.status, round(contour.perimeter / (2 * np.pi)))
    converged 25
    """
    density = as_image(probability_map, "probability_map", colour=False)
    if isinstance(schedule, str):
        schedule = _SCHEDULES[one_of(schedule, "schedule", tuple(_SCHEDULES))]
    if not isinstance(schedule, FastSchedule | PaperSchedule):
        raise TypeError(f"schedule must be 'fast', 'paper', FastSchedule(...) or PaperSchedule(...), not {schedule!r}")
    one_of(e_step, "e_step", ("nearest", "exact", "fgt"))
    one_of(solver, "solver", ("direct", "cg"))
    shape = density.shape
    ring = None if start is None else _checked_start(start, shape)
    axes = slice(None)
    if is_column_major(density):
        density, axes = density.T, slice(None, None, -1)

    # The paper's model leaves the background in the map, for its uniform term to explain.
    is_paper = isinstance(schedule, PaperSchedule)
    widest = max(max(shape) / 2, schedule.first_sigma or 0, schedule.last_sigma)
    pyramid, peak, total = build_pyramid(density, widest, "probability_map", keep_pedestal=is_paper)
    background = survey_background(pyramid)
    ring = first_ring(pyramid, background) if ring is None else ring[axes].copy()
    # The cap keeps σ within the pyramid, however a start winds about.
    length = min(measure(ring)[0], 2 * sum(shape))
    sigma, settings = schedule._plan(shape, length / (2 * math.pi))
    if isinstance(schedule, PaperSchedule):
        ring, given = np.empty((2, schedule.n_points)), ring
        resample(given, ring)

    run = Annealer(pyramid, 0.0 if is_paper else background.floor, 1 / peak, settings, ring, sigma, length)
    steps: list[Step] = []
    if history or e_step != "nearest" or solver != "direct":
        run.run_stepwise(e_step, solver, steps if history else None)
    else:
        run.run()

    status = _status(run, stands_out(density, pyramid.source, background, run.points))
    record = tuple(Step(step.points[:, axes], step.sigma, step.energy * peak / total) for step in steps)
    contour = Contour(run.points[axes].T.copy(), shape, status, run.iterations, record)
    arguments = {"start": start, "schedule": schedule, "e_step": e_step, "solver": solver, "history": history}
    return with_origin(contour, "align", probability_map, arguments)


def _checked_start(start: ArrayLike | Contour, shape: tuple[int, ...]) -> Floats:
    points = as_outline(start.points if isinstance(start, Contour) else start, "start")
    return within_frame(points.T, shape, "map")


def _status(run: Annealer, found_something: bool) -> Status:
    if run.status == anneal.LOST:
        return Status.NO_OBJECT
    if is_collapsed(run.points, 1.0):
        return Status.COLLAPSED
    if not found_something:
        return Status.NO_OBJECT
    return Status.CONVERGED if run.status == anneal.CONVERGED else Status.ITERATION_LIMIT
