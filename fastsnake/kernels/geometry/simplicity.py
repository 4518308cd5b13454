"""A quick proof that a ring neither crosses nor touches itself, which spares most outlines the sweep.

The ring is cut into runs that are monotone along both axes, so that any part of one lies in the box of its two ends.
Two runs whose boxes meet are halved until their boxes part, or until two sides can be compared.
"""

from fastsnake.kernels.compiler import Floats, Indices, helper, kernel, section, signed, unsigned
from fastsnake.kernels.curves import following

_MOST_RUNS, _DEEPEST = 256, 128
SCRATCH = _MOST_RUNS + 1 + 4 * _DEEPEST
_TESTS_PER_POINT = 8  # of halves; beyond this the sweep is quicker


@helper
def _at(points: Floats, index: int) -> tuple[float, float]:
    """The ring's first point also follows its last."""
    index = unsigned(index if index < points.shape[1] else 0)
    return points[0, index], points[1, index]


@helper
def _boxes_meet(points: Floats, first: int, last: int, other_first: int, other_last: int) -> bool:
    a, b, c, d = _at(points, first), _at(points, last), _at(points, other_first), _at(points, other_last)
    rows_meet = max(min(a[0], b[0]), min(c[0], d[0])) <= min(max(a[0], b[0]), max(c[0], d[0]))
    return rows_meet & (max(min(a[1], b[1]), min(c[1], d[1])) <= min(max(a[1], b[1]), max(c[1], d[1])))


@helper
def _is_to_one_side(points: Floats, side: int, other: int) -> bool:
    a, b, c, d = _at(points, side), _at(points, side + 1), _at(points, other), _at(points, other + 1)
    down, across = b[0] - a[0], b[1] - a[1]
    return (down * (c[1] - a[1]) - across * (c[0] - a[0])) * (down * (d[1] - a[1]) - across * (d[0] - a[0])) > 0


@section
def _cut(points: Floats, starts: Indices) -> int:
    """Returns the number of runs, or 0 if there are too many."""
    count, ways = 0, 15
    for side in range(points.shape[1]):
        after = following(side, points.shape[1])
        down, across = points[0, after] - points[0, side], points[1, after] - points[1, side]
        way = (down > 0) + 2 * (down < 0) + 4 * (across > 0) + 8 * (across < 0)
        ways |= way
        if ways & (ways >> 1) & 5:  # it has gone both ways along an axis
            if count == _MOST_RUNS:
                return 0
            starts[count], count, ways = side, count + 1, way
    starts[count] = points.shape[1]
    return count


@kernel
def is_surely_simple(points: Floats, scratch: Indices) -> bool:
    """False also if it cannot tell quickly."""
    size, starts, stack = points.shape[1], scratch[: _MOST_RUNS + 1], scratch[_MOST_RUNS + 1 :]
    count, budget = _cut(points, starts), _TESTS_PER_POINT * size
    for run in range(count):
        for other in range(run + 1, count):
            first, last, other_first, other_last = starts[run], starts[run + 1], starts[other], starts[other + 1]
            top = signed(0)
            while True:
                if _boxes_meet(points, first, last, other_first, other_last):
                    if (budget := budget - 1) < 0 or top == stack.size:
                        return False
                    if max(last - first, other_last - other_first) > 1:
                        if last - first < other_last - other_first:
                            first, last, other_first, other_last = other_first, other_last, first, last
                        middle = (first + last) // 2
                        stack[top], stack[top + 1], stack[top + 2], stack[top + 3] = (
                            middle,
                            last,
                            other_first,
                            other_last,
                        )
                        last, top = middle, top + 4
                        continue
                    are_neighbours = abs(first - other_first) in (1, size - 1)
                    if not (
                        are_neighbours
                        or _is_to_one_side(points, first, other_first)
                        or _is_to_one_side(points, other_first, first)
                    ):
                        return False
                if not top:
                    break
                top -= 4
                first, last, other_first, other_last = stack[top], stack[top + 1], stack[top + 2], stack[top + 3]
    return count > 0 and size > 3
