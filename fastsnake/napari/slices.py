"""Between an image layer's many axes and the two that a contour has."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastsnake._inputs import require_within_limits
from fastsnake.contour import Contour, Status
from fastsnake.core.gaps import without_alpha
from fastsnake.core.units import PIXELS, UNNAMED, PixelSize, ratio, stated_size
from fastsnake.kernels.compiler import Floats
from fastsnake.plane import Plane
from fastsnake.tracking import Tracker

_MOST_SHEAR = 0.01  # the cosine between a pixel's sides


@dataclasses.dataclass(frozen=True)
class Slice:
    """The two `axes` are the rows and the columns, and `place` has an index along each of the others."""

    layer: Any
    axes: tuple[int, int]
    place: tuple[tuple[int, int], ...]

    @classmethod
    def through(cls, layer: Any, corners: Floats, shown: tuple[int, ...]) -> "Slice":
        """The one that holds these (n, ndim) places. `shown` is the viewer's axes, counted from the last."""
        down, across = sorted(axis % layer.ndim for axis in shown)
        others = [axis for axis in range(layer.ndim) if axis not in (down, across)]
        found = cls(layer, (down, across), tuple((axis, round(corners[0, axis])) for axis in others))
        if np.ptp(corners[:, others], axis=0).any() or not all(0 <= at < found.sizes[axis] for axis, at in found.place):
            raise ValueError(f"that does not lie in one slice of {layer.name}")
        return found

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(int, self.layer.level_shapes[0]))

    @property
    def shape(self) -> tuple[int, int]:
        return self.sizes[self.axes[0]], self.sizes[self.axes[1]]

    def plane(self) -> Plane:
        require_within_limits(*self.shape, self.layer.name)
        data, place = self.layer.data[0] if self.layer.multiscale else self.layer.data, dict(self.place)
        pixels = values = np.asanyarray(data[tuple(place.get(axis, slice(None)) for axis in range(self.layer.ndim))])
        if self.layer.rgb and pixels.shape[2] == 4:  # which napari shows as alpha
            pixels, values, _ = without_alpha(pixels)
        names = {1: ["frame"], 2: ["T", "Z"]}.get(len(place), [f"axis{axis}" for axis in place])
        index = int(np.ravel_multi_index([0, *place.values()], [1, *(self.sizes[axis] for axis in place)]))
        path = Path(self.layer.source.path or self.layer.name)
        return Plane(pixels, values, self.pixel_size, dict(zip(names, place.values(), strict=True)), None, path, index)

    @property
    def pixel_size(self) -> PixelSize:
        """From all of the layer's transforms. A sheared pixel has no height and width to give."""
        layer, unit = self.layer, str(self.layer.units[self.axes[1]])
        corner, *others = (
            np.array(layer.data_to_world(place)) for place in (np.zeros(layer.ndim), *np.eye(layer.ndim)[[*self.axes]])
        )
        steps = others - corner
        down, across = np.where(steps != 0, steps * [ratio(str(each), unit) for each in layer.units], 0)
        size = stated_size(np.linalg.norm(down), np.linalg.norm(across), unit)
        if not size or abs(down @ across) > _MOST_SHEAR * size.height * size.width:
            return PixelSize()
        return dataclasses.replace(size, unit=UNNAMED) if size.unit == PIXELS and size != PixelSize() else size

    def flat(self, corners: Floats) -> Floats:
        return corners[:, self.axes]

    def raised(self, points: Floats) -> Floats:
        corners = np.empty((len(points), self.layer.ndim))
        corners[:, self.axes] = points
        for axis, index in self.place:
            corners[:, axis] = index
        return corners

    def moved(self, axis: int, index: int) -> "Slice":
        return dataclasses.replace(self, place=tuple((dict(self.place) | {axis: index}).items()))

    def every(self) -> Iterator["Slice"]:
        axes = [axis for axis, _ in self.place]
        for indices in np.ndindex(*(self.sizes[axis] for axis in axes)):
            yield dataclasses.replace(self, place=tuple(zip(axes, indices, strict=True)))


def carried(home: Slice, start: Contour | Floats, axis: int) -> Iterator[tuple[Slice, Contour]]:
    """Both ways from `home`, to the ends of the stack. Slices in which the object is lost are left out."""
    first = dict(home.place)[axis]
    for indices in range(first + 1, home.sizes[axis]), range(first - 1, -1, -1):
        tracker = Tracker(home.plane().pixels, start)
        for index in indices:
            contour = tracker.update((there := home.moved(axis, index)).plane().pixels)
            if contour.status is not Status.LOST:
                yield there, contour
