"""What a worker does with one image. It reads that file, and writes none."""

import dataclasses
import functools
import itertools
import json
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastsnake.cli.prompts import Prompts, array_digest
from fastsnake.cli.records import digest_of
from fastsnake.core.units import PixelSize
from fastsnake.io.images import Source, opened
from fastsnake.io.saving import encoded
from fastsnake.io.shapes.outline import About, Outline, Outlined
from fastsnake.io.shapes.report import Row, rows_of
from fastsnake.io.stacks.axes import parsed_channel, parsed_frame
from fastsnake.measurements import as_pixel_size
from fastsnake.plane import Plane
from fastsnake.starts import circle

_REHEARSING = threading.Lock()


class Reading(NamedTuple):
    frame: str | None
    channel: str | None
    pixel_size: PixelSize | None

    @classmethod
    def parse(cls, frame: str | None, channel: str | None, pixel_size: str | None) -> "Reading":
        parsed_frame(frame)
        parsed_channel(channel)
        return cls(frame, channel, as_pixel_size(pixel_size))

    def settings(self) -> dict[str, str | None]:
        return {"frame": self.frame, "channel": self.channel}

    def place(self) -> str:
        """The same however the frame and the channel are spelt."""
        frame = parsed_frame(self.frame)
        indices = sorted(frame.items()) if len(frame) > 1 else [*filter(None, frame.values())]
        return repr((indices, parsed_channel(self.channel)))

    def ending(self) -> str:
        """For the names of results, so that those of one file's frames can lie side by side."""
        return "".join(f"_{option}" + re.sub(r"\W", "", text) for option, text in self.settings().items() if text)


class Recipe(NamedTuple):
    """What holds for every image."""

    name: str
    find: Callable[..., Outlined]
    options: dict[str, Any]
    reading: Reading


class Form(NamedTuple):
    """Of a file."""

    name: str
    extension: str
    is_asked: bool  # or else it is only renewed, and given up if it cannot hold the result


class Order(NamedTuple):
    recipe: Recipe
    prompts: Prompts
    settings: dict[str, Any]
    forms: list[Form]
    description: str  # of all besides the image and the prompts that the results depend on
    key_on_file: str  # of an earlier run whose files are still as it left them


class Product(NamedTuple):
    summary: str
    rows: list[Row]
    key: str  # a digest of the order and the pixels
    files: list[bytes]
    seconds: float


def produce(order: Order, source: Source) -> Product | None:
    """None if an earlier run's results still hold."""
    recipe, (frame, channel, pixel_size) = order.recipe, order.recipe.reading
    with opened(source) as stack:
        plane = stack.plane(frame, channel)
        facts = order.description, order.prompts.digest, plane.name, plane.pixel_size, plane.axes
        arrays = itertools.chain(
            [plane.pixels], [plane.values] * (plane.values is not plane.pixels), stack.channels_beside(plane)
        )
        if (key := digest_of([ascii(facts).encode(), *map(array_digest, arrays)])) == order.key_on_file:
            return None
        rehearse(recipe)
        started = time.perf_counter()
        outlined = recipe.find(order.prompts, plane, **recipe.options)
        seconds, about = time.perf_counter() - started, About(plane.name, order.settings)
        outlined = dataclasses.replace(outlined, pixel_size=pixel_size).measured_in(stack.channels_beside(plane))
    is_too_much = {"roi": len(outlined.contours) > 1, "mask": not all(each.closed for each in outlined.contours)}
    is_too_much["labels"] = is_too_much["mask"]
    files = [
        encoded(name, extension, outlined, about) if is_asked or not is_too_much.get(name) else b""
        for name, extension, is_asked in order.forms
    ]
    return Product(summary_of(outlined), rows_of(outlined, ""), key, files, seconds)


def rehearse(recipe: Recipe) -> None:
    """Load the kernels, so that the first image's time is its own. A bad file has been refused by now."""
    with _REHEARSING:
        _rehearse(recipe.find, json.dumps(recipe.options))


@functools.cache
def _rehearse(find: Callable[..., Outlined], options: str) -> None:
    square, given = np.pad(np.ones((16, 16)), 8), json.loads(options)
    start = Outline(circle((16, 16), 10), "area" if given.get("ends") == "fixed" else "line")
    find(Prompts(starts=[start]), Plane(square, square), **given)


def summary_of(outlined: Outlined) -> str:
    if len(outlined.contours) != 1:
        return f"{len(outlined.contours)} objects{tally(Counter(each.status for each in outlined.contours), ': ')}"
    contour, sizes = outlined.contours[0], outlined.measurements[0]
    size = f"area {_figure(sizes.area, 6)} {sizes.unit}^2, perimeter" if contour.closed else "length"
    detail = (
        f"{contour.iterations} iterations" if contour.confidence is None else f"confidence {contour.confidence:.2f}"
    )
    return f"{size} {_figure(sizes.perimeter, 4)} {sizes.unit}, status {contour.status}, {detail}"


def _figure(value: float | None, digits: int) -> str:
    return np.format_float_positional(value or 0, digits, fractional=False, trim="-")


def tally(statuses: Counter[Any], lead: str = "") -> str:
    return lead * bool(statuses) + ", ".join(f"{count} {status}" for status, count in statuses.most_common())
