"""Public calls beside a peer, or beside the cost of reading the pixels once."""

from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import pentapy
from skimage.restoration import denoise_tv_chambolle

import fastsnake as fs
from bench import classic, measures, peers, snake_speed, tracking
from bench.comparison import _Comparison
from bench.kernels import POINTS, U
from fastsnake.io.images import read_image
from fastsnake.reference.anneal import anneal
from fastsnake.study import shapes
from fastsnake.study.metrics import dice

CELL = Path(__file__).parents[1] / "examples/cell.png"
PROMPTS = {"no prompt": {}, "point": {"point": (380, 420)}, "box": {"box": (300, 350, 450, 505)}}
SIZES = (256, 512, 1024, 2048, 4096)


def align_against_the_paper(schedule):
    sigma, settings = fs.PaperSchedule()._plan(U.shape, 0)
    return partial(fs.align, U, schedule=schedule), partial(anneal, U, POINTS, sigma, settings)


def u_map(size, u_size):
    return np.pad(shapes.draw(shapes.u_outline(u_size), u_size), (size - u_size) // 2)


def align_against_a_sum(size, u_size):
    density = u_map(size, u_size)
    return partial(fs.align, density), density.sum


def solve_against_pentapy(n):
    rng = np.random.default_rng(0)
    bands, rhs = rng.random((5, n)) + np.array([[0], [0], [5], [0], [0]]), rng.random(n)
    # Row-wise bands are the faster of pentapy's two layouts.
    return partial(fs.linalg.solve_pentadiagonal, bands, rhs), partial(pentapy.solve, bands, rhs, is_flat=True)


def edges_against_opencv(blur):
    image = np.random.default_rng(0).random((500, 500), np.float32)
    smooth, down, across = np.empty((3, 500, 500), np.float32)
    cv2.setNumThreads(1)

    def opencv():  # with its outputs allocated ahead, and the same central differences
        cv2.GaussianBlur(image, (0, 0), blur, smooth)
        cv2.Sobel(smooth, cv2.CV_32F, 0, 1, down, ksize=1)
        cv2.Sobel(smooth, cv2.CV_32F, 1, 0, across, ksize=1)
        cv2.magnitude(down, across, smooth)

    return partial(fs.edge_map, image, blur), opencv


def segment_against_grabcut(**prompt):
    image = read_image(CELL)
    return lambda: fs.segment(image, **prompt).mask(), partial(peers.grabcut, image, **prompt)


@cache
def photograph(dtype):
    """6000 x 4000 in colour, with an object that is 2,400 px across."""
    image = cv2.resize(read_image(CELL)[230:510, 130:550], (6000, 4000), interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng(0).integers(0, 12, (4000, 6000, 3), np.uint8)
    return (image[..., None] // np.uint8([2, 3, 5]) + noise).astype(dtype)


def photograph_against_a_sum(dtype, is_grey=False, **prompt):
    image = photograph(dtype)[..., 0].copy() if is_grey else photograph(dtype)
    return lambda: fs.segment(image, **prompt).mask(), image.sum


def box_against_its_crop():
    crop = read_image(CELL)[250:500, 300:550]
    image = np.pad(crop, ((0, 3750), (0, 5750)))
    return tuple(partial(fs.segment, each, box=(50, 50, 200, 200)) for each in (image, crop))


def denoise_against_scikit_image():
    image = read_image(CELL) / np.float32(255) + np.random.default_rng(0).normal(0, 0.1, (660, 550)).astype(np.float32)
    return partial(fs.denoise, image), partial(denoise_tv_chambolle, image)


CASES = {
    "align / reference on the paper's schedule": partial(align_against_the_paper, "fast"),
    "align(paper) / reference on the paper's schedule": partial(align_against_the_paper, "paper"),
    **{f"align, U filling {size} px / sum": partial(align_against_a_sum, size, size) for size in SIZES},
    **{f"align, 256 px U in {size} px / sum": partial(align_against_a_sum, size, 256) for size in SIZES[2::2]},
    **{f"solve, n = {n} / pentapy": partial(solve_against_pentapy, n) for n in (100, 1000, 100_000)},
    **{f"edge_map, blur {blur} / OpenCV": partial(edges_against_opencv, blur) for blur in (1, 3)},
    **{
        f"segment the cell, {name} / GrabCut": partial(segment_against_grabcut, **each)
        for name, each in PROMPTS.items()
    },
    **{
        f"segment 24 Mpx of {dtype} colour / sum": partial(photograph_against_a_sum, dtype)
        for dtype in ("uint8", "float32")
    },
    "segment 24 Mpx of uint8 colour, point / sum": partial(photograph_against_a_sum, "uint8", point=(2000, 4200)),
    "segment 24 Mpx of uint8 grey / sum": partial(photograph_against_a_sum, "uint8", True),
    "segment a box in 24 Mpx / in a small crop": box_against_its_crop,
    **snake_speed.CASES,
    **classic.CASES,
    **tracking.CASES,
    "denoise the cell / scikit-image": denoise_against_scikit_image,
}


class Public(_Comparison):
    cases, params = CASES, (list(CASES), ["fastsnake", "peer"])


def track_extra_memory(size):
    return measures.extra_memory(u_map(size, size))


track_extra_memory.params, track_extra_memory.unit = SIZES, "float32 copies of the map"

DAMAGE = {"clean": {}, "gaps and noise": {"gaps": 3, "noise": 0.2}, "and lines": {"gaps": 3, "noise": 0.2, "lines": 4}}


def track_dice_on_the_u():
    return dice(fs.align(U).mask(), shapes.filled(shapes.u_outline()))


def track_dice_on_outlines(damage):
    return measures.mean_dice(seed=2027, per_kind=30, **DAMAGE[damage])


track_dice_on_outlines.params = list(DAMAGE)
track_dice_on_outlines.unit = track_dice_on_the_u.unit = "Dice"
