"""Points as CSV, ours or napari's, and Cellpose's outlines. All have pixel centres at integers."""

import contextlib
import csv
import dataclasses
import functools
import itertools
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fastsnake import starts
from fastsnake.core.rings import joined, parted
from fastsnake.io.series import IMAGE_SUFFIX, folded
from fastsnake.io.shapes.curves import inscribed_ellipse
from fastsnake.io.shapes.outline import TOO_MANY_POINTS, About, Add, Kind, Outline, Outlined, checked_points, named
from fastsnake.io.shapes.report import as_text, from_text, marked
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats

_SIDES = "top", "left", "bottom", "right"
_NAPARI = {
    (f"axis-{count}", f"axis-{count + 1}"): axes for count, axes in enumerate([(), ("frame",), "tz", "tzc", "stzc"])
}
_HEADERS = ("row", "col"), ("row", "column"), ("y", "x"), _SIDES, *reversed(_NAPARI)
_AXES = {"s": "series", "frame": "frame", "t": "T", "z": "Z", "c": "C"}
_NUMBERED = "([ _-]?(id|number|no|index))?"
# What a column says of its points, by its heading. Points that agree in all of these are one ring.
_ROLES = {
    **{role: role for role in ("name", "ring", "shape-type")},
    **{role: role + _NUMBERED for role in ("frame", "slice")},
    "t": "t|time([ _-]?point)?|position_t",
    "z": "z([ _-]?(slice|plane|index|position))?|plane|position_z",
    "channel": f"(channel|ch|c){_NUMBERED}",
    "class": "class|classification|category",
    "object": f"(object|label|polygon|shape|contour|outline|roi|cell|region){_NUMBERED}",
    "file": "(file|image|img|picture)([ _-]?(name|path|id|file))?|path",
    "folder": "(folder|dir|directory)([ _-]?(name|path))?",
}
_INDEX = re.compile(r"\d{1,9}([.,]0*)?")
_OTHER_FILES = re.compile(
    "mask|label|seg|annotation|output|overlay"
)  # in the heading of a column that is not of images
_MISSING = "", "na", "n/a", "nan"
_IMAGEJ_COLUMNS = {"area", "mean", "min", "max", "slice", "frame", "ch"}
_CELLPOSE_LINE = re.compile(r"(\d+,\d+(,\d+,\d+){2,})?\s*")
_TOTAL = re.compile(r"\W*(total|sum)\W*[,;\t|]", re.IGNORECASE)  # a spreadsheet's last row
_MOST_TITLE_LINES = 100


class _Header(NamedTuple):
    line: int  # counted from 1
    separator: str | None  # None for spaces
    written: list[str]
    names: list[str]  # without units
    wanted: tuple[str, ...]


def read(file: BinaryIO, is_image: Callable[[str], bool] = lambda _: False) -> list[Outline]:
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
    if len(rows) > 1 and _TOTAL.match(rows[-1]):
        rows.pop()
    if len(rows) > MAX_POINTS and len(header.names) == len(header.wanted):
        raise Refusal(TOO_MANY_POINTS)
    if len(header.names) > len(header.wanted) and _is_any_blank(rows, header):  # such as an image that has no click
        rows = [row for row in rows if not _is_any_blank([row], header)] or rows
    try:
        numbers, roles = _numbers(rows, header), _roles(rows, header, is_image)
    except _BadRow as fault:
        row, cause = rows[fault.args[0]], fault.args[1]
        raise Refusal(f"line {lines.index(row, header.line) + 1} {cause}: {row[:60]!r}") from None
    if "" in roles.get("file", ()):
        raise Refusal("its column of images has an empty cell; give every row its image's name")
    return [
        outline
        for given, rings in _shapes(roles, len(rows))
        for outline in _outlines(given, [numbers[indices] for indices in rings], header)
    ]


def _shapes(roles: dict[str, list[str]], count: int) -> Iterator[tuple[dict[str, str], list[Any]]]:
    """The cells of each shape's first row, and the rows of each of its rings."""
    rings = roles.pop("ring", None)
    if not (roles or rings):
        yield {}, [slice(None)]
        return
    for column in (roles[role] for role in ("name", "class") if role in roles and "object" in roles):
        for index in range(1, count):  # people often give these in an object's first row alone
            if not column[index] and roles["object"][index] == roles["object"][index - 1]:
                column[index] = column[index - 1]
    fold, shapes = (
        functools.cache(folded),
        defaultdict[tuple[str, ...], dict[str, list[int]]](lambda: defaultdict(list)),
    )
    keys = (column if role == "file" else map(fold, column) for role, column in roles.items())
    for index, (ring, *key) in enumerate(zip(rings or [""] * count, *keys, strict=True)):
        shapes[tuple(key)][ring].append(index)
    for shape in shapes.values():
        first = next(iter(shape.values()))[0]
        yield {role: column[first] for role, column in roles.items()}, [*shape.values()]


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


def _is_any_blank(rows: list[str], header: _Header) -> bool:
    """Whether one of them has none of the numbers."""
    columns, lines = (
        [header.names.index(name) for name in header.wanted],
        csv.reader(rows, delimiter=header.separator or " "),
    )
    return any(
        len(cells) > max(columns) and all(cells[at].strip().lower() in _MISSING for at in columns)
        for cells in lines
        if header.separator
    )


