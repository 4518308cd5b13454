"""One step of each direct solver, with a dense (n, n) stiffness matrix. Pinned points do not move."""

import itertools

import numpy as np

from fastsnake.reference import Floats


def balance(stiffness: Floats, points: Floats, load: Floats, pinned: Floats) -> tuple[float, Floats]:
    """The energy and the residual."""
    bending = points @ stiffness
    return float(load[0].sum() + 0.5 * np.vdot(points, bending)), (bending + load[1:3] - load[3:5]) * (pinned == 0)


def implicit_step(stiffness: Floats, residual: Floats, gamma: Floats, pinned: Floats) -> Floats:
    free, move = pinned == 0, np.zeros(residual.shape)
    move[:, free] = np.linalg.solve((stiffness + np.diag(gamma))[np.ix_(free, free)], -residual.T[free]).T
    return move


def equalized_step(
    stiffness: Floats, residual: Floats, gamma: float, tension: float, rigidity: float, relaxation: float | None
) -> Floats:
    """With the largest tension and rigidity. A relaxation of None is the paper's plain mean."""
    if relaxation is None:
        return -residual @ np.divide(1, stiffness, np.zeros(stiffness.shape), where=stiffness != 0) / 5
    bound = max(gamma * (gamma + 4 * tension + 16 * rigidity), (gamma + 2 * tension + 4 * rigidity) ** 2)
    return -relaxation / bound * residual @ np.abs(stiffness + gamma * np.eye(len(stiffness)))


def best_choices(places: Floats, costs: Floats, stiffness: Floats) -> Floats:
    """By trying them all."""
    count = len(stiffness)
    choices = np.array(list(itertools.product(range(len(places)), repeat=count)))
    curves = places[choices, :, np.arange(count)]
    energies = 0.5 * np.einsum("kia,ij,kja->k", curves, stiffness, curves, optimize=True)
    return choices[(energies + costs[choices, np.arange(count)].sum(1)).argmin()]


def blocks_of(triangles: Floats) -> Floats:
    """(n, 2, 2) from (3, n)."""
    return triangles.T[:, [[0, 1], [1, 2]]]


def joint_precision(stiffness: Floats, precisions: Floats, gamma: float) -> Floats:
    """(2n, 2n), each point's coordinates together."""
    count = len(stiffness)
    joint = np.zeros((count, 2, count, 2))
    joint[np.arange(count), :, np.arange(count)] = blocks_of(precisions)
    joint += (stiffness + gamma * np.eye(count))[:, None, :, None] * np.eye(2)[:, None]
    return joint.reshape(2 * count, -1)


def chain_step(stiffness: Floats, precisions: Floats, gamma: float, residual: Floats) -> Floats:
    move = np.linalg.solve(joint_precision(stiffness, precisions, gamma), -residual.T.ravel())
    return move.reshape(-1, 2).T.astype(np.float64)


def normal_deviations(stiffness: Floats, precisions: Floats, gamma: float, normals: Floats) -> Floats:
    covariance = np.linalg.inv(joint_precision(stiffness, precisions, gamma)).reshape(len(stiffness), 2, -1, 2)
    return np.sqrt(np.einsum("ai,iaib,bi->i", normals, covariance, normals))
