"""From a frame and its prompts to outlines."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import fastsnake as fs
from fastsnake.cli.prompts import Prompts
from fastsnake.cli.reach import on_plane
from fastsnake.contour import Contour, as_drawn
from fastsnake.contours import Contours
from fastsnake.io.shapes.outline import Outline, Outlined
from fastsnake.plane import Plane

_SLACK = 0.1  # of an outline's size, by which its box is widened


def segmented(prompts: Prompts, plane: Plane, **options: Any) -> Outlined:
    if prompts.labels is not None:
        return Outlined(fs.segment_many(plane.pixels, labels=prompts.labels, history=options.get("history")), plane)
    clicks, frames = on_plane(prompts.points, plane), on_plane(prompts.boxes, plane)
    points, boxes = [each.points[0] for each in clicks] or None, [_box_of(each) for each in frames] or None
    if clicks and frames and len(clicks) != len(frames):
        raise ValueError(
            f"points and boxes go in pairs, one of each for an object; not {len(clicks)} and {len(frames)}"
        )
    if max(len(clicks), len(frames)) > 1:
        contours = [*fs.segment_many(plane.pixels, points=points, boxes=boxes, **options)]
    else:
        contours = [fs.segment(plane.pixels, point=points and points[0], box=boxes and boxes[0], **options)]
    is_box_named = any(each.name or each.classification or each.label for each in frames)
    return labelled(contours, frames if is_box_named else clicks, plane, prompts.note)


def _box_of(outline: Outline) -> list[float]:
    points = np.concatenate(outline.rings)
    low, high = points.min(0), points.max(0)
    is_rectangle = ((points == low) | (points == high)).all()
    slack = 0 if is_rectangle else _SLACK * (high - low) + 1
    return [*low + 0.5 - slack, *high + 0.5 + slack]


def refined(prompts: Prompts, plane: Plane, is_open: bool, ends: Any, **options: Any) -> Outlined:
    starts, contours = on_plane(prompts.starts, plane), []
    for number, start in enumerate(starts, 1):
        closed = start.closed and not is_open
        if closed and ends != "fixed" and all(each.closed for each in starts):
            raise ValueError("--ends is for open curves; pass --open too")
        with blaming(start, number, len(starts)):
            contours.append(
                fs.refine(
                    plane.pixels,
                    as_drawn(start.rings, plane.pixels.shape),
                    closed=closed,
                    ends="fixed" if closed else ends,
                    **options,
                )
            )
    return labelled(contours, starts, plane)


@contextlib.contextmanager
def blaming(start: Outline, number: int, count: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"object {start.name or start.label or number}: " * (count > 1) + str(error)) from None


def labelled(contours: Sequence[Contour], origins: Sequence[Outline], plane: Plane, note: str = "") -> Outlined:
    """Each result takes the label, the name and the class of the shape that it came from."""
    labels = [each.label or 0 for each in origins]
    numbers = tuple(labels if labels and all(labels) else range(1, len(contours) + 1))
    named = tuple(map(Contour._named_as, contours, origins) if origins else contours)
    return Outlined(Contours(named, numbers, contours[0].shape), plane, note=note)
