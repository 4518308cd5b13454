"""From a label image to smooth outlines."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._inputs import as_real
from fastsnake.core.gaps import gaps_as_zero
from fastsnake.core.masks import Piece, Runs, pieces_in, runs_of, smooth
from fastsnake.core.rings import Rings

_LEAST_OBJECT = 9  # pixels
_MOST_COVER = 100  # of the labels' bounding boxes together, in images


def objects_of(labels: ArrayLike, shape: tuple[int, ...]) -> list[tuple[int, list[Rings]]]:
    """Each object's label and pieces, by rising label.

    A label is one object, unless it has several pieces that are more than specks. Then each of its pieces is one.
    """
    values = as_real(gaps_as_zero(labels), "labels")
    if values.shape != shape:
        raise ValueError(f"labels has shape {values.shape}; it must have the image's shape, {shape}")
    _require_labels(runs := runs_of(values, "labels"), values.size)
    every, objects = pieces_in(runs, "labels"), list[tuple[int, list[Rings]]]()
    smooth([ring for piece in every for ring in piece.rings], shape)
    for label, group in itertools.groupby(every, lambda piece: int(piece.value)):
        pieces: list[Piece] = list(group)
        if sum(piece.pixels >= _LEAST_OBJECT for piece in pieces) > 1:
            objects += [(label, [piece.rings]) for piece in pieces]
        else:
            objects.append((label, [piece.rings for piece in sorted(pieces, key=lambda piece: -piece.pixels)]))
    return objects


def _require_labels(runs: Runs, size: int) -> None:
    found: Any = runs.values
    if not ((found >= 0) & (found < 2.0**63) & (found == np.floor(found))).all():
        raise ValueError("labels must be whole numbers and not negative, with 0 for the background")
    order = np.argsort(found, kind="stable")
    labels, firsts = np.unique(found[order], return_index=True)
    sides = (np.minimum, runs.rows), (np.minimum, runs.firsts), (np.maximum, runs.rows + 1), (np.maximum, runs.ends)
    boxes = np.array([extreme.reduceat(side[order], firsts) for extreme, side in sides])
    if (boxes[2:] - boxes[:2]).prod(0).sum() > _MOST_COVER * size:
        raise ValueError(
            f"labels has {len(labels):,} values strewn all over it, like a picture; each must mark an object"
        )
