"""Points as CSV, ours or napari's, and Cellpose's outlines. All have pixel centres at integers."""

import contextlib
import csv
import dataclasses
import functools
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fastsnake import starts
from fastsnake.core.rings import joined, parted
from fastsnake.io.series import IMAGE_SUFFIX
from fastsnake.io.shapes.curves import inscribed_ellipse
from fastsnake.io.shapes.outline import TOO_MANY_POINTS, About, Add, Kind, Outline, Outlined, checked_points, named
from fastsnake.io.shapes.report import as_text, from_text, marked
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats

_SIDES = "top", "left", "bottom", "right"
_NAPARI = tuple((f"axis-{axis}", f"axis-{axis + 1}") for axis in (2, 1, 0))
_HEADERS = ("row", "col"), ("row", "column"), ("y", "x"), _SIDES, *_NAPARI
_AXES = {"frame": "frame", "t": "T", "z": "Z"}
# What a column says of its points, by its heading. Points that agree in all of these are one ring.
_ROLES = {
    **{axis: axis for axis in (*_AXES, "slice", "name", "ring", "shape-type")},
    "channel": "channel",
    "class": "class|classification|category",
    "object": "(object|label|polygon|shape|contour|outline|roi|cell|region)([ _-]?(id|number|no|index))?",
    "file": "(file|image|img|picture)([ _-]?(name|path|id|file))?|path",
}
_IMAGEJ_COLUMNS = {"area", "mean", "min", "max", "slice", "frame", "ch"}
_CELLPOSE_LINE = re.compile(r"(\d+,\d+(,\d+,\d+){2,})?\s*")
_MOST_TITLE_LINES = 100


class _Header(NamedTuple):
    line: int  # counted from 1
    separator: str | None  # None for spaces
    written: list[str]
    names: list[str]  # without units
    wanted: tuple[str, ...]


def read(file: BinaryIO) -> list[Outline]:
    """Other columns, and lines above the header, are passed over."""
    lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
    if file.name.lower().endswith(".txt") and all(map(_CELLPOSE_LINE.fullmatch, lines)):
        pairs = {label: np.reshape(line.split(","), (-1, 2)) for label, line in enumerate(lines, 1) if line.strip()}
        return [Outline(checked_points(each[:, ::-1], True), "area", label=label) for label, each in pairs.items()]
    header = _header(lines)
    if not header.names[0] and {"x", "y"} <= {*header.written} and _IMAGEJ_COLUMNS & {*header.names}:
        raise Refusal(
            "it looks like ImageJ's Results, whose X and Y are in the image's unit; save the points as a ROI, "
            "or if they are in pixels, head them x (px) and y (px)"
        )
    blanks = f'{header.separator or ""} \t"'
    if not (rows := [line for line in lines[header.line :] if line.strip(blanks)]):
        return []
    if len(rows) > MAX_POINTS and len(header.names) == len(header.wanted):
        raise Refusal(TOO_MANY_POINTS)
    try:
        numbers = _numbers(rows, header)
        roles = _roles(rows, header)
    except _BadRow as fault:
        index, cause = fault.args
        number = [at for at, line in enumerate(lines, 1) if at > header.line and line.strip(blanks)][index]
        raise Refusal(f"line {number} {cause}: {rows[index][:60]!r}") from None
    rings = roles.pop("ring", None)
    if "" in roles.get("file", ()):
        raise Refusal("its column of images has an empty cell; give every row its image's name")
    shapes = defaultdict[tuple[str, ...], dict[str, list[int]]](lambda: defaultdict(list))
    for index, key in enumerate(zip(*roles.values(), strict=True) if roles else [()] * len(rows) * bool(rings)):
        shapes[key][rings[index] if rings else ""].append(index)
    parts = {key: [numbers[indices] for indices in shape.values()] for key, shape in shapes.items()} or {(): [numbers]}
    return [each for key, part in parts.items() for each in _outlines(dict(zip(roles, key, strict=True)), part, header)]


