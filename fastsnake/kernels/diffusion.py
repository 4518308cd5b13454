"""Edge-preserving smoothing, as a flow between each cell and the ones below it and to its right.

Planes are flat, and `flow` and `limits` hold the downward plane, then the rightward one. A limit of
zero closes a link, as it must at the image's edge. Every plane has a row and LANES of slack around it.
"""

from fastsnake.kernels.compiler import Singles, helper, kernel
from fastsnake.kernels.vector import LANES, load, store, where_less


@helper
def margin(width: int) -> int:
    return (width // LANES + 1) * LANES


@kernel
def flow_steps(
    source: Singles,
    width: int,
    limits: Singles,
    diffuse: bool,
    first: int,
    end: int,
    flow: Singles,
    ahead: Singles,
    out: Singles,
) -> None:
    """Take steps `first` to `end`, and leave in `out` the source plus the flow into each cell.

    Total variation: an accelerated projected gradient on the dual of min ½|out - source|² + Σ limit |difference|,
    with `ahead` the extrapolated flow. With `diffuse`: Perona and Malik's diffusion, each link's conductance
    falling to half where the difference reaches its limit.
    """
    size, skip = source.size, margin(width)
    for step in range(first, end + 1):
        for cell in range(skip, size - skip, LANES):
            inflow = load(ahead, cell, LANES) - load(ahead, cell - width, LANES)
            inflow += load(ahead, size + cell, LANES) - load(ahead, size + cell - 1, LANES)
            store(out, cell, load(source, cell, LANES) + inflow)
        if step == end:
            return
        momentum = step / (step + 4)
        for axis in range(2):
            for cell in range(skip, size - skip, LANES):
                link = axis * size + cell
                rise = load(out, cell + (1 if axis else width), LANES) - load(out, cell, LANES)
                limit, moved = load(limits, link, LANES), load(ahead, link, LANES)
                if diffuse:
                    moved += rise * 0.125 * (limit * limit / (limit * limit + rise * rise + 1e-30))
                else:
                    moved += rise * 0.125
                    moved = where_less(moved, limit, where_less(moved, 0 - limit, 0 - limit, moved), limit)
                    change = moved - load(flow, link, LANES)
                    store(flow, link, moved)
                    moved += change * momentum
                store(ahead, link, moved)
