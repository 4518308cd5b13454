"""Own a tracker's memory, and call its kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import aligned_singles, as_picture, unit_scale, value_span
from fastsnake.kernels.anneal import frame_bounds
from fastsnake.kernels.compiler import Floats, direct
from fastsnake.kernels.curves import measure, resample
from fastsnake.kernels.loops import LINKS_PER_POINT
from fastsnake.kernels.pixels import Picture
from fastsnake.kernels.snake.outset import window_around
from fastsnake.kernels.snake.tracking import boundary, frames, model, motion, sight
from fastsnake.kernels.snake.tracking.frames import Shift
from fastsnake.kernels.vector import LANES, WIDE

EVEN = 0.6  # above this, a boundary looks much the same all the way round
_LEAST_POINTS, _MOST_POINTS = 24, 160
_LEAST_RADIUS, _SPACING = 2.0, 2.5  # px; cells
_look_around, _seek, _carry = direct(frames.look_around), direct(frames.seek), direct(frames.carry)
_settle, _accept = direct(frames.settle), direct(frames.accept)


class Fit(NamedTuple):
    """Of an outline to a frame."""

    match: float  # the correlation of the last frame's marks
    passes: int
    is_at_rest: bool
    likeness: float  # the correlation of the key's profiles
    evenness: float  # and of the first frame's mean profile
    contrast: float  # of the profiles
    in_frame: float  # the share of its area
    radius: float


class Follower:
    """`outline` is (2, n), with a positive area."""

    def __init__(self, frame: NDArray[Any], outline: Floats) -> None:
        (height, width, channels), (perimeter, area) = np.atleast_3d(frame).shape, measure(outline)
        self.state, self._bounds = np.zeros(1, model.STATE)[0], frame_bounds(height, width)
        self.state["radius"] = radius = max(math.sqrt(area / math.pi), _LEAST_RADIUS)
        top, left, bottom, right = window_around(outline, radius / 2, height, width)
        crop = frame[top:bottom, left:right]
        self.offset = float(crop.flat[0])
        self.scale = unit_scale(crop, value_span(crop, "frame", (top, left)) or abs(self.offset) or 1.0)

        count = LANES * round(perimeter / (LANES * _SPACING * max(radius / frames.CELLS_PER_RADIUS, 0.8)))
        self.memory = memory = allocate(min(max(count, _LEAST_POINTS), _MOST_POINTS), channels, width)
        resample(outline, memory.points)
        memory.last.points[:] = memory.points
        self.look_at_points(frame, radius)
        self.first = self.accept(radius, 0.0)[0]
        memory.last.first[:] = memory.last.key[:] = memory.last.profiles
        profiles = memory.last.profiles.reshape(channels, -1, WIDE)
        is_cut = ((self.first < 0.5) | (self.first > np.array([height, width]) - 1.5)).any(1)
        memory.rim.reshape(profiles.shape)[:] = profiles[:, ~is_cut | is_cut.all()].mean(1, keepdims=True)
        if is_cut.any() and _evenness(profiles[:, ~is_cut | is_cut.all()]) > EVEN:
            memory.last.is_cut[:], memory.points[:] = is_cut, memory.last.points
            self.accept(radius, 0.0)

    @property
    def cell(self) -> int:
        """The side of a cell, in pixels, for the last outline."""
        return frames.cell_for(self.memory.last.points, self.state["radius"])

    def seek(self, frame: NDArray[Any], guess: Shift, reach: int) -> tuple[float, float, float]:
        found = _seek(self._picture(frame), self.memory, self.state, guess, reach, True)
        if math.isnan(found[2]):
            raise _bad_pixel_error(frame)
        return found

    def look_at_points(self, frame: NDArray[Any], radius: float) -> None:
        """Around `memory.points`, at the scale of an object of that radius."""
        self.state["radius"], memory = max(radius, _LEAST_RADIUS), self.memory
        if not _look_around(self._picture(frame), memory.points, memory, self.state, (0.0, 0.0), frames.NEAR):
            raise _bad_pixel_error(frame)

    def fit(self, frame: NDArray[Any], guess: Shift, enough: float, is_lost: bool = False) -> Fit:
        """Leaves the outline in `memory.points`."""
        match = _carry(self._picture(frame), self.memory, self.state, guess, enough, is_lost)
        if math.isnan(match):
            raise _bad_pixel_error(frame)
        return self.settle(match)

    def settle(self, match: float) -> Fit:
        return Fit(match, *_settle(self.memory, self.state, self._bounds))

    def accept(self, radius: float, share: float) -> tuple[Floats, Shift]:
        """The (n, 2) outline, and how far it has moved."""
        self.state["radius"] = 0.7 * self.state["radius"] + 0.3 * max(radius, _LEAST_RADIUS)
        out = np.empty((self.memory.points.shape[1], 2))
        return out, _accept(self.memory, self.state, self._bounds, share, out)

    def _picture(self, frame: NDArray[Any]) -> Picture:
        return as_picture(frame, self.offset, self.scale)


def _evenness(profiles: NDArray[Any]) -> float:
    """Their correlation with their mean."""
    near = profiles[..., WIDE // 2 - boundary.SIDE : WIDE // 2 + boundary.SIDE + 1].astype(float)
    return math.sqrt(near.mean(1).var(1).sum() / (near.var((1, 2)).sum() + 1e-30))


def _bad_pixel_error(frame: NDArray[Any]) -> ValueError:
    """One that is not finite raises an error of its own."""
    span = value_span(frame, "frame")
    return ValueError(f"frame spans {span:g}, far more than the first frame's contrast; replace its no-data values")


def allocate(count: int, channels: int, width: int) -> model.Memory:
    marks, size = model.MARKS_PER_POINT * count, channels * count * WIDE

    def singles(length: int) -> NDArray[np.float32]:
        (array := aligned_singles(length)).fill(0)
        return array

    return model.Memory(
        last=model.Look(
            np.zeros((2, count)),
            np.zeros((2 + channels, marks)),
            singles(size),
            singles(size),
            singles(size),
            np.zeros(count),
        ),
        rim=singles(size),
        points=np.zeros((2, count)),
        planes=aligned_singles(2 * channels * model.MOST_CELLS**2),
        lines=singles(sight.lines_size(width, channels)),
        ribbon=singles(size + 2 * WIDE + count * (WIDE + boundary.SCRATCH_PER_POINT)),
        steps=np.zeros((2, count)),
        moves=np.zeros((2, count)),
        motion=np.zeros((3, 3)),
        spare=np.zeros(motion.FIT_ROWS * marks + 42),
        links=np.zeros(LINKS_PER_POINT * count, np.int32),
    )
