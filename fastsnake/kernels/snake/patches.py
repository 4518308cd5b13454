"""Features of the image, computed in square patches as the curve comes to need them.

A patch holds planes of SIDE x SIDE cells: the blurred channels, then the features in use. Only its middle is
looked at, so that neither a filter nor an interpolation ever reaches into another patch.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Integers, Record, Singles, helper, kernel, section, signed, unsigned
from fastsnake.kernels.pixels import Pixels, read_row
from fastsnake.kernels.planes import blur, fill_taps
from fastsnake.kernels.snake.model import FINITE_PIXELS, MORE_PATCHES, NOTHING
from fastsnake.kernels.vector import LANES, lane_sum, load, ramp, splat, store
from fastsnake.kernels.views import carve

SIDE = 64
AREA = SIDE * SIDE
LEAST_PITCH = 50
_OVERHANG = 2  # cells past the frame at which looking stops
_TAPS, _LINES = 8, 320


class Scene(NamedTuple):
    source: Pixels
    channels: int
    channel_stride: int
    placing: tuple[float, float, float]  # the row and column of the source's first pixel, and the size of each
    mix: tuple[float, float, float, float]  # the weights of the channels in the line feature
    layers: tuple[int, int, int]  # the plane of each feature, or 0
    depth: int  # planes per patch
    table: Integers  # per place on the grid: its patch plus 1, or 0
    keys: Integers  # per patch: its place
    planes: Singles
    scratch: Singles


@helper
def scratch_size(cell: int, channels: int) -> int:
    return _TAPS + _LINES + channels * AREA + 2 * (SIDE * cell * channels + LANES)


@helper
def cell_size(sigma: float, zoom: float) -> int:
    """In source pixels. A blur of about a cell loses next to nothing by the coarser grid."""
    return max(int(sigma / zoom + 0.3), 1)


@helper
def _blur_in_cells(scene: Scene, state: Record) -> tuple[float, int]:
    """What remains to be done once cells are averaged, and the filter's radius."""
    sigma = math.sqrt(max((state.sigma / scene.placing[2] / state.cell) ** 2 - (1 - 1 / state.cell**2) / 12, 1e-6))
    return sigma, max(int(2.5 * sigma + 0.5), 1)


@helper
def forget(scene: Scene, state: Record) -> None:
    for slot in range(min(state.held, scene.keys.size)):
        scene.table[scene.keys[slot]] = 0
    state.held = state.filled = 0


@kernel
def lay_grid(scene: Scene, state: Record, sigma: float, row: float, column: float) -> None:
    """Forget all patches. Those to come are blurred by `sigma`, and one of them starts at (row, column)."""
    forget(scene, state)
    zoom = scene.placing[2]
    state.sigma, state.cell = sigma, cell_size(sigma, zoom)
    state.pitch = SIDE - 2 * (_blur_in_cells(scene, state)[1] + 3)
    state.to_cells = 1 / (zoom * state.cell)
    for axis in range(2):
        shift = (0.5 - scene.placing[axis] / zoom) / state.cell - 0.5
        first = max(int((column if axis else row) * state.to_cells + shift + _OVERHANG), 0) % state.pitch
        first -= _OVERHANG + (state.pitch if first else 0)
        last = ((scene.source.width if axis else scene.source.height) - 1) // state.cell + _OVERHANG - first
        state.shift[axis], state.lowest[axis], state.highest[axis] = shift - first, -_OVERHANG - first, last
        if axis:
            state.left, state.columns = first, last // state.pitch + 1
        else:
            state.top = first


# The patch last looked at, which the next place nearly always shares: its middle's corner on the grid and in `planes`.
Cursor = tuple[int, int, int]
NOWHERE = -SIDE, -SIDE, 0


@helper
def _in_cells(state: Record, axis: int, position: float) -> tuple[int, float]:
    cells = position * state.to_cells + state.shift[axis]
    cells = min(cells if cells > state.lowest[axis] else state.lowest[axis], state.highest[axis])
    return int(cells), cells - int(cells)


@helper
def locate(scene: Scene, state: Record, cursor: Cursor, row: float, column: float) -> tuple[Cursor, int, float, float]:
    """The index in `planes` of the cell above and left of a place, and the place's distances from it in cells.

    A patch that is not held is ordered. The index is of use only while no order is pending.
    """
    (cell_row, down), (cell_column, across), pitch = _in_cells(state, 0, row), _in_cells(state, 1, column), state.pitch
    if max(unsigned(cell_row - cursor[0]), unsigned(cell_column - cursor[1])) >= unsigned(pitch):
        patch_row, patch_column = cell_row // pitch, cell_column // pitch
        key = unsigned(patch_row * state.columns + patch_column)
        if scene.table[key] == 0:
            if state.held < scene.keys.size:
                scene.keys[state.held], scene.table[key] = key, state.held + 1
            state.held += 1
        start = (scene.table[key] - 1) * scene.depth * AREA + ((SIDE - pitch) >> 1) * (SIDE + 1)
        cursor = patch_row * pitch, patch_column * pitch, start
    return cursor, cursor[2] + (cell_row - cursor[0]) * SIDE + cell_column - cursor[1], down, across


@helper
def is_pending(state: Record) -> bool:
    return state.held > state.filled


