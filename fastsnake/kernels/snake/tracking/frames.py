"""One frame of tracking."""

import math

import numpy as np

from fastsnake.kernels.anneal import frame_bounds
from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel, section, signed
from fastsnake.kernels.curves import Bounds, confine, mean_of, measure, resample, side_length, wrapped
from fastsnake.kernels.loops import remove_loops
from fastsnake.kernels.pixels import Picture
from fastsnake.kernels.snake.curve import find_normals
from fastsnake.kernels.snake.outset import bounds_of
from fastsnake.kernels.snake.search import mean_places
from fastsnake.kernels.snake.tracking import boundary
from fastsnake.kernels.snake.tracking.model import MARKS_PER_POINT, MOST_CELLS, Memory
from fastsnake.kernels.snake.tracking.motion import BLOCK, fit_motion, moved, scan
from fastsnake.kernels.snake.tracking.sight import in_cells, look, sample_profiles, split, value_at
from fastsnake.kernels.vector import WIDE, load, splat, store
from fastsnake.kernels.views import carve

CELLS_PER_RADIUS = 20
NEAR, FAR = BLOCK // 2, 2 * BLOCK  # cells that a scan reaches
Shift = tuple[float, float]
_MARGIN = 10  # cells around the outline and the scan
_STEPS_PER_RADIUS, _MARK_DEPTH = 25, 4.8  # the second is in steps
# For a match on the inner side and on the outer, which changes more; and against a move to the end of a profile.
_LAST_BITS, _KEY_BITS, _RIM_BITS, _PRIOR_BITS = (2.4, 2.0), (6.4, 2.0), (3.0, 3.2), 15.0
_REST, _MOST_PASSES = 0.55, 4  # the first is a mean move, in steps
_FREED = 2.0  # steps from the frame, at which a cut point has found its boundary
_SMOOTHING, _HOMING = 0.02, 0.06


@helper
def _step(state: Record) -> float:
    """Between a profile's samples."""
    return max(state.radius / _STEPS_PER_RADIUS, 0.6 * state.cell)


@helper
def _depth(frame: Bounds, side: int, points: Floats, point: int) -> float:
    """How far inside that side of the frame the point lies."""
    return (points[side % 2, point] - frame[side]) * (1 if side < 2 else -1)


@helper
def _least_depth(frame: Bounds, points: Floats, point: int) -> float:
    least = math.inf
    for side in range(4):
        least = min(least, _depth(frame, side, points, point))
    return least


@kernel
def cell_for(points: Floats, radius: float) -> int:
    top, left, bottom, right = bounds_of(points)
    widest = max(bottom - top, right - left) / (MOST_CELLS - 2 * (FAR + _MARGIN) - 4)
    return max(round(radius / CELLS_PER_RADIUS), int(widest) + 1)


@kernel
def _sample(memory: Memory, state: Record, points: Floats, profiles: Singles) -> None:
    steps, step = memory.steps, _step(state)
    find_normals(points, points.size > 0, signed(1), steps)
    for point in range(points.shape[1]):
        steps[0, point], steps[1, point] = step * steps[0, point], step * steps[1, point]
    sample_profiles(memory.planes, state, points, steps, signed(boundary.SAMPLED), profiles)


@section
def _remember(memory: Memory, state: Record, share: float) -> None:
    """Take the look of the last outline in the sight, and move the key that share of the way to it."""
    (points, marks, profiles, key, first, is_cut), steps = memory.last, memory.steps
    _sample(memory, state, points, profiles)
    channels = len(marks) - 2
    perimeter, area = measure(points)
    thickness = 2 * abs(area) / ((perimeter + 1e-9) * _step(state))
    depths = _MARK_DEPTH, -1.0, -0.45 * thickness, 1.0, -_MARK_DEPTH, -0.85 * thickness
    for mark in range(marks.shape[1]):
        point, depth = mark // MARKS_PER_POINT, depths[mark % len(depths)]
        marks[0, mark] = points[0, point] + depth * steps[0, point]
        marks[1, mark] = points[1, point] + depth * steps[1, point]
        row, column = in_cells(state, marks[0, mark], marks[1, mark])
        (top, down), (left, across) = split(row, state.height), split(column, state.width)
        for channel in range(channels):
            at = (channel * state.height + top) * state.width + left
            marks[2 + channel, mark] = value_at(memory.planes, at, state.width, down, across)[0]
    boundary.blend(profiles, key, channels, share, -2.0, memory.ribbon)
    # Without a pull back to the start, the outline would wander off over a few thousand frames.
    boundary.blend(first, key, channels, _HOMING, 0.5, memory.ribbon)
    boundary.blend(memory.rim, key, channels, _HOMING, 0.7, memory.ribbon)
    # A cut point has yet to see its boundary, which should look like the rest.
    for point in range(is_cut.size):
        if is_cut[point]:
            for target in (profiles, key, first):
                for at in range(point * WIDE, key.size, is_cut.size * WIDE):
                    store(target, at, load(memory.rim, at, WIDE))


