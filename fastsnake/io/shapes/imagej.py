"""ImageJ's ROIs and ROI sets, through roifile.

They are (x, y). Areas count from the top left corner of the first pixel, but lines and points from its centre.
"""

import contextlib
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from fastsnake import starts
from fastsnake.contour import Contour
from fastsnake.core.rings import Rings, by_area
from fastsnake.io.shapes import curves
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
from fastsnake.io.stacks.axes import CHANNEL
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.compiler import Floats

_KINDS: dict[ROI_TYPE, Kind] = {
    **dict.fromkeys([ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED], "area"),
    **dict.fromkeys([ROI_TYPE.LINE, ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE], "line"),
    ROI_TYPE.POINT: "points",
}
_CLASS = re.compile(r"^class: *(.*)", re.MULTILINE)  # among a ROI's properties
_MOST_GROUPS = 255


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
    facts: dict[str, Any] = {
        "classification": found[1] if (found := _CLASS.search(roi.props)) else str(roi.group or "")
    }
    rings, frame = _rings(roi, kind == "area"), {}
    if kind == "points" and roi.counter_positions is not None and roi.counter_positions.any():
        parts = {
            page: [rings[0][roi.counter_positions == page]] for page in dict.fromkeys(roi.counter_positions.tolist())
        }
    elif roi.c_position or roi.z_position or roi.t_position:
        frame = {axis: at - 1 for axis, at in (("T", roi.t_position), ("Z", roi.z_position)) if at > 0}
        parts, facts["channel"] = {0: rings}, roi.c_position - 1 if roi.c_position > 0 else None
    else:
        parts = {roi.position: rings}
    return [
        named(
            part,
            kind,
            roi.name or name,
            {"frame": page - 1} if page > 0 else frame,
            numbering="stack" if page > 0 else "axes",
            **facts,
        )
        for page, part in parts.items()
        if part
    ]


def _rings(roi: ImagejRoi, is_area: bool) -> Rings:
    """The largest first."""
    if roi.composite and roi.multi_coordinates is not None:
        rings = curves.rings_of_path(roi.multi_coordinates.tolist())
    elif is_area and roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        return [_within_bounds(roi)]
    else:
        rings = list(roi.coordinates(multi=True))
    rings = [checked_points(ring[:, ::-1], is_area) - 0.5 * is_area for ring in rings]
    if roi.options & ROI_OPTIONS.SPLINE_FIT and roi.roitype != ROI_TYPE.POINT and not roi.composite:
        return [curves.spline_through(rings[0], is_area)]
    return [ring for (ring,) in by_area([[ring] for ring in rings])]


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


def _roi(contour: Contour, label: int, outlined: Outlined) -> bytes:
    rings = [ring[:, ::-1] + 0.5 * contour.closed for ring in contour.rings]
    roi = ImagejRoi.frompoints(np.concatenate(rings), name=_narrow(contour.name) or str(label))
    roi.roitype = ROI_TYPE.POLYGON if contour.closed else ROI_TYPE.POLYLINE
    if contour.other_rings:
        path = curves.path_of_rings(rings).astype(np.float32)
        roi = ImagejRoi(
            roitype=ROI_TYPE.RECT, name=roi.name, top=roi.top, left=roi.left, bottom=roi.bottom, right=roi.right
        )
        roi.multi_coordinates, roi.shape_roi_size = path, len(path)
    if group := contour.classification:
        roi.props = f"class: {_narrow(group)}\n"
        roi.group = int(group) if group.isdecimal() and len(group) < 4 and int(group) <= _MOST_GROUPS else 0
    frame, plane = outlined.frame, outlined.plane
    if len(frame) == 1 and plane and plane.channel is None and CHANNEL not in plane.axes:
        roi.position = sum(frame.values()) + 1
    else:
        roi.t_position, roi.z_position = frame.get("T", -1) + 1, frame.get("Z", frame.get("frame", -1)) + 1
    return roi.tobytes()


def _narrow(text: str) -> str:
    """roifile counts characters where the format counts 16-bit units, so one that needs two would spoil the file."""
    return re.sub("[\U00010000-\U0010ffff]", "\ufffd", printable(text))


@contextlib.contextmanager
def roi_writer(file: BinaryIO, _: About) -> Iterator[Add]:
    """With no outline it writes nothing, as there is no empty ROI."""

    def add(outlined: Outlined) -> None:
        if len(outlined.contours) > 1:
            raise ValueError(
                f"a .roi holds one outline, and there are {len(outlined.contours)}; use .zip for a ROI set"
            )
        file.writelines(_roi(each, label, outlined) for label, each in outlined.objects() if len(each.points))

    yield add


@contextlib.contextmanager
def set_writer(file: BinaryIO, about: About) -> Iterator[Add]:
    def add(outlined: Outlined) -> None:
        used = Counter[str]()
        for label, contour in outlined.objects():
            if len(contour.points):
                # The ROI Manager shows the members' names.
                title = f"{outlined.index + 1:04}-" * about.is_series + (
                    re.sub(r"[^\w .+-]|^\.", "_", contour.name) or f"{label:04}"
                )
                used[title] += 1
                member = zipfile.ZipInfo(title + f"#{used[title]}" * (used[title] > 1) + ".roi")
                archive.writestr(member, _roi(contour, label, outlined))

    with zipfile.ZipFile(file, "w") as archive:
        yield add
