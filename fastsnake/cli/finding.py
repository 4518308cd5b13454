"""From a frame and its prompts to outlines."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import fastsnake as fs
from fastsnake.cli.prompts import Prompts
from fastsnake.contour import Contour
from fastsnake.contours import Contours
from fastsnake.io.series import stem_of
from fastsnake.io.shapes.outline import Outline, Outlined
from fastsnake.plane import Plane, frame_text

_SLACK = 0.1  # of an outline's size, by which its box is widened


def on_frame(outlines: Sequence[Outline], plane: Plane) -> Sequence[Outline]:
    """If they were drawn on several images or frames, those of this one."""
    if len(images := {each.image for each in outlines}) > 1:
        fitting = [image for image in images if stem_of(Path(image.replace("\\", "/"))) == stem_of(Path(plane.name))]
        if len(fitting) != 1:
            raise ValueError(f"the shapes given for it name several images, and {len(fitting)} of those have its name")
        outlines = [each for each in outlines if each.image == fitting[0]]
    for each in outlines:
        if each.contour and each.contour.shape != plane.pixels.shape[:2]:
            raise ValueError(
                f"it has shape {plane.pixels.shape[:2]}, but the mask or result given for it has {each.contour.shape}"
            )
    if len({tuple(each.frame.items()) for each in outlines if each.frame}) < 2:
        return outlines
    if not (found := [each for each in outlines if is_on(each, plane)]):
        raise ValueError(
            f"the shapes given for it lie on several frames, but none on frame {frame_text(plane.frame) or 0}"
        )
    return found


def is_on(outline: Outline, plane: Plane) -> bool:
    if len(plane.frame) < 2:  # programs differ on what the one axis is
        return not outline.frame or sum(outline.frame.values()) == sum(plane.frame.values())
    return not outline.frame or all(outline.frame.get(axis, 0) == index for axis, index in plane.frame.items())


def segmented(prompts: Prompts, plane: Plane, **options: Any) -> Outlined:
    if prompts.labels is not None:
        return Outlined(fs.segment_many(plane.pixels, labels=prompts.labels, history=options.get("history")), plane)
    clicks, frames = on_frame(prompts.points, plane), on_frame(prompts.boxes, plane)
    points, boxes = [each.points[0] for each in clicks] or None, [_box_of(each) for each in frames] or None
    if clicks and frames and len(clicks) != len(frames):
        raise ValueError(
            f"points and boxes go in pairs, one of each for an object; not {len(clicks)} and {len(frames)}"
        )
    if max(len(clicks), len(frames)) > 1:
        return labelled(fs.segment_many(plane.pixels, points=points, boxes=boxes, **options), frames or clicks, plane)
    contour = fs.segment(plane.pixels, point=points and points[0], box=boxes and boxes[0], **options)
    return labelled([contour], frames or clicks, plane)


def _box_of(outline: Outline) -> list[float]:
    low, high = outline.points.min(0), outline.points.max(0)
    is_rectangle = ((outline.points == low) | (outline.points == high)).all()
    slack = 0 if is_rectangle else _SLACK * (high - low) + 1
    return [*low + 0.5 - slack, *high + 0.5 + slack]


def refined(prompts: Prompts, plane: Plane, is_open: bool, ends: Any, **options: Any) -> Outlined:
    starts, contours = on_frame(prompts.starts, plane), []
    for number, start in enumerate(starts, 1):
        closed = start.closed and not is_open
        if closed and ends != "fixed" and all(each.closed for each in starts):
            raise ValueError("--ends is for open curves; pass --open too")
        with blaming(start, number, len(starts)):
            contours.append(
                fs.refine(plane.pixels, start.points, closed=closed, ends="fixed" if closed else ends, **options)
            )
    return labelled(contours, starts, plane)


@contextlib.contextmanager
def blaming(start: Outline, number: int, count: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"object {start.name or start.label or number}: " * (count > 1) + str(error)) from None


def labelled(contours: Sequence[Contour], origins: Sequence[Outline], plane: Plane) -> Outlined:
    """Each result takes the label and the name of the shape that it came from."""
    labels = [each.label or 0 for each in origins]
    numbers = tuple(labels if labels and all(labels) else range(1, len(contours) + 1))
    return Outlined(Contours(tuple(contours), numbers, contours[0].shape), plane, names=[each.name for each in origins])
