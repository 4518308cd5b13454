"""Polygons, closed unless they say otherwise."""

import numpy as np

from fastsnake.reference import Floats


def measure(points: Floats) -> tuple[float, float]:
    """The perimeter and the signed area."""
    after = np.roll(points, -1, axis=1)
    return float(np.hypot(*(after - points)).sum()), float(points[0] @ after[1] - points[1] @ after[0]) / 2


def curve_length(points: Floats, closed: bool) -> float:
    return float(np.hypot(*np.diff(np.hstack([points, points[:, :closed]]))).sum())


def resample(points: Floats, count: int) -> Floats:
    ring = np.hstack([points, points[:, :1]])
    arc = np.concatenate([[0], np.hypot(*np.diff(ring)).cumsum()])
    wanted = np.linspace(0, arc[-1], count, endpoint=False)
    return np.array([np.interp(wanted, arc, axis) for axis in ring])


def reopen(points: Floats, radius: float) -> Floats:
    perimeter, area = measure(points)
    if abs(area) > 0.25 * radius * perimeter:
        return points
    circle = np.exp(1j * np.copysign(2 * np.pi, area) * np.arange(points.shape[1]) / points.shape[1])
    harmonic = np.vdot(circle, (1, 1j) @ (points - points[:, :1]))
    added = radius * circle * np.exp(1j * np.angle(harmonic))
    return points + np.array([added.real, added.imag])
