"""What is settled before a snake moves: its settings, its image's scale, and the room that it needs.

Python runs the helpers as they stand, and the native entry compiles them.
"""

import math
from typing import NamedTuple

from fastsnake.kernels.anneal import MAX_POINTS, frame_bounds
from fastsnake.kernels.compiler import Floats, helper, kernel
from fastsnake.kernels.curves import Bounds, curve_length, measure
from fastsnake.kernels.pixels import Picture, read_pixel
from fastsnake.kernels.snake import looks, patches
from fastsnake.kernels.snake.model import Settings
from fastsnake.kernels.vector import WIDE

BETA = 4.0  # times the unit squared
SPAN_SAMPLES = 32  # per side
# What can be wrong with a start.
SOUND, NO_LENGTH, NO_INSIDE, TOO_LONG = range(4)

Window = tuple[int, int, int, int]  # top, left, bottom, right; half-open


class Stepping(NamedTuple):
    """How the descent treats a solver."""

    gamma: float  # the default, times the blur squared
    guarded: bool
    easing: float = 1.0
    curved: bool = False


class Choices(NamedTuple):
    """`refine`'s checked arguments. NaN leaves one to the start's size, and a spacing of 0 keeps the points."""

    closed: bool
    limit: int
    stepping: Stepping
    weights: tuple[float, float, float]
    region: float
    is_field: bool = False
    balloon: float = 0.0
    has_alpha: bool = False
    sigma: float = math.nan
    reach: float = math.nan
    anchor: float = math.nan
    spacing: float = math.nan
    tolerance: float = math.nan
    gamma: float = math.nan


@helper
def _given(value: float, default: float) -> float:
    return default if math.isnan(value) else value


@helper
def settings_for(
    choices: Choices, points: Floats, height: int, width: int, looks_further: bool
) -> tuple[Settings, int]:
    """And what is wrong with the start."""
    length, area, stepping = curve_length(points, choices.closed), abs(measure(points)[1]), choices.stepping
    # A long open curve is no rougher for it, and often has neighbours.
    radius = max(math.sqrt(area / math.pi), length / 40) if choices.closed else min(length / 2, 4.5 * math.sqrt(length))
    radius = min(radius, float(max(height, width)))  # however a start winds about
    sigma = _given(choices.sigma, max(0.2 * math.sqrt(radius), 1.0))
    unit = max(sigma, 1.0)
    # A field and a balloon carry the curve to the boundary themselves.
    is_carried = choices.is_field or choices.balloon != 0
    reach = 0.0 if is_carried else _given(choices.reach, max(0.45 * radius, 3 * unit))
    spacing = _given(choices.spacing, 1.5 * unit)
    passes = 6 if math.isnan(choices.reach) else 1
    horizon = unit if reach else choices.reach if choices.reach > 0 else max(2 * radius, 64 * unit)
    anchor = _given(choices.anchor, 2 / unit**2 if reach else 0.0)
    slackening = 0.3 if reach and math.isnan(choices.anchor) else 0.0
    leash = 1.5 * unit if spacing or is_carried or choices.region else 0.0
    weights, field = ((0.0, 0.0, 0.0), 0.5 / unit) if choices.is_field else (choices.weights, 0.0)
    skin, reach = 0.0 if choices.has_alpha else 3 * unit, radius if looks_further else reach
    settings = Settings(
        closed=choices.closed,
        sigma=sigma,
        unit=unit,
        spacing=spacing,
        reach=reach,
        passes=passes,
        horizon=horizon,
        longest=2 * length + 10 * (height + width),
        radius=radius,
        anchor=anchor,
        slackening=slackening,
        leash=leash,
        tolerance=_given(choices.tolerance, 0.003 / unit),
        limit=choices.limit,
        weights=weights,
        region=choices.region,
        field=field,
        balloon=choices.balloon,
        skin=skin,
        gamma=_given(choices.gamma, stepping.gamma / unit**2),
        easing=stepping.easing,
        guarded=stepping.guarded,
        curved=stepping.curved,
        bounds=frame_bounds(height, width),
    )
    if length < 1e-3:
        return settings, NO_LENGTH
    if choices.closed and area < 1e-9 * length**2:
        return settings, NO_INSIDE
    return settings, TOO_LONG if spacing and length > spacing * MAX_POINTS else SOUND


@helper
def bounds_of(points: Floats) -> Bounds:
    top = bottom = points[0, 0]
    left = right = points[1, 0]
    for point in range(points.shape[1]):
        top, bottom = min(top, points[0, point]), max(bottom, points[0, point])
        left, right = min(left, points[1, point]), max(right, points[1, point])
    return top, left, bottom, right


@kernel
def window_around(points: Floats, margin: float, height: int, width: int) -> Window:
    """For points in the frame."""
    top, left, bottom, right = bounds_of(points)
    return (
        max(math.floor(top - margin), 0),
        max(math.floor(left - margin), 0),
        min(math.ceil(bottom + margin) + 1, height),
        min(math.ceil(right + margin) + 1, width),
    )


@kernel
def sampled_span(picture: Picture, window: Window, samples: int) -> float:
    """The largest value less the smallest, on a grid of at most `samples` a side; NaN if one is not finite."""
    source, (top, left, bottom, right) = picture.source, window
    low, high, check = math.inf, -math.inf, 0.0
    for row in range(top, bottom, (bottom - top) // samples + 1):
        for column in range(left, right, (right - left) // samples + 1):
            for channel in range(picture.channels):
                at = row * source.row_stride + column * source.column_stride + channel * picture.channel_stride
                value = read_pixel(source, at)
                low, high, check = min(low, value), max(high, value), check + 0 * value
    return high - low + check


@helper
def patch_room(settings: Settings, zoom: float, height: int, width: int, channels: int) -> tuple[int, int]:
    """The sizes of a scene's table and of its scratch."""
    pitch = patches.cell_size(settings.sigma, zoom) * patches.LEAST_PITCH
    coarsest = patches.cell_size(looks.search_sigma(settings.reach, settings.sigma), zoom)
    return (height // pitch + 3) * (width // pitch + 3), patches.scratch_size(coarsest, channels)


@helper
def ribbon_size(settings: Settings, capacity: int, depth: int) -> int:
    return max(WIDE * capacity if settings.reach else 0, looks.PROBES * looks.LONGEST_PROBE) * (depth + 2)
