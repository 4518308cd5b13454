"""What the commands print, and the code that they exit with."""

import contextlib
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import typer


class Printer(contextlib.AbstractContextManager["Printer"]):
    """Sentences, or one JSON list that grows as results come. Errors go to standard error either way."""

    def __init__(self, as_json: bool, strict: bool) -> None:
        self._as_json, self._strict, self._lead = as_json, strict, "["
        self.failures, self._is_converged = 0, True

    def say(self, text: str) -> None:
        if not self._as_json:
            print(text)

    def rows(self, rows: Iterable[dict[str, Any]], files: Iterable[Path] = ()) -> None:
        outputs = list(map(str, files))
        for row in rows:
            self._is_converged &= row["status"] == "converged"
            if self._as_json:
                print(self._lead, json.dumps(row | {"outputs": outputs}), sep="\n", end="")
                self._lead = ","

    def fail(self, text: str) -> None:
        self.failures += 1
        print(f"error: {text}", file=sys.stderr)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            if self._as_json:
                print("[]" if self._lead == "[" else "\n]")
            raise typer.Exit(1 if self.failures else 3 if self._strict and not self._is_converged else 0)


def note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def listed(paths: Iterable[Path]) -> str:
    *others, last = map(str, paths)
    return f"{', '.join(others)} and {last}" if others else last
