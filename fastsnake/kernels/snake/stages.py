"""The driver's stages around the descent. Each can be run again if it must wait for patches or memory.

BEGIN, then SEARCH a few times, SURVEY and ROUND lead to DESCEND. After it, REVIEW goes back for another round, or
on to the VERDICT.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel, section, signed
from fastsnake.kernels.curves import confine, curve_length, is_collapsed, measure
from fastsnake.kernels.pentadiagonal import fill_stiffness
from fastsnake.kernels.snake import search
from fastsnake.kernels.snake.curve import LEAST_POINTS, find_normals, respace, undo_shrinkage, untangle
from fastsnake.kernels.snake.model import (
    ALPHA,
    AT_REST,
    BEGIN,
    BETA,
    COLLAPSED,
    CURVE_ROWS,
    DESCEND,
    DIVERGED,
    DONE,
    FEATURES,
    MORE_POINTS,
    MOVING,
    NOTHING,
    PINNED,
    REVIEW,
    ROUND,
    ROWS,
    SEARCH,
    SURVEY,
    VERDICT,
    Settings,
    snake_in,
)
from fastsnake.kernels.snake.patches import Scene, fill_patches, is_pending, lay_grid, sample_rays
from fastsnake.kernels.snake.profiles import MIDDLE, REACH, distinctness, fit_regions, gauge
from fastsnake.kernels.vector import WIDE
from fastsnake.kernels.views import carve

PROBES, LONGEST_PROBE = 32, 6 * WIDE
PROBE_STEP = 0.7  # in units
BALLOON_PRESSURE = 0.16  # of a typical feature's steepest slope
# An image is plain if crests stand this far above the mean, edges above the quietest place, or it has two clean tones.
PLAIN_CLARITY, PLAIN_CONTRAST, PLAIN_SPLIT = 7.0, 1500.0, 0.4
NARROWING = 0.4  # of the reach, from pass to pass
LIGHT_ANCHOR = 0.05  # in units
_PATIENCE = 16  # rounds
_LEAST_STEP = 0.25  # px
_WORK_PER_POINT = 1000


class Memory(NamedTuple):
    rows: Floats  # ROWS per point
    scratch: Floats  # all of them but the curve's
    ribbon: Singles  # profiles


@helper
def search_sigma(reach: float, sigma: float) -> float:
    """The blur for a pass, which is the last pass's unless the samples lie much further apart."""
    coarse = 0.6 * reach / REACH
    return coarse if coarse > 1.5 * max(sigma, 1.0) else sigma


@helper
def search_step(reach: float) -> float:
    return max(reach / REACH, _LEAST_STEP)


@helper
def _adopt(memory: Memory, state: Record, count: int) -> None:
    """Take the curve that lies in the scratch."""
    scratch, state.count = memory.scratch, count
    for index in range(CURVE_ROWS * count):
        memory.rows[index] = scratch[index]


