"""What the formats read and write."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake.contour import Contour, as_drawn
from fastsnake.contours import Contours
from fastsnake.core.gaps import MOST_CHANNELS, Image
from fastsnake.core.rings import within
from fastsnake.core.units import PixelSize
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats
from fastsnake.measurements import Measurements, channel_means, measure
from fastsnake.plane import Plane

Kind = Literal["area", "line", "points", "table", "other"]
MOST_BYTES = 1 << 30
TOO_MANY_POINTS = f"an outline in it has over {MAX_POINTS:,} points, which is the limit"


@dataclasses.dataclass(frozen=True, eq=False)
class Outline:
    """A shape from a file.

    Attributes
    ----------
    points : (n, 2) float64 array
        Its first ring, as (row, column) with pixel centres at integers.
    kind : "area", "line", "points", "table" or "other"
        A CSV does not say what its points are, and gives "table". "other" is an angle, an arrow, text or a picture.
    name : str
    label : int or None
        Its value in a label image, or its object's number in a file of ours.
    frame : dict
        Its place in a stack, if the file gives one.
    contour : Contour or None
        From our JSON, the result that was saved. From a mask, its outline.
    image : str
        From a CSV with a column of images: the one that it belongs to.
    other_rings : tuple of (n, 2) float64 arrays
        Its holes and further pieces.
    classification : str
        Its class, such as QuPath's "Tumor: Positive".
    channel : int or None
        The one that it was drawn on, if the file gives one.
    numbering : "axes", "stack" or "order"
        Whether the names in `frame` hold; or it is a place in an ImageJ stack, which counts every channel of every
        slice; or it has an index for each of the image's axes in order, as napari gives them.
    """

    points: Floats = dataclasses.field(repr=False)
    kind: Kind
    name: str = ""
    label: int | None = None
    frame: dict[str, int] = dataclasses.field(default_factory=dict)
    contour: Contour | None = None
    image: str = ""
    other_rings: tuple[Floats, ...] = dataclasses.field(default=(), repr=False)
    classification: str = ""
    channel: int | None = None
    numbering: Literal["axes", "stack", "order"] = "axes"

    @property
    def rings(self) -> tuple[Floats, ...]:
        """`points`, and then each hole and further piece."""
        return (self.points, *self.other_rings) if len(self.points) else ()

    @property
    def closed(self) -> bool:
        return self.kind in ("area", "table")

    def on(self, image: ArrayLike) -> Contour:
        """As a result, with all its rings, its name and its class. Of an area, only what lies in the image is kept."""
        height, width = shape = Image.of(image, most_channels=MOST_CHANNELS).shape
        if self.contour and self.contour.shape != shape:
            raise ValueError(f"image has shape {shape}, but this outline belongs to one of {self.contour.shape}")
        is_area = self.closed and len(self.points) > 2
        rings = within(self.rings, (-0.5, -0.5, height - 0.5, width - 0.5)) if is_area else self.rings
        return as_drawn(rings, shape, self.closed)._named_as(self)


def named(rings: Sequence[Floats], kind: Kind, name: str, frame: dict[str, int], **facts: Any) -> Outline:
    """A name that is a number, perhaps with a piece's number after it, is a label."""
    label = re.fullmatch(r"([1-9]\d{0,17})(_\d+)?", name)
    number, others = int(label[1]) if label else None, tuple(rings[1:])
    return Outline(rings[0], kind, "" if label else name, number, frame, other_rings=others, **facts)


def checked_points(values: ArrayLike, is_ring: bool = False) -> Floats:
    """A ring's first point is not repeated."""
    points = np.array(values, np.float64).reshape(len(values), -1 if len(values) else 2)  # type: ignore[arg-type]
    if is_ring and len(points) > 1 and (points[0] == points[-1]).all():
        points = points[:-1]
    if len(points) > MAX_POINTS:
        raise Refusal(TOO_MANY_POINTS)
    if points.shape[1] != 2 or not np.isfinite(points).all():
        raise Refusal("it holds a point that is not two finite numbers")
    return points


@dataclasses.dataclass(frozen=True, eq=False)
class Outlined:
    """One frame's results."""

    contours: Contours
    plane: Plane | None = None
    pixel_size: PixelSize | None = None  # in place of the plane's
    note: str = ""  # for each of its rows

    @functools.cached_property
    def measurements(self) -> list[Measurements]:
        return [measure(contour, self.plane, self.pixel_size) for contour in self.contours]

    def measured_in(self, channels: Iterable[NDArray[Any]]) -> "Outlined":
        """Take the means for each channel from these, if there are any, and not from the plane alone."""
        outlines, means = (
            [(each._checked(), each.closed) for each in self.contours],
            [Measurements().channel_means] * len(self.contours),
        )
        for values in channels:
            image = Image.of_result(values, self.contours.shape)
            means = [
                old + channel_means(*each, image) if each[0].rings else ()
                for old, each in zip(means, outlines, strict=True)
            ]
        self.measurements[:] = [
            sizes._replace(channel_means=new or sizes.channel_means)
            for sizes, new in zip(self.measurements, means, strict=True)
        ]
        return self

    @property
    def frame(self) -> dict[str, int]:
        return self.plane.frame if self.plane else {}

    @property
    def index(self) -> int:
        return self.plane.index if self.plane else 0

    @property
    def scale(self) -> PixelSize:
        return self.pixel_size or (self.plane.pixel_size if self.plane else PixelSize())

    def objects(self) -> Iterator[tuple[int, Contour]]:
        """With their labels."""
        for contour in self.contours:
            contour._checked()
        return zip(self.contours.labels, self.contours, strict=True)

    def require_plane(self, purpose: str) -> Plane:
        if self.plane is None:
            raise ValueError(f"{purpose} needs the image; pass it too")
        return self.plane


class About(NamedTuple):
    """What holds for a whole file of results."""

    source: str = ""
    settings: Mapping[str, Any] = {}
    is_series: bool = False  # whether there may be several frames
    is_many: bool = False  # or in a later frame several objects
    sample: Sequence[Contour] = ()  # of all frames, if the first may lack holes, names or classes that they have


Add = Callable[[Outlined], object]
# Frames are added one at a time, so that a long track is never held in memory.
Writer = Callable[[BinaryIO, About], contextlib.AbstractContextManager[Add]]


def printable(text: str) -> str:
    """Without control characters, or the stand-ins for a file name's undecodable bytes."""
    return re.sub("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
