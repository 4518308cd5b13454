"""Shapes of several rings. A place is inside a shape if it is inside an odd number of them.

Measuring is done by kernels. Shapely, which is loaded only then, works out which rings belong together.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._inputs import as_floats
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import Bounds
from fastsnake.kernels.geometry import simplicity, sweep
from fastsnake.kernels.geometry.moments import Moments, Point, ring_moments, transposed_bounds
from fastsnake.kernels.raster import mark_crossings

Rings = list[Floats]  # each (n, 2)

MOST_RINGS = 1 << 18
_FARTHEST = 10**9
# The sweep may pass over this many chains, which takes about a second, and this many more for each point.
_SWEEP_BUDGET, _SWEEP_BUDGET_PER_POINT = 300_000_000, 500
_MOST_CROSSINGS = 50_000  # that Shapely is asked to resolve
_GRID = 2.0**-22  # px; crossings are rounded to this, as nearly parallel sides defeat floating point
_TANGLED = "the outline crosses itself too often to be measured; give its points in order around the object"


class Shape:
    """Rings that have been checked, as kernels take them: each (2, n), and none empty."""

    __slots__ = "bounds", "middle", "rings"

    def __init__(self, rings: Sequence[ArrayLike]) -> None:
        self.rings: list[Floats] = []
        self.bounds: Bounds = 0.0, 0.0, 0.0, 0.0
        for ring in rings:
            points = as_floats(ring, "points")
            if points.ndim != 2 or points.shape[1] != 2:
                raise ValueError(f"points has shape {points.shape}; it must be (n, 2)")
            if count := len(points):
                top, left, bottom, right = bounds = transposed_bounds(points, by_axis := np.empty((2, count)))
                if not (top >= -_FARTHEST and left >= -_FARTHEST and bottom <= _FARTHEST and right <= _FARTHEST):
                    raise ValueError(f"points must be finite, and within {_FARTHEST:,} pixels of the origin")
                if self.rings:
                    old = self.bounds
                    bounds = min(top, old[0]), min(left, old[1]), max(bottom, old[2]), max(right, old[3])
                self.bounds = bounds
                self.rings.append(by_axis)
        top, left, bottom, right = self.bounds
        self.middle: Point = (top + bottom) / 2, (left + right) / 2

    @property
    def area(self) -> float:
        return abs(self.moments()[0][0]) / 2

    def moments(self) -> tuple[Moments, int | None]:
        """About `middle`, and of either sign; and the sweep's swaps, or None for one ring that is surely simple."""
        if len(self.rings) == 1:
            sums, is_star = ring_moments(ring := self.rings[0], self.middle)
            if is_star or simplicity.is_surely_simple(ring, np.empty(simplicity.SCRATCH, np.intp)):
                return sums, None
        points = self.rings[0] if len(self.rings) == 1 else np.concatenate([np.empty((2, 0)), *self.rings], 1)
        ends, count = np.array([*itertools.accumulate(ring.shape[1] for ring in self.rings)], np.intp), points.shape[1]
        scratch = np.empty((sweep.FLOAT_ROWS, 2 * count)), np.empty((sweep.INDEX_ROWS, count + 1), np.intp)
        budget = _SWEEP_BUDGET + _SWEEP_BUDGET_PER_POINT * count
        sums, swaps = sweep.even_odd_moments(points, ends, self.middle, budget, *scratch)
        if swaps < 0:
            raise ValueError(_TANGLED)
        return sums, swaps


def signed_area(ring: Floats) -> float:
    return ring_moments(ring.T.copy(), (ring.item(0, 0), ring.item(0, 1)))[0][0] / 2


def contains(rings: Sequence[Floats], point: Point) -> bool:
    """By the rule that masks follow."""
    pixel = np.zeros((1, 1), np.uint8)
    for ring in rings:
        mark_crossings((ring - point).T.copy(), pixel)
    return bool(pixel.item())


def polygons_of(rings: Sequence[Floats]) -> list[Rings]:
    """Each piece's outer ring and holes. They are the arrays given, in their order, unless any cross or touch."""
    rings = [ring for ring in rings if len(ring) > 2]
    if not rings or (swaps := Shape(rings).moments()[1]) is None:
        return [rings] if rings else []
    if swaps > _MOST_CROSSINGS + 4 * len(rings):
        raise ValueError(_TANGLED)
    import shapely

    lines = shapely.linearrings(np.concatenate(rings), indices=np.repeat(range(len(rings)), [*map(len, rings)]))
    discs = shapely.polygons(lines)
    if not (shapely.multilinestrings(lines).is_simple and shapely.area(discs).all()):
        faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines, grid_size=_GRID)]))
        covered = shapely.STRtree(shapely.point_on_surface(faces)).query(discs, "intersects")[1]
        return _largest_first(shapely.union_all(faces[np.bincount(covered, minlength=len(faces)) % 2 == 1]))
    outer, inner = shapely.STRtree(shapely.points([ring[0] for ring in rings])).query(discs, "contains")
    depths = np.bincount(inner, minlength=len(rings))
    polygons = {index: [rings[index]] for index in np.flatnonzero(depths % 2 == 0).tolist()}
    for hole, around in sorted(
        np.c_[inner, outer][(depths[inner] == depths[outer] + 1) & (depths[inner] % 2 == 1)].tolist()
    ):
        polygons[around].append(rings[hole])
    return list(polygons.values())


