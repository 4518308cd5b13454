"""The moments of what lies within an odd number of rings, which may cross themselves and each other.

The rings are cut into monotone chains, along which the column never falls. A line sweeps across the columns and keeps
the chains that it meets in order of their rows, as in Bentley and Ottmann's method. The first chain is then a top of
the shape, the second a bottom, and so on. Rounding can only misplace a swap a little, and so costs next to no area.
"""

import math
from typing import NamedTuple

from fastsnake.kernels.compiler import Floats, Indices, helper, kernel, section, signed, unsigned
from fastsnake.kernels.geometry.moments import NO_MOMENTS, Moments, Point, with_trapezoid

FLOAT_ROWS, INDEX_ROWS = 4, 6
_LOOKAHEAD = 64  # sides, for which two neighbours are compared at a time


class _Chains(NamedTuple):
    rows: Floats  # the points of all, one chain after the other
    columns: Floats
    firsts: Indices  # each one's first point, and then the number of points
    cursors: Indices  # the point at or before the sweep line
    summed: Indices  # and the one at or before `summed_to`
    summed_to: Floats  # the column up to which its trapezoids are in the sums
    is_bottom: Indices  # whether it has been one since that column


@section
def _cut(points: Floats, ends: Indices, origin: Point, chains: _Chains) -> int:
    """Returns the number of chains."""
    count = size = first = 0
    for end in ends:
        start = first
        while start < end:
            stop, way = start, 0.0
            while stop < end:
                step = points[1, unsigned(stop + 1 if stop + 1 < end else first)] - points[1, unsigned(stop)]
                if step * way < 0:
                    break
                way, stop = way if way else 1.0 * (step > 0) - (step < 0), stop + 1
            chains.firsts[count] = chains.cursors[count] = chains.summed[count] = size
            for place in range(stop - start + 1):
                point = start + place if way > 0 else stop - place
                point = unsigned(point if point < end else first)
                chains.rows[unsigned(size + place)] = points[0, point] - origin[0]
                chains.columns[unsigned(size + place)] = points[1, point] - origin[1]
            chains.summed_to[count], chains.is_bottom[count] = chains.columns[size], 0
            if chains.columns[size] < chains.columns[size + stop - start]:  # an upright one has no trapezoids
                count, size = count + 1, size + stop - start + 1
            start = stop
        first = end
    chains.firsts[count] = size
    return count


@section
def _sort_by(keys: Floats, order: Indices) -> None:
    """Shell's sort, as Numba's own allocates."""
    for index in range(len(order)):
        order[index] = index
    gap = len(order)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for index in range(gap, len(order)):
            moved = order[index]
            while index >= gap and keys[order[index - gap]] > keys[moved]:
                order[index], index = order[index - gap], index - gap
            order[index] = moved


@helper
def _last_column(chains: _Chains, chain: int) -> float:
    return chains.columns[unsigned(chains.firsts[unsigned(chain + 1)] - 1)]


@helper
def _side_at(chains: _Chains, chain: int, column: float) -> int:
    """For a chain that goes on beyond the column."""
    side = chains.cursors[chain]
    while chains.columns[unsigned(side + 1)] <= column:
        side += 1
    chains.cursors[chain] = side
    return side


@helper
def _row_at(chains: _Chains, side: int, column: float) -> float:
    here, after = unsigned(side), unsigned(side + 1)
    share = (column - chains.columns[here]) / (chains.columns[after] - chains.columns[here])
    return chains.rows[here] + share * (chains.rows[after] - chains.rows[here])


@section
def _in_order_until(chains: _Chains, upper: int, lower: int, column: float) -> float:
    """Where they must be looked at again; if that is `column`, they are in the wrong order. At most one order is."""
    rows, columns, end = chains.rows, chains.columns, min(_last_column(chains, upper), _last_column(chains, lower))
    above, below, right = _side_at(chains, upper, column), _side_at(chains, lower, column), column
    for _ in range(_LOOKAHEAD):
        top, bottom = unsigned(above), unsigned(below)
        next_top, next_bottom = unsigned(above + 1), unsigned(below + 1)
        left, right = max(columns[top], columns[bottom]), min(columns[next_top], columns[next_bottom])
        if max(rows[top], rows[next_top]) > min(rows[bottom], rows[next_bottom]) and left < right:
            before = _row_at(chains, below, left) - _row_at(chains, above, left)
            after = _row_at(chains, below, right) - _row_at(chains, above, right)
            crossing, left = left + (right - left) * (before / (before - after)), max(left, column)
            if before < 0 and (after <= 0 or left < crossing):
                return left
            if after < 0 and crossing < right:
                return max(crossing, left)
        if right >= end:
            break
        above, below = above + (columns[next_top] <= right), below + (columns[next_bottom] <= right)
    return right


