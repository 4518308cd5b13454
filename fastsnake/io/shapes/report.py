"""The table of measurements, with a row for each object."""

import codecs
import contextlib
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from fastsnake.io.shapes.outline import About, Add, Outlined, printable
from fastsnake.measurements import Measurements
from fastsnake.plane import frame_text

Row = dict[str, Any]
COLUMNS = "file", "frame", "channel", "object", "name", "status", "confidence", *Measurements._fields, "error"
HEADER = ",".join(COLUMNS).encode() + b"\n"


def rows_of(outlined: Outlined, file: str) -> list[Row]:
    frame, channel = frame_text(outlined.frame), outlined.plane and outlined.plane.channel
    place = {"file": file, "frame": int(frame) if frame.isdecimal() else frame or None, "channel": channel}
    rows = [
        place
        | {"object": label, "name": name or None, "status": contour.status, "confidence": contour.confidence}
        | sizes._asdict()
        for (label, name, contour), sizes in zip(outlined.objects(), outlined.measurements, strict=True)
    ]
    return [dict.fromkeys(COLUMNS) | row for row in rows or [place | {"status": "no_object"}]]


def failure_row(file: str, error: str) -> Row:
    return dict.fromkeys(COLUMNS) | {"file": file, "status": "error", "error": error}


def csv_of(rows: Iterable[Row], columns: Sequence[str] = COLUMNS) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        [_cell(row[column]) for column in columns] for row in rows
    )
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would take these for the start of a formula
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
    return float(f"{value:.8g}") if isinstance(value, float) else value


def marked(table: bytes) -> bytes:
    """Without the mark, Excel would misread other letters than ASCII's."""
    return codecs.BOM_UTF8 * (not table.isascii()) + table


def is_extended_by(old: bytes, lines: bytes) -> bool:
    """Whether `old` is a table of ours whose every result is among these lines."""
    header, *rows = old.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True) or [b""]
    return header == HEADER and {row for row in rows if row.endswith(b',""\n') or b',"error",' not in row} <= {
        *lines.splitlines(keepends=True)
    }


def amended(old: bytes, lines: bytes) -> bytes | None:
    """A table of ours with these lines in place of its own for the same frame; None if it has none."""
    header, *rows = old.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True) or [b""]
    places = [next(csv.reader([row.decode(errors="replace")]), [])[:3] for row in (lines.splitlines()[0], *rows)]
    if header != HEADER or places[0] not in places[1:]:
        return None
    first, kept = (
        places.index(places[0], 1) - 1,
        [row for row, place in zip(rows, places[1:], strict=True) if place != places[0]],
    )
    return b"".join([*kept[:first], lines, *kept[first:]])


@contextlib.contextmanager
def writer(file: BinaryIO, about: About) -> Iterator[Add]:
    def add(outlined: Outlined) -> None:
        lines = csv_of(rows_of(outlined, outlined.plane.name if outlined.plane else about.source))
        file.write(lines if file.tell() else marked(HEADER + lines))

    yield add
