"""The measures that outlines are ranked by."""

import numpy as np
from numpy.typing import NDArray

from fastsnake.reference import Floats
from fastsnake.reference.curves import measure
from fastsnake.reference.fields import Field, normals
from fastsnake.reference.raster import fill


def _dot(first: Floats, second: Floats) -> Floats:
    return (first * second).sum(-1)


def _distance(first: Floats, second: Floats) -> float:
    """χ², from 0 to 1, between two histograms."""
    first, second = first / max(first.sum(), 1), second / max(second.sum(), 1)
    return float(((first - second) ** 2 / (first + second + 1e-9)).sum() / 2)


def measure_traits(
    fields: Field,
    colours: Floats,
    strength: Floats,
    bins: NDArray[np.int32],
    frame: tuple[float, ...],
    spot: tuple[float, float],
    outline: Floats,
) -> dict[str, float]:
    """For one outline. `fields` is (5, rows, columns), and `colours` (rows, columns, channels)."""
    points, shape, typical = outline[:, ::3], (len(bins), bins.shape[1]), strength.mean()
    ring, outward = points[0] + 1j * points[1], normals(points)

    def nearest(places: Field) -> tuple[NDArray[np.intp], ...]:
        return tuple(
            (part + 0.5).clip(0, size - 1).astype(int)
            for part, size in zip((places.real, places.imag), shape, strict=True)
        )

    def histogram(*cells: tuple[NDArray[np.intp], ...]) -> Floats:
        return np.bincount(np.concatenate([bins[each] for each in cells]), minlength=bins.max() + 1).astype(float)

    deep, inner, here, outer, far = (nearest(ring + offset * outward) for offset in (-4, -2, 0, 2, 4))
    seen = (fields[2:, here[0], here[1]] * np.conj(outward**2)).real.max(0)
    support = np.maximum(seen, np.abs((fields[0][here] * outward.conj()).real))
    crossings = [-(fields[2][cells] * np.conj(outward**2)).real for cells in (deep, inner, outer, far)]
    fall, lead, whole = (
        (colours[inner] - colours[outer]) / 2,
        colours[deep] - colours[inner],
        colours[deep] - colours[far],
    )
    crest = colours[here] - (colours[inner] + colours[outer]) / 2
    visible = ((np.add(frame[:2], 1) <= points.T) & (np.add(frame[2:], -1) >= points.T)).all(1)

    def evenness(values: Floats, extra: Floats) -> float:
        if not visible.any():
            return 0.0
        noise = values[visible].var(0).sum() + _dot(extra, extra)[visible].mean() + 1e-3
        return float(np.log1p(np.square(values[visible].mean(0)).sum() / noise * visible.mean() ** 2))

    mask = fill(outline, shape)
    perimeter, extent = measure(outline)
    skip = 2 if abs(extent) >= 700 else 1
    inside = histogram(tuple(skip * axis for axis in np.nonzero(mask[::skip, ::skip]))) * skip**2
    area, totals = max(inside.sum(), 1), histogram(np.nonzero(np.ones(shape)))
    own, chance = inside @ np.minimum(inside / np.maximum(totals, 1), 1) / area, min(inside.sum() / mask.size, 0.999)
    power, length = np.abs(np.fft.fft(ring)) ** 2, np.abs(np.roll(ring, -1) - np.roll(ring, 1)).sum() / 2
    clearance = np.hypot(*(outline.T - spot).T).min() * mask[nearest(np.array([complex(*spot)]))][0]
    return {
        "support": support.mean(),
        "crossings": np.maximum(crossings, 0).mean(),
        "even_step": evenness(fall, 0 * fall),
        "even_ridge": evenness(crest, 0.4 * whole) * min(abs(extent) / (2 * perimeter), 1),
        "edge_share": min(np.mean(strength[here] ** 2) * length / np.sum(strength**2), 0.5),
        "inner_slope": np.mean(_dot(fall, lead) / (_dot(fall, fall) + _dot(lead, lead) + 0.1 * typical**2)),
        "broad_step": np.log(np.minimum(np.sqrt(_dot(whole, whole)) / typical, 1e3) + 0.5).mean(),
        "variety": np.log(np.sqrt(colours[deep].var(0).sum()) + 0.05),
        "dents": np.sqrt((outward[:-1] * outward[1:].conj()).imag.clip(min=0) @ (1 - support[1:]).clip(min=0)),
        "framed": 1 - visible.mean(),
        "contrast": _distance(inside, histogram(outer, far)),
        "own_colours": -np.log(1.02 - max((own - chance) / (1 - chance), 0)),
        "lining": _distance(inside, histogram(deep, inner)),
        "roughness": np.log(power[2:-1].sum() / (power[1] + power[-1]) + 1e-3),
        "area": inside.sum(),
        "depth": min(clearance * np.sqrt(np.pi / area), 0.4),
    }