def _header(lines: list[str]) -> _Header:
    """The last before the numbers, as a title may mention x and y too."""
    found = None
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        if re.search(r"(?<![a-z])(row|x|top|axis-0)(?![a-z])", line := line[:10_000].removeprefix("#"), re.IGNORECASE):
            separator = _separator_in(line)
            written = [cell.strip().lower() for cell in _cells(line, separator)]
            names = [re.sub(r"[\s_(\[]+(px|pixels?)[)\]]?$", "", cell) for cell in written]
            if wanted := next((each for each in _HEADERS if all(names.count(name) == 1 for name in each)), None):
                found = _Header(number, separator, written, names, wanted)
        elif found and re.match(r"\W*\d", line):
            break
    if found is None:
        raise Refusal(
            "no header says which number is which; head two columns row,col or x,y, in pixels, and save as UTF-8"
        )
    return found


@functools.lru_cache(8)
def _separator_in(header: str) -> str | None:
    return csv.Sniffer().sniff(header, ",;\t|").delimiter if re.search(r"[,;\t|]", header) else None


def _cells(line: str, separator: str | None) -> list[str]:
    return next(csv.reader([line if separator else line.strip()], delimiter=separator or " ", skipinitialspace=True))


class _BadRow(Exception):
    """Its index, and what is wrong with it."""


def _load(rows: list[str], header: _Header, columns: list[int], dtype: type, lack: str) -> Any:
    unread = iter(rows)
    try:
        return np.loadtxt(unread, dtype, None, header.separator, usecols=columns, ndmin=2, quotechar='"')
    except ValueError:
        raise _BadRow(len(rows) - operator.length_hint(unread) - 1, f"lacks {lack}") from None


def _numbers(rows: list[str], header: _Header) -> Floats:
    separator, width, text = header.separator, len(header.names), "\n".join(rows)
    if text.count(separator or " ") != len(rows) * (width - 1):
        for index, row in enumerate(rows):
            if "".join(_cells(row, separator)[width:]).strip():
                raise _BadRow(index, "has more cells than the header; with decimal commas, separate them by ;")
    if "−" in text or ('"' if separator == "," else ",") in text:
        # Where commas separate cells, "1,500" may well have a thousands mark.
        text = re.sub(r'("-?\d*),(?!\d{3}")(\d+")', r"\1.\2", text) if separator == "," else text.replace(",", ".")
        rows = text.replace("−", "-").split("\n")
    columns = [header.names.index(name) for name in header.wanted]
    numbers = _load(rows, header, columns, float, f"a number for {' or '.join(header.wanted)}")
    if not (is_finite := np.isfinite(numbers).all(1)).all():
        raise _BadRow(int(is_finite.argmin()), "holds a number that is not finite")
    return numbers


def _roles(rows: list[str], header: _Header) -> dict[str, list[str]]:
    """Each row's cell, in every column that has a role."""
    names, places = header.names, dict[str, int]()
    for role, pattern in _ROLES.items():
        fitting = [place for place, name in enumerate(names) if re.fullmatch(pattern, name)]
        places |= {role: names.index(role) if role in names else fitting[0]} if fitting else {}
    files = [place for place, cell in enumerate(_cells(rows[0], header.separator)) if IMAGE_SUFFIX.search(cell.strip())]
    if files and places.get("file") not in files:  # whatever its heading
        places = {role: place for role, place in places.items() if place != files[0]} | {"file": files[0]}
    if header.wanted in _NAPARI:
        count = _NAPARI[::-1].index(header.wanted)
        places |= {axis: names.index(f"axis-{at}") for at, axis in enumerate([(), ["frame"], "tz"][count])}
    if "shape-type" in places or ("id" in names and "object" not in places):
        places["id"] = names.index("index" if "shape-type" in places else "id")
    if not places:
        return {}
    cells = _load(rows, header, [*places.values()], object, "a cell")
    roles = {
        role: [from_text(cell.strip()) for cell in column]
        for role, column in zip(places, cells.T.tolist(), strict=True)
    }
    if "id" in roles and "shape-type" not in roles and not any(map(operator.eq, roles["id"], roles["id"][1:])):
        del roles["id"]  # it numbers the points
    return roles


