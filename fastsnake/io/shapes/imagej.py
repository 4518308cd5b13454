"""ImageJ's ROIs and ROI sets, through roifile.

They are (x, y). Areas count from the top left corner of the first pixel, but lines and points from its centre.
"""

import contextlib
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

import numpy as np
from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from fastsnake import starts
from fastsnake._search.regions import encloses
from fastsnake.contour import Contour
from fastsnake.io.shapes.outline import (
    MOST_BYTES,
    About,
    Add,
    Kind,
    Outline,
    Outlined,
    checked_points,
    named,
    printable,
)
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.compiler import Floats

_KINDS: dict[ROI_TYPE, Kind] = {
    **dict.fromkeys([ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED], "area"),
    **dict.fromkeys([ROI_TYPE.LINE, ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE], "line"),
    ROI_TYPE.POINT: "points",
}


def read_roi(file: BinaryIO) -> list[Outline]:
    return _outlines(file.read(), "")


def read_set(file: BinaryIO) -> list[Outline]:
    with zipfile.ZipFile(file) as archive:
        members = [each for each in archive.infolist() if re.search(r"(^|/)(?!\._)[^/]*\.roi$", each.filename, re.I)]
        if sum(member.file_size for member in members) > MOST_BYTES:
            raise Refusal(f"its ROIs would unpack to over {MOST_BYTES:,} bytes, which is the limit")
        return [
            each for member in members for each in _outlines(archive.read(member), PurePosixPath(member.filename).stem)
        ]


def _outlines(data: bytes, name: str) -> list[Outline]:
    if not data.startswith(b"Iout"):
        raise Refusal("it is not an ImageJ ROI")
    roi = ImagejRoi.frombytes(data)
    is_note = roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
    kind = "other" if is_note else _KINDS.get(roi.roitype, "other")
    positions = (
        {"T": roi.t_position, "Z": roi.z_position} if roi.t_position or roi.z_position else {"frame": roi.position}
    )
    frame = {axis: position - 1 for axis, position in positions.items() if position > 0}
    return [named(points, kind, roi.name or name, frame) for points in _shapes(roi, kind == "area")]


def _shapes(roi: ImagejRoi, is_area: bool) -> list[Floats]:
    if is_area and roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL) and not roi.composite:
        return [_within_bounds(roi)]
    try:
        rings = [checked_points(each[:, ::-1], is_area) - 0.5 * is_area for each in roi.coordinates(multi=True)]
    except NotImplementedError:
        raise Refusal("it is a composite of curves; split it in ImageJ's ROI Manager, with More > Split") from None
    return _without_holes(rings) if len(rings) > 1 else rings


def _within_bounds(roi: ImagejRoi) -> Floats:
    whole = roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top
    left, top, width, height = (roi.xd, roi.yd, roi.widthd, roi.heightd) if roi.subpixelrect else whole
    corners, radii = starts.box(top, left, top + height, left + width), np.array([height, width]) / 2
    arcs = radii if roi.roitype == ROI_TYPE.OVAL else np.minimum(roi.rounded_rect_arc_size / 2, radii)
    if not arcs.min() > 0:
        return corners
    # An ellipse, with its quarters moved out to the corners.
    rim = starts.ellipse((0, 0), arcs, n_points=200)
    return corners.mean(0) + rim + np.where(rim < 0, -1, 1) * (radii - arcs)


def _without_holes(rings: list[Floats]) -> list[Floats]:
    """A hole lies within an odd number of other rings."""
    boxes = np.array([(ring.min(0), ring.max(0)) for ring in rings])
    kept = []
    for ring, (low, high) in zip(rings, boxes, strict=True):
        around = np.flatnonzero(((boxes[:, 0] <= low) & (boxes[:, 1] >= high)).all(1))
        spot = tuple(ring[:2].mean(0))  # rings may touch at their corners
        if not sum(encloses(rings[other].T[None], spot)[0] for other in around if rings[other] is not ring) % 2:
            kept.append(ring)
    return kept


def _roi(contour: Contour, name: str, outlined: Outlined) -> bytes:
    roi = ImagejRoi.frompoints(contour.points[:, ::-1] + 0.5 * contour.closed, name=printable(name))
    roi.roitype = ROI_TYPE.POLYGON if contour.closed else ROI_TYPE.POLYLINE
    frame, channel = outlined.frame, outlined.plane and outlined.plane.channel
    if len(frame) == 1 and channel is None:
        roi.position = sum(frame.values()) + 1
    else:
        roi.t_position, roi.z_position = frame.get("T", -1) + 1, frame.get("Z", frame.get("frame", -1)) + 1
    return roi.tobytes()


@contextlib.contextmanager
def roi_writer(file: BinaryIO, _: About) -> Iterator[Add]:
    """With no outline it writes nothing, as there is no empty ROI."""

    def add(outlined: Outlined) -> None:
        if len(outlined.contours) > 1:
            raise ValueError(
                f"a .roi holds one outline, and there are {len(outlined.contours)}; use .zip for a ROI set"
            )
        file.writelines(
            _roi(each, name or str(label), outlined) for label, name, each in outlined.objects() if len(each.points)
        )

    yield add


@contextlib.contextmanager
def set_writer(file: BinaryIO, about: About) -> Iterator[Add]:
    def add(outlined: Outlined) -> None:
        used = Counter[str]()
        for label, name, contour in outlined.objects():
            if len(contour.points):
                # The ROI Manager shows the members' names.
                title = f"{outlined.index + 1:04}-" * about.is_series + (
                    re.sub(r"[^\w .+-]|^\.", "_", name) or f"{label:04}"
                )
                used[title] += 1
                member = zipfile.ZipInfo(title + f"#{used[title]}" * (used[title] > 1) + ".roi")
                archive.writestr(member, _roi(contour, name or str(label), outlined))

    with zipfile.ZipFile(file, "w") as archive:
        yield add
