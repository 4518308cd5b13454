"""Points as CSV. Both `row,col` and `x,y` have pixel centres at integers."""

import contextlib
import csv
import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fastsnake import starts
from fastsnake.io.shapes.outline import TOO_MANY_POINTS, About, Add, Outline, Outlined, checked_points, named
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats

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
    body = lines[header.line :]
    if not keys and len(body) > MAX_POINTS and sum(len(line) > 2 for line in body) > MAX_POINTS:
        raise Refusal(TOO_MANY_POINTS)
    numbers, marks = _columns(body, header, keys)
    groups = defaultdict[tuple[str, ...], list[int]](list)
    for index, key in enumerate(marks):
        groups[tuple(key)].append(index)
    parts = {key: numbers[indices] for key, indices in groups.items()} if keys or not len(numbers) else {(): numbers}
    return [
        each
        for key, rows in parts.items()
        for each in _outlines(dict(zip(keys, map(str.strip, key), strict=True)), rows, header)
    ]


def _outlines(given: dict[str, str], rows: Floats, header: _Header) -> Iterator[Outline]:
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


def _columns(body: list[str], header: _Header, keys: list[str]) -> tuple[Floats, list[list[str]]]:
    """The numbers and the keys, or an error that names the first line at fault."""
    with contextlib.suppress(ValueError):
        return _parsed(body, header, keys)
    low, high = 0, len(body)
    while high - low > 1:
        try:
            _parsed(body[low : (middle := (low + high) // 2)], header, keys)
            low = middle
        except ValueError:
            high = middle
    try:
        _parsed(body[low:high], header, keys)
    except Refusal as error:
        raise Refusal(f"line {header.line + high} {error}: {body[low][:60]!r}") from None
    except ValueError:
        pass
    raise Refusal(f"line {header.line + high} lacks a number for {' or '.join(header.wanted)}: {body[low][:60]!r}")


def _parsed(body: list[str], header: _Header, keys: list[str]) -> tuple[Floats, list[list[str]]]:
    separator, width, blanks = header.separator, len(header.names), f'{header.separator} \t"'
    if not (rows := [line for line in body if line.strip(blanks)]):
        return np.empty((0, 2)), []
    text = "\n".join(rows)
    is_regular = text.count(separator) == len(rows) * (width - 1)
    if not is_regular and any("".join(cells[width:]).strip() for cells in _reader(rows, separator)):
        raise Refusal("has more cells than the header; with decimal commas, separate them by ;")
    if "−" in text or ('"' if separator == "," else ",") in text:
        # Where commas separate cells, "1,500" may well have a thousands mark.
        text = re.sub(r'("-?\d*),(?!\d{3}")(\d+")', r"\1.\2", text) if separator == "," else text.replace(",", ".")
        plain = text.replace("−", "-").split("\n")
    else:
        plain = rows

    def load(lines: list[str], names: Sequence[str], dtype: type) -> Any:
        places = [header.names.index(name) for name in names]
        return np.loadtxt(lines, dtype, None, separator.strip(" ") or None, usecols=places, ndmin=2, quotechar='"')

    if not np.isfinite(numbers := load(plain, header.wanted, float)).all():
        raise Refusal("holds a number that is not finite")
    return numbers, load(rows, keys, object).tolist() if keys else []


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
