"""Open DICOM files in napari, which cannot by itself."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastsnake.io.images import read_frames


def reader_for(path: str | list[str]) -> Callable[[str], list[Any]] | None:
    return _layers if isinstance(path, str) else None


def _layers(path: str) -> list[Any]:
    planes = list(read_frames(path))
    first, size, is_stack = planes[0], planes[0].pixel_size, len(planes) > 1
    unit = "pixel" if size.unit == "px" else size.unit
    options = {
        "rgb": first.values.ndim == 3,
        "colormap": "gray" if first.pixels is first.values else "gray_r",
        "scale": [1.0] * is_stack + [size.height, size.width],
        "units": ["pixel"] * is_stack + [unit, unit],
    }
    # napari has no masks, but shows NaN as nothing.
    has_gaps = any(np.ma.is_masked(plane.values) for plane in planes)
    values = [np.ma.filled(plane.values.astype(np.float32), np.nan) if has_gaps else plane.values for plane in planes]
    return [(np.stack(values) if is_stack else values[0], options, "image")]
