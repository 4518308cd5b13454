"""Gaussian messages on graphs with loops. A message or belief is (2, 3): a precision beside an information vector."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats
from fastsnake.reference.snake.solvers import blocks_of


class Graph(NamedTuple):
    """Factor a says that Σ_k weights[a, k] move[points[a, k]] = targets[a], with noise of variances[a]."""

    points: NDArray[np.intp]
    weights: Floats
    targets: Floats
    variances: Floats
    priors: Floats


def energy_graph(
    points: Floats, tension: Floats, rigidity: Floats, precisions: Floats, gamma: float, force: Floats
) -> Graph:
    """For each point a factor for its bend, and one for the side after it."""
    count, strengths = len(tension), np.column_stack([rigidity, tension]).ravel()
    members = (np.arange(count).repeat(2)[:, None] + np.arange(-1, 2)) % count
    numbers = np.tile([[1.0, -2, 1], [0, -1, 1]], (count, 1)) * (strengths > 0)[:, None]
    targets = -np.einsum("ak,xak->ax", numbers, points[:, members])
    priors = np.dstack([blocks_of(precisions) + gamma * np.eye(2), force.T])
    return Graph(members, numbers[..., None, None] * np.eye(2), targets, 1 / np.where(strengths, strengths, 1), priors)


def rows_graph(stiffness: Floats, precisions: Floats, gamma: float, residual: Floats) -> Graph:
    count = len(stiffness)
    members = (np.arange(count)[:, None] + np.arange(-2, 3)) % count
    weights = np.take_along_axis(stiffness, members, 1)[..., None, None] * np.eye(2)
    weights[:, 2] += blocks_of(precisions) + gamma * np.eye(2)
    return Graph(members, weights, -residual.T, np.ones(count), np.tile(0.1 * gamma**2 * np.eye(2, 3), (count, 1, 1)))


def _inverse(matrices: Floats) -> Floats:
    """Several times faster than `np.linalg.inv`."""
    determinants = matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] * matrices[..., 1, 0]
    return matrices[..., ::-1, ::-1].mT * [[1, -1], [-1, 1]] / determinants[..., None, None]


def _proposals(graph: Graph, messages: Floats, beliefs: Floats, chosen: Any) -> Floats:
    weights, heard = graph.weights[chosen], beliefs[graph.points[chosen]] - messages[chosen]
    gains = weights @ _inverse(heard[..., :2])
    spreads, means = gains @ weights.mT, gains @ heard[..., 2:]
    others = spreads.sum(1, keepdims=True) - spreads + graph.variances[chosen, None, None, None] * np.eye(2)
    gaps = graph.targets[chosen, None, :, None] - means.sum(1, keepdims=True) + means
    return weights.mT @ _inverse(others) @ np.concatenate([weights, gaps], -1)


def pass_round(graph: Graph, messages: Floats, schedule: str, damping: float, backwards: bool) -> Floats:
    """Update `messages` (factors, slots, 2, 3) in place, and return the (2, n) means of the beliefs."""
    beliefs, everyone = graph.priors.copy(), np.arange(len(messages))
    np.add.at(beliefs, graph.points, messages)

    def send(chosen: Any, proposals: Floats) -> None:
        change = (1 - damping) * (proposals - messages[chosen])
        messages[chosen] += change
        np.add.at(beliefs, graph.points[chosen], change)

    if schedule == "sweep":
        for factor in everyone[:: -1 if backwards else 1]:
            send([factor], _proposals(graph, messages, beliefs, [factor]))
    elif schedule == "flooding":
        send(slice(None), _proposals(graph, messages, beliefs, slice(None)))
    else:
        pending = _proposals(graph, messages, beliefs, slice(None))
        for _ in everyone:
            factor = np.abs(pending - messages).max((1, 2, 3)).argmax()
            send(factor, pending[factor])
            near = (factor + np.arange(-5, 6)) % len(messages)
            pending[near] = _proposals(graph, messages, beliefs, near)
    return (_inverse(beliefs[..., :2]) @ beliefs[..., 2:])[..., 0].T
