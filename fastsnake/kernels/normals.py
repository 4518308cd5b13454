"""The last pass: alignment at full resolution, each point seeing only the image along its own normal."""

import numpy as np

from fastsnake.kernels.anneal import RUNNING, Settings, Workspace, advance, assemble, solve_direct
from fastsnake.kernels.compiler import Floats, Record, Singles, helper, kernel
from fastsnake.kernels.curves import Bounds
from fastsnake.kernels.nearest import gaussian
from fastsnake.kernels.pixels import Pixels, read_pixel
from fastsnake.kernels.vector import lane_sum, load, ramp
from fastsnake.kernels.views import carve

SAMPLES = 16  # along a normal, centred on the point
MIDDLE = (SAMPLES - 1) / 2


@helper
def _between(position: float, size: int) -> tuple[int, float]:
    position = min(position if position > 0 else 0.0, size - 1.0)
    first = min(int(position), size - 2)
    return first, position - first


@kernel
def sample_normals(pixels: Pixels, channel_stride: int, points: Floats, steps: Floats, out: Singles) -> None:
    """Fill `out` (channels, n, m) bilinearly at m places per point, `steps` (2, n) apart and centred on it."""
    for point in range(out.shape[1]):
        for sample in range(out.shape[2]):
            along = sample - (out.shape[2] - 1) / 2
            row, down = _between(points[0, point] + along * steps[0, point], pixels.height)
            column, across = _between(points[1, point] + along * steps[1, point], pixels.width)
            for channel in range(len(out)):
                byte, total = row * pixels.row_stride + column * pixels.column_stride + channel * channel_stride, 0.0
                for corner in range(4):
                    value = read_pixel(
                        pixels, byte + (corner >> 1) * pixels.row_stride + (corner & 1) * pixels.column_stride
                    )
                    total += value * (down if corner >> 1 else 1 - down) * (across if corner & 1 else 1 - across)
                out[channel, point, sample] = total


@kernel
def anneal_normals(
    profiles: Singles,
    origins: Floats,
    steps: Floats,
    anchor: float,
    bounds: Bounds,
    settings: Settings,
    work: Workspace,
    state: Record,
) -> None:
    """Finish a stage on `profiles`, flat (n, SAMPLES): the map at `steps` (2, n) apart, centred on `origins`.

    Each point is also drawn to its origin by a mass of `anchor`.
    """
    count = state.count
    points, moments = carve(work.points, 0, np.float64, (2, count)), carve(work.moments, 0, np.float64, (3, count))
    square = steps[0, 0] ** 2 + steps[1, 0] ** 2
    while state.status == RUNNING:
        for point in range(count):
            down, across = origins[0, point] - points[0, point], origins[1, point] - points[1, point]
            behind = (down * steps[0, point] + across * steps[1, point]) / square
            ahead = ramp(SAMPLES) + (behind - MIDDLE)
            weights = gaussian(ahead, state.sigma**2 / square) * load(profiles, point * SAMPLES, SAMPLES)
            mass = lane_sum(weights) + anchor
            # The goal lies on the normal, so points cannot slide along the curve.
            goal = (lane_sum(weights * (ramp(SAMPLES) - MIDDLE))) / mass
            moments[0, point] = mass * (down + goal * steps[0, point])
            moments[1, point] = mass * (across + goal * steps[1, point])
            moments[2, point] = mass
        assemble(settings, work, state)
        solve_direct(work, state)
        advance(bounds, settings, work, state)
