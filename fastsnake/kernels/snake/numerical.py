"""Numerical message passing: each row of the force balance proposes a move to its five points, which equalize them."""

from typing import Any, NamedTuple

from fastsnake.kernels.compiler import Floats, Record, kernel, unsigned, variant
from fastsnake.kernels.pentadiagonal import multiply
from fastsnake.kernels.snake.model import Settings, Snake, step


class Equalizer(NamedTuple):
    """Weighting each proposal by the size of its entry in A + γ I converges; the plain mean does not."""

    is_plain_mean: bool
    relaxation: float
    scratch: Floats


ENTRIES_PER_POINT = 5


@variant(step, Equalizer)
@kernel
def equalized_step(solver: Equalizer, scene: Any, settings: Settings, snake: Snake, state: Record) -> None:
    count, gamma = state.count, state.gamma
    weights = solver.scratch[: 5 * count]
    if state.fresh:
        tension = rigidity = 0.0
        for point in range(count):
            tension, rigidity = max(tension, snake.tension[point]), max(rigidity, snake.rigidity[point])
        bound = max(gamma * (gamma + 4 * tension + 16 * rigidity), (gamma + 2 * tension + 4 * rigidity) ** 2)
        for band in range(5):
            for index in range(band * count, (band + 1) * count):
                entry = snake.bands[unsigned(index)]
                if solver.is_plain_mean:
                    weights[unsigned(index)] = -0.2 / entry if entry else 0.0
                else:
                    weights[unsigned(index)] = -solver.relaxation / bound * (abs(entry) + gamma * (band == 2))
    for axis in range(2):
        multiply(weights, settings.closed, snake.residual[axis], snake.move[axis])