def _largest_first(geometry: Any) -> list[Rings]:
    import shapely

    parts = sorted((part for part in shapely.get_parts(geometry) if part.area), key=lambda part: -part.area)
    return [[shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(part)] for part in parts]


def _region(rings: Sequence[Floats]) -> Any:
    import shapely

    return shapely.MultiPolygon([(outer, holes) for outer, *holes in polygons_of(rings)])


def within(rings: Sequence[Floats], bounds: Bounds) -> Rings:
    """The rings given, unless they reach beyond."""
    points = np.concatenate(rings)
    if (points >= bounds[:2]).all() and (points <= bounds[2:]).all():
        return list(rings)
    import shapely

    return [ring for polygon in _largest_first(_region(rings) & shapely.box(*bounds)) for ring in polygon]


def without_slits(rings: Sequence[Floats], width: float) -> list[Rings]:
    """Its pieces, once gaps narrower than this are closed."""
    return _largest_first(_region(rings).buffer(width / 2).buffer(-width / 2).simplify(width / 100))


def by_area(polygons: Sequence[Rings]) -> list[Rings]:
    """The largest first."""
    return sorted(polygons, key=lambda rings: -Shape(rings[:1]).area) if len(polygons) > 1 else list(polygons)


def union_of(polygons: Sequence[Rings]) -> Rings:
    """All that lies in any outer ring but in none of its holes: the rings given, unless they overlap."""
    rings = [ring for polygon in polygons for ring in polygon]
    if len(rings) < 2:
        return rings
    areas = [[Shape([ring]).area for ring in polygon] for polygon in polygons]
    if math.isclose(Shape(rings).area, sum(outer - sum(holes) for outer, *holes in areas), rel_tol=1e-9):
        return rings
    import shapely

    def covered(some: Rings) -> Any:
        return shapely.union_all([_region([ring]) for ring in some])

    whole = shapely.union_all([covered(polygon[:1]) - covered(polygon[1:]) for polygon in polygons])
    return [ring for polygon in _largest_first(whole) for ring in polygon]


def without_holes(rings: Sequence[Floats]) -> Rings:
    """And so without the pieces that lie in holes."""
    return union_of([polygon[:1] for polygon in polygons_of(rings)])


def geometry_of(rings: Sequence[Floats], closed: bool) -> dict[str, Any]:
    """A valid GeoJSON geometry, from rings that are (x, y) already."""
    if not closed:
        return {"type": "LineString", "coordinates": rings[0].tolist() if rings and len(rings[0]) > 1 else []}
    # RFC 7946 wants an outer ring to have a positive area and a hole a negative one, and each to end where it began.
    polygons = [
        [
            (path := ring[:: -1 if (signed_area(ring) < 0) != (place > 0) else 1].tolist()) + path[:1]
            for place, ring in enumerate(polygon)
        ]
        for polygon in polygons_of(rings)
    ]
    if len(polygons) > 1:
        return {"type": "MultiPolygon", "coordinates": polygons}
    return {"type": "Polygon", "coordinates": polygons[0] if polygons else []}


def joined(rings: Sequence[Floats]) -> Floats:
    """As one path, which goes out to each further ring and comes back the same way. napari holds holes like this."""
    return (
        rings[0]
        if len(rings) == 1
        else np.concatenate([each for ring in rings for each in (ring, ring[:1], rings[0][:1])])
    )


def parted(path: Floats) -> Rings:
    """The reverse of `joined`: each loop that a path makes between two visits to one point."""
    rings, walked = list[Floats](), dict[tuple[float, ...], int]()
    for index, point in enumerate([*map(tuple, path.tolist()), tuple(path[0].tolist())]):
        if (first := walked.setdefault(point, index)) != index:
            loop = []
            while (step := walked.popitem()[1]) != first:
                loop.append(step)
            walked[point] = first
            rings += [path[[first, *loop[::-1]]]] * (len(loop) > 1)
    return sorted(rings, key=lambda ring: -abs(signed_area(ring))) or [path]
