"""The result of outlining several objects."""

from __future__ import annotations  # keeps the signatures in help() short

import dataclasses
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import row_slices
from fastsnake._result import Result
from fastsnake.contour import Contour, cropped_mask
from fastsnake.kernels.regions.runs import WORD, paint_runs


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Contours(Result, Sequence[Contour]):
    """A sequence of contours of one image.

    Attributes
    ----------
    labels : tuple of int
        Each contour's label: its prompt's place counted from 1, or its value in the label image.
    shape : (int, int)
    """

    _contours: tuple[Contour, ...]
    labels: tuple[int, ...]
    shape: tuple[int, int]

    def label_image(self) -> NDArray[np.signedinteger[Any]]:
        """Each contour's label at the pixels inside it, and elsewhere 0. It is int32 unless a label needs more."""
        return self._painted(np.int32 if max(self.labels, default=0) < 2**31 else np.int64, self.labels)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON collection of each contour's geometry, in order."""
        return {"type": "GeometryCollection", "geometries": [contour.__geo_interface__ for contour in self]}

    def _painted(self, dtype: Any, values: Sequence[int]) -> NDArray[Any]:
        image = np.zeros(self.shape, dtype)
        pairs, size = list(zip(self._contours, values, strict=True)), image.itemsize
        # Outlines that were not found together may overlap, and the smaller should show.
        for contour, value in sorted(pairs, key=lambda pair: -pair[0].area) if len(pairs) > 1 else pairs:
            top, left, mask = cropped_mask(contour._checked(), contour.shape, contour.closed)
            pattern = np.array([value] * (WORD // size), dtype).view(np.uint64)
            for first, end in row_slices(0, len(mask), mask.shape[1] or 1):
                paint_runs(mask[first:end], image[top + first : top + end].view(np.uint8), left, size, pattern)
        return image

    def _curves(self) -> Sequence[Contour]:
        return self

    @overload
    def __getitem__(self, index: int) -> Contour: ...
    @overload
    def __getitem__(self, index: slice) -> Contours: ...
    def __getitem__(self, index: int | slice) -> Contour | Contours:
        if isinstance(index, slice):
            return Contours(self._contours[index], self.labels[index], self.shape)
        return self._contours[index]

    def __len__(self) -> int:
        return len(self._contours)

    def __repr__(self) -> str:
        return f"<Contours: {len(self)} in {self.shape[0]} x {self.shape[1]} pixels>"
