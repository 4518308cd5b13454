"""What a snake looks at, for each kind of force."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import as_image, as_real, one_of, unit_scale, value_span
from fastsnake._snake.flow import steering
from fastsnake._snake.run import Run, Source
from fastsnake.forces import FORCES, GVF_SMOOTHNESS, Forces
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.methods import Alignment, Gvf, Method

# Up to this many, checking every pixel adds little to a run. In a larger image only those that are read are checked.
_CHECKED_PIXELS = 1 << 18
_MAP = Forces(bright_line=1)

Window = tuple[slice, slice]


class Subject(NamedTuple):
    values: NDArray[Any]  # (rows, columns) or (rows, columns, channels)
    name: str  # of the argument that it came from
    forces: Forces | None  # None if it is a field of forces itself


def subject_of(image: NDArray[Any], force: str | Forces | ArrayLike, method: Method, has_balloon: bool) -> Subject:
    if isinstance(force, str | None):
        # Flow and alignment work on a map. And seen from a balloon's seed, the inside and the outside look alike.
        edge_only = isinstance(method, Gvf | Alignment) or has_balloon
        name = one_of(force, "force", tuple(FORCES))
        subject = Subject(image, "image", FORCES["edge" if name == "auto" and edge_only else name])
    elif isinstance(force, Forces):
        subject = Subject(image, "image", force)
    else:
        values = as_real(force, "force")
        if values.shape not in (image.shape[:2], (*image.shape[:2], 2)):
            raise ValueError(
                f"force has shape {values.shape}; a map must be {image.shape[:2]}, and a field {(*image.shape[:2], 2)}"
            )
        subject = Subject(as_image(values, "force", colour=True), "force", _MAP if values.ndim == 2 else None)
    if isinstance(method, Gvf) and subject.forces and not subject.forces.gvf:
        return subject._replace(forces=dataclasses.replace(subject.forces, gvf=GVF_SMOOTHNESS))
    return subject


def weights_of(forces: Forces) -> tuple[float, float, float]:
    """In the kernels' order of features."""
    return float(forces.edge), float(forces.termination), float(forces.dark_line + forces.bright_line)


def window_around(points: Floats, margin: float, shape: tuple[int, ...]) -> Window:
    (top, left), (bottom, right) = points.min(1).tolist(), points.max(1).tolist()
    return (
        slice(max(math.floor(top - margin), 0), min(math.ceil(bottom + margin) + 1, shape[0])),
        slice(max(math.floor(left - margin), 0), min(math.ceil(right + margin) + 1, shape[1])),
    )


def source_of(subject: Subject, window: Window) -> Source:
    """Scaled by its contrast in the window, so that no square of a slope leaves float32's range."""
    values, forces, corner = subject.values, subject.forces, (window[0].start, window[1].start)
    if values.dtype.kind == "f" and math.prod(values.shape[:2]) <= _CHECKED_PIXELS:
        with np.errstate(all="ignore"):
            if not math.isfinite(values.sum()):
                value_span(values, subject.name)
    crop = values[window]
    sample = crop[:: len(crop) // 32 + 1, :: crop.shape[1] // 32 + 1]
    span = float(sample.max()) - float(sample.min())
    if forces is None or not 0 < span < 1e38:
        span = value_span(crop, subject.name, corner)
    values, offset = np.atleast_3d(values), float(crop.flat[0])
    if forces is None:
        largest = max(abs(float(crop.min())), abs(float(crop.max())))
        return Source(values, 0.0, unit_scale(values, largest or 1.0), (False,) * 3, (0.0,) * 4)
    if values.strides[2] < 0:  # such as BGR seen as RGB. No feature minds the order, and this one is read in one sweep
        values = values[..., ::-1]
    edge, termination, line = map(bool, weights_of(forces))
    mix = -1.0 if forces.dark_line else 1.0
    return Source(values, offset, unit_scale(values, span or abs(offset) or 1.0), (edge, termination, line), (mix,) * 4)


def bad_pixel_error(subject: Subject) -> ValueError:
    """Why a feature was not finite."""
    try:
        span = value_span(subject.values, subject.name)
    except ValueError as error:
        return error
    return ValueError(
        f"{subject.name} spans {span:g}, far more than its contrast at the curve; replace its no-data values"
    )


def strength_in(run: Run, forces: Forces, window: Window, cell: int) -> Singles:
    """The features' weighted sum at every `cell` pixels, from 0 where they are usual to a peak of 1."""
    corner = np.array([part.start for part in window], float)
    height, width = (max(-(-(part.stop - part.start) // cell), 3) for part in window)
    planes = run.render(corner, (height, width), cell)
    squares = planes[: bool(forces.edge) + bool(forces.termination)]
    np.sqrt(squares, squares)  # or one strong edge would drown all others
    for plane, weight in zip(planes, filter(None, weights_of(forces)), strict=True):
        floor, peak = float(np.median(plane[:: height // 24 + 1, :: width // 24 + 1])), float(plane.max())
        # On a ramp, all that varies is rounding error.
        plane -= floor + 1e-3 * abs(peak)
        plane *= weight / max(peak - floor, 1e-14)
    total = planes.clip(0, None, planes).sum(0)
    return total / np.float32(total.max() or 1)


def flow_source(strength: Singles, smoothness: float, window: Window, cell: int) -> Source:
    """The flow as the first two channels, and as the third the map that it came from."""
    values = np.concatenate([steering(strength, smoothness), strength[None]]).transpose(1, 2, 0)
    placing = float(window[0].start), float(window[1].start), float(cell)
    return Source(values, 0.0, 1.0, (False, False, True), (0.0, 0.0, 1.0, 0.0), placing)
