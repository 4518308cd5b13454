"""From masks and label images to rings, in time and memory that follow the length of their borders."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import is_column_major, require_finite, row_slices
from fastsnake.core.rings import MOST_RINGS, Rings
from fastsnake.kernels.compiler import Floats, Indices, Singles
from fastsnake.kernels.geometry.borders import follow_borders

_MOST_RUNS = 1 << 24
_MOST_SLIDE = 0.49  # px; a point of a mask's outline stays between the two pixels that it parts
_CUTOFF = 10  # points; shorter waves along an outline are the pixels' staircase
_NEWTON_STEPS, _AREA_TOLERANCE = 5, 1e-7


class Runs(NamedTuple):
    """Stretches of one value other than 0 along the rows, in reading order."""

    rows: Indices
    firsts: Indices
    ends: Indices
    values: NDArray[Any]


class Piece(NamedTuple):
    """Pixels of one value that join across their sides, not their corners."""

    value: Any
    pixels: int
    rings: Rings  # the outer one, with a positive area, and then its holes


def runs_of(image: NDArray[Any], name: str) -> Runs:
    corner = 0, 0
    if image.dtype == bool and (rows := np.flatnonzero(image.any(1))).size:  # finding its box is far quicker
        columns = np.flatnonzero(image[rows[0] : rows[-1] + 1].any(0))
        corner, image = (rows[0], columns[0]), image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    (height, width), found, count = image.shape, [], 0
    for top, bottom in row_slices(0, height, width):
        part, is_first = image[top:bottom], np.ones((bottom - top, width), bool)
        part = np.ascontiguousarray(part) if is_column_major(part) else part
        np.not_equal(part[:, 1:], part[:, :-1], out=is_first[:, 1:])
        found.append(np.flatnonzero(is_first) + top * width)
        if (count := count + len(found[-1])) > 2 * _MOST_RUNS:
            raise ValueError(f"{name} has over {_MOST_RUNS:,} runs of pixels, like noise; it must mark objects")
    starts = np.concatenate([*found, [image.size]])
    rows, columns = np.divmod(starts[:-1], width)
    values = image[rows, columns]
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        require_finite(image, name)
    kept = np.flatnonzero(values)
    firsts = columns[kept] + corner[1]
    return Runs(rows[kept] + corner[0], firsts, firsts + starts[kept + 1] - starts[kept], values[kept])


def pieces_in(runs: Runs, name: str) -> list[Piece]:
    """By rising value, and then from the top."""
    if not len(runs.rows):
        return []
    rows, firsts, ends, values = runs
    lines = rows
    if (values != values[0]).any():  # each value is traced as if it lay below the last
        by_value = np.argsort(values, kind="stable")
        rows, firsts, ends, values = (each[by_value] for each in runs)
        lines = rows + (int(rows.max()) + 2) * np.cumsum(np.r_[False, values[1:] != values[:-1]])
    columns, nodes, pitch = np.stack([firsts, ends], 1).ravel(), 2 * len(rows), 2 * int(ends.max()) + 2
    # Between two rows, the sides of both rows' runs pair off from left to right. Where two pixels meet at a corner,
    # the run that ends comes first, which keeps them apart.
    tops = 2 * columns + pitch * lines.repeat(2)
    tops[::2] += 1
    order, partners = np.argsort(np.concatenate([tops, tops + pitch]), kind="stable"), np.empty(2 * nodes, np.intp)
    partners[order[::2]], partners[order[1::2]] = order[1::2], order[::2]
    partners[:nodes:2] = partners[nodes::2]
    following = partners[:nodes] % nodes
    points = np.empty((nodes + int(np.abs(columns[following] - columns).sum()) + 1, 2))
    rings = np.empty((len(rows), 3), np.intp)
    if (count := follow_borders(rows.repeat(2), columns, following, np.full(nodes, -1), points, rings)) > MOST_RINGS:
        raise ValueError(f"{name} has {count:,} pieces and holes, like noise; the limit is {MOST_RINGS:,}")
    pixels, grouped, start = defaultdict[int, int](int), defaultdict[int, Rings](list), 0
    for end, owner, enclosed in rings[:count].tolist():
        pixels[owner] += enclosed
        grouped[owner].append(points[start:end])
        start = end
    return [Piece(values[owner // 2], pixels[owner], each) for owner, each in grouped.items()]


def pieces_of(mask: NDArray[Any], name: str = "the mask") -> list[Piece]:
    """The largest first."""
    return sorted(pieces_in(runs_of(mask, name), name), key=lambda piece: -piece.pixels)


def zero_lines(plane: Singles) -> list[Piece]:
    """The pieces of its positive part, by marching squares."""
    pieces, last = pieces_of(plane > 0), np.subtract(plane.shape, 1)
    for ring in (ring for piece in pieces for ring in piece.rings):
        before, after = np.floor(ring).astype(np.intp), np.ceil(ring).astype(np.intp)
        first, second = (plane[tuple(each.clip(0, last).T)].astype(float) for each in (before, after))
        # At the frame the two are the same pixel, and the point stays.
        shares = np.divide(first, first - second, out=np.full(len(ring), 0.5), where=first != second)
        ring += (after - before) * (shares - 0.5).clip(-0.4999, 0.4999)[:, None]
    return pieces


def smooth(rings: Sequence[Floats], shape: tuple[int, ...]) -> None:
    """Take the pixels' staircase out of a mask's rings, in place. They keep their pixels, and that many as area."""
    by_length = defaultdict[int, list[Floats]](list)
    for ring in rings:
        by_length[len(ring)].append(ring)
    for alike in by_length.values():
        for ring, smoothed in zip(alike, _smoothed(np.array(alike), shape), strict=True):
            ring[:] = smoothed


def _smoothed(rings: Floats, shape: tuple[int, ...]) -> Floats:
    """Of (k, n, 2). Each point slides along the line between its two pixels, unless it is on the frame."""
    count, is_free = rings.shape[1], (rings % 1 != 0) & (rings > 0) & (rings < np.subtract(shape[:2], 1))
    points, ways = (rings - rings[:, :1]) @ (1, 1j), is_free @ (1, 1j)
    # The filter is flat at first, so that the shape does not shrink.
    waves = np.fft.fftfreq(count) * min(count / 3, _CUTOFF)
    target = np.fft.ifft(np.fft.fft(points) / (1 + waves**6))
    tangents = _chords(target)
    facing = _cross(tangents, ways)
    slides = (_cross(tangents, target - points) * facing / (facing**2 + 1e-3)).clip(-_MOST_SLIDE, _MOST_SLIDE)
    area = _cross(points, _chords(points)).sum(1, keepdims=True) / 4
    pixels = area + np.sign(area) / 2  # the corners that a ring cuts off add up to half a pixel
    for _ in range(_NEWTON_STEPS):
        chords = _chords(moved := points + slides * ways)
        lacking, gains = pixels - _cross(moved, chords).sum(1, keepdims=True) / 4, _cross(ways, chords) / 2
        if np.abs(lacking).max() < _AREA_TOLERANCE:
            break
        gains *= slides * np.sign(lacking * gains) < _MOST_SLIDE
        slides = (slides + lacking * gains / (np.square(gains).sum(1, keepdims=True) + 1e-9)).clip(
            -_MOST_SLIDE, _MOST_SLIDE
        )
    return rings + slides[..., None] * is_free


def _chords(points: NDArray[Any]) -> NDArray[Any]:
    ring = np.concatenate([points[:, -1:], points, points[:, :1]], 1)
    return ring[:, 2:] - ring[:, :-2]


def _cross(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    return (first.conj() * second).imag
