"""What a search is asked for, and how hard it tries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake.kernels.fields import BRIGHT, DARK, EDGE, REGION, RIDGE, VALLEY

Box = tuple[int, int, int, int]  # top, left, bottom, right; half-open
Point = tuple[float, float]


class Effort(NamedTuple):
    sides: tuple[int, ...]  # the window is looked at on grids of about side x side cells
    kept_cues: int  # per radius, ellipses are aligned on this many of the cues that they fit best
    stiffnesses: tuple[float, ...]  # each start is aligned with each
    cuts: tuple[tuple[float, float], ...]  # per region: the price of its outline, and its log odds of a cell
    cut_rounds: int  # of cutting a region and learning its colours
    recuts: tuple[tuple[float, float], ...]  # when revising the verdict: the price, and the trust in the votes
    drawing_side: int  # the rest is for drawings
    walkers: int
    splice_rounds: int


_CUTS, _RECUTS = ((12, -0.5), (5, 0), (6, -1)), ((8, 4), (4, 2))
EFFORTS = {
    1: Effort((64,), 4, (0.6,), ((8, -0.4),), 3, (), 128, 16, 1),
    2: Effort((104,), 6, (0.3, 6.0), _CUTS, 3, _RECUTS, 144, 32, 4),
    3: Effort((88, 104, 120), 6, (0.3, 6.0), _CUTS, 4, _RECUTS, 176, 64, 8),
}
# A point says nothing of the object's size, so the same time is spread over several views.
_POINT_EFFORT = Effort((80,), 5, (0.6,), ((8, -0.4),), 3, _RECUTS[:1], 144, 32, 4)


def effort_for(level: int, point: Point | None = None, box: Box | None = None) -> Effort:
    return _POINT_EFFORT if level == 2 and point and not box else EFFORTS[level]


CUES = {
    "auto": (DARK, BRIGHT, REGION, EDGE, RIDGE, VALLEY),
    "edges": (DARK, BRIGHT, EDGE),
    "ridges": (RIDGE, VALLEY),
    "regions": (REGION,),
}


class Prior(NamedTuple):
    shape: NDArray[np.complex128]  # row + i column, evenly spaced about 0, with a mean square of 1
    is_stretchy: bool


class Request(NamedTuple):
    point: Point | None = None
    box: Box | None = None
    feature: str = "auto"
    prior: Prior | None = None
    denoise: str | None = None
    effort: Effort = EFFORTS[2]
    history: bool = False
    rivals: tuple[Point, ...] = ()  # places on other objects
