"""What a snake looks at, for each kind of force."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import (
    as_image,
    as_picture,
    as_real,
    one_of,
    readable,
    require_finite_image,
    unit_scale,
    value_span,
)
from fastsnake._snake.flow import steering
from fastsnake._snake.run import Run, Source
from fastsnake.core.gaps import Image
from fastsnake.forces import FORCES, GVF_SMOOTHNESS, Forces
from fastsnake.kernels.compiler import Singles, direct
from fastsnake.kernels.pixels import Picture
from fastsnake.kernels.snake import outset
from fastsnake.kernels.snake.outset import Window
from fastsnake.methods import Alignment, Gvf, Method

# Up to this many, checking every value of a map adds little to a run. In a larger one only those that are read are.
_CHECKED_PIXELS = 1 << 18
_MAP = Forces(bright_line=1)

_sampled_span = direct(outset.sampled_span)


class Force(NamedTuple):
    values: NDArray[Any] | None  # the user's own map or field
    forces: Forces | None  # None for a field


class Subject(NamedTuple):
    values: NDArray[Any]  # (rows, columns) or (rows, columns, channels)
    picture: Picture  # the same
    name: str  # of the argument that it came from
    forces: Forces | None  # None if it is a field of forces itself


def checked_force(force: str | Forces | ArrayLike, method: Method, has_balloon: bool) -> Force:
    values = None
    if isinstance(force, str | None):
        # Flow and alignment work on a map. And seen from a balloon's seed, the inside and the outside look alike.
        edge_only = isinstance(method, Gvf | Alignment) or has_balloon
        name = one_of(force, "force", tuple(FORCES))
        force = FORCES["edge" if name == "auto" and edge_only else name]
    elif not isinstance(force, Forces):
        if (values := as_real(force, "force")).ndim != 2:
            return Force(values, None)
        force = _MAP
    is_spread = isinstance(method, Gvf) and not force.gvf
    return Force(values, dataclasses.replace(force, gvf=GVF_SMOOTHNESS) if is_spread else force)


def subject_of(image: Image, force: Force, has_gaps: bool) -> Subject:
    if force.values is None:
        values = image.require_seen()[0] if has_gaps else readable(image.values)
        return Subject(values, as_picture(values), "image", force.forces)
    if force.values.shape not in (shape := image.shape, (*shape, 2)):
        raise ValueError(f"force has shape {force.values.shape}; a map must be {shape}, and a field {(*shape, 2)}")
    values = as_image(force.values, "force", colour=True)
    if shape[0] * shape[1] <= _CHECKED_PIXELS:
        require_finite_image(values, "force")
    return Subject(values, as_picture(values), "force", force.forces)


def weights_of(forces: Forces) -> tuple[float, float, float]:
    """In the kernels' order of features."""
    return float(forces.edge), float(forces.termination), float(forces.dark_line + forces.bright_line)


def source_of(subject: Subject, window: Window) -> Source:
    """Scaled by its contrast in the window, so that no square of a slope leaves float32's range."""
    values, forces, corner = subject.values, subject.forces, window[:2]
    crop = values[window[0] : window[2], window[1] : window[3]]
    span = _sampled_span(subject.picture, window, outset.SPAN_SAMPLES)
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
    corner = np.array(window[:2], float)
    height, width = (max(-((window[axis] - window[2 + axis]) // cell), 3) for axis in range(2))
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
    placing = float(window[0]), float(window[1]), float(cell)
    return Source(values, 0.0, 1.0, (False, False, True), (0.0, 0.0, 1.0, 0.0), placing)
