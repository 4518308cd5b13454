"""Cut the loops out of a polygon, in time linear in its points if they are about evenly spaced."""

import math

from fastsnake.kernels.compiler import Floats, Integers, helper, kernel, signed, unsigned
from fastsnake.kernels.curves import following, measure, side_length

LINKS_PER_POINT = 8

_Point = tuple[float, float]


@helper
def _cross(origin: _Point, first: _Point, second: _Point) -> float:
    return (first[0] - origin[0]) * (second[1] - origin[1]) - (first[1] - origin[1]) * (second[0] - origin[0])


@helper
def _crossing(start: _Point, end: _Point, other_start: _Point, other_end: _Point) -> float:
    """How far from start to end the other side is crossed, from 0 to 1; or 2 if it is not."""
    before, after = _cross(other_start, other_end, start), _cross(other_start, other_end, end)
    if (before > 0) == (after > 0) or (_cross(start, end, other_start) > 0) == (_cross(start, end, other_end) > 0):
        return 2.0
    return before / (before - after)


@helper
def _at(points: Floats, index: int) -> _Point:
    return points[0, unsigned(index)], points[1, unsigned(index)]


@helper
def _bucket(row: int, column: int, buckets: int) -> int:
    return unsigned((row * 40503 + column * 19349663) & (buckets - 1))


@kernel
def remove_loops(points: Floats, closed: bool, winding: float, path: Floats, links: Integers) -> tuple[int, int]:
    """Walk the polygon and, wherever it crosses itself, keep the part with the larger area, or if open its ends.

    Given a `winding` of ±1, areas of the other sign count as negative, so that what has turned inside out is dropped.
    The result is `path[:2, first:end]` for the returned (first, end). `path` is (3, n + 1), and
    `links` has LINKS_PER_POINT * n entries. Its last n + 1 then say which point each of the path's is, or for a
    crossing, which point's side it lies on.
    """
    count, origin = points.shape[1], _at(points, 0)
    area = 2 * measure(points)[1]
    longest, sides = 1e-100, count if closed else count - 1
    for index in range(sides):
        longest = max(longest, side_length(points, index))
    # Sides are hashed by their midpoints. Two that cross have them within `longest` of each other,
    # and so in a 2 x 2 block of cells.
    to_cells, buckets = 0.5 / longest, 1
    while buckets <= 2 * count:
        buckets *= 2
    for bucket in range(buckets):
        links[bucket] = -1
    # Each bucket is a chain of the path's sides, newest first.
    earlier, homes = links[buckets : buckets + count], links[buckets + count :]
    sources = links[links.size - count - 1 :]

    # path[2] is twice the area swept from the origin up to each vertex.
    path[0, 0], path[1, 0], path[2, 0] = origin[0], origin[1], 0.0
    last = sources[0] = signed(0)
    for index in range(sides):
        start, end = _at(points, index), _at(points, following(index, count))
        row = (0.5 * (start[0] + end[0]) - origin[0]) * to_cells
        column = (0.5 * (start[1] + end[1]) - origin[1]) * to_cells
        top, left = math.floor(row - 0.5), math.floor(column - 0.5)
        while True:
            share, crossed = 2.0, signed(-1)
            for corner in range(4):
                side = signed(links[_bucket(top + corner // 2, left + corner % 2, buckets)])
                while side >= 0:
                    if side < last - 1 and (side > 0 or index < count - 1):
                        along = _crossing(start, end, _at(path, side), _at(path, side + 1))
                        if along < share:
                            share, crossed = along, side
                    side = signed(earlier[unsigned(side)])
            if crossed < 0:
                break
            meeting = (start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1]))
            swept = path[2, crossed] + _cross(origin, _at(path, crossed), meeting)
            loop = path[2, last] + _cross(origin, start, meeting) - swept
            if closed and (winding * (2 * loop - area) > 0 if winding else abs(loop) > abs(area - loop)):
                path[0, crossed], path[1, crossed] = meeting
                sources[crossed] = index
                return crossed, last + 1
            for side in range(last - 1, crossed, -1):
                links[homes[side]] = earlier[side]
            area, last, start = area - loop, crossed + 1, meeting
            path[0, last], path[1, last], path[2, last] = meeting[0], meeting[1], swept
            sources[last] = index

        bucket = _bucket(math.floor(row), math.floor(column), buckets)
        earlier[last], homes[last], links[bucket] = links[bucket], bucket, last
        path[0, last + 1], path[1, last + 1] = end
        path[2, last + 1] = path[2, last] + _cross(origin, start, end)
        last += 1
        sources[last] = index + 1
    return 0, last if closed else last + 1
