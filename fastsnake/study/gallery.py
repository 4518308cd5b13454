"""A case, with what a method made of it."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from fastsnake.contour import as_drawn
from fastsnake.core import gaps
from fastsnake.kernels.compiler import Floats
from fastsnake.plot import Backdrop
from fastsnake.study.cases import Prepared
from fastsnake.study.charts import Picture

LEGEND = "The truth is green, the start cyan and the result red."
_STEPS, _SIDE = 6, 320


def picture(case: Prepared, rings: Sequence[Floats], history: Sequence[Floats], caption: str) -> Picture:
    shape, steps = (case.image.shape[0], case.image.shape[1]), _telling(history)
    shades = [f"hsl({250 - 190 * index // max(len(steps) - 1, 1)}, 90%, 65%)" for index in range(len(steps))]
    lines = [
        *((ring, "#30d030") for ring in case.truth.rings),
        (case.start, "#20d8ff"),
        *zip(steps, shades, strict=True),
    ]
    lines += [(ring, "#ff3c28") for ring in rings]
    curves = [as_drawn([points], shape) for points, _ in lines]
    drawn = (
        Backdrop(gaps.Image(case.image, None), shape, 2 * _SIDE)
        .beneath(curves, [colour for _, colour in lines], 130)
        .convert("RGB")
    )
    drawn.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX)
    drawn.save(file := io.BytesIO(), "JPEG", quality=80, subsampling=0)
    return Picture(file.getvalue(), "image/jpeg", caption)


def _telling(history: Sequence[Floats]) -> list[Floats]:
    """A few steps, evenly spread over how much the curve moves and grows."""
    if not history:
        return []
    marks = np.array([[*points.mean(0), np.hypot(*np.diff(points, axis=0).T).sum() / 4] for points in history])
    travel = np.linalg.norm(np.diff(marks, axis=0, prepend=marks[:1]), axis=1).cumsum()
    return [
        history[index] for index in np.unique(travel.searchsorted(np.linspace(0, travel[-1], _STEPS, endpoint=False)))
    ]
