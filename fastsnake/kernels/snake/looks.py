"""The stages that look along the normals: to find the boundary, to scale the forces, and to judge the result."""

import math

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, helper, kernel, section, signed
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.snake import model, search
from fastsnake.kernels.snake.curve import find_normals
from fastsnake.kernels.snake.model import Memory, Settings, snake_in
from fastsnake.kernels.snake.patches import Scene, is_pending, lay_grid, sample_rays
from fastsnake.kernels.snake.profiles import MIDDLE, REACH, distinctness, fit_regions, gauge
from fastsnake.kernels.snake.rounds import set_up, tidy
from fastsnake.kernels.vector import WIDE
from fastsnake.kernels.views import carve

PROBES, LONGEST_PROBE = 32, 6 * WIDE
PROBE_STEP = 0.7  # in units
BALLOON_PRESSURE = 0.16  # of a typical feature's steepest slope
# An image is plain if crests stand this far above the mean, edges above the quietest place, or it has two clean tones.
PLAIN_CLARITY, PLAIN_CONTRAST, PLAIN_SPLIT = 7.0, 1500.0, 0.4
DISTINCT_START = 4.0  # a crest, in standard deviations of its surroundings
NARROWING = 0.4  # of the reach, from pass to pass
_LEAST_STEP = 0.25  # px


@helper
def search_sigma(reach: float, sigma: float) -> float:
    """The blur for a pass, which is the last pass's unless the samples lie much further apart."""
    coarse = 0.6 * reach / REACH
    return coarse if coarse > 1.5 * max(sigma, 1.0) else sigma


@helper
def search_step(reach: float) -> float:
    return max(reach / REACH, _LEAST_STEP)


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
    scene: Scene, settings: Settings, memory: Memory, state: Record, rays: int, samples: int, step: float
) -> float:
    """From the ribbon, scale each feature so that a typical crest is 1 high, and fit the regions.

    Once the curve has travelled, the typical crest is never lowered. Returns how far it stands above the mean of
    the profiles. `state.plainness` is above 1 for a plain image.
    """
    clarity, state.plainness = 1.0, 0.0
    for feature in range(model.FEATURES):
        if scene.layers[feature]:
            low, mean, high, steep = gauge(memory.ribbon, rays, samples, scene.layers[feature])
            # On a ramp, all that varies is rounding error.
            height = max(high - low, 1e-3 * abs(high), 1e-14)
            if not (state.travel > 0 and 0 < state.gains[feature] * height < 1):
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
def glance(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    """A start that already lies on a distinct boundary is meant for that one, whatever else is in reach."""
    _use_blur(scene, snake_in(memory.rows, state).points, state, settings.sigma, 1.2 * state.reach)
    rays = min(state.count, PROBES)
    _cast_rays(scene, settings, memory, state, rays, signed(WIDE), settings.unit)
    if is_pending(state):
        return
    if distinctness(memory.ribbon, rays, scene, rays < 0, state) > DISTINCT_START:
        state.reach = min(state.reach, 6 * settings.unit)
    state.phase = model.SEARCH


@section
def search_pass(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    step = search_step(state.reach)
    if not state.spaced and not tidy(settings, memory, state, search.SPACING * step):
        return
    state.spaced, snake, count = True, snake_in(memory.rows, state), state.count
    _use_blur(scene, snake.points, state, search_sigma(state.reach, settings.sigma), 1.2 * state.reach)
    steps = _cast_rays(scene, settings, memory, state, count, signed(WIDE), step)[1]
    if is_pending(state):
        return
    clarity = _calibrate(scene, settings, memory, state, count, signed(WIDE), step)
    scores, beliefs = memory.ribbon[scene.depth * count * WIDE :], memory.ribbon[(scene.depth + 1) * count * WIDE :]
    search.score_places(memory.ribbon, scene, settings, snake.points, steps, state, scores)
    apart = curve_length(snake.curve, settings.closed) / (count * search.SPACING * step) + 1e-9
    # A start is often off by about the same all the way round. Narrower passes only add detail.
    pooling, prior = 0.0 if state.passes else 0.5, 60.0 if state.narrowed else 8.0
    search.mean_places(
        scores, snake.curve[model.PINNED], settings.closed, apart, clarity / 3, pooling, prior, beliefs, snake.move[0]
    )
    furthest = 0.0
    for point in range(count):
        furthest = max(furthest, abs(snake.move[0, point]))
        for axis in range(2):
            snake.points[axis, point] += snake.move[0, point] * steps[axis, point]
    state.iterations, state.spaced = state.iterations + 1, False
    # With nothing else in sight, a boundary that leads far from the start may be followed further.
    is_plain = clarity > PLAIN_CLARITY or state.plainness > 1
    may_go_on = state.reach == settings.reach and state.passes < settings.passes - 1
    state.narrowed = not (is_plain and may_go_on and furthest > 0.25 * REACH)
    state.passes, state.reach = state.passes + 1, state.reach * (NARROWING if state.narrowed else 1.0)
    if state.iterations >= settings.limit or (state.sigma == settings.sigma and state.narrowed):
        state.phase = model.SURVEY


@section
def survey(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    _use_blur(scene, snake_in(memory.rows, state).points, state, settings.sigma, 0.5 * settings.horizon)
    samples = min(WIDE * math.ceil(settings.horizon / (MIDDLE * PROBE_STEP * settings.unit)), LONGEST_PROBE)
    rays = min(state.count, PROBES if samples == WIDE else PROBES // 2)
    step = PROBE_STEP * settings.unit
    _cast_rays(scene, settings, memory, state, rays, samples, step)
    if is_pending(state):
        return
    _calibrate(scene, settings, memory, state, rays, samples, step)
    if settings.slackening:
        crest = distinctness(memory.ribbon, rays, scene, settings.region > 0, state)
        state.anchor = settings.anchor * (
            0.01 + 1 / (1 + (crest * settings.slackening) ** 2 + (4 * state.plainness) ** 2)
        )
    steepest = 0.0
    for feature in range(model.FEATURES):
        steepest += state.slopes[feature] * state.gains[feature] * settings.weights[feature]
    state.pressure = settings.balloon * BALLOON_PRESSURE * max(steepest, 0.05 / settings.unit)
    state.phase, state.travel = model.ROUND, 1e-9


@section
def verdict(scene: Scene, settings: Settings, memory: Memory, state: Record) -> None:
    rays, step = min(state.count, PROBES), max(PROBE_STEP * settings.unit, settings.radius / 40)
    _cast_rays(scene, settings, memory, state, rays, signed(WIDE), step)
    if is_pending(state):
        return
    state.distinct = distinctness(memory.ribbon, rays, scene, settings.region > 0, state)
    for channel in range(scene.channels if settings.field and scene.depth == scene.channels else 0):
        # A bare field has no crest. It holds the curve if it changes across it.
        state.distinct += 1e6 * gauge(memory.ribbon, rays, signed(WIDE), channel)[3]
    set_up(settings, memory, state)
    state.phase = model.DONE
