"""The solvers of `refine`, each as two calls on the same random linear step: the kernel's, and its reference's."""

from functools import partial

import numpy as np

from fastsnake import methods
from fastsnake.kernels import pentadiagonal
from fastsnake.kernels.compiler import direct
from fastsnake.kernels.snake import chain, descent, dynamic, implicit, loopy, model, numerical
from fastsnake.reference import pentadiagonal as reference_pentadiagonal
from fastsnake.reference.snake import loopy as reference_loopy
from fastsnake.reference.snake import solvers as reference

SCHEDULES, GRAPHS = ("flooding", "sweep", "residual"), ("energy", "rows")
_loopy_step = direct(loopy.loopy_step)


class Frozen:
    """A wobbly ring or arc under random weights and loads."""

    def __init__(self, rng, count=None, closed=None, pins=True):
        self.count = count = count or int(rng.integers(6, 40))
        self.closed = closed = bool(rng.integers(2)) if closed is None else closed
        self.gamma, angles = rng.uniform(0.2, 1), np.linspace(0, 2 * np.pi, count, endpoint=False)
        curve, normals = np.zeros((model.CURVE_ROWS, count)), np.array([np.cos(angles), np.sin(angles)])
        curve[:2], curve[model.PINNED] = (
            count / 3 * normals + rng.normal(0, 0.3, (2, count)),
            pins & (rng.random(count) < 0.1),
        )
        tension, rigidity = (
            rng.uniform(0.01, 0.3, (2, count)) * rng.choice([[1, 1], [0, 1], [1, 0]], p=[0.8, 0.1, 0.1])[:, None]
        )
        if not closed:
            tension[-1] = rigidity[0] = rigidity[-1] = 0
        load, (down, across) = rng.normal(0, 0.3, (model.LOAD_ROWS, count)), rng.normal(0, 0.7, (2, count))
        load[model.MASS] **= 2
        load[model.PRECISION : model.PRECISION + 3] = down * down, down * across, across * across
        load[model.HESSIAN :] += load[model.PRECISION : model.PRECISION + 3]
        bands, homes, residual, move, before = np.empty(5 * count), *np.zeros((3, 2, count)), np.zeros((4, count))
        self.snake = model.Snake(
            curve, curve[:2], homes, normals, tension, rigidity, bands, residual, move, before, load
        )
        pentadiagonal.fill_stiffness(tension, rigidity, bands)
        descent.balance(self.snake, closed)
        self.precisions, self.pinned = load[model.PRECISION : model.PRECISION + 3], curve[model.PINNED]
        self.state = np.zeros(1, model.STATE)[0]
        self.state["count"], self.state["gamma"], self.state["fresh"] = count, self.gamma, True
        self.settings = model.Settings(closed, *[0.0] * (len(model.Settings._fields) - 1))

    @property
    def stiffness(self):
        return reference_pentadiagonal.fill_stiffness(self.snake.tension, self.snake.rigidity)

    def stepper(self, kernel, method):
        arguments = (
            method._workspace(lambda entries: np.empty(entries * self.count), 1.0),
            None,
            self.settings,
            self.snake,
            self.state,
        )
        return lambda: (kernel(*arguments), self.snake.move)[1]


def filling_stiffness(rng):
    snake = (frozen := Frozen(rng)).snake

    def kernel():
        pentadiagonal.fill_stiffness(snake.tension, snake.rigidity, snake.bands)
        return reference_pentadiagonal.to_dense(snake.bands.reshape(5, -1), True)

    return kernel, lambda: frozen.stiffness


def balancing(rng):
    snake, stiffness = (frozen := Frozen(rng)).snake, frozen.stiffness

    def expected():
        energy, residual = reference.balance(stiffness, snake.points, snake.load, frozen.pinned)
        return np.append([energy, np.square(residual).sum(0).max()], residual)

    return lambda: np.append(descent.balance(snake, frozen.closed), snake.residual), expected


