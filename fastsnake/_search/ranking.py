"""Score candidates. An outline can be convincing in three ways, and the best of them counts."""

import math
from typing import NamedTuple

import numpy as np

from fastsnake._search.plan import Request
from fastsnake._search.regions import avoids
from fastsnake._search.scene import Scene
from fastsnake._search.weights import WEIGHTS
from fastsnake.kernels import traits
from fastsnake.kernels.compiler import Floats

TRAITS = (*traits.TRAITS, "size", "off_centre", "slack", "walls", "bias")
_WAYS = {"ridges": slice(1, 2), "edges": slice(2, None)}  # of WEIGHTS; other features convince in any
_LEAST_AREA = 25  # square pixels; noise has tidy blobs of less
_FAIR_SLACK = 0.16  # of a box's side, between it and the object


class Candidates(NamedTuple):
    outlines: Floats  # (k, 2, n) pixels
    traits: Floats  # (k, TRAITS)
    homes: list[Scene]


def weight_matrix(weights: dict[str, dict[str, float]]) -> Floats:
    return np.array([[terms.get(trait, 0.0) for terms in weights.values()] for trait in TRAITS])


MATRIX = weight_matrix(WEIGHTS)


def scores(table: Floats, feature: str) -> Floats:
    terms = np.einsum("kt,te->ek", table, MATRIX)
    return terms[0] + np.logaddexp.reduce(terms[_WAYS.get(feature, slice(1, None))])


def assess(scene: Scene, batches: list[Floats], request: Request, shape: tuple[int, ...]) -> Candidates:
    """Measure outlines given in cells. Those that are tiny, miss the point or hold a rival are dropped."""
    view, cells = scene.view, np.concatenate(batches)
    table = np.zeros((len(cells), len(TRAITS)))
    table[:, : len(traits.TRAITS)] = scene.traits(cells)
    # Per side of the bounds: the gap to each outline, and whether it is a wall. The frame may well cut an object.
    gaps = 0.5 - 0.5 * np.array([view.middle - cells.min(2), cells.max(2) - view.middle]) / view.radii
    walls = ((gaps < 0.005) & np.not_equal(view.bounds, view.frame).reshape(2, 1, 2)).sum((0, 2))
    outlines, columns = view.to_pixels(cells), dict(zip(TRAITS, table.T, strict=True))
    keep = (columns["area"] >= 6) & ((columns["depth"] > 0) | (request.point is None))
    keep &= avoids(outlines, request.rivals)
    columns["bias"][:] = 1
    columns["depth"] *= request.point is not None
    if request.box is not None:
        columns["slack"][:], columns["walls"][:] = np.sqrt(np.maximum(gaps - _FAIR_SLACK, 0).sum((0, 2))), walls
    else:
        keep &= walls == 0  # a close-up shows only a part of these
        keep &= columns["area"] * view.cell_size**2 >= min(_LEAST_AREA, math.prod(shape) / 50)
        columns["size"][:] = np.log(np.maximum(columns["area"], 1) * (view.cell_size**2 / math.prod(shape)))
        if request.point is None:
            columns["off_centre"][:] = np.square((outlines.mean(2) + 0.5) / shape - 0.5).sum(1)
    return Candidates(outlines[keep], table[keep], [scene] * int(keep.sum()))


def at_least(group: Candidates, area: float) -> Candidates:
    """Those of one scene that cover so many cells."""
    keep = group.traits[:, TRAITS.index("area")] >= area
    return Candidates(group.outlines[keep], group.traits[keep], group.homes[: int(keep.sum())])


def merge(groups: list[Candidates]) -> Candidates:
    outlines, tables, homes = zip(*groups, strict=True)
    return Candidates(np.concatenate(outlines), np.concatenate(tables), [scene for each in homes for scene in each])