@kernel
def look_around(picture: Picture, points: Floats, memory: Memory, state: Record, shift: Shift, reach: int) -> bool:
    """At the points, shifted, with room for a scan. False for a bad pixel."""
    (top, left, bottom, right), cell = bounds_of(points), cell_for(points, state.radius)
    margin = (reach + _MARGIN) * cell
    bounds = top + shift[0] - margin, left + shift[1] - margin, bottom + shift[0] + margin, right + shift[1] + margin
    return look(picture, bounds, cell, state, memory.lines, memory.planes)


@kernel
def seek(
    picture: Picture, memory: Memory, state: Record, guess: Shift, reach: int, is_strict: bool
) -> tuple[float, float, float]:
    """The best shift of the last outline near `guess`, and the marks' correlation there; NaN for a bad pixel."""
    if not look_around(picture, memory.last.points, memory, state, guess, reach):
        return 0.0, 0.0, math.nan
    return scan(memory.planes, state, memory.last.marks, guess, reach, is_strict, memory.links)


@kernel
def carry(picture: Picture, memory: Memory, state: Record, guess: Shift, enough: float, is_lost: bool) -> float:
    """Set `memory.points` to the last outline, moved as its marks have. Returns their correlation, or NaN.

    It looks further afield unless the marks correlate `enough` near `guess`. For a lost object it never does.
    """
    last, points, motion = memory.last.points, memory.points, memory.motion
    found = seek(picture, memory, state, guess, signed(NEAR), is_lost)
    is_at_rim = max(abs(found[0] - guess[0]), abs(found[1] - guess[1])) > (NEAR - 1.5) * state.cell
    if not is_lost and (is_at_rim or found[2] < enough):
        # It may as well have stopped, or bounced.
        found = seek(picture, memory, state, (0.3 * guess[0], 0.3 * guess[1]), signed(FAR), is_lost)
    if math.isnan(found[2]):
        return math.nan
    for axis in range(2):
        motion[axis, 0], motion[axis, 1], motion[axis, 2], motion[2, axis] = found[axis], 0, 0, mean_of(last[axis])
    frame = frame_bounds(picture.source.height, picture.source.width)
    fit = fit_motion(memory.planes, state, memory.last.marks, frame, memory.spare, motion)
    for point in range(points.shape[1]):
        points[0, point], points[1, point] = moved(motion, last[0, point], last[1, point])
        for side in range(4 if memory.last.is_cut[point] else 0):
            if _depth(frame, side, last, point) < _FREED * _step(state) and _depth(frame, side, points, point) > 0:
                points[side % 2, point] = frame[side]
    return fit


