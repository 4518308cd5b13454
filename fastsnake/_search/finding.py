"""What a search hands to the last pass."""

from typing import NamedTuple

from fastsnake._search.view import View
from fastsnake.kernels.compiler import Floats


class Finding(NamedTuple):
    view: View
    outline: Floats  # (2, n) cells
    is_ridge: bool  # whether the boundary is a line, and not a step
    evenness: float  # log(1 + mean² / variance) of that line or step along the outline
    confidence: float
    is_object: bool
    rivals: Floats  # (k, 2, n) pixels: every candidate
    beliefs: Floats  # in each; they sum to 1
