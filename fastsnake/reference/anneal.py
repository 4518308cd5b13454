"""Deterministic annealing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.curves import measure, reopen, resample
from fastsnake.reference.exact import exact_moments
from fastsnake.reference.loops import remove_loops


def stiffness_matrix(count: int, tension: float, rigidity: float) -> Floats:
    """The paper's A = α L + β L², with L the ring's Laplacian."""
    identity = np.eye(count)
    laplacian = 2 * identity - np.roll(identity, 1, axis=0) - np.roll(identity, -1, axis=0)
    return tension * laplacian + rigidity * laplacian @ laplacian


def solve_direct(points: Floats, moments: Floats, stiffness: Floats, damping: float) -> Floats:
    """The move of equation 15: (diag(d) + σ² A) Y = b, with `stiffness` for σ² A."""
    return np.linalg.solve(stiffness + np.diag(moments[2] + damping), (moments[:2] - points @ stiffness).T).T


def anneal(
    density: Floats, points: Floats, sigma: float, settings: Any, e_step: Callable[..., Any] = exact_moments
) -> tuple[Floats, int]:
    """The final points and the number of iterations. `settings` has the fields of the kernels' `Settings`."""
    iterations = 0
    while True:
        final, late = sigma <= settings.last_sigma, sigma <= settings.late_sigma
        outlier = settings.late_outliers if late else settings.outliers
        if settings.spacing:
            wanted = 4 * round(measure(points)[0] / (settings.spacing * sigma) / 4)
            points = resample(points, int(np.clip(wanted, settings.least_points, settings.most_points)))
        outlier *= np.sqrt(2 * np.pi) / settings.spacing if settings.spacing else sigma**2
        count = points.shape[1]

        for step in range(int(settings.final_limit if final else settings.stage_limit)):
            moments = e_step(density, points, sigma, outlier)[0]
            if step == 0:
                scale = moments[2].mean() if settings.spacing else sigma**2
                shrinkage = 2 - 2 * np.cos(2 * np.pi / count) if settings.spacing else 0
                tension, rigidity = scale * (settings.alpha - settings.beta * shrinkage), scale * settings.beta
                stiffness = stiffness_matrix(count, tension, rigidity)
                damping = max(settings.damping * moments[2].mean(), 1e-9 * (tension + rigidity), 1e-100)
            move = solve_direct(points, moments, stiffness, damping)
            tangent = np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1)
            points, iterations = points + move, iterations + 1
            sideways = np.abs(tangent[0] * move[1] - tangent[1] * move[0])
            if (sideways <= settings.tolerance * sigma * np.hypot(*tangent)).all():
                break

        confined = points.clip(-0.5, np.array(density.shape)[:, None] - 0.5)
        points = confined if final else reopen(confined, 0.02 * sigma)
        if settings.spacing and points is confined:
            points = remove_loops(points)
        if final:
            return points, iterations
        sigma = max(sigma * (settings.late_rate if late else settings.rate), settings.last_sigma)
