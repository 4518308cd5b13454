"""Fill in what the user left open."""

import math
from typing import NamedTuple

from fastsnake._snake.sources import Subject, weights_of
from fastsnake.kernels.anneal import MAX_POINTS, frame_bounds
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import curve_length, measure
from fastsnake.kernels.snake.model import Settings
from fastsnake.methods import Method

BETA = 4.0  # times the unit squared


class Choices(NamedTuple):
    """`refine`'s checked arguments. A spacing of 0 keeps the points."""

    closed: bool
    balloon: float
    has_alpha: bool
    sigma: float | None
    reach: float | None
    anchor: float | None
    spacing: float | None
    tolerance: float | None
    limit: int


def _given(value: float | None, default: float) -> float:
    return default if value is None else value


def settings_for(subject: Subject, points: Floats, method: Method, choices: Choices) -> Settings:
    length, forces, stepping = curve_length(points, choices.closed), subject.forces, method._stepping
    if length < 1e-3:
        raise ValueError("start has no length: its points all lie in one place")
    area = abs(measure(points)[1])
    if choices.closed and area < 1e-9 * length**2:
        raise ValueError("start encloses nothing; give its points in order around the object, or pass closed=False")
    # A long open curve is no rougher for it, and often has neighbours.
    radius = max(math.sqrt(area / math.pi), length / 40) if choices.closed else min(length / 2, 4.5 * math.sqrt(length))
    radius = min(radius, float(max(subject.values.shape[:2])))  # however a start winds about
    sigma = _given(choices.sigma, max(0.2 * math.sqrt(radius), 1.0))
    unit = max(sigma, 1.0)
    is_field = forces is None or forces.gvf > 0
    # A field and a balloon carry the curve to the boundary themselves.
    reach = 0.0 if is_field or choices.balloon else _given(choices.reach, max(0.45 * radius, 3 * unit))
    spacing, region = _given(choices.spacing, 1.5 * unit), float(forces.region) if forces else 0.0
    if spacing and length > spacing * MAX_POINTS:
        raise ValueError(
            f"start is {length:,.0f} px long, and would need over {MAX_POINTS:,} points {spacing:g} px apart"
        )
    return Settings(
        closed=choices.closed,
        sigma=sigma,
        unit=unit,
        spacing=spacing,
        reach=reach,
        passes=6 if choices.reach is None else 1,
        horizon=unit if reach else choices.reach or max(2 * radius, 64 * unit),
        longest=2 * length + 10 * sum(subject.values.shape[:2]),
        radius=radius,
        anchor=_given(choices.anchor, 2 / unit**2 if reach else 0.0),
        slackening=0.3 if reach and choices.anchor is None else 0.0,
        leash=1.5 * unit if spacing or choices.balloon or is_field or region else 0.0,
        tolerance=_given(choices.tolerance, 0.003 / unit),
        limit=choices.limit,
        weights=weights_of(forces) if forces and not is_field else (0.0, 0.0, 0.0),
        region=region,
        field=0.5 / unit if is_field else 0.0,
        balloon=choices.balloon,
        skin=0.0 if choices.has_alpha else 3 * unit,
        gamma=float(_given(method.gamma, stepping.gamma / unit**2)),
        easing=stepping.easing,
        guarded=stepping.guarded,
        curved=stepping.curved,
        bounds=frame_bounds(*subject.values.shape[:2]),
    )