def _outlines(given: dict[str, str], rings: list[Floats], header: _Header) -> Iterator[Outline]:
    def index(role: str, first: int = 0) -> int | None:
        if not (text := given.get(role)):
            return None
        if header.wanted in _NAPARI:  # whose points may lie between slices
            text = str(round(float(text)))
        if not re.fullmatch(r"\d{1,9}([.,]0*)?", text) or (number := int(re.split("[.,]", text)[0]) - first) < 0:
            raise Refusal(f"its column {role} holds {text[:20]!r}, which is not the number of a frame or channel")
        return number

    frame = {axis: at for role, axis in _AXES.items() if (at := index(role)) is not None}
    if (at := index("slice", 1)) is not None:
        frame["Z" if frame else "frame"] = at
    kind: Kind = "table"
    if header.wanted == _SIDES:
        shapes, kind = [[starts.box(*row)] for ring in rings for row in ring], "area"
    elif (drawn := given.get("shape-type")) in ("line", "path"):
        shapes, kind = [rings], "line"
    elif drawn:
        shapes, kind = [[inscribed_ellipse(rings[0])] if drawn == "ellipse" else parted(rings[0])], "area"
    else:
        shapes, kind = [rings], "points" if header.wanted in _NAPARI else "area" if len(rings) > 1 else "table"
    title = re.sub(r"(?<=\d)[.,]0+$", "", given.get("object", "" if "shape-type" in given else given.get("id", "")))
    for shape in shapes:
        outline = named([checked_points(ring, len(ring) > 3 and kind != "line") for ring in shape], kind, title, frame)
        yield dataclasses.replace(
            outline,
            name=given.get("name") or outline.name,
            classification=given.get("class", ""),
            image=given.get("file", ""),
            channel=index("channel"),
        )


@contextlib.contextmanager
def writer(file: BinaryIO, about: About) -> Iterator[Add]:
    """A column that would say nothing is left out. Those of a series are settled by `about` and its first frame."""
    columns = list[str]()

    def add(outlined: Outlined) -> None:
        contours = outlined.contours
        place = {} if not about.is_series else outlined.frame if len(outlined.frame) > 1 else {"frame": outlined.index}
        if not columns:
            sample = about.sample or contours
            is_many, has_classes = about.is_many or len(contours) > 1, any(each.classification for each in sample)
            columns.extend(["object"] * is_many + ["ring"] * any(each.other_rings for each in sample) + ["row", "col"])
            columns.extend(
                ["name"] * ((is_many or has_classes) and any(each.name for each in sample)) + ["class"] * has_classes
            )
            texts = "".join(each.name + each.classification for each in sample) * (columns[-1] != "col")
            file.write(marked(",".join([*place, *columns]).encode() + b"\n", texts))
        # The objects of one label must not be joined when they are read back.
        seen = defaultdict[int, int](int)
        for label, contour in outlined.objects():
            seen[label] += 1
            cells = {"object": f"{label}" + f"_{seen[label]}" * (seen[label] > 1), "row": "%.4f", "col": "%.4f"}
            for column, text in ("name", contour.name), ("class", contour.classification):
                cells[column] = '"{}"'.format(as_text(text).replace('"', '""').replace("%", "%%"))
            for number, ring in enumerate(
                contour.rings if "ring" in columns else [joined(contour.rings or [contour.points])]
            ):
                line = ",".join([*map(str, place.values()), *(cells.get(column, str(number)) for column in columns)])
                file.write((f"{line}\n" * len(ring) % tuple(np.ravel(ring).tolist())).encode())

    yield add