@section
def _bend(memory: Memory, state: Record, frame: Bounds, points: Floats) -> tuple[float, float, float, float]:
    """Move each point along its normal to where its look is now. Returns the mean move, in steps.

    After it come what `settle` returns of the profiles.
    """
    count, size = points.shape[1], memory.last.key.size
    padded, rest = memory.ribbon[: size + 2 * WIDE], memory.ribbon[size + 2 * WIDE :]
    scores, scratch = rest[: count * WIDE], rest[count * WIDE :]
    steps, moves, pins = memory.steps, memory.moves[0], memory.moves[1]
    new = padded[WIDE : WIDE + size]
    _sample(memory, state, points, new)
    for at in range(0, scores.size, WIDE):
        store(scores, at, splat(0, WIDE))
    boundary.add_matches(memory.last.profiles, padded, _LAST_BITS, scratch, scores)
    rim_bits = _RIM_BITS[0] * state.rim_weight, _RIM_BITS[1] * state.rim_weight
    boundary.add_matches(memory.rim, padded, rim_bits, scratch, scores)
    boundary.add_matches(memory.last.key, padded, _KEY_BITS, scratch, scores)
    near, tones = signed(boundary.SIDE), scratch[scores.size :]
    evenness = boundary.fit_tones(memory.rim, new, size // scores.size, near, scratch, tones)[0]
    likeness, variance = boundary.fit_tones(memory.last.key, new, size // scores.size, near, scratch, tones)
    for point in range(count):
        if _least_depth(frame, points, point) < 0:
            store(scores, point * WIDE, splat(0, WIDE))
    mean_places(scores, pins, count > 0, 1.0, 1.0, 0.0, _PRIOR_BITS, scratch, moves)
    total = 0.0
    for point in range(count):
        total += abs(moves[point])
        for axis in range(2):
            points[axis, point] += moves[point] * steps[axis, point]
    return total / count, likeness, evenness, math.sqrt(variance)


@section
def _smooth(points: Floats, share: float, spare: Floats) -> None:
    """By the fourth difference, which takes off ripples and leaves the size."""
    count = points.shape[1]
    for line in points:
        for point in range(count):
            near = line[wrapped(point - 1, count)] + line[wrapped(point + 1, count)]
            spare[point] = (
                6 * line[point] - 4 * near + line[wrapped(point - 2, count)] + line[wrapped(point + 2, count)]
            )
        for point in range(count):
            line[point] -= share * spare[point]


@section
def _adopt(memory: Memory, points: Floats) -> None:
    """Make it the last outline. If it has loops or uneven sides it is resampled, and the key follows its points."""
    last, count = memory.last.points, points.shape[1]
    path = carve(memory.spare, 0, np.float64, (3, count + 1))
    first, end = remove_loops(points, count > 0, 1.0, path, memory.links)
    mean_side, is_even = measure(points)[0] / count, end - first == count
    for point in range(count):
        is_even &= 0.45 * mean_side < side_length(points, point) < 1.7 * mean_side
        last[0, point], last[1, point] = points[0, point], points[1, point]
    if is_even or end - first < 3:
        return
    kept = carve(memory.spare, 4 * count, np.float64, (2, end - first))
    for point in range(first, end):
        kept[0, point - first], kept[1, point - first] = path[0, point], path[1, point]
    resample(kept, last)
    for point in range(count):
        least = math.inf
        for other in range(count):
            square = (last[0, point] - points[0, other]) ** 2 + (last[1, point] - points[1, other]) ** 2
            if square < least:
                least, memory.links[point] = square, other
    for point in range(count):
        memory.moves[0, point] = memory.last.is_cut[memory.links[point]]
    for point in range(count):
        memory.last.is_cut[point] = memory.moves[0, point]
    for profiles in (memory.last.key, memory.last.first):
        for at in range(0, profiles.size, WIDE):
            store(memory.ribbon, at, load(profiles, at, WIDE))
        for start in range(0, profiles.size, count * WIDE):
            for point in range(count):
                store(profiles, start + point * WIDE, load(memory.ribbon, start + memory.links[point] * WIDE, WIDE))


@kernel
def settle(memory: Memory, state: Record, frame: Bounds) -> tuple[int, bool, float, float, float, float, float]:
    """Bend `memory.points` until they rest.

    Returns the passes taken; whether they rest; their profiles' correlation with the key and with the rim, and their
    contrast; the share of the area that is in the frame; and the radius.
    """
    points, passes, seen = memory.points, 0, (math.inf, 0.0, 0.0, 0.0)
    while seen[0] > _REST and passes < _MOST_PASSES:
        seen, passes = _bend(memory, state, frame, points), passes + 1
        _smooth(points, _SMOOTHING, memory.moves[0])
    area, framed = max(measure(points)[1], 1e-9), memory.steps
    for point in range(points.shape[1]):
        framed[0, point], framed[1, point] = points[0, point], points[1, point]
    confine(framed, frame)
    return passes, seen[0] <= _REST, seen[1], seen[2], seen[3], measure(framed)[1] / area, math.sqrt(area / math.pi)


@kernel
def accept(memory: Memory, state: Record, frame: Bounds, share: float, out: Floats) -> Shift:
    """Make `memory.points` the last outline, and move the key that share of the way to its look.

    `out` (n, 2) gets it evenly spaced, within the frame. Returns how far it has moved.
    """
    points, last = memory.points, memory.last.points
    shift = mean_of(points[0]) - mean_of(last[0]), mean_of(points[1]) - mean_of(last[1])
    _adopt(memory, points)
    for point in range(last.shape[1]):
        memory.last.is_cut[point] *= _least_depth(frame, last, point) < _FREED * _step(state)
    _remember(memory, state, share)
    resample(last, points)
    confine(points, frame)
    for point in range(len(out)):
        out[point, 0], out[point, 1] = points[0, point], points[1, point]
    return shift
