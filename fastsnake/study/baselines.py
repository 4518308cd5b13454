"""The papers' methods and ours, each as a function of an image and a start."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake import methods
from fastsnake._planes import Flow
from fastsnake.alignment import align
from fastsnake.contour import Contour
from fastsnake.core.masks import pieces_of
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.maps import edge_map
from fastsnake.refinement import refine
from fastsnake.schedule import FastSchedule, PaperSchedule
from fastsnake.segmentation import segment
from fastsnake.study.shapes import filled

Image = NDArray[Any]
_PAPERS_SIDE = 150  # px
_ROUNDS, _COUPLING = 150, 0.3  # of FGMAM; the second is its θ


def unmoved(image: Image, start: Floats) -> Floats:
    return start


def box_around(start: Floats) -> list[float]:
    return [*start.min(0) + 0.5, *start.max(0) + 0.5]


def boxed(image: Image, start: Floats, history: bool = False) -> Contour:
    return segment(image, box=box_around(start), history=history)


def clicked(image: Image, start: Floats, history: bool = False) -> Contour:
    return segment(image, point=start.mean(0), history=history)


def unprompted(image: Image, start: Floats, is_drawing: bool = False, history: bool = False) -> Contour:
    return segment(image, feature="lines" if is_drawing else "auto", history=history)


def descent(image: Image, start: Floats, solver: Any, alpha: float, beta: float, gamma: float, sigma: float) -> Contour:
    """The message-passing paper's snake: no search, springs or resampling."""
    options: dict[str, Any] = {"alpha": alpha, "beta": beta, "sigma": sigma, "tolerance": 1e-3, "max_iterations": 2000}
    return refine(image, start, method=solver(gamma=gamma), force="edge", reach=0, resample=False, **options)


def _scale(image: Image) -> float:
    """So that one setting suits every size."""
    return float(np.sqrt(image.shape[0] * image.shape[1])) / _PAPERS_SIDE


def _map(image: Image, is_drawing: bool, blur: float) -> Singles:
    """The drawing itself, or the norm of the blurred image's gradient."""
    return image if is_drawing else np.sqrt(edge_map(image, min(blur * _scale(image), 100)))


def aligned(
    image: Image, start: Floats, is_drawing: bool = False, blur: float = 1.5, reach: float = 0, history: bool = False
) -> Contour:
    """`reach` is the first σ, as a share of the image's size; by default the start's size sets it."""
    schedule = FastSchedule(first_sigma=max(reach * max(image.shape), 1) if reach else None)
    return align(_map(image, is_drawing, blur), start, schedule=schedule, history=history)


def as_in_the_paper(
    image: Image,
    start: Floats,
    is_drawing: bool = False,
    blur: float = 1.5,
    beta: float = 1,
    peak: float = 255,
    history: bool = False,
) -> Contour:
    scale = max(_scale(image), 1)
    schedule = PaperSchedule(beta=beta, peak=peak, last_sigma=0.5 * scale)
    return align(_map(image, is_drawing, blur), start, schedule=schedule, history=history)


def local_snake(
    image: Image,
    start: Floats,
    is_gvf: bool,
    is_drawing: bool = False,
    sigma: float = 2,
    beta: float = 10,
    history: bool = False,
) -> Contour:
    """Kass, Witkin and Terzopoulos's; or Xu and Prince's, with the flow spread over the whole image."""
    scale = _scale(image)
    options: dict[str, Any] = {
        "sigma": max(sigma * scale, 0.5),
        "beta": beta * scale**2,
        "anchor": 0,
        "history": history,
    }
    method, reach = (methods.Gvf(), max(image.shape)) if is_gvf else (methods.EulerLagrange(), 0)
    return refine(
        image,
        start,
        method=method,
        force="bright-line" if is_drawing else "edge",
        reach=reach,
        max_iterations=2000,
        **options,
    )


def fgmam(image: Image, start: Floats, fidelity: float = 5, edge_weight: float = 10) -> Floats:
    """Bresson and others' fast global minimisation (2007), with total variation summed along rows and columns.

    It minimises the edge-weighted variation of u in [0, 1], plus `fidelity` times the two-phase fit of Chan and Vese.
    The start only chooses among the pieces.
    """
    grey = np.atleast_3d(image)[..., :3].mean(2, dtype=np.float64)
    grey = ((grey - grey.min()) / (np.ptp(grey) or 1)).astype(np.float32)
    scale = _scale(image)
    limits: Any = _COUPLING / (1 + edge_weight * edge_map(grey, min(scale, 100)))
    flow, bounded = Flow(grey.shape, limits[:-1], limits[:, :-1]), grey
    for turn in range(_ROUNDS):
        if turn % 10 == 0:
            bright, dark = (np.vdot(share, grey) / (share.sum() + 1e-9) for share in (bounded, 1 - bounded))
            push = np.float32(_COUPLING * fidelity / scale) * (np.square(grey - bright) - np.square(grey - dark))
        bounded = (flow.run(bounded, 3) - push).clip(0, 1)
    inside = bounded > 0.5
    rim = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    return piece_at(~inside if rim.mean() > 0.5 else inside, start)


def piece_at(mask: NDArray[np.bool_], start: Floats) -> Floats:
    """The outline of the piece that shares most with the start, or if none does, of the largest. Specks aside."""
    pieces, inside = pieces_of(mask)[:20], filled(start, mask.shape)
    outlines = [each.rings[0] for each in pieces if 10 * each.pixels >= pieces[0].pixels] or [np.empty((0, 2))]
    return max(outlines, key=lambda ring: int(np.count_nonzero(filled(ring, mask.shape) & inside)))
