"""From a label image to smooth outlines."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_real, require_finite, row_slices
from fastsnake._snake.outlines import pieces_of
from fastsnake.kernels.compiler import Floats

_LEAST_PIECE = 9  # pixels; but every label keeps its largest
_MOST_COVER = 100  # of the labels' bounding boxes together, in images


def outlines_of(labels: ArrayLike, shape: tuple[int, ...]) -> Iterator[tuple[int, Floats]]:
    """Each label in rising order, with the (2, n) outline of each of its pieces."""
    values = as_real(labels, "labels")
    if values.shape != shape:
        raise ValueError(f"labels has shape {values.shape}; it must have the image's shape, {shape}")
    for label, (top, left, bottom, right) in _boxes(values):
        pieces = list(pieces_of(values[top:bottom, left:right] == label))
        for _, points in [piece for piece in pieces if piece[0] >= _LEAST_PIECE] or [
            max(pieces, key=lambda piece: piece[0])
        ]:
            yield int(label), _smoothed(points + np.array([[top], [left]]))


def _boxes(values: NDArray[Any]) -> Iterator[tuple[Any, list[int]]]:
    """From the runs along the rows, which are far fewer than the pixels."""
    (height, width), runs = values.shape, []
    for top, bottom in row_slices(0, height, width):
        is_first = np.ones((bottom - top, width), bool)
        np.not_equal(values[top:bottom, 1:], values[top:bottom, :-1], out=is_first[:, 1:])
        runs.append(np.flatnonzero(is_first) + top * width)
    starts = np.concatenate(runs)
    rows, columns = np.divmod(starts, width)
    found, ends = values[rows, columns], columns + np.diff(starts, append=values.size)
    if not (np.isfinite(found) & (found >= 0) & (found < 2.0**63) & (found == np.floor(found))).all():
        require_finite(values, "labels")
        raise ValueError("labels must be whole numbers and not negative, with 0 for the background")
    order = np.flatnonzero(found)
    order = order[np.argsort(found[order], kind="stable")]
    labels, firsts = np.unique(found[order], return_index=True)
    sides = (np.minimum, rows), (np.minimum, columns), (np.maximum, rows + 1), (np.maximum, ends)
    boxes = np.array([extreme.reduceat(side[order], firsts) for extreme, side in sides])
    if (boxes[2:] - boxes[:2]).prod(0).sum() > _MOST_COVER * values.size:
        raise ValueError(
            f"labels has {len(labels):,} values strewn all over it, like a picture; each must mark an object"
        )
    return zip(labels, boxes.T.tolist(), strict=True)


def _smoothed(points: Floats) -> Floats:
    """Without the pixels' staircase. The filter is flat at first, so that the shape does not shrink."""
    waves = np.fft.rfftfreq(count := points.shape[1]) * min(count / 3, 10)
    return np.ascontiguousarray(np.fft.irfft(np.fft.rfft(points) / (1 + waves**6), count))