@kernel
def _tidy(settings: Settings, memory: Memory, state: Record, spacing: float) -> bool:
    """Bring the curve into the frame; if it is resampled, cut its loops and, given a spacing, space it evenly."""
    curve = snake_in(memory.rows, state).curve
    confine(curve, settings.bounds)
    if not settings.spacing:
        return True
    if state.phase != BEGIN and not state.keeps_loops:
        count = untangle(curve, settings.closed, memory.scratch)
        if count > (1 if spacing else LEAST_POINTS // 2):
            _adopt(memory, state, count)
            curve = snake_in(memory.rows, state).curve
            confine(curve, settings.bounds)
    if spacing:
        count = respace(curve, settings.closed, spacing, curve[:0])
        if ROWS * count > memory.rows.size:
            state.need, state.wanted = MORE_POINTS, count
            return False
        respace(curve, settings.closed, spacing, carve(memory.scratch, 0, np.float64, (CURVE_ROWS, count)))
        _adopt(memory, state, count)
    return True


@helper
def _use_blur(scene: Scene, points: Floats, state: Record, sigma: float, margin: float) -> None:
    if sigma != state.sigma:
        row, column = points[0, 0], points[1, 0]
        for point in range(points.shape[1]):
            row, column = min(row, points[0, point]), min(column, points[1, point])
        lay_grid(scene, state, sigma, row - margin, column - margin)


@kernel
def _cast_rays(
    scene: Scene, settings: Settings, memory: Memory, state: Record, rays: int, samples: int, step: float
) -> tuple[Floats, Floats]:
    """Sample the normals of `rays` of the points into the ribbon. Returns their origins and steps."""
    snake, count = snake_in(memory.rows, state), state.count
    span = int(min(3 * step * count / (curve_length(snake.curve, settings.closed) + 1e-9) + 0.5, count / 6))
    find_normals(snake.points, settings.closed, max(span, 1), snake.normals)
    origins, steps = carve(snake.bands, 0, np.float64, (2, rays)), carve(snake.bands, 2 * rays, np.float64, (2, rays))
    for ray in range(rays):
        point = (2 * ray + 1) * count // (2 * rays)
        for axis in range(2):
            origins[axis, ray], steps[axis, ray] = snake.points[axis, point], step * snake.normals[axis, point]
    sample_rays(scene, state, origins, steps, carve(memory.ribbon, 0, np.float32, (scene.depth, rays, samples)))
    return origins, steps


@kernel
def _calibrate(
    scene: Scene, settings: Settings, memory: Memory, state: Record, rays: int, samples: int, step: float, grow: bool
) -> float:
    """From the ribbon, scale each feature so that a typical crest is 1 high, and fit the regions.

    With `grow`, the typical crest is never lowered. Returns how far it stands above the mean of the profiles.
    `state.plainness` is above 1 for a plain image.
    """
    clarity, state.plainness = 1.0, 0.0
    for feature in range(FEATURES):
        if scene.layers[feature]:
            low, mean, high, steep = gauge(memory.ribbon, rays, samples, scene.layers[feature])
            # On a ramp, all that varies is rounding error.
            height = max(high - low, 1e-3 * abs(high), 1e-14)
            if not (grow and 0 < state.gains[feature] * height < 1):
                state.floors[feature], state.gains[feature], state.slopes[feature] = low, 1 / height, steep / step
                state.means[feature] = mean
            if feature == 0:
                state.plainness = (high - low) / (PLAIN_CONTRAST * low + 0.01 * high + 1e-30)
            clarity = max(clarity, (high - low) / (mean - low + 0.05 * height))
    if settings.region:
        reach = min(max(0.5 * settings.radius / step, state.reach / step, 3.0), REACH)
        spare = memory.ribbon[scene.depth * rays * samples :]
        fit_regions(memory.ribbon, rays, samples, scene.channels, reach, spare, state)
        if scene.depth == scene.channels:  # with no feature to fall back on, any tone must do
            state.split = 1.0
        state.plainness = max(state.plainness, state.split / PLAIN_SPLIT)
    return clarity


@section
def _begin(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    spacing = search.SPACING * search_step(state.reach) if settings.reach else settings.spacing
    if _tidy(settings, memory, state, spacing):
        state.anchor, state.gamma = settings.anchor, settings.gamma
        if settings.spacing and not settings.closed:
            curve = snake_in(memory.rows, state).curve
            state.keeps_loops = untangle(curve, settings.closed, memory.scratch) > 0
        state.phase = SEARCH if settings.reach else SURVEY


@section
def _search(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    step = search_step(state.reach)
    if not state.fresh and not _tidy(settings, memory, state, search.SPACING * step):
        return
    state.fresh, snake, count = True, snake_in(memory.rows, state), state.count
    _use_blur(scene, snake.points, state, search_sigma(state.reach, settings.sigma), 1.2 * state.reach)
    steps = _cast_rays(scene, settings, memory, state, count, signed(WIDE), step)[1]
    if is_pending(state):
        return
    clarity = _calibrate(scene, settings, memory, state, count, signed(WIDE), step, count < 0)
    scores, beliefs = memory.ribbon[scene.depth * count * WIDE :], memory.ribbon[(scene.depth + 1) * count * WIDE :]
    search.score_places(memory.ribbon, scene, settings, snake.points, steps, state, scores)
    apart = curve_length(snake.curve, settings.closed) / (count * search.SPACING * step) + 1e-9
    # A start is often off by about the same all the way round. Narrower passes only add detail.
    pooling, prior = 0.0 if state.passes else 0.5, 8.0 if state.reach == settings.reach else 60.0
    search.mean_places(
        scores, snake.curve[PINNED], settings.closed, apart, clarity / 3, pooling, prior, beliefs, snake.move[0]
    )
    furthest = 0.0
    for point in range(count):
        furthest = max(furthest, abs(snake.move[0, point]))
        for axis in range(2):
            snake.points[axis, point] += snake.move[0, point] * steps[axis, point]
    state.iterations, state.fresh = state.iterations + 1, False
    # With nothing else in sight, a boundary that leads far from the start may be followed further.
    is_plain = clarity > PLAIN_CLARITY or state.plainness > 1
    goes_further = is_plain and furthest > 0.25 * REACH and state.passes < settings.passes - 1
    state.passes, state.reach = state.passes + 1, state.reach * (1.0 if goes_further else NARROWING)
    if state.iterations >= settings.limit or (state.sigma == settings.sigma and not goes_further):
        state.phase = SURVEY


@section
def _survey(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    _use_blur(scene, snake_in(memory.rows, state).points, state, settings.sigma, 0.5 * settings.horizon)
    samples = min(WIDE * math.ceil(settings.horizon / (MIDDLE * PROBE_STEP * settings.unit)), LONGEST_PROBE)
    rays = min(state.count, PROBES if samples == WIDE else PROBES // 2)
    step = max(2 * settings.horizon / samples, PROBE_STEP * settings.unit)
    _cast_rays(scene, settings, memory, state, rays, samples, step)
    if is_pending(state):
        return
    _calibrate(scene, settings, memory, state, rays, samples, step, state.travel > 0)
    if settings.slackening and samples == WIDE:
        crest = distinctness(memory.ribbon, rays, scene, settings.region > 0, state)
        state.anchor = settings.anchor * (
            0.01 + 1 / (1 + (crest * settings.slackening) ** 2 + (4 * state.plainness) ** 2)
        )
    steepest = 0.0
    for feature in range(FEATURES):
        steepest += state.slopes[feature] * state.gains[feature] * settings.weights[feature]
    state.pressure = settings.balloon * BALLOON_PRESSURE * max(steepest, 0.05 / settings.unit)
    state.phase, state.travel = ROUND, 1e-9


@section
def _round(settings: Settings, memory: Memory, state: Record) -> None:
    if not _tidy(settings, memory, state, settings.spacing):
        return
    _set_up(settings, memory, state)
    state.phase = DESCEND


@kernel
def _set_up(settings: Settings, memory: Memory, state: Record) -> None:
    """Make the curve as it lies the points' home, and weigh its terms by the distance between them."""
    snake, count, closed = snake_in(memory.rows, state), state.count, settings.closed
    find_normals(snake.points, closed, signed(1), snake.normals)
    if settings.spacing or not state.apart:
        state.apart = max(curve_length(snake.curve, closed) / (count - 1 + closed), 1e-3)
    radius = state.apart * count / (2 * math.pi)
    skin = min(settings.skin, radius / 4) * abs(state.pressure)
    # Full stiffness would crush a small seed.
    firmness = min(radius / (6 * settings.unit), 1.0) ** 4 if state.pressure > 0 else 1.0
    for point in range(count):
        snake.homes[0, point], snake.homes[1, point] = snake.points[0, point], snake.points[1, point]
        has_next = closed or point < count - 1
        snake.tension[point] = (snake.curve[ALPHA, point] + skin) / state.apart**2 * has_next
        snake.rigidity[point] = (
            firmness * snake.curve[BETA, point] / state.apart**4 * (has_next and (closed or point > 0))
        )
    fill_stiffness(snake.tension, snake.rigidity, snake.bands)
    state.fresh, state.trial, state.area = True, False, abs(measure(snake.points)[1])


@helper
def _is_hovering(points: Floats, unit: float, state: Record) -> bool:
    """Whether many rounds have changed next to nothing, as when resampling blunts a tip that then grows back."""
    state.rounds += 1
    if state.rounds % _PATIENCE:
        return False
    marks = measure(points)[1] / (8 * unit**2), _mean(points[0]) / unit, _mean(points[1]) / unit
    change = 0.0
    for index in range(3):
        change, state.marks[index] = max(change, abs(marks[index] - state.marks[index])), marks[index]
    return change < 1


@helper
def _mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / values.size


@section
def _review(settings: Settings, memory: Memory, state: Record) -> None:
    snake = snake_in(memory.rows, state)
    points, is_moving = snake.points, state.outcome == MOVING
    is_shrinking = settings.closed and abs(measure(points)[1]) < state.area
    if is_moving and is_shrinking and state.rises < 2 and is_collapsed(points, 2 * settings.unit):
        state.outcome = COLLAPSED
    if is_moving and curve_length(points, settings.closed) > settings.longest:
        state.outcome = DIVERGED
    goes_on = state.outcome == MOVING and state.iterations < settings.limit
    if (
        settings.leash
        and not state.anchor
        and (state.outcome == AT_REST or (goes_on and _is_hovering(points, settings.unit, state)))
    ):
        # A last round: with fresh normals, on light springs, and without the balloon, which overshoots the crest.
        state.phase, state.pressure, state.anchor = ROUND, 0.0, LIGHT_ANCHOR / settings.unit**2
    elif goes_on:
        state.phase = SURVEY if settings.region or state.travel > 0.5 * settings.horizon else ROUND
    else:
        if state.outcome == AT_REST and settings.spacing:
            # The cells, the central differences and the spline add to the blur.
            variance = state.sigma**2 + 0.7 / state.to_cells**2
            undo_shrinkage(snake.curve, settings.closed, state.apart, variance, snake.move)
        state.phase = VERDICT
        _tidy(settings, memory, state, 0.0)


@section
def _verdict(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    rays, step = min(state.count, PROBES), max(PROBE_STEP * settings.unit, settings.radius / 40)
    _cast_rays(scene, settings, memory, state, rays, signed(WIDE), step)
    if is_pending(state):
        return
    state.distinct = distinctness(memory.ribbon, rays, scene, settings.region > 0, state)
    for channel in range(scene.channels if settings.field and scene.depth == scene.channels else 0):
        # A bare field has no crest. It holds the curve if it changes across it.
        state.distinct += 1e6 * gauge(memory.ribbon, rays, signed(WIDE), channel)[3]
    _set_up(settings, memory, state)
    state.phase = DONE


@kernel
def prepare(scene: Scene, settings: Settings, memory: Memory, state: Record, budget: int) -> None:
    """Go on until the run is ready to descend, is done, needs something, or has spent `budget`."""
    while budget >= 0 and state.need == NOTHING:
        if is_pending(state):
            budget = fill_patches(scene, state, budget)
            continue
        if state.phase == BEGIN:
            _begin(scene, settings, memory, state)
        elif state.phase == SEARCH:
            _search(scene, settings, memory, state)
        elif state.phase == SURVEY:
            _survey(scene, settings, memory, state)
        elif state.phase == ROUND:
            _round(settings, memory, state)
        elif state.phase == REVIEW:
            _review(settings, memory, state)
        elif state.phase == VERDICT:
            _verdict(scene, settings, memory, state)
        else:
            return
        budget -= _WORK_PER_POINT * state.count
