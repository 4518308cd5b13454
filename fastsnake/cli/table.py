"""Where a batch's table goes, without losing an earlier one."""

import itertools
from pathlib import Path

from fastsnake.cli.options import cause_of
from fastsnake.cli.printing import Printer
from fastsnake.io.files import identity, write_files
from fastsnake.io.shapes import report


class Table:
    """`named` is the user's choice, and `usual` the folder's table, which is written if it is wanted."""

    def __init__(
        self, named: Path | None, usual: Path | None, is_wanted: bool, overwrite: bool, inputs: list[Path]
    ) -> None:
        self._named, self._usual, self._is_wanted, self._overwrite = named, usual, is_wanted, overwrite
        self._inputs = {identity(path) for path in inputs if path.suffix.lower() == ".csv"}
        if named and named.suffix.lower() != ".csv":
            raise ValueError(f"--table takes NAME.csv, not {named}")
        if named and named.exists() and not (named.is_file() and (overwrite or report.HEADER in named.read_bytes())):
            raise ValueError(f"{named} exists; choose another name, or pass --overwrite")

    def write(self, lines: bytes, printer: Printer) -> None:
        try:
            if planned := self._planned(lines):
                path, lines = planned
                write_files({path: report.marked(report.HEADER + lines)}, self._is_free(path, lines))
                printer.say(f"The measurements are in {path}")
        except OSError as error:
            printer.fail(cause_of(error))

    def _planned(self, lines: bytes) -> tuple[Path, bytes] | None:
        if self._named or not (usual := self._usual):
            return (self._named, lines) if self._named else None
        if self._is_wanted:
            numbered = (usual.with_stem(f"{usual.stem}_{number}") for number in itertools.count(2))
            return next(path for path in itertools.chain([usual], numbered) if self._is_free(path, lines)), lines
        # One image of an earlier batch is done again.
        renewed = report.amended(usual.read_bytes(), lines) if self._overwrite and usual.is_file() else None
        return None if renewed is None else (usual, renewed)

    def _is_free(self, path: Path, lines: bytes) -> bool:
        """An earlier table is replaced unasked only if no result is lost."""
        if identity(path) in self._inputs:
            return False
        return not path.exists() or (
            path.is_file() and (self._overwrite or report.is_extended_by(path.read_bytes(), lines))
        )