class _BadRow(Exception):
    """Its index, and what is wrong with it."""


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
    unread = iter(rows)
    try:
        numbers = np.loadtxt(unread, float, None, separator, usecols=columns, ndmin=2, quotechar='"')
    except ValueError:
        failed = len(rows) - operator.length_hint(unread) - 1
        raise _BadRow(failed, f"lacks a number for {' or '.join(header.wanted)}") from None
    if not (is_finite := np.isfinite(numbers).all(1)).all():
        raise _BadRow(int(is_finite.argmin()), "holds a number that is not finite")
    return numbers


def _roles(rows: list[str], header: _Header, is_image: Callable[[str], bool]) -> dict[str, list[str]]:
    """Each row's cell, in every column that has a role."""
    names, places = header.names, dict[str, int]()
    if len(names) == len(header.wanted):
        return {}
    for role, pattern in _ROLES.items():
        fitting = [place for place, name in enumerate(names) if re.fullmatch(pattern, name)]
        places |= {role: names.index(role) if role in names else fitting[0]} if fitting else {}
    places |= {axis: names.index(f"axis-{at}") for at, axis in enumerate(_NAPARI.get(header.wanted, ()))}  # type: ignore[arg-type]
    if "shape-type" in places or ("id" in names and "object" not in places):
        places["id"] = names.index("index" if "shape-type" in places else "id")
    lines = csv.reader(
        map(str.strip, rows) if header.separator is None else rows,
        delimiter=header.separator or " ",
        skipinitialspace=True,
    )
    columns = [*itertools.zip_longest(names, *lines, fillvalue="")]
    if (files := _column_of_images(columns, places, is_image)) is not None:
        places = {role: place for role, place in places.items() if place != files or role == "name"} | {"file": files}
    clean = functools.cache(lambda cell: from_text(cell.strip()))
    roles = {role: [*map(clean, columns[place][1:])] for role, place in places.items()}
    if "id" in roles and "shape-type" not in roles and not any(map(operator.eq, roles["id"], roles["id"][1:])):
        del roles["id"]  # it numbers the points
    # Seconds, microns and one stain's name are no places in a stack; but under a plain heading they are a mistake.
    for role in {"t", "z", "channel"} & roles.keys() if header.wanted not in _NAPARI else ():
        is_plain = len({*roles[role]}) > 1 if names[places[role]] == "channel" else names[places[role]] == role
        if not is_plain and not all(_INDEX.fullmatch(cell) for cell in {*roles[role]} if cell):
            del roles[role]
    if "file" in roles:  # ImageJ's labels go on after the file's name
        roles["file"] = [re.sub(r"(\.\w{2,5}):.*", r"\1", cell) for cell in roles["file"]]
    return roles


def _column_of_images(
    columns: list[tuple[str, ...]], places: dict[str, int], is_image: Callable[[str], bool]
) -> int | None:
    """By its cells, unless its heading has told."""
    for place, (heading, first, *others) in enumerate(columns):
        if re.fullmatch(r"[-+\d.,\s]*", first):
            continue
        known = [is_image(re.split(r"[/\\]", cell.strip())[-1]) for cell in {first, *others}]
        has_suffix = IMAGE_SUFFIX.search(re.sub(r":[^/\\]*$", "", first.strip()))
        if has_suffix and (any(known) or heading == "label" or not _OTHER_FILES.search(heading)):
            return (
                place if "file" not in places or not IMAGE_SUFFIX.search(columns[places["file"]][1].strip()) else None
            )
        # An object may happen to have an image's name.
        is_chance = place in (places.get("name"), places.get("object")) and sum(known) < min(2, len(known))
        if (
            "file" not in places
            and any(known)
            and not is_chance
            and place not in (places.get("class"), places.get("folder"))
        ):
            return place
    return None


def _outlines(given: dict[str, str], rings: list[Floats], header: _Header) -> Iterator[Outline]:
    def index(role: str, first: int = 0) -> int | None:
        if not (text := given.get(role)):
            return None
        if header.wanted in _NAPARI:  # whose points may lie between slices
            text = str(round(float(text)))
        if not _INDEX.fullmatch(text) or (number := int(re.split("[.,]", text)[0]) - first) < 0:
            raise Refusal(f"its column {role} holds {text[:20]!r}, which is not the number of a frame or channel")
        return number

    frame = {axis: at for role, axis in _AXES.items() if (at := index(role)) is not None}
    if (at := index("slice", 1)) is not None:
        frame["Z" if frame else "frame"] = at
    if "frame" in frame and len(frame) > 1:  # beside another axis, it is the one that is left
        frame = {{"frame": "Z" if "T" in frame else "T"}.get(axis, axis): at for axis, at in frame.items()}
    image = "/".join(filter(None, (given.get("folder"), given["file"]))) if "file" in given else ""
    kind: Kind = "table"
    if header.wanted == _SIDES:
        shapes, kind = [[starts.box(*row)] for ring in rings for row in ring], "area"
    elif (drawn := given.get("shape-type", "").lower()) in ("line", "path"):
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
            image=image,
            numbering="order" if header.wanted in _NAPARI else "axes",
            channel=index("channel", "ch" in header.names and not header.names[0]),  # ImageJ counts from 1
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
