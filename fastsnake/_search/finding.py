"""What a search hands to the last pass."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

from fastsnake._search.view import View
from fastsnake.kernels.compiler import Floats

# Gives the best (2, n) outline so far, in pixels. Working it out takes time, so it is left until it is asked for.
Draft = Callable[[], Floats | None]
_Result = TypeVar("_Result")
# A search that pauses between its stages, with a new draft if it has one.
Staged = Generator[Draft | None, None, _Result]


def finished(search: Staged[_Result]) -> _Result:
    while True:
        try:
            next(search)
        except StopIteration as end:
            return end.value


class Finding(NamedTuple):
    view: View
    outline: Floats  # (2, n) cells
    is_ridge: bool  # whether the boundary is a line, and not a step
    evenness: float  # log(1 + mean² / variance) of that line or step along the outline
    confidence: float
    is_object: bool
    rivals: Floats  # (k, 2, n) pixels: every candidate
    beliefs: Floats  # in each; they sum to 1
