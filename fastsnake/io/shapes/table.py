"""Points as CSV. Both `row,col` and `x,y` have pixel centres at integers."""

import contextlib
import csv
import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from fastsnake import starts
from fastsnake.io.shapes.outline import TOO_MANY_POINTS, About, Add, Outline, Outlined, checked_points, named
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.anneal import MAX_POINTS

_SIDES = "top", "left", "bottom", "right"
_HEADERS = ("row", "col"), ("row", "column"), ("y", "x"), _SIDES
_AXES = {"frame": ("frame", 0), "t": ("T", 0), "z": ("Z", 0), "slice": ("frame", 1)}  # with the first's number
_KEYS = *_AXES, "object", "name", "file", "image"
_IMAGEJ_COLUMNS = {"area", "mean", "min", "max", "slice", "frame", "ch"}
_SEPARATORS = "\t;,| "


class _Header(NamedTuple):
    line: int  # counted from 1
    separator: str
    written: list[str]
    names: list[str]  # without units
    wanted: tuple[str, ...]


def read(file: BinaryIO) -> list[Outline]:
    """Other columns, and lines above the header, are passed over."""
    lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
    header = _header(lines)
    if not header.names[0] and {"x", "y"} <= {*header.written} and _IMAGEJ_COLUMNS & {*header.names}:
        raise Refusal(
            "it looks like ImageJ's Results, whose X and Y are in the image's unit; save the points as a ROI, "
            "or if they are in pixels, head them x (px) and y (px)"
        )
    keys = [name for name in _KEYS if name in header.names]
    if (
        not keys
        and len(lines) > header.line + MAX_POINTS
        and sum(len(line) > 2 for line in lines) > header.line + MAX_POINTS
    ):
        raise Refusal(TOO_MANY_POINTS)
    groups = defaultdict[tuple[str, ...], list[list[float]]](list)
    for key, numbers in _rows(lines, header, keys):
        groups[key].append(numbers)
    return [each for key, rows in groups.items() for each in _outlines(dict(zip(keys, key, strict=True)), rows, header)]


def _outlines(given: dict[str, str], rows: list[list[float]], header: _Header) -> Iterator[Outline]:
    frame = {}
    for column, (axis, first) in _AXES.items():
        if text := given.get(column):
            if not re.fullmatch(r"\d{1,9}([.,]0*)?", text) or (index := int(re.split("[.,]", text)[0]) - first) < 0:
                raise Refusal(f"its column {column} holds {text[:20]!r}, which is not the number of a frame")
            frame[axis] = index
    is_boxes, image = header.wanted == _SIDES, given.get("file") or given.get("image", "")
    for points in [starts.box(*row) for row in rows] if is_boxes else [checked_points(rows, len(rows) > 3)]:
        outline = named(points, "area" if is_boxes else "table", given.get("object", ""), frame)
        yield dataclasses.replace(outline, name=given.get("name") or outline.name, image=image)


def _rows(lines: list[str], header: _Header, keys: list[str]) -> Iterator[tuple[tuple[str, ...], list[float]]]:
    places, key_places = ([header.names.index(name) for name in names] for names in (header.wanted, keys))
    # Where commas separate cells, "1,500" may well have a thousands mark.
    decimal, width = re.compile(r",(?!\d{3}\s*$)" if header.separator == "," else ","), len(header.names)
    reader = _reader(lines[header.line :], header.separator)
    for cells in reader:
        number = header.line + reader.line_num
        if len(cells) > width and "".join(cells[width:]).strip():
            raise Refusal(f"line {number} has more cells than the header; with decimal commas, separate them by ;")
        try:
            numbers = [_number(cells[place], decimal) for place in places]
            key = tuple([cells[place].strip() for place in key_places])
        except (ValueError, IndexError):
            if not "".join(cells).strip():
                continue
            raise Refusal(
                f"line {number} lacks a number for {' or '.join(header.wanted)}: {lines[number - 1][:60]!r}"
            ) from None
        if not -1e300 < sum(numbers) < 1e300:
            raise Refusal(f"line {number} holds a number that is not finite: {lines[number - 1][:60]!r}")
        yield key, numbers


def _number(cell: str, decimal: re.Pattern[str]) -> float:
    return float((decimal.sub(".", cell) if "," in cell else cell).replace("−", "-"))


def _reader(lines: list[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _header(lines: list[str]) -> _Header:
    """The last before the numbers, as a title may mention x and y too."""
    found = None
    for (number, line), separator in itertools.product(enumerate(lines[:100], 1), _SEPARATORS):
        if found and found.line == number:
            continue
        cells = next(_reader([line[:10_000].removeprefix("#")], separator))
        names = [re.sub(r"[\s_(\[]+(px|pixels?)[)\]]?$", "", cell.strip().lower()) for cell in cells]
        if wanted := next((each for each in _HEADERS if all(names.count(name) == 1 for name in each)), None):
            found = _Header(number, separator, [cell.strip().lower() for cell in cells], names, wanted)
        elif found and re.match(r"\W*\d", line):
            break
    if found is None:
        raise Refusal(
            "no header says which number is which; head two columns row,col or x,y, in pixels, and save as UTF-8"
        )
    return found


@contextlib.contextmanager
def writer(file: BinaryIO, about: About) -> Iterator[Add]:
    def add(outlined: Outlined) -> None:
        is_many = about.is_many or len(outlined.contours) > 1
        place = {} if not about.is_series else outlined.frame if len(outlined.frame) > 1 else {"frame": outlined.index}
        if not file.tell():
            file.write("".join(f"{axis}," for axis in place).encode() + b"object," * is_many + b"row,col\n")
        # The pieces of one label must not be joined when they are read back.
        pieces = defaultdict[int, int](int)
        for label, _, contour in outlined.objects():
            pieces[label] += 1
            name = f"{label}" + f"_{pieces[label]}" * (pieces[label] > 1)
            prefix = "".join(f"{index}," for index in place.values()) + f"{name}," * is_many
            file.write(
                (f"{prefix}%.4f,%.4f\n" * len(contour.points) % tuple(np.ravel(contour.points).tolist())).encode()
            )

    yield add
