"""One method on one case."""

import contextlib
import inspect
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fastsnake.kernels.compiler import Floats
from fastsnake.study.cases import Prepared
from fastsnake.study.metrics import Region, Scores, compared, dice
from fastsnake.study.shapes import filled

Function = Callable[..., Any]
FAILED = "failed"

_WARM = set[tuple[str, str]]()  # in this process: a study's token, and a method's name


class Trial(NamedTuple):
    scores: Scores
    status: str = ""
    iterations: int | None = None
    seconds: float = 0.0
    error: str = ""
    rings: tuple[Floats, ...] = ()
    looks_transposed: bool = False


def attempt(function: Function, case: Prepared) -> Trial:
    """It gets copies, so that it cannot spoil the case for others. If it fails, it gets the worst scores."""
    image, start = case.image.copy("K"), case.start.copy()
    started, seconds = time.perf_counter(), None
    try:
        result = function(image, start)
        seconds = time.perf_counter() - started
        found = Region.of(result, image.shape)
    except (Exception, SystemExit) as error:
        seconds = time.perf_counter() - started if seconds is None else seconds
        return Trial(Scores.worst(image.shape), FAILED, None, seconds, f"{type(error).__name__}: {error}")
    status, iterations = str(getattr(result, "status", "")), getattr(result, "iterations", None)
    scores = compared(found, case.truth)
    swapped = dice(filled(found.rings[0][:, ::-1], image.shape), case.truth.mask)
    return Trial(scores, status, iterations, seconds, "", tuple(found.rings), swapped > scores.dice + 0.2)


def attempt_all(methods: Mapping[str, Function], case: Prepared, token: str) -> list[Trial]:
    """In turn, so that a busy spell on the machine hits all. A first call may compile, and is not counted."""
    for name, function in methods.items():
        if (token, name) not in _WARM:
            attempt(function, case)
            _WARM.add((token, name))
    return [attempt(function, case) for function in methods.values()]


def evolution(function: Function, case: Prepared) -> list[Floats]:
    """From a method that takes `history`."""
    with contextlib.suppress(Exception):
        if "history" in inspect.signature(function).parameters:
            return [step.points for step in function(case.image.copy(), case.start.copy(), history=True).history]
    return []
