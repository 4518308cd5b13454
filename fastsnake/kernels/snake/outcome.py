"""Why a snake stopped."""

import math

from fastsnake.kernels.compiler import Floats, Record, helper, kernel
from fastsnake.kernels.curves import curve_length, is_collapsed
from fastsnake.kernels.pixels import Picture, read_pixel
from fastsnake.kernels.snake import model
from fastsnake.kernels.snake.model import Settings, snake_in

# The last is no result: the run is to be repeated with the start's radius as its reach.
CONVERGED, ITERATION_LIMIT, COLLAPSED, DIVERGED, NO_OBJECT, LOOK_FURTHER = range(1, 7)

_LEAST_CREST = 0.1
# Of mixed differences over 8 σ to those over 2 σ. Fine-grained noise gives 1.
_LEAST_STRUCTURE = 1.3


@helper
def _share_on_frame(points: Floats, height: int, width: int, margin: float) -> float:
    count = 0
    for point in range(points.shape[1]):
        count += abs(points[0, point] - (height - 1) / 2) > height / 2 - margin
        count += abs(points[1, point] - (width - 1) / 2) > width / 2 - margin
    return count / points.shape[1]


@kernel
def has_structure(picture: Picture, points: Floats, unit: float) -> bool:
    """Whether the pixels around the curve are more than a plane and fine-grained noise."""
    source = picture.source
    lag = min(round(8 * unit), min(source.height, source.width) - 1)
    first, excess = math.nan, 0.0
    for point in range(0, points.shape[1], points.shape[1] // 48 + 1):
        for place in range(9 * picture.channels):
            row = int(min(max(points[0, point] + lag * (place % 3 * 0.6 - 1.1), 0), source.height - 1 - lag))
            column = int(min(max(points[1, point] + lag * (place // 3 % 3 * 0.6 - 1.1), 0), source.width - 1 - lag))
            at = row * source.row_stride + column * source.column_stride + place // 9 * picture.channel_stride
            corner = read_pixel(source, at)
            first = corner if math.isnan(first) else first
            excess -= 1e-6 * abs(corner - first)  # for rounding
            for by, weight in ((lag, 1.0), ((lag + 3) // 4, -_LEAST_STRUCTURE)):
                mixed = corner
                for other in range(1, 4):
                    offset = (other & 1) * source.row_stride + (other >> 1) * source.column_stride
                    mixed += read_pixel(source, at + by * offset) * (1 if other == 3 else -1)
                excess += weight * abs(mixed)
    return excess > 0


@kernel
def status_of(picture: Picture, settings: Settings, rows: Floats, state: Record) -> int:
    points = snake_in(rows, state).points
    if state.outcome == model.DIVERGED:
        return DIVERGED
    length = curve_length(points, settings.closed)
    if state.outcome == model.COLLAPSED or (is_collapsed(points, 1.0) if settings.closed else length < 1):
        return COLLAPSED
    if state.outcome == model.MOVING:
        return ITERATION_LIMIT
    is_clear = _share_on_frame(points, picture.source.height, picture.source.width, settings.unit) <= 0.75
    # A curve finds crests in white noise too: higher ones the shorter it is, and if no search kept it in shape.
    if is_clear and state.distinct > (1.1 if settings.reach else 1.9) + 10 * math.sqrt(settings.unit / length):
        return CONVERGED
    if has_structure(picture, points, settings.unit):
        return CONVERGED if is_clear and state.distinct > _LEAST_CREST else NO_OBJECT
    # A loose start on a bare background: nothing near it can be mistaken for the boundary.
    has_room = 0 < settings.reach < settings.radius and settings.passes > 1 and state.iterations < settings.limit
    return LOOK_FURTHER if has_room else NO_OBJECT
