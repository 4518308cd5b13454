"""Choose a method's settings, within a budget that is the same for all."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from fastsnake.study.cases import Prepared
from fastsnake.study.trials import FAILED, Function, attempt

Setting = dict[str, float]


class Tunable:
    """A method with settings to choose.

    Parameters
    ----------
    function : callable
        Takes an image, a start, and the settings by keyword.
    **ranges : (low, high)
        Both above 0. They are searched on a log scale; two ints give ints.
    """

    def __init__(self, function: Function, **ranges: tuple[float, float]) -> None:
        if not callable(function):
            raise TypeError(f"function must take an image and a start; not be {function!r}")
        for name, ends in ranges.items():
            if np.shape(ends) != (2,) or not 0 < ends[0] <= ends[1] < math.inf:
                raise ValueError(
                    f"{name} must be a range (low, high) above 0, as it is searched on a log scale; not {ends}"
                )
        self.function, self.ranges = function, ranges

    def setting_at(self, shares: Sequence[float]) -> Setting:
        pairs = zip(self.ranges.items(), shares, strict=True)
        values = {
            name: (low * (high / low) ** share, isinstance(low + high, int)) for (name, (low, high)), share in pairs
        }
        return {name: round(value) if is_whole else float(f"{value:.3g}") for name, (value, is_whole) in values.items()}


def loss_of(function: Function, case: Prepared) -> float:
    trial = attempt(function, case)
    is_unfinished = trial.status in (FAILED, "iteration_limit", "diverged")
    # A product, as a speck on the boundary has no points in error.
    wrongness = 1 - trial.scores.dice * (1 - trial.scores.error_rate / 2)
    return 2 * wrongness + 0.01 * math.log10(trial.iterations or 1) + 0.02 * is_unfinished


def search(method: Tunable, mean_loss: Callable[[Function], float], trials: int, seed: int) -> Iterator[Setting]:
    """The best so far, after each trial: the ranges' middle, a third at random, and the rest around the best."""
    rng, count = np.random.default_rng(seed), len(method.ranges)
    best, least = np.full(count, 0.5), math.inf
    for trial in range(trials):
        spread = 0.15 * (1 - trial / trials) + 0.03
        place = (
            best if not trial else rng.random(count) if trial <= trials // 3 else rng.normal(best, spread).clip(0, 1)
        )
        if (loss := mean_loss(partial(method.function, **method.setting_at(place.tolist())))) < least:
            best, least = place, loss
        yield method.setting_at(best.tolist())
