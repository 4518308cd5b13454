import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.classic.spline import basis
from fastsnake.reference.pentadiagonal import to_dense


def pull(coefficients: Floats, points: Floats) -> Floats:
    """The spline's gradient at the nearest place in the image."""
    rows, columns = (
        [basis(places.clip(0, size - 1), size, derivative) for derivative in (False, True)]
        for places, size in zip(points, coefficients.shape, strict=True)
    )
    return np.array([(rows[1 - axis] @ coefficients * columns[axis]).sum(1) for axis in range(2)])


def iterate(
    coefficients: Floats,
    bands: Floats,
    points: Floats,
    cyclic: bool,
    ends: tuple[float, float],
    gamma: float,
    cap: float,
    convergence: float,
    limit: int,
) -> Floats:
    inverse, gains, past = np.linalg.inv(to_dense(bands, cyclic)), np.ones(points.shape[1]), list[Floats]()
    gains[[0, -1]] = ends
    for _ in range(limit):
        targets = (gamma * points + gains * pull(coefficients, points)) @ inverse.T
        points = points + cap * np.tanh(targets - points) * (gains != 0)
        if len(past) == 10 and np.abs(past - points).sum(1).max(1).min() < convergence:
            break
        past = [*past, points] if len(past) < 10 else []
    return points