@helper
def _summed(sums: Moments, chains: _Chains, chain: int, column: float) -> Moments:
    """With the chain's trapezoids up to this column. Those of a top count as negative."""
    side, last, left = chains.summed[chain], chains.firsts[chain + 1] - 1, chains.summed_to[chain]
    row = _row_at(chains, side, left) if chains.columns[side] < left else chains.rows[side]
    is_bottom = chains.is_bottom[chain]
    while side < last and left < column:
        right, next_row = chains.columns[unsigned(side + 1)], chains.rows[unsigned(side + 1)]
        if right > column:
            right, next_row = column, _row_at(chains, side, column)
        else:
            side += 1
        if is_bottom:
            sums = with_trapezoid(sums, row, left, next_row, right)
        else:
            sums = with_trapezoid(sums, next_row, right, row, left)
        row, left = next_row, right
    chains.summed[chain], chains.summed_to[chain] = side, left
    return sums


@kernel
def even_odd_moments(
    points: Floats, ends: Indices, origin: Point, budget: int, floats: Floats, indices: Indices
) -> tuple[Moments, int]:
    """And the number of swaps, or -1 if more than `budget` chains had to be passed over.

    Each ring of `points` (2, n) stops before one of `ends`. `floats` and `indices` are scratch memory, of
    (FLOAT_ROWS, 2 n) and (INDEX_ROWS, n + 1).
    """
    chains = _Chains(floats[0], floats[1], indices[0], indices[1], indices[2], floats[2], indices[3])
    count = _cut(points, ends, origin, chains)
    # For each chain on the line: which it is, and up to which column it lies above the next.
    waiting, line, until = indices[4, :count], indices[5], floats[3]
    _sort_by(chains.summed_to, waiting)
    sums, column = NO_MOMENTS, math.inf
    begun = live = swaps = signed(0)
    while begun < count or live:
        column = min(column, chains.summed_to[waiting[begun]]) if begun < count else column
        before, live = live, signed(0)
        for slot in range(before):
            chain = line[slot]
            if until[slot] > column or _last_column(chains, chain) > column:
                line[unsigned(live)], until[unsigned(live)] = chain, until[slot]
                live += 1
            else:
                sums = _summed(sums, chains, chain, column)

        while begun < count and chains.summed_to[waiting[begun]] <= column:
            chain, low, high = waiting[begun], signed(0), live
            row = chains.rows[chains.firsts[chain]]
            while low < high:
                middle = (low + high) // 2
                is_above = _row_at(chains, _side_at(chains, line[middle], column), column) <= row
                low, high = (middle + 1, high) if is_above else (low, middle)
            for slot in range(live, low, -1):
                line[unsigned(slot)], until[unsigned(slot)] = line[unsigned(slot - 1)], until[unsigned(slot - 1)]
            line[low], until[low], until[max(low - 1, 0)] = chain, column, column
            begun, live, budget = begun + 1, live + 1, budget - (live - low)
            if budget < 0:
                return sums, -1

        slot = signed(0)
        while slot < live and budget >= 0:
            if until[unsigned(slot)] <= column:
                upper, lower = line[slot], line[min(slot + 1, live - 1)]
                is_last = slot == live - 1
                until[slot] = _last_column(chains, upper) if is_last else _in_order_until(chains, upper, lower, column)
                if until[slot] <= column:
                    line[slot], line[slot + 1], until[slot + 1] = lower, upper, column
                    slot, swaps, budget = max(slot - 1, 0), swaps + 1, budget - _LOOKAHEAD
                    until[slot] = column
                    continue
            slot += 1
        if (budget := budget - live) < 0:
            return sums, -1

        coming = math.inf
        for slot in range(live):
            chain, coming = unsigned(line[slot]), min(coming, until[slot])
            if chains.is_bottom[chain] != slot & 1:
                sums = _summed(sums, chains, signed(chain), column)
                chains.is_bottom[chain] = slot & 1
        column = coming
    return sums, swaps
