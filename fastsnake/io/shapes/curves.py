"""The curves that other programs draw, as polygons."""

import math

import numpy as np

from fastsnake.core.rings import Rings
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.compiler import Floats

_STEPS = 32  # along each Bézier curve, or between two knots
_MOST_SAMPLES = 1 << 16
_MOVE, _CLOSE = 0, 4  # of Java's path operations; those between are Bézier curves of that degree


def inscribed_ellipse(corners: Floats) -> Floats:
    """In the parallelogram by which napari gives one."""
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    return corners.mean(0) + np.c_[np.cos(angles), np.sin(angles)] @ (corners[[1, 3]] - corners[0]) / 2


def spline_through(knots: Floats, closed: bool) -> Floats:
    """ImageJ's: a natural or periodic cubic spline, whose parameter grows by the root of each chord's length."""
    from fastsnake.linalg import solve_pentadiagonal

    if len(knots) < 3:
        return knots
    chords = np.roll(knots, -1, 0) - knots
    after = np.maximum(np.hypot(*chords.T) ** 0.5, 1e-3)
    before, slopes = np.roll(after, 1), chords / after[:, None]
    bands, bends = np.zeros((5, len(knots))), 6 * (slopes - np.roll(slopes, 1, 0))
    bands[1:4] = before, 2 * (before + after), after
    if not closed:  # it is straight at its ends
        bands[1, :2] = bands[3, -2:] = bends[[0, -1]] = 0
    seconds = solve_pentadiagonal(bands, bends, cyclic=closed)
    ahead = np.linspace(0, 1, min(_STEPS, _MOST_SAMPLES // len(knots) + 1), endpoint=False)[:, None, None]
    cubic = ((1 - ahead) ** 3 - 1 + ahead) * seconds + (ahead**3 - ahead) * np.roll(seconds, -1, 0)
    spans = (knots + ahead * chords + cubic * after[:, None] ** 2 / 6).swapaxes(0, 1)
    return spans.reshape(-1, 2) if closed else np.vstack([spans[:-1].reshape(-1, 2), knots[-1]])


def rings_of_path(path: list[float]) -> Rings:
    """A Java path: each operation's number, followed by its points."""
    rings, at, ahead = list[list[list[float]]](), 0, np.linspace(0, 1, _STEPS + 1)[1:, None]
    while at < len(path):
        operation = int(path[at])
        if not _MOVE <= operation <= _CLOSE or (operation and not rings):
            raise Refusal("its composite shape is damaged")
        count = 0 if operation == _CLOSE else max(operation, 1)
        points, at = [path[first : first + 2] for first in range(at + 1, at + 1 + 2 * count, 2)], at + 1 + 2 * count
        if operation == _MOVE:
            rings.append(points)
        elif count < 2:
            rings[-1] += points
        else:
            controls = np.array([rings[-1][-1], *points])
            weights = (math.comb(count, k) * ahead**k * (1 - ahead) ** (count - k) for k in range(count + 1))
            rings[-1] += (np.hstack([*weights]) @ controls).tolist()
    return [*map(np.array, rings)]


def path_of_rings(rings: Rings) -> Floats:
    parts = []
    for ring in rings:
        steps = np.c_[np.ones(len(ring)), ring]
        steps[0, 0] = _MOVE
        parts += [steps.ravel(), np.array([_CLOSE])]
    return np.concatenate(parts)
