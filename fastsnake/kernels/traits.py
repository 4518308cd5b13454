"""Measure outlines in a view: the numbers that they are ranked by. docs/segment.md defines them."""

import math
from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Bytes, Floats, Integers, Singles, helper, kernel, signed, unsigned
from fastsnake.kernels.curves import Bounds, measure
from fastsnake.kernels.fields import BRIGHT, EDGE, MARGIN, VALLEY, Fields, plane_size
from fastsnake.kernels.raster import fill_rows, mark_crossings
from fastsnake.kernels.vector import Vector, lane_sum, load, splat
from fastsnake.kernels.views import carve

TRAITS = (
    *("support", "crossings", "even_step", "even_ridge", "edge_share", "inner_slope", "broad_step", "variety", "dents"),
    "framed",
    *("contrast", "own_colours", "lining", "roughness", "area", "depth"),
)
SPARSE_FROM = 700  # cells of area, from which every second row and column is counted
STRIDE = 3  # every third point is looked at
COLOUR_LANES = 4


class Evidence(NamedTuple):
    """Flat planes of a view."""

    colours: Singles  # COLOUR_LANES per cell, blurred
    strength: Singles  # of edges
    bins: Integers
    counts: Singles  # cells per bin
    mean_strength: float
    energy: float  # the sum of the squared strength


@helper
def _cell(fields: Fields, row: float, column: float) -> int:
    _, height, width = fields
    return unsigned(int(min(max(row + 0.5, 0.0), height - 1.0)) * width + int(min(max(column + 0.5, 0.0), width - 1.0)))


@helper
def _seen(fields: Fields, field: int, cell: int, first: float, second: float) -> float:
    size = plane_size(fields.height, fields.width)
    place = 2 * field * size + MARGIN + signed(cell)
    return fields.cells[unsigned(place)] * first + fields.cells[unsigned(place + size)] * second


@helper
def _evenness(total: Vector, squares: Vector, count: float, of: int) -> float:
    """log(1 + mean² / variance), discounted for the part of the outline that the frame hides."""
    steady = lane_sum(total * total) / (count * count + 1e-9)
    return math.log1p(steady / (max(lane_sum(squares) / (count + 1e-9) - steady, 0.0) + 1e-3) * (count / of) ** 2)


@helper
def _colour(evidence: Evidence, cell: int) -> Vector:
    return load(evidence.colours, COLOUR_LANES * signed(cell), COLOUR_LANES)


@helper
def _edge_traits(
    fields: Fields, evidence: Evidence, frame: Bounds, points: Floats, bands: Singles, out: Floats
) -> None:
    """Fill the traits that lie along an outline, and add the bins just inside and outside it to `bands` (2, bins)."""
    count, typical = points.shape[1] // STRIDE, evidence.mean_strength + 1e-9
    step = step_squares = ridge = ridge_squares = lining = lining_squares = splat(0, COLOUR_LANES)
    support = crossings = visible = length = energy = slope = dents = last_down = last_across = 0.0
    broad = 1.0
    for index in range(0, points.shape[1], STRIDE):
        before, after = index - STRIDE, index + STRIDE - points.shape[1]  # negative indices wrap
        down, across = points[1, after] - points[1, before], points[0, before] - points[0, after]
        span = math.sqrt(down * down + across * across) + 1e-9
        down, across, row, column = down / span, across / span, points[0, index], points[1, index]
        cosine, sine = down * down - across * across, 2 * down * across
        deep, inner = (
            _cell(fields, row - 4 * down, column - 4 * across),
            _cell(fields, row - 2 * down, column - 2 * across),
        )
        far, outer = (
            _cell(fields, row + 4 * down, column + 4 * across),
            _cell(fields, row + 2 * down, column + 2 * across),
        )
        here = _cell(fields, row, column)

        best = abs(_seen(fields, BRIGHT, here, down, across))
        for field in range(EDGE, VALLEY + 1):
            best = max(best, _seen(fields, field, here, cosine, sine))
        for side, cell in enumerate((deep, inner, outer, far)):
            crossings -= min(_seen(fields, EDGE, cell, cosine, sine), 0.0)
            bands[side >> 1, unsigned(evidence.bins[cell])] += 1
        dents += max(down * last_across - across * last_down, 0.0) * max(1 - best, 0.0)
        support, length, energy = support + best, length + span / 2, energy + evidence.strength[here] ** 2
        last_down, last_across = down, across

        within, inside, outside = _colour(evidence, deep), _colour(evidence, inner), _colour(evidence, outer)
        fall, lead, whole = (inside - outside) * 0.5, within - inside, within - _colour(evidence, far)
        slope += lane_sum(fall * lead) / (lane_sum(fall * fall + lead * lead) + 0.1 * typical * typical)
        broad *= min(math.sqrt(lane_sum(whole * whole)) / typical, 1e3) + 0.5
        lining, lining_squares = lining + within, lining_squares + within * within
        if frame[0] + 1 <= row <= frame[2] - 1 and frame[1] + 1 <= column <= frame[3] - 1:
            # The shoulder or halo of a step has a crest too, so unequal sides count against a ridge.
            crest = _colour(evidence, here) - (inside + outside) * 0.5
            step, step_squares, visible = step + fall, step_squares + fall * fall, visible + 1
            ridge, ridge_squares = ridge + crest, ridge_squares + crest * crest + whole * whole * 0.16
    out[0], out[1] = support / count, crossings / (4 * count)
    out[2], out[3] = _evenness(step, step_squares, visible, count), _evenness(ridge, ridge_squares, visible, count)
    out[4], out[5] = min(energy / count * length / (evidence.energy + 1e-12), 0.5), slope / count
    spread = math.sqrt(max(lane_sum(lining_squares) / count - lane_sum(lining * lining) / count**2, 0.0))
    out[6], out[7], out[8] = math.log(broad) / count, math.log(spread + 0.05), math.sqrt(dents)
    out[9] = 1 - visible / count


