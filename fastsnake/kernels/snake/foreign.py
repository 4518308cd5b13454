"""A whole run of the default snake, in memory that the caller owns, for callers that are not Python."""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.anneal import MAX_POINTS, frame_bounds
from fastsnake.kernels.compiler import Bytes, Floats, Record, helper, section, signed, unsigned
from fastsnake.kernels.curves import confine
from fastsnake.kernels.pixels import Picture, Pixels, read_pixel
from fastsnake.kernels.snake import chain, model, outcome, outset, patches
from fastsnake.kernels.snake.curve import LEAST_POINTS
from fastsnake.kernels.snake.descent import descend
from fastsnake.kernels.snake.model import STATE, Memory, Settings
from fastsnake.kernels.snake.patches import Scene
from fastsnake.kernels.snake.stages import prepare
from fastsnake.kernels.vector import WIDE
from fastsnake.kernels.views import carve

BAD_ARGUMENT, BAD_START, BAD_PIXEL, SMALL_WORKSPACE, SMALL_OUTPUT = range(-1, -6, -1)

_LINE = 64  # bytes; each array starts on a cache line
_PAST_STATE = -(-STATE.itemsize // _LINE) * _LINE
_ALL_AT_ONCE = 1 << 62
_POINT_SHARE = 0.4  # of the workspace


@helper
def _after(at: int, size: int) -> int:
    return at + (size + _LINE - 1) // _LINE * _LINE


class _Layout(NamedTuple):
    """Where each array starts, in bytes; and how many points and patches there is room for."""

    table: int
    keys: int
    cells: int
    rows: int
    solver: int
    ribbon: int
    planes: int
    points: int
    patches: int


@helper
def _layout(size: int, picture: Picture, settings: Settings) -> _Layout:
    source, depth = picture.source, picture.channels + 1
    places, scratch = outset.patch_room(settings, 1.0, source.height, source.width, picture.channels)
    point_bytes = 8 * (model.ROWS + chain.ENTRIES_PER_POINT) + 4 * WIDE * (depth + 2)
    capacity = min(int(_POINT_SHARE * size) // point_bytes, MAX_POINTS)
    keys = _after(_PAST_STATE, 4 * places)
    cells = _after(keys, 4 * places)
    rows = _after(cells, 4 * scratch)
    solver = _after(rows, 8 * model.ROWS * capacity)
    ribbon = _after(solver, 8 * chain.ENTRIES_PER_POINT * capacity)
    planes = _after(ribbon, 4 * outset.ribbon_size(settings, capacity, depth))
    held = min((size - planes) // (4 * depth * patches.AREA), places)
    return _Layout(signed(_PAST_STATE), keys, cells, rows, solver, ribbon, planes, capacity, held)


@section
def _cleared(block: Bytes, at: _Layout, picture: Picture) -> tuple[Scene, Memory, Floats]:
    """With a state of zeros, and the solver's scratch."""
    channels, depth = picture.channels, picture.channels + 1
    for byte in range(at.rows):
        block[unsigned(byte)] = 0
    scene = Scene(
        picture.source,
        channels,
        picture.channel_stride,
        (0.0, 0.0, 1.0),
        (1.0, 1.0, 1.0, 1.0),
        (channels, signed(0), signed(0)),
        depth,
        carve(block, at.table, np.int32, ((at.keys - at.table) // 4,)),
        carve(block, at.keys, np.int32, (at.patches,)),
        carve(block, at.planes, np.float32, (at.patches * depth * patches.AREA,)),
        carve(block, at.cells, np.float32, ((at.rows - at.cells) // 4,)),
    )
    rows = carve(block, at.rows, np.float64, (model.ROWS * at.points,))
    ribbon = carve(block, at.ribbon, np.float32, ((at.planes - at.ribbon) // 4,))
    solver = carve(block, at.solver, np.float64, (chain.ENTRIES_PER_POINT * at.points,))
    return scene, Memory(rows, rows[model.CURVE_ROWS * at.points :], ribbon), solver


@section
def _finish(scene: Scene, settings: Settings, memory: Memory, solver: Floats, state: Record) -> int:
    """0, or what stopped the run."""
    while state.phase != model.DONE:
        if state.phase == model.DESCEND and not patches.is_pending(state):
            descend(chain.Chain(solver), scene, settings, memory.rows, state, signed(_ALL_AT_ONCE))
            continue
        prepare(scene, settings, memory, state, signed(_ALL_AT_ONCE))
        if state.need == model.MORE_PATCHES and state.filled:  # drop those that the curve has left behind
            patches.forget(scene, state)
            state.need = model.NOTHING
        if state.need != model.NOTHING:
            return BAD_PIXEL if state.need == model.FINITE_PIXELS else SMALL_WORKSPACE
    return 0


@helper
def _copy_start(start: Floats, height: int, width: int, points: Floats) -> bool:
    """Into the frame. False if a point is not finite, or most lie beyond one side."""
    bounds = frame_bounds(height, width)
    for axis in range(2):
        beyond = 0.0
        for point in range(len(start)):
            points[axis, point] = place = start[point, axis]
            beyond += (place > bounds[2 + axis]) - (place < bounds[axis]) + 0 * place
        if not abs(beyond) <= 0.5 * len(start):
            return False
    confine(points, bounds)
    return True


@section
def _scaled(picture: Picture, window: outset.Window) -> Picture:
    """To its contrast in the window. The scale is NaN if a pixel there is."""
    span = outset.sampled_span(picture, window, signed(outset.SPAN_SAMPLES))
    if span == 0:
        span = outset.sampled_span(picture, window, signed(_ALL_AT_ONCE))
    old = picture.source
    offset = read_pixel(old, window[0] * old.row_stride + window[1] * old.column_stride)
    scale = 1 / max(span if span != 0 else abs(offset) if offset else 1.0, 1e-307 if old.kind else 2e-38) + 0 * span
    new = Pixels(
        old.memory, old.kind, old.start, old.row_stride, old.column_stride, old.height, old.width, offset, scale
    )
    return Picture(new, picture.channels, picture.channel_stride)


@section
def refine(block: Bytes, picture: Picture, choices: outset.Choices, start: Floats, out: Floats) -> tuple[int, int]:
    """From (n, 2) points to (m, 2). Returns the status or the error, and m."""
    height, width, count = picture.source.height, picture.source.width, len(start)
    if block.size < _PAST_STATE + 8 * model.ROWS * count:
        return SMALL_WORKSPACE, 0
    state, attempts, iterations = carve(block, 0, STATE, (1,))[0], signed(0), signed(0)
    while True:
        points = carve(block, _PAST_STATE, np.float64, (2, count))
        if not _copy_start(start, height, width, points):
            return BAD_START, 0
        settings, fault = outset.settings_for(choices, points, height, width, attempts > 0)
        if fault != outset.SOUND:
            return BAD_START, 0
        scaled = _scaled(picture, outset.window_around(points, settings.reach or settings.horizon, height, width))
        if math.isnan(scaled.source.scale):
            return BAD_PIXEL, 0
        layout = _layout(block.size, picture, settings)
        if layout.patches < 1 or layout.points < max(count, 2 * LEAST_POINTS):
            return SMALL_WORKSPACE, 0
        scene, memory, solver = _cleared(block, layout, scaled)
        state.count, state.reach, state.sigma, state.iterations = count, settings.reach, -1.0, iterations
        curve = model.snake_in(memory.rows, state).curve
        _copy_start(start, height, width, curve)
        for point in range(count):
            curve[model.ALPHA, point], curve[model.BETA, point] = 0.0, outset.BETA * settings.unit**2
            curve[model.PINNED, point] = not choices.closed and point in (0, count - 1)
        error = _finish(scene, settings, memory, solver, state)
        if error:
            return error, 0
        status = outcome.status_of(picture, settings, memory.rows, state)
        if status != outcome.LOOK_FURTHER:
            break
        attempts, iterations = attempts + 1, state.iterations
    if state.count > len(out):
        return SMALL_OUTPUT, state.count
    for point in range(state.count):
        out[point, 0], out[point, 1] = memory.rows[point], memory.rows[state.count + point]
    return status, state.count
