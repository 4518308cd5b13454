"""The 8 x 8 tiles of a pyramid level that lie under a contour's windows.

Holding only these keeps the E-step's memory and time proportional to the contour's length. Tiles
that touch vertically get consecutive slots, so a window's rows are consecutive aligned vectors.
"""

from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Integers, Singles, helper, kernel, signed, unsigned
from fastsnake.kernels.pixels import Pixels, read_vectors
from fastsnake.kernels.pyramid import Pyramid, level_pixels, to_cell
from fastsnake.kernels.vector import LANES, load, ramp, splat, store, where_less
from fastsnake.kernels.views import carve

REACH = 6  # a point sees the cells nearer than this along both axes
WINDOW = 2 * REACH
STRIPS = 3  # columns of tiles that a window can touch
TILE_CELLS = LANES * LANES
_BORDER = 2 * LANES  # room in the table for windows that hang over the level's edge
_MARKED = -1


class Tiles(NamedTuple):
    table: Integers  # by strip, then row: 1 + the tile's slot, or 0 if it is not held
    keys: Integers  # (2, capacity): each slot's place in the table; and room to list new tiles
    held: Integers  # the level, and the number of slots in use
    mass: Singles  # per slot: max(map - floor, 0) * gain
    work: Singles  # per slot: the E-step's denominators, then its ratios
    floor: float  # per pixel
    gain: float


@helper
def tiles_along(size: int) -> int:
    # One more than windows can touch, so that a run of tiles never carries on into the next strip.
    return (size + 2 * _BORDER) // LANES + 2


@helper
def _window(position: float, size: int, level_size: int, level: int) -> tuple[int, float]:
    """The first cell of a point's window, counted from the border, and the point's distance past it."""
    cell = to_cell(position, size, level_size, level) + _BORDER
    # Farther out a point sees nothing either way. Written so that NaN is clamped too.
    cell = cell if cell > _BORDER - REACH - 1 else _BORDER - REACH - 1.0
    cell = min(cell, _BORDER + REACH + level_size + 0.0)
    first = int(cell) - (REACH - 1)
    return first, cell - first


@kernel
def place_windows(pyramid: Pyramid, level: int, points: Floats, corners: Integers, offsets: Singles) -> None:
    """Per point, its window's first (row, column), and its own offset from that row and from its first strip."""
    for axis in range(2):
        size, level_size = pyramid.levels[0, axis], pyramid.levels[level, axis]
        for point in range(points.shape[1]):
            first, offset = _window(points[axis, point], size, level_size, level)
            corners[unsigned(axis * points.shape[1] + point)] = first
            offsets[unsigned(axis * points.shape[1] + point)] = offset + (first & (LANES - 1)) * axis


@helper
def _span(first: int) -> tuple[int, int]:
    """The first tile that a window touches along an axis, and how many more."""
    return first >> 3, ((first & (LANES - 1)) + WINDOW - 1) >> 3


@kernel
def find_strips(tiles: Tiles, table_rows: int, corners: Integers, strips: Integers) -> bool:
    """Per point, where its window starts in each strip, or -1 for a strip it misses. False if a tile is lacking."""
    count, complete = corners.size // 2, True
    for point in range(count):
        top = corners[point]
        tile_row, more_rows = _span(top)
        strip, more_strips = _span(corners[unsigned(count + point)])
        for index in range(STRIPS):
            key = (strip + min(index, more_strips)) * table_rows + tile_row
            slot = tiles.table[unsigned(key)] - 1
            complete &= (slot >= 0) & (tiles.table[unsigned(key + more_rows)] - 1 == slot + more_rows)
            start = slot * TILE_CELLS + (top & (LANES - 1)) * LANES
            strips[unsigned(STRIPS * point + index)] = start if index <= more_strips else -1
    return complete


@helper
def _read_strip(pixels: Pixels, top: int, left: int, floor: float, gain: float, mass: Singles) -> None:
    rows = mass.size // LANES
    first, end = max(-top, 0), min(pixels.height - top, rows)
    if first < end and 0 <= left < pixels.width:
        inside = carve(mass, first * LANES, np.float32, ((end - first) * LANES,))
        read_vectors(pixels, top + first, left, pixels.row_stride, end - first, inside)
    else:
        end = 0
    gains = where_less(ramp(LANES), pixels.width - left, gain, 0)
    for row in range(rows):
        values = (load(mass, row * LANES, LANES) - floor) * gains if first <= row < end else splat(0, LANES)
        # Dropping what is negligible also keeps out subnormal numbers, which are very slow.
        store(mass, row * LANES, where_less(values, 1e-15, 0, values))


@kernel
def load_tiles(pyramid: Pyramid, level: int, corners: Integers, tiles: Tiles) -> bool:
    """Hold exactly the tiles under the windows. False if there are too many, which leaves `tiles` unusable."""
    pixels, table, keys = level_pixels(pyramid, level), tiles.table, tiles.keys
    table_rows, count = tiles_along(pixels.height), corners.size // 2
    for slot in range(tiles.held[1]):
        table[keys[0, slot]] = 0

    found = 0
    for point in range(count):
        tile_row, more_rows = _span(corners[point])
        strip, more_strips = _span(corners[count + point])
        for index in range(STRIPS * STRIPS):
            key = (strip + min(index // STRIPS, more_strips)) * table_rows + tile_row + min(index % STRIPS, more_rows)
            if table[unsigned(key)] == 0:
                if found == keys.shape[1]:
                    return False
                table[unsigned(key)], keys[1, unsigned(found)] = _MARKED, key
                found += 1

    slot = 0
    for index in range(found):
        head = key = signed(keys[1, index])
        if table[head - 1] == 0:
            while table[key] == _MARKED:
                table[key], keys[0, slot + key - head] = slot + key - head + 1, key
                key += 1
            mass = carve(tiles.mass, slot * TILE_CELLS, np.float32, ((key - head) * TILE_CELLS,))
            top, left = head % table_rows * LANES - _BORDER, head // table_rows * LANES - _BORDER
            _read_strip(pixels, top, left, tiles.floor * (1 << 2 * level), tiles.gain, mass)
            slot += key - head
    tiles.held[0], tiles.held[1] = level, slot
    return True