@section
def _read_cells(scene: Scene, cell: int, top: int, left: int, channel: int, packed: int, out: Singles) -> None:
    """Average a patch's cells in `packed` interleaved channels. Past the frame, cells and pixels repeat."""
    source = scene.source
    last_row, last_column = (source.height - 1) // cell, (source.width - 1) // cell
    first, end = max(left, 0), min(left + SIDE, last_column + 1)
    values, size = (min(end * cell, source.width) - first * cell) * packed, (end - first) * cell * packed
    start = source.start + first * cell * source.column_stride + channel * scene.channel_stride
    strip = Pixels(
        source.memory,
        source.kind,
        start,
        source.row_stride,
        source.column_stride // packed,
        source.height,
        values,
        source.offset,
        source.scale,
    )
    sums = carve(scene.scratch, _TAPS + _LINES + scene.channels * AREA, np.float32, (2 * (size + LANES),))
    line, share, previous = size + LANES, np.float32(1 / cell**2), signed(-1)
    for row in range(SIDE):
        cell_row = min(max(top + row, 0), last_row)
        if cell_row != previous:
            for part in range(cell):
                read_row(strip, min(cell_row * cell + part, source.height - 1), sums, line if part else 0)
                for index in range(0, values if part else 0, LANES):
                    store(sums, index, load(sums, index, LANES) + load(sums, line + index, LANES))
            for index in range(values, size):
                sums[index] = sums[index - packed]
        previous = cell_row
        for lane in range(packed):
            target = (channel + lane) * AREA + row * SIDE
            inner, stride = target + first - left, cell * packed
            for column in range(end - first):
                out[unsigned(inner + column)] = sums[unsigned(column * stride + lane)] * share
            for part in range(1, cell):
                for column in range(end - first):
                    out[unsigned(inner + column)] += sums[unsigned(column * stride + part * packed + lane)] * share
            for column in range(target, inner):
                out[unsigned(column)] = out[unsigned(inner)]
            for column in range(target + end - left, target + SIDE):
                out[unsigned(column)] = out[unsigned(target + end - left - 1)]


@section
def _add_features(scene: Scene, patch: Singles) -> bool:
    """Returns whether every value is finite, and far enough from overflow for the sums to come."""
    edge_layer, termination_layer, line_layer = scene.layers
    check = splat(0, LANES)
    for index in range(SIDE, AREA - SIDE - LANES, LANES):
        edge = termination = line = splat(0, LANES)
        for channel in range(scene.channels):
            at = channel * AREA + index
            here, above, below = load(patch, at, LANES), load(patch, at - SIDE, LANES), load(patch, at + SIDE, LANES)
            left, right = load(patch, at - 1, LANES), load(patch, at + 1, LANES)
            down, across = (below - above) * 0.5, (right - left) * 0.5
            square = down * down + across * across
            edge += square
            line += here * scene.mix[channel]
            if termination_layer and index > SIDE:
                mixed = load(patch, at + SIDE + 1, LANES) - load(patch, at + SIDE - 1, LANES)
                mixed += load(patch, at - SIDE - 1, LANES) - load(patch, at - SIDE + 1, LANES)
                # The level line's curvature, times the gradient so that faint noise does not count.
                bend = (above + below - here * 2) * across * across + (left + right - here * 2) * down * down
                bend = (bend - mixed * down * across * 0.5) / (square + 1e-20)
                termination += bend * bend
        check += (edge + termination) * 1e12 * 0
        for layer, feature in ((edge_layer, edge), (termination_layer, termination), (line_layer, line)):
            if layer:
                store(patch, layer * AREA + index, feature)
    return lane_sum(check) == 0


@kernel
def fill_patches(scene: Scene, state: Record, budget: int) -> int:
    """Compute ordered patches, at least one, until `budget` is spent. Returns what is left of it."""
    if state.held > scene.keys.size:
        state.need = MORE_PATCHES
    sigma, radius = _blur_in_cells(scene, state)
    taps, lines = scene.scratch[: radius + 1], scene.scratch[_TAPS : _TAPS + _LINES]
    fill_taps(sigma, taps)
    cells, margin = scene.scratch[_TAPS + _LINES :], (SIDE - state.pitch) >> 1
    packed = scene.channels if scene.source.column_stride == scene.channels * scene.channel_stride else 1
    while is_pending(state) and state.need == NOTHING:
        key, patch = scene.keys[state.filled], scene.planes[state.filled * scene.depth * AREA :]
        top = state.top + key // state.columns * state.pitch - margin
        left = state.left + key % state.columns * state.pitch - margin
        for channel in range(0, scene.channels, packed):
            _read_cells(scene, state.cell, top, left, channel, packed, cells)
        for start in range(0, scene.channels * AREA, AREA):
            blur(cells[start : start + AREA], signed(SIDE), taps, lines, patch[start : start + AREA])
        if not _add_features(scene, patch):
            state.need = FINITE_PIXELS
        state.filled += 1
        budget -= scene.channels * AREA * (3 + state.cell**2 // 2)
        if budget <= 0:
            break
    return budget


@kernel
def sample_rays(scene: Scene, state: Record, origins: Floats, steps: Floats, out: Singles) -> None:
    """Fill `out` (depth, n, m) bilinearly at m places `steps` (2, n) apart, of which m // 2 is at the origin.

    If that orders patches, fill them and call again.
    """
    planes, middle, cursor = scene.planes, out.shape[2] // 2, NOWHERE
    for ray in range(out.shape[1]):
        row, column, row_step, column_step = origins[0, ray], origins[1, ray], steps[0, ray], steps[1, ray]
        for sample in range(out.shape[2]):
            along = sample - middle
            cursor, index, down, across = locate(
                scene, state, cursor, row + along * row_step, column + along * column_step
            )
            if is_pending(state):
                continue
            shares = ramp(2) * (2 * across - 1) + (1 - across)
            upper, lower = shares * (1 - down), shares * down
            for layer in range(len(out)):
                at = index + layer * AREA
                out[layer, ray, unsigned(sample)] = lane_sum(
                    load(planes, at, 2) * upper + load(planes, at + SIDE, 2) * lower
                )
