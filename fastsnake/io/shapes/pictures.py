"""Outlines to look at: an overlay, an animation and SVG."""

import base64
import contextlib
import itertools
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageColor

from fastsnake import plot
from fastsnake.contour import Contour
from fastsnake.core import gaps
from fastsnake.io.files import MARK
from fastsnake.io.shapes.outline import About, Add, Outlined, printable

_NOTE = f"tEXt{MARK}\0".encode()
_HEAD = 33  # bytes of a PNG, to the end of its first chunk
_MOST_FRAMES, _FRAME_SIDE = 100, 768
_FRAME_MS, _HOLD_MS, _WHOLE_MS = 60, 1500, 3000


def marked_png(pixels: Any) -> bytes:
    png = plot.png(pixels)
    return png[:_HEAD] + struct.pack(f">I{len(_NOTE)}sI", len(_NOTE) - 4, _NOTE, zlib.crc32(_NOTE)) + png[_HEAD:]


def _backdrop(outlined: Outlined, purpose: str, **size: int) -> plot.Backdrop:
    shape = outlined.contours.shape
    return plot.Backdrop(gaps.Image.of_result(outlined.require_plane(purpose).pixels, shape), shape, **size)


def _curves(outlined: Outlined) -> list[Contour]:
    return [contour for _, contour in outlined.objects()]


@contextlib.contextmanager
def overlay_writer(file: BinaryIO, _: About) -> Iterator[Add]:
    yield lambda outlined: file.write(marked_png(_backdrop(outlined, "an overlay").beneath(_curves(outlined))))


@contextlib.contextmanager
def animation_writer(file: BinaryIO, about: About) -> Iterator[Add]:
    """Of the history; or of a series, evenly thinned as it grows."""
    frames, counter, stride = list[Image.Image](), itertools.count(), 1

    def add(outlined: Outlined) -> None:
        nonlocal stride
        if next(counter) % stride:
            return
        backdrop = _backdrop(outlined, "an animation", longest=_FRAME_SIDE)
        stages = [_curves(outlined)] if about.is_series else _evolution(_curves(outlined))
        frames.extend(_in_palette([backdrop.beneath(curves) for curves in stages], backdrop))
        if len(frames) > _MOST_FRAMES:
            frames[:], stride = frames[::2], 2 * stride

    yield add
    pace = max(_FRAME_MS, _WHOLE_MS // len(frames) * (not about.is_series))
    pauses = [pace] * (len(frames) - 1) + [_HOLD_MS]
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0, comment=MARK, optimize=False
    )


def _evolution(contours: list[Contour]) -> list[list[Contour]]:
    longest = max((len(contour.history) for contour in contours), default=0)
    if not longest and any(len(contour.points) and contour.iterations for contour in contours):
        raise ValueError("an animation needs the evolution; run with history=True")
    # Most of the movement comes early.
    count = min(longest, _MOST_FRAMES - 2)
    steps = [index + round((longest - count) * (index / count) ** 3) for index in range(count)]

    def at(contour: Contour, step: int) -> Contour:
        # A history begins once the curve has been brought near.
        if step < 0 and np.shape(start := contour.settings.get("start", ()))[1:] == (2,):
            points = np.array(start, np.float64)
        else:
            points = contour.history[max(step, 0)].points if max(step, 0) < len(contour.history) else contour.points
        return Contour(points, contour.shape, contour.status, 0, closed=contour.closed)

    return [[at(contour, step) for contour in contours] for step in [-1, *steps]] + [contours]


def _in_palette(pictures: list[Image.Image], backdrop: plot.Backdrop) -> list[Image.Image]:
    """One for all, with the outlines' colours exact, so that nothing flickers."""
    if pictures[0].mode == "P":
        return pictures
    tones = Image.fromarray(backdrop.shown[::4, ::4]).convert("RGB").quantize(256 - len(plot.COLOURS))
    inks = [level for colour in plot.COLOURS for level in ImageColor.getrgb(colour)]
    tones.putpalette(inks + (tones.getpalette() or []))
    return [picture.quantize(palette=tones, dither=Image.Dither.NONE) for picture in pictures]


@contextlib.contextmanager
def svg_writer(file: BinaryIO, about: About) -> Iterator[Add]:
    """A unit is a pixel, and (0, 0) is the top left corner of the first."""
    yield lambda outlined: ElementTree.ElementTree(_svg(outlined, about)).write(file, "utf-8", True)


def _svg(outlined: Outlined, about: About) -> ElementTree.Element:
    (height, width), add = outlined.contours.shape, ElementTree.SubElement
    sizes = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    root = ElementTree.Element("svg", sizes, xmlns="http://www.w3.org/2000/svg")
    add(root, "title").text = printable(about.source)
    if outlined.plane:
        backdrop = _backdrop(outlined, "")
        place = {
            name: side * backdrop.skip for name, side in zip(("height", "width"), backdrop.shown.shape, strict=False)
        }
        place |= dict.fromkeys("xy", (1 - backdrop.skip) / 2)
        link = "data:image/png;base64," + base64.b64encode(plot.png(backdrop.shown)).decode()
        add(root, "image", {name: f"{value:.10g}" for name, value in place.items()}, href=link)
    pen = add(
        root,
        "g",
        {
            "fill": "none",
            "stroke-width": f"{max(height, width) / 400:g}",
            "stroke-linejoin": "round",
            "fill-rule": "evenodd",
        },
    )
    for (label, contour), colour in zip(outlined.objects(), itertools.cycle(plot.COLOURS)):
        if rings := [" ".join(f"{x:.4f},{y:.4f}" for y, x in (ring + 0.5).tolist()) for ring in contour.rings]:
            if len(rings) > 1:
                shape = add(pen, "path", d=" ".join(f"M {ring} Z" for ring in rings))
            else:
                shape = add(pen, "polygon" if contour.closed else "polyline", points=rings[0])
            shape.set("stroke", colour)
            title = (contour.name or str(label)) + f" ({contour.classification})" * bool(contour.classification)
            add(shape, "title").text = printable(title)
    return root
