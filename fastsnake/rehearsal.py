"""Compile ahead of time, by doing a little of everything."""

import importlib
from collections.abc import Callable, Sequence

import numpy as np

from fastsnake import compat, linalg
from fastsnake._inputs import one_of
from fastsnake.alignment import align
from fastsnake.contour import as_drawn
from fastsnake.core.gaps import Image
from fastsnake.core.masks import pieces_of
from fastsnake.denoising import denoise
from fastsnake.many import segment_many
from fastsnake.maps import edge_map
from fastsnake.measurements import measure
from fastsnake.methods import METHODS, Gaussian
from fastsnake.names import PARTS
from fastsnake.refinement import refine
from fastsnake.segmentation import segment
from fastsnake.starts import circle
from fastsnake.tracking import Tracker

_RADII = np.hypot(*np.indices((48, 48)) - 24)
_DISK, _RING, _START = _RADII < 12, np.abs(_RADII - 12) < 1, circle((24, 24), 15, 20)
_WITH_GAP = np.where(np.tri(48, k=-4), np.nan, _DISK)


def warmup(*parts: str) -> None:
    """Compile the kernels, or load them from the cache, so that no later call in this process has to, studies aside.

    Parameters
    ----------
    *parts : "segment", "refine", "methods", "track", "many", "align", "compat" or "native"
        By default all. "refine" is its default method and "methods" the others; "align" includes `edge_map`,
        `denoise` and `linalg`.
    """
    for part in checked_parts(parts):
        _REHEARSALS[part]()


def checked_parts(parts: Sequence[str]) -> Sequence[str]:
    return [one_of(part, "each part", PARTS) for part in parts] or PARTS


def _segment() -> None:
    contour = segment(_DISK, denoise="tv")
    segment(_DISK, prior="ellipse")
    segment(_RING, feature="lines")
    _ = contour.mask(), contour.area, contour.perimeter, measure(contour, _DISK)
    segment(_WITH_GAP)
    _shapes()


def _shapes() -> None:
    measure(as_drawn(pieces_of(_RING)[0].rings, _RING.shape), _RING)
    measure(as_drawn([_START[[0, 5, 1, 9]]], _RING.shape))
    Image.of(_WITH_GAP).seen()


def _refine() -> None:
    _shapes()
    refine(_DISK, _DISK).mask()
    refine(_DISK, _START, force="gvf")
    refine(_DISK, _START, max_seconds=0)


def _methods() -> None:
    _refine()
    for method in *METHODS.values(), Gaussian(schedule="sweep"):
        refine(_DISK, _START, method=method)
    align(_RING, history=True)


def _track() -> None:
    _refine()
    tracker = Tracker(_DISK, _DISK)
    for frame in _DISK, np.zeros_like(_DISK), _DISK:
        tracker.update(frame)


def _many() -> None:
    _segment()
    _refine()
    segment_many(_DISK, labels=_DISK * (1 + np.tri(48, dtype=int))).label_image()


def _align() -> None:
    _shapes()
    align(edge_map(denoise(_DISK))).mask()
    align(_RING, schedule="paper")
    align(_RING, e_step="fgt", solver="cg", history=True)
    align(_RING, history=True)
    for size in 3, 9:
        linalg.solve_pentadiagonal(linalg.snake_bands(1, 1, size, diagonal=1), np.ones(size))


def _compat() -> None:
    for start in _START, _START[::5]:
        compat.active_contour(_DISK, start, max_num_iter=1)


def _native() -> None:
    importlib.import_module("fastsnake.native")


_REHEARSALS: dict[str, Callable[[], None]] = dict(
    zip(PARTS, (_segment, _refine, _methods, _track, _many, _align, _compat, _native), strict=True)
)
