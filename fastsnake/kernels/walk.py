"""Walk along the strokes of a drawing: straight over crossings and gaps, and round corners only where a stroke ends."""

import math
from typing import NamedTuple

from fastsnake.kernels.compiler import Bytes, Floats, Indices, Integers, Singles, kernel, signed, unsigned

HEADINGS = 48
STRIDE = 1.5  # cells per step
SHARPEST = 19  # turn, in headings
PATIENCE = 12  # steps without ink
LOST, ARRIVED = -2, -1


class Gait(NamedTuple):
    rays: Indices  # (HEADINGS, n): the offsets of the cells ahead
    reluctance: float  # ink that a radian of turn must gain
    lean: float  # the same off that, for turns to the left


@kernel
def walk(
    ink: Singles, goal: Bytes, width: int, gait: Gait, start: int, heading: int, visits: Integers, path: Floats
) -> tuple[int, int]:
    """Step towards the most ink from cell `start`, and write (row, column, heading) to `path`.

    Returns how the walk ended and its length: ARRIVED on `goal`, LOST, or the step that it came round to again.
    Planes are flat, `ink` is from 0 to 1, and `visits` is zero.
    """
    row, column, dry = start // width + 0.0, start % width + 0.0, 0
    angle, sight = 2 * math.pi / HEADINGS, gait.rays.shape[1]
    for step in range(len(path)):
        if dry > PATIENCE or not (sight < row < ink.size // width - sight - 1 and sight < column < width - sight - 1):
            return signed(LOST), step
        cell, block = int(row + 0.5) * width + int(column + 0.5), (int(row) & -2) * width + (int(column) & -2)
        earlier = visits[block] - 1
        if 0 <= earlier < step - 8 and abs((heading - path[earlier, 2] + HEADINGS / 2) % HEADINGS - HEADINGS / 2) < 8:
            return signed(earlier), step
        path[step, 0], path[step, 1], path[step, 2], visits[block] = row, column, heading, step + 1
        if goal[cell]:
            return signed(ARRIVED), step + 1
        best, choice = -1.0, heading
        for trial in range(2 * SHARPEST + 1):
            turn = (trial + 1 >> 1) * (1 if trial & 1 else -1)
            if 1 - (gait.reluctance - abs(gait.lean)) * abs(turn) * angle <= best:
                break
            total, candidate = 0.0, (heading + turn) % HEADINGS
            for sample in range(sight):
                total += ink[unsigned(cell + gait.rays[candidate, sample])]
            worth = total / sight + (gait.lean * turn - gait.reluctance * abs(turn)) * angle
            if worth > best:
                best, choice = worth, candidate
        heading, dry = choice, dry + 1 if ink[cell] < 0.4 else 0
        row, column = row + STRIDE * math.cos(heading * angle), column + STRIDE * math.sin(heading * angle)
    return signed(LOST), len(path)
