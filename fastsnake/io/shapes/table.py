"""Points as CSV. Both `row,col` and `x,y` have pixel centres at integers."""

import contextlib
import csv
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from fastsnake import starts
from fastsnake.io.shapes.outline import TOO_MANY_POINTS, About, Add, Outline, Outlined, checked_points
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.anneal import MAX_POINTS

_SIDES = "top", "left", "bottom", "right"
_HEADERS = ("row", "col"), ("row", "column"), ("y", "x"), _SIDES
_SEPARATORS = "\t;,| "


class _Header(NamedTuple):
    line: int  # counted from 1
    separator: str
    names: list[str]
    wanted: tuple[str, ...]


def read(file: BinaryIO) -> list[Outline]:
    """Other columns, and lines above the header, are passed over."""
    lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
    header = _header(lines)
    keys: list[str] = [name for name in ("frame", "object") if name in header.names]
    if (
        not keys
        and len(lines) > header.line + MAX_POINTS
        and sum(len(line) > 2 for line in lines) > header.line + MAX_POINTS
    ):
        raise Refusal(TOO_MANY_POINTS)
    groups = defaultdict[tuple[str, ...], list[list[float]]](list)
    for key, numbers in _rows(lines, header, keys):
        groups[key].append(numbers)
    outlines = []
    for key, rows in groups.items():
        given = dict(zip(keys, key, strict=True))
        name, frame = given.get("object", ""), given.get("frame", "")
        label = int(piece[1]) if (piece := re.fullmatch(r"([1-9]\d{0,17})(_\d+)?", name)) else None
        place = {"frame": int(frame)} if frame.isdecimal() else {}
        shapes = (
            [starts.box(*row) for row in rows] if header.wanted == _SIDES else [checked_points(rows, len(rows) > 3)]
        )
        kind = "area" if header.wanted == _SIDES else "table"
        outlines += [Outline(each, kind, name * (label is None), label, place) for each in shapes]  # type: ignore[arg-type]
    return outlines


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
            found = _Header(number, separator, names, wanted)
        elif found and re.match(r"\W*\d", line):
            break
    if found is None:
        raise Refusal(
            "it has no header to say which number is which; put row,col or x,y (in pixels) above, and save as UTF-8"
        )
    return found


@contextlib.contextmanager
def writer(file: BinaryIO, about: About) -> Iterator[Add]:
    def add(outlined: Outlined) -> None:
        is_many = about.is_many or len(outlined.contours) > 1
        if not file.tell():
            file.write(b"frame," * about.is_series + b"object," * is_many + b"row,col\n")
        # The pieces of one label must not be joined when they are read back.
        pieces = defaultdict[int, int](int)
        for label, _, contour in outlined.objects():
            pieces[label] += 1
            name = f"{label}" + f"_{pieces[label]}" * (pieces[label] > 1)
            prefix = f"{outlined.index}," * about.is_series + f"{name}," * is_many
            file.write(
                (f"{prefix}%.4f,%.4f\n" * len(contour.points) % tuple(np.ravel(contour.points).tolist())).encode()
            )

    yield add
