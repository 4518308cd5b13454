"""A folder's tables, which are derived from its records.

Rows that no record accounts for, such as those written before there were records, are carried over.
"""

import contextlib
import itertools
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastsnake.cli.options import cause_of
from fastsnake.cli.printing import Printer, note
from fastsnake.cli.records import FOLDER, Record, Records, located
from fastsnake.io.files import identity, partial_files, whole_file
from fastsnake.io.shapes import report
from fastsnake.io.shapes.outline import printable
from fastsnake.io.shapes.report import Row

_MOST_TRIES = 100


class Table:
    """A file as it stands, beside the records."""

    def __init__(self, path: Path, records: Records) -> None:
        self.path, self._records = path, records
        self._content, changed = (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else (b"", 0)
        rows = report.rows_in(self._content) if self._content else None if os.path.lexists(path) else []
        self.is_ours = rows is not None
        # Whether to write it anew would lose something that a person has put there.
        own_rows = [
            dict.fromkeys(report.COLUMNS) | {name: row[name] for name in row if _is_our_column(name)}
            for row in rows or ()
        ]
        self.is_edited = rows != own_rows or not all(row["status"] for row in own_rows)
        by_file, by_image = defaultdict[str, list[Record]](list), defaultdict[Path, list[Record]](list)
        for record in records.by_stem.values():
            by_image[records.path_of(record.image)].append(record)
            for text in {record.file, record.former_file or record.file}:
                by_file[printable(text)].append(record)
        groups = defaultdict[tuple[str, object, object], list[Row]](list)
        for row in own_rows:
            if row["file"] and row["status"]:
                groups[row["file"], *place_of(row)].append(row)
        self.listed, self.carried = set[str](), defaultdict[Path, list[Row]](list)
        for (file, *place), group in groups.items():
            image = None if file in by_file else self._image_of(file)
            known, is_error = by_image[image] if image else by_file[file], group[0]["status"] == "error"
            own = [each for each in known if is_error or (each.key and [*place_of(each.rows[0])] == place)]
            self.listed.update(each.stem for each in own)
            if own and not is_error:
                self.is_edited |= not any(
                    records.is_newer(each, changed) or are_alike(group, each.rows) for each in own
                )
            elif not own and (not is_error or self._image_of(file).exists()):
                self.carried[image or records.path_of(known[0].image)] += group

    def _image_of(self, file: str) -> Path:
        """The command may have been given in another folder, most likely that of the results or the one above."""
        bases = Path(), self._records.folder, self._records.folder.parent
        return located(next((base / file for base in bases if os.path.lexists(base / file)), Path(file)))

    def set_aside(self) -> None:
        """So that what a person has put in it is not lost."""
        names = (self.path.with_stem(f"{self.path.stem}_edited{number or ''}") for number in itertools.count())
        kept = self.path.rename(next(each for each in names if not each.exists()))
        note(f"{self.path} has been edited, and is kept as {kept}")
        self._content = b""

    def renew(self, records: Iterable[Record], is_whole: bool) -> bool:
        """With every record, or those that belong to it. Returns whether it has changed."""
        text = self._records.text_of(self.path)
        chosen = [each for each in records if is_whole or each.stem in self.listed or text in each.tables]
        blocks = [(each.rank, order_of(self._records.path_of(each.image)), _rows_of(each)) for each in chosen]
        blocks += [(0, order_of(image), rows) for image, rows in self.carried.items()]
        blocks.sort(key=lambda block: (*block[:2], [(len(text), text) for text in map(str, place_of(block[2][0]))]))
        content = report.table_of([row for *_, rows in blocks for row in rows])
        for path in partial_files(self.path):  # a run that is writing one tries again
            path.unlink(missing_ok=True)
        if content != self._content:
            with whole_file(self.path, str(os.getpid())) as file:
                file.write(content)
        return content != self._content


class Tables:
    """`named` is the user's choice, and `usual` the folder's table, which has every record."""

    def __init__(self, records: Records, named: Path | None, usual: Path | None, overwrite: bool) -> None:
        self._records, self._named, self._usual, self._overwrite = records, named, usual, overwrite
        if named and named.suffix.lower() != ".csv":
            raise ValueError(f"--table takes NAME.csv, not {named}")
        tables = [Table(path, records) for path in (named, usual) if path]
        if named and tables[0].is_edited and not (overwrite and named.is_file()):
            raise ValueError(f"{named} exists, and holds more than results; choose another name, or pass --overwrite")
        self.carried = {image: rows for table in tables for image, rows in table.carried.items()}
        self.is_edited, self._tables = any(table.is_edited for table in tables), {table.path: table for table in tables}

    def have_rows_of(self, record: Record) -> bool:
        for path in filter(None, (self._usual, *map(self._records.path_of, record.tables))):
            table = self._tables[path] = self._tables.get(path) or Table(path, self._records)
            if record.stem in table.listed or table.is_edited:
                return True
        return False

    def renew(self, is_wanted: bool, failed: set[str], inputs: Iterable[Path], printer: Printer) -> None:
        """`failed` is this run's. Other runs may be at work too, so the last look must show no change."""
        taken, written = {identity(path) for path in inputs if path.suffix.lower() == ".csv"}, dict[Path, None]()
        try:
            self._records.refresh()
            for _ in range(_MOST_TRIES):
                with contextlib.suppress(FileNotFoundError):
                    records = self._current(failed)
                    for table, is_whole in self._due(records, is_wanted, taken):
                        if (
                            table.renew(records, is_whole)
                            or table.path == self._named
                            or (is_wanted and not self._named)
                        ):
                            written[table.path] = None
                    if not self._records.refresh():
                        break
        except OSError as error:
            printer.fail(cause_of(error))
        for path in written:
            printer.say(f"The measurements are in {path}")

    def _current(self, failed: set[str]) -> list[Record]:
        """An earlier failure is no longer listed once its image has gone, or has succeeded in another way."""
        every = [each for each in self._records.by_stem.values() if each.rows]
        done = {each.image for each in every if each.key}
        return [
            each
            for each in every
            if each.key
            or each.image in failed
            or (each.image not in done and self._records.path_of(each.image).exists())
        ]

    def _due(self, records: list[Record], is_wanted: bool, inputs: set[str]) -> Iterator[tuple[Table, bool]]:
        """Each table to renew, and whether it has every record."""
        links = {link for each in records for link in each.tables.items()}
        earlier = (self._records.path_of(text) for text, home in sorted(links) if not self._is_a_copy(text, home))
        others = {identity(path): path for path in (*earlier, self._named) if path}
        if usual := self._usual:
            is_named = others.pop(identity(usual), None) is not None
            numbered = (usual.with_stem(f"{usual.stem}_{number}") for number in itertools.count(2))
            first = table = Table(usual, self._records)
            if is_named or (not self._named and (is_wanted or len(records) > 1)) or (first.is_ours and usual.exists()):
                if first.is_edited and self._overwrite and usual.is_file() and identity(usual) not in inputs:
                    first.set_aside()
                else:
                    while table.is_edited or identity(table.path) in inputs:
                        table = Table(next(numbered), self._records)
                table.carried = first.carried | table.carried
                yield table, True
            others |= {identity(path): path for path in itertools.takewhile(Path.exists, numbered)}
        for key, path in others.items():
            table = Table(path, self._records)
            if path == self._named and table.is_edited:
                table.set_aside()
            if path == self._named or (path.exists() and not table.is_edited and key not in inputs):
                yield table, False
            elif path.exists():
                note(f"{path} has been edited or is an input, and so is not renewed")

    def _is_a_copy(self, table: str, home: str) -> bool:
        """Of a folder that a table outside it belongs to."""
        folder = self._records.folder
        return table.startswith("../") and home != folder.name and (folder.parent / home / FOLDER).is_dir()


def _is_our_column(name: str) -> bool:
    return name in report.COLUMNS or bool(report.OPTIONAL.fullmatch(name))


def _rows_of(record: Record) -> list[Row]:
    failure = {"note": f"this is an earlier result; the latest run failed: {record.failure}"} if record.failure else {}
    return [row | {"file": record.file} | failure for row in record.rows]


def order_of(image: Path) -> tuple[str, ...]:
    return image.parts


def place_of(row: Row) -> tuple[object, object]:
    return row["frame"], row["channel"]


def are_alike(old: list[Row], new: list[Row]) -> bool:
    """Whether the new rows say all that the old ones do, to the digits that a table keeps."""

    def agree(first: object, second: object) -> bool:
        if isinstance(first, float | int) and isinstance(second, float | int):
            return math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-9)
        return first is None or printable(str(first)) == printable(str(second))

    return len(old) == len(new) and all(
        agree(value, other.get(column))
        for row, other in zip(old, new, strict=True)
        for column, value in row.items()
        if column not in ("file", "note")
    )