def implicit_step(rng):
    frozen, by_mass = Frozen(rng), rng.integers(2)
    gamma = frozen.gamma + 0.5 * by_mass * frozen.snake.load[model.MASS]
    return (
        frozen.stepper(implicit.implicit_step, methods.Alignment() if by_mass else methods.EulerLagrange()),
        partial(reference.implicit_step, frozen.stiffness, frozen.snake.residual, gamma, frozen.pinned),
    )


def equalized_step(rng):
    snake, is_mean, relaxation = (frozen := Frozen(rng)).snake, rng.integers(2), rng.uniform(0.5, 1.9)
    method = methods.Numerical(equalizer="mean" if is_mean else "unsigned", relaxation=relaxation)
    weights = frozen.gamma, snake.tension.max(), snake.rigidity.max(), None if is_mean else relaxation
    return (
        frozen.stepper(numerical.equalized_step, method),
        partial(reference.equalized_step, frozen.stiffness, snake.residual, *weights),
    )


def dynamic_programming(rng):
    snake, count = (frozen := Frozen(rng, int(rng.integers(6, 9)))).snake, frozen.count
    places, costs = snake.points + rng.normal(size=(3, 2, count)), rng.normal(0, 0.5, (3, count))
    table, out = np.empty(dynamic.TABLE_PER_POINT * count), np.empty(count)
    return (
        lambda: (dynamic.best_choices(places, costs, snake.tension, snake.rigidity, table, out), out)[1],
        partial(reference.best_choices, places, costs, frozen.stiffness),
    )


def chain_step(rng, count=None):
    frozen, daring = Frozen(rng, count), rng.random()
    step, stiffness = frozen.stepper(chain.chain_step, methods.Gaussian()), frozen.stiffness

    def kernel():
        frozen.state["daring"] = daring
        return step()

    def expected():
        share = daring
        while True:
            blend = frozen.precisions + share * (frozen.snake.load[model.HESSIAN :] - frozen.precisions)
            try:
                np.linalg.cholesky(reference.joint_precision(stiffness, blend, frozen.gamma))
                return reference.chain_step(stiffness, blend, frozen.gamma, frozen.snake.residual)
            except np.linalg.LinAlgError:
                share = share / 4 if share > 0.2 else 0

    return kernel, expected


def marginals(rng):
    snake = (frozen := Frozen(rng)).snake
    scratch, out = np.empty(chain.ENTRIES_PER_POINT * frozen.count), np.empty(frozen.count)
    return (
        lambda: (chain.normal_deviations(snake, frozen.gamma, scratch, out), out)[1],
        partial(reference.normal_deviations, frozen.stiffness, frozen.precisions, frozen.gamma, snake.normals),
    )


def loopy_rounds(frozen, schedule, graph, damping):
    """Each call makes the next round on the same step, as the points are never moved."""
    step = frozen.stepper(_loopy_step, methods.Gaussian(schedule=schedule, graph=graph, damping=damping))

    def kernel():
        frozen.snake.move[:] = 0
        move = step()
        frozen.state["fresh"] = False
        frozen.state["iterations"] += 1
        return move

    return kernel


def scheduler(schedule, graph, rng, count=None, closed=None):
    snake, damping = (frozen := Frozen(rng, count, closed, pins=False)).snake, rng.uniform(0.3, 0.7)
    if graph == "rows":
        factors = reference_loopy.rows_graph(frozen.stiffness, frozen.precisions, frozen.gamma, snake.residual)
    else:
        force = snake.load[model.PUSH : model.PUSH + 2] - snake.load[model.GRADIENT : model.GRADIENT + 2]
        factors = reference_loopy.energy_graph(
            snake.points, snake.tension, snake.rigidity, frozen.precisions, frozen.gamma, force
        )
    messages, rounds = np.zeros((*factors.points.shape, 2, 3)), []

    def expected():
        rounds.append(len(rounds) % 2 == 1)
        return reference_loopy.pass_round(factors, messages, schedule, damping, rounds[-1])

    return loopy_rounds(frozen, schedule, graph, damping), expected


PAIRS = dict.fromkeys(
    [filling_stiffness, balancing, implicit_step, equalized_step, dynamic_programming, chain_step, marginals], 1e-8
)
