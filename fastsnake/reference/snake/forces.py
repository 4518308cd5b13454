"""What acts on the points from outside."""

from typing import Any

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.snake.patches import Planes

# The cubic B-spline's four weights as polynomials in the fraction, constant term first.
_BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


def _spline(planes: Planes, plane: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Values (n), gradients (n, 2) and Hessians (n, 2, 2)."""
    places = planes.cells_at(points)
    rows, columns = places.astype(int)[..., None] + np.arange(-1, 3)
    polynomial = np.polynomial.polynomial
    weights = [polynomial.polyval(places % 1, polynomial.polyder(_BASIS, order, 1 / planes.cell)) for order in range(3)]

    def derivative(down: int, across: int) -> Floats:
        return np.einsum(
            "an,nab,bn->n", weights[down][:, 0], plane[rows[..., None], columns[:, None]], weights[across][:, 1]
        )

    hessians = np.array([[derivative(2, 0), derivative(1, 1)], [derivative(1, 1), derivative(0, 2)]])
    return derivative(0, 0), np.array([derivative(1, 0), derivative(0, 1)]).T, hessians.T


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None]


def exert(planes: Planes, settings: Any, state: Any, points: Floats, homes: Floats, normals: Floats) -> Floats:
    """Rows: energy, gradient (2), push (2), mass, precision (3) and Hessian (3)."""
    gains = state["gains"] * settings.weights
    potential = np.tensordot(gains, planes.features, 1) - gains @ state["floors"]
    height, pull, bend = _spline(planes, potential, points)

    normal, level, slope = normals.T, np.full(len(height), state["bias"]), np.zeros(len(height))
    for channel, plane in enumerate(planes.channels[: 4 if settings.region else 2 if settings.field else 0]):
        weight = state["tone"][channel] if settings.region else settings.field * normals[channel]
        value, gradient, _ = _spline(planes, plane, points)
        level, slope = level + weight * value, slope + weight * (gradient * normal).sum(1)
    if settings.region:
        level, slope = (
            0.2 * state["split"] * settings.region / settings.unit * np.array([level, slope]) / np.hypot(1, level)
        )

    offset, excess = (points - homes).T, points.T - points.T.clip(settings.bounds[:2], settings.bounds[2:])
    springs = state["anchor"] * np.eye(2) + bool(settings.spacing) * 0.5 / settings.unit**2 * (
        np.eye(2) - _outer(normal)
    )
    strain, wall = np.einsum("nab,nb->na", springs, offset), excess / settings.unit**2
    firm = (
        springs
        + np.eye(2) * (excess != 0)[:, None] / settings.unit**2
        + _outer(normal) * np.maximum(-slope, 0)[:, None, None]
    )
    values, axes = np.linalg.eigh(_outer(pull) / np.maximum(height, 0.05)[:, None, None] - bend)
    safe = firm + axes * np.maximum(values, 0)[:, None] @ axes.mT
    energy = 0.5 * (offset * strain + excess * wall).sum(1) - height
    upper = np.s_[:, [0, 0, 1], [0, 1, 1]]
    push = (state["pressure"] + level) * normals
    return np.vstack(
        [energy, (strain + wall - pull).T, push, np.maximum(height, 0), safe[upper].T, (firm - bend)[upper].T]
    )
