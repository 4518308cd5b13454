"""All in cells."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.snake.tracking.sight import value_at


def scan(planes: Floats, marks: Floats, reach: int, radius: float, is_strict: bool) -> tuple[float, float, float]:
    """For marks that stay within the sight at every shift."""
    down, across = np.mgrid[-reach : reach + 1 : 2, -reach:reach].reshape(2, -1, 1)
    rows, columns = np.floor(marks[:2] + 0.5).astype(int)
    new, old = planes[:, rows + down, columns + across], marks[2:, None]
    new, old = new - new.mean(2, keepdims=True), old - old.mean(2, keepdims=True)
    product, spreads = (new * old).sum((0, 2)), (np.square(new).sum((0, 2)), np.square(old).sum())
    correlation = 2 * product / sum(spreads) if is_strict else product / np.sqrt(spreads[0] * spreads[1])
    best = (correlation - 0.05 * (down**2 + across**2).ravel() / radius**2).argmax()
    return down[best, 0], across[best, 0], correlation[best]


def fit_motion(planes: Floats, marks: Floats, frame: Floats, centre: Floats, radius: float) -> tuple[Floats, float]:
    """From rest: for each axis its shift and its change over a radius each way; and the correlation."""
    terms = np.vstack([np.ones(marks.shape[1]), (marks[:2] - centre[:, None]) / radius])
    motion, weights, is_slope = np.zeros((2, 3)), terms[0], np.array([0, 1, 1] * 2)
    for turn in range(6):
        places = marks[:2] + motion @ terms
        is_inside = ((frame[:2] <= places.T) & (frame[2:] >= places.T)).all(1)
        weights, (values, *slopes) = np.maximum(weights, 1e-9) * is_inside, value_at(planes, places)
        new, old = (each - np.average(each, 1, weights)[:, None] for each in (values, marks[2:]))
        spreads = (new**2 @ weights).sum(), (old**2 @ weights).sum()
        correlation = ((new * old) @ weights).sum() / np.sqrt(spreads[0] * spreads[1])
        residuals = new - np.sqrt(spreads[0] / spreads[1]) * old
        error = np.average(squares := np.square(residuals).sum(0), weights=weights)
        weights = is_inside / (1 + squares / (3 * error))
        jacobian = np.einsum("acm,tm->atcm", slopes, terms).reshape(6, *values.shape)
        system = np.einsum("icm,jcm,m->ij", jacobian, jacobian, weights)
        damping = 1e-3 * (system[0, 0] + system[3, 3])
        springs = (12 * error + 3 * damping) * is_slope
        pull = -np.einsum("icm,cm,m->i", jacobian, residuals, weights) - springs * motion.ravel()
        change = np.linalg.solve(system + np.diag(springs + damping), pull).clip(-2, 2)
        motion += change.reshape(2, 3)
        if turn and np.abs(change).max() < 0.15:
            break
    return motion, correlation
