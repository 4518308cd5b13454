"""The implicit Euler step of Kass, Witkin and Terzopoulos: (A + γ I) move = −residual."""

from typing import Any, NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Record, kernel, unsigned, variant
from fastsnake.kernels.pentadiagonal import solve
from fastsnake.kernels.snake.model import MASS, PINNED, RIGID, Settings, Snake, step
from fastsnake.kernels.views import carve


class Implicit(NamedTuple):
    # Each point's γ grows by this times the mass under it, which makes the step alignment's M-step.
    per_mass: float
    scratch: Floats


ENTRIES_PER_POINT = 12


@variant(step, Implicit)
@kernel
def implicit_step(solver: Implicit, scene: Any, settings: Settings, snake: Snake, state: Record) -> None:
    count, fresh = state.count, state.fresh or solver.per_mass > 0
    bands, factors = solver.scratch[: 5 * count], solver.scratch[5 * count : 10 * count]
    rhs = carve(solver.scratch, 10 * count, np.float64, (2, count))
    if fresh:
        for index in range(5 * count):
            bands[index] = snake.bands[index]
        for point in range(count):
            own = RIGID * snake.curve[PINNED, point] + solver.per_mass * snake.load[MASS, point]
            bands[unsigned(2 * count + point)] += state.gamma + own
    for axis in range(2):
        for point in range(count):
            rhs[axis, point] = -snake.residual[axis, point]
        solve(bands, settings.closed, factors, fresh and axis == 0, rhs[axis], snake.move[axis])