@helper
def _roughness(points: Floats) -> float:
    """The log of the share of the outline's variance that its best ellipse leaves over."""
    count = points.shape[1] // STRIDE
    turn, phase = complex(math.cos(2 * math.pi / count), math.sin(2 * math.pi / count)), 1 + 0j
    mean = forward = backward = 0j
    squares = 0.0
    for index in range(0, points.shape[1], STRIDE):
        point = complex(points[0, index], points[1, index])
        mean, forward, backward = mean + point, forward + point * phase.conjugate(), backward + point * phase
        squares, phase = squares + (point * point.conjugate()).real, phase * turn
    ellipse = (forward * forward.conjugate() + backward * backward.conjugate()).real + 1e-6
    return math.log(max(squares * count - (mean * mean.conjugate()).real - ellipse, 0.0) / ellipse + 1e-3)


@helper
def _clearance(points: Floats, row: float, column: float) -> float:
    least = math.inf
    for index in range(points.shape[1]):
        least = min(least, (points[0, index] - row) ** 2 + (points[1, index] - column) ** 2)
    return math.sqrt(least)


@kernel
def measure_traits(
    fields: Fields,
    evidence: Evidence,
    frame: Bounds,
    spot: tuple[float, float],
    outlines: Floats,
    flat: Bytes,
    tallies: Singles,
    out: Floats,
) -> None:
    """Fill `out` (k, TRAITS) for `outlines` (k, 2, n). The depth is that of `spot`, and 0 if it is outside.

    `flat` (a byte per cell) and `tallies` (3, bins) are zero, and are left so.
    """
    mask = carve(flat, 0, np.uint8, (fields.height, fields.width))
    for index in range(len(outlines)):
        points = outlines[index]
        _edge_traits(fields, evidence, frame, points, tallies, out[index])
        top, bottom, left, right = mark_crossings(points, mask)
        fill_rows(mask, top + 1, bottom, left, right)
        length, extent = measure(points)
        # An outline that lies flat along one ridge does not follow a rim.
        out[index, 3] *= min(abs(extent) / (2 * length + 1e-9), 1.0)
        skip, area = 2 if abs(extent) >= SPARSE_FROM else 1, 0
        for row in range(top + top % skip, bottom, skip):
            for cell in range(row * fields.width + left + left % skip, row * fields.width + right, skip):
                if flat[unsigned(cell)]:
                    tallies[2, unsigned(evidence.bins[unsigned(cell)])] += skip * skip
                    area += skip * skip
        depth = _clearance(points, spot[0], spot[1]) * flat[_cell(fields, spot[0], spot[1])]
        for cell in range(top * fields.width, bottom * fields.width):
            flat[unsigned(cell)] = 0

        contrast = lining = own = 0.0
        to_share, band_share = 1 / max(area, 1), STRIDE / (2 * points.shape[1])
        for entry in range(tallies.shape[1]):
            inner, outer, inside = (
                tallies[0, entry] * band_share,
                tallies[1, entry] * band_share,
                tallies[2, entry] * to_share,
            )
            if inner + outer + inside > 0:
                contrast += (inside - outer) ** 2 / (inside + outer + 1e-9)
                lining += (inside - inner) ** 2 / (inside + inner + 1e-9)
                own += inside * min(tallies[2, entry] / evidence.counts[entry], 1.0)
                tallies[0, entry] = tallies[1, entry] = tallies[2, entry] = 0
        chance = min(area / mask.size, 0.999)
        out[index, 10], out[index, 11] = contrast / 2, -math.log(1.02 - max((own - chance) / (1 - chance), 0.0))
        out[index, 12], out[index, 13], out[index, 14] = lining / 2, _roughness(points), area
        out[index, 15] = min(depth * math.sqrt(math.pi * to_share), 0.4)
