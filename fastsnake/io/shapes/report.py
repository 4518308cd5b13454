"""The table of measurements, with a row for each object."""

import codecs
import contextlib
import csv
import io
from collections.abc import Iterable, Iterator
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


def lines_of(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        [_cell(row[column]) for column in COLUMNS] for row in rows
    )
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would take these for the start of a formula
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
    return float(f"{value:.8g}") if isinstance(value, float) else value


def headed(lines: bytes) -> bytes:
    """Without the mark, Excel would misread other letters than ASCII's."""
    return codecs.BOM_UTF8 * (not lines.isascii()) + HEADER + lines


def is_extended_by(old: bytes, lines: bytes) -> bool:
    """Whether `old` is a table of ours whose every result is among these lines."""
    header, *rows = old.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True) or [b""]
    return header == HEADER and {row for row in rows if row.endswith(b',""\n') or b',"error",' not in row} <= {
        *lines.splitlines(keepends=True)
    }


@contextlib.contextmanager
def writer(file: BinaryIO, about: About) -> Iterator[Add]:
    def add(outlined: Outlined) -> None:
        lines = lines_of(rows_of(outlined, outlined.plane.name if outlined.plane else about.source))
        file.write(lines if file.tell() else headed(lines))

    yield add
