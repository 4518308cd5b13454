"""The table of measurements, with a row for each object."""

import codecs
import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from fastsnake.io.shapes.outline import About, Add, Outlined, printable
from fastsnake.measurements import Measurements
from fastsnake.plane import frame_text

Row = dict[str, Any]
COLUMNS = "file", "frame", "channel", "object", "name", "status", "confidence", *Measurements._fields[:-1], "error"
_TEXTS = "file", "name", "status", "unit", "error", "class", "note"
# These follow, if any row has them.
OPTIONAL = re.compile(r"class|mean_channel_\d+|note")
_FORMULA = r"\s*[=+@-]"  # a spreadsheet would take text that starts like this for one


def rows_of(outlined: Outlined, file: str) -> list[Row]:
    frame, channel = frame_text(outlined.frame), outlined.plane and outlined.plane.channel
    place: Row = {"file": file, "frame": int(frame) if frame.isdecimal() else frame or None, "channel": channel}
    rows = []
    for (label, contour), sizes in zip(outlined.objects(), outlined.measurements, strict=True):
        row = place | {"object": label, "name": contour.name or None, "status": str(contour.status)}
        row |= {"confidence": contour.confidence} | sizes._asdict()
        means = sizes.channel_means
        del row["channel_means"]
        row |= {"class": contour.classification} if contour.classification else {}
        rows.append(row | {f"mean_channel_{index}": mean for index, mean in enumerate(means) if len(means) > 1})
    notes = {"note": outlined.note} if outlined.note else {}
    return [dict.fromkeys(COLUMNS) | row | notes for row in rows or [place | {"status": "no_object"}]]


def failure_row(file: str, error: str) -> Row:
    return dict.fromkeys(COLUMNS) | {"file": file, "status": "error", "error": error}


def columns_of(rows: Iterable[Row]) -> list[str]:
    others = {column for row in rows for column in row if column not in COLUMNS}
    return [*COLUMNS, *sorted(others, key=lambda column: (column[0], len(column), column))]


def table_of(rows: Sequence[Row], columns: Sequence[str] | None = None) -> bytes:
    columns = columns or columns_of(rows)
    return marked(",".join(columns).encode() + b"\n" + csv_of(rows, columns))


def csv_of(rows: Iterable[Row], columns: Sequence[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        [_cell(row.get(column)) for column in columns] for row in rows
    )
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    return as_text(value) if isinstance(value, str) else float(f"{value:.8g}") if isinstance(value, float) else value


def as_text(text: str) -> str:
    return "'" * bool(re.match(_FORMULA, text)) + printable(text)


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell[1:]) else cell


def marked(table: bytes, to_come: str = "") -> bytes:
    """Without the mark, Excel would misread other letters than ASCII's."""
    return codecs.BOM_UTF8 * (not (table.isascii() and to_come.isascii())) + table


def rows_in(table: bytes) -> list[Row] | None:
    """Of a table of ours, even if it has been edited since; None for any other file."""
    lines = io.StringIO(table.decode("utf-8-sig", errors="replace"), newline="")
    try:
        reader = csv.DictReader(
            lines, delimiter=csv.Sniffer().sniff(lines.readline(1 << 16), ",;\t").delimiter, restkey=""
        )
        lines.seek(0)
        headings = {*(reader.fieldnames or ())}
        if not {"file", "status"} <= headings or 2 * len(headings & {*COLUMNS}) < len(COLUMNS):
            return None
        return [
            {column: _value(column, str(cell or "")) for column, cell in row.items()}
            for row in reader
            if any(row.values())
        ]
    except csv.Error:
        return None


def _value(column: str, cell: str) -> Any:
    if column not in _TEXTS:
        with contextlib.suppress(ValueError):
            return int(cell) if column in ("frame", "channel", "object") else float(cell.replace(",", "."))
    return from_text(cell) or None


@contextlib.contextmanager
def writer(file: BinaryIO, about: About) -> Iterator[Add]:
    """The columns of a series are settled by `about` and its first frame."""
    columns = list[str]()

    def add(outlined: Outlined) -> None:
        rows = rows_of(outlined, outlined.plane.name if outlined.plane else about.source)
        if columns:
            file.write(csv_of(rows, columns))
        else:
            columns.extend(columns_of([*rows, *({"class": ""} for each in about.sample if each.classification)]))
            file.write(table_of(rows, columns))

    yield add
