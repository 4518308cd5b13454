"""A walk along strokes."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats


def walk(
    ink: Floats,
    goal: NDArray[np.bool_],
    sight: int,
    reluctance: float,
    lean: float,
    start: tuple[int, int],
    heading: int,
) -> tuple[int, Floats]:
    """How it ended (-2 lost, -1 arrived, else the step that it came round to), and its (row, column, heading)s."""
    courses = np.exp(2j * np.pi * np.arange(48) / 48)
    rays = np.round(courses[:, None] * np.arange(1, sight + 1))
    turns = np.array(sorted(range(-19, 20), key=lambda turn: (abs(turn), -turn)))
    place, path, visits, dry = complex(*start), list[tuple[float, float, int]](), dict[tuple[int, int], int](), 0
    while dry <= 12 and sight < place.real < len(ink) - sight - 1 and sight < place.imag < ink.shape[1] - sight - 1:
        row, column, block = int(place.real + 0.5), int(place.imag + 0.5), (int(place.real) // 2, int(place.imag) // 2)
        earlier = visits.get(block, len(path))
        if earlier < len(path) - 8 and abs((heading - path[earlier][2] + 24) % 48 - 24) < 8:
            return earlier, np.array(path)
        visits[block] = len(path)
        path.append((place.real, place.imag, heading))
        if goal[row, column]:
            return -1, np.array(path)
        ahead = rays[(heading + turns) % 48]
        seen = ink[row + ahead.real.astype(int), column + ahead.imag.astype(int)].mean(1)
        heading = int(heading + turns[np.argmax(seen + (lean * turns - reluctance * np.abs(turns)) * np.pi / 24)]) % 48
        place, dry = place + 1.5 * courses[heading], dry + 1 if ink[row, column] < 0.4 else 0
    return -2, np.reshape(path, (-1, 3))
