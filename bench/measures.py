"""Measurements of `align` that the benchmarks track and the tests bound."""

import tracemalloc

import numpy as np

import fastsnake as fs
from fastsnake.study import shapes
from fastsnake.study.metrics import dice


def extra_memory(density):
    """The peak, in float32 copies of the map."""
    fs.align(density)
    tracemalloc.start()
    fs.align(density)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (4 * density.size)


def mean_dice(seed, per_kind, **damage):
    """Over random outlines, damaged as `shapes.draw` describes."""
    rng = np.random.default_rng(seed)
    outlines = [shapes.random_outline(kind, rng) for kind in shapes.KINDS * per_kind]
    masks = [fs.align(shapes.draw(outline, rng=rng, **damage)).mask() for outline in outlines]
    return float(np.mean(list(map(dice, masks, map(shapes.filled, outlines)))))
