"""Follow the borders of a mask that is given as runs along its rows."""

from fastsnake.kernels.compiler import Floats, Indices, kernel


@kernel
def follow_borders(
    rows: Indices, columns: Indices, following: Indices, owners: Indices, out: Floats, rings: Indices
) -> int:
    """Write the middles of the pixels' sides to `out` (n, 2), ring by ring, and return the number of rings.

    A node is the left side of a run if it is even, and otherwise its right; it lies to the left of the pixel at
    its row and column. Borders go down left sides and up right ones, and then along a row to the node `following`.
    `owners` starts as -1. A row of `rings` gets the end of a ring's points, the first node of the outer ring of its
    piece, and the number of pixels that it encloses, which is negative for a hole.
    """
    count = size = 0
    for first in range(len(rows)):
        if owners[first] >= 0:
            continue
        # A hole is first met on the right of a run, whose left has been met before.
        owner, node, start, pixels = owners[first - 1] if first % 2 else first, first, size, 0
        while owners[node] < 0:
            owners[node], row, column, after = owner, rows[node], columns[node], following[node]
            out[size + 1, 0], out[size + 1, 1] = row, column - 0.5
            size, way = size + 1, 1 if columns[after] > column else -1
            for step in range(column, columns[after], way):
                out[size + 1, 0], out[size + 1, 1] = row + 0.5 - node % 2, step - (way < 0)
                size += 1
            pixels, node = pixels + (column if node % 2 else -column), after
        out[start, 0], out[start, 1] = out[size, 0], out[size, 1]  # so that an outer ring begins at its top
        rings[count, 0], rings[count, 1], rings[count, 2] = size, owner, pixels
        count += 1
    return count
