"""Curves whose rows are the two coordinates, alpha, beta, and whether each point is pinned."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.curves import curve_length, measure


def respace(curve: Floats, closed: bool, spacing: float) -> Floats:
    spacing = min(spacing, curve_length(curve[:2], closed) / 12)
    if closed:
        curve = np.roll(curve, -int(curve[4].argmax()), 1)
        curve = np.hstack([curve, curve[:, :1]])
    arc = np.append(0, np.hypot(*np.diff(curve[:2])).cumsum())
    knots = np.union1d(np.flatnonzero(curve[4]), [0, len(arc) - 1])
    parts = np.maximum((np.diff(arc[knots]) / spacing + 0.51).astype(int), 1)
    ends = np.append(0, parts.cumsum())
    places = np.interp(np.arange(ends[-1] + 1), ends, arc[knots])
    out = np.array([np.interp(places, arc, row) for row in curve])
    out[4], out[4, ends] = 0, curve[4, knots]
    return out[:, :-1] if closed else out


def find_normals(points: Floats, closed: bool, span: int) -> Floats:
    padded = np.pad(points, ((0, 0), (span, span)), "wrap" if closed else "edge")
    down, across = padded[:, 2 * span :] - padded[:, : -2 * span]
    return np.array([across, -down]) / np.hypot(down, across) * (np.sign(measure(points)[1]) if closed else 1)


def undo_shrinkage(curve: Floats, closed: bool, spacing: float, variance: float) -> Floats:
    points, span = curve[:2], np.clip(round(1.5 * variance**0.5 / spacing), 1, curve.shape[1] // 6)
    bends = (np.roll(points, span, 1) + np.roll(points, -span, 1) - 2 * points) * (curve[4] == 0)
    if not closed:
        bends[:, :span] = bends[:, -span:] = 0
    return points - min(variance / (span * spacing) ** 2, 1) / 2 * bends
