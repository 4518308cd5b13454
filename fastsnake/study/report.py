"""What a study hands back: its rows as CSV, and one page of HTML."""

import base64
import dataclasses
import datetime
import importlib.metadata
import math
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from llvmlite import binding

from fastsnake.io.files import write_files
from fastsnake.io.shapes.outline import printable
from fastsnake.io.shapes.report import table_of
from fastsnake.study.charts import Picture

_PACKAGES = {"fastsnake": "fastsnake", "numba": "numba", "numpy": "numpy", "skimage": "scikit-image", "scipy": "scipy"}
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 76em; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.8em 0 0.2em } p { margin: 0.3em 0; color: #555 } .note { color: #a40 }
div { display: flex; flex-wrap: wrap; gap: 0.8em; margin-top: 0.8em; overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: 0.25em 0.8em; border-bottom: 1px solid #ddd; text-align: right }
td:first-child, th:first-child, .facts td { text-align: left }
figure { margin: 0; width: 10em } figcaption { font-size: 0.85em; overflow-wrap: anywhere } img { max-width: 100% }
"""


def figure(value: float | None) -> str:
    """Three digits, and at most three decimals."""
    if value is None:
        return ""
    return f"{value:,.{min(max(2 - math.floor(math.log10(abs(round(value, 3)) or 1e-9)), 0), 3)}f}"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        """As Markdown, with its columns lined up."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = self.header, ["-" * width for width in widths], *self.rows
        return "\n".join(f"| {' | '.join(map(str.ljust, map(printable, line), widths))} |" for line in lines)


class Part(NamedTuple):
    title: str
    text: str
    table: Table | None = None
    pictures: Callable[[], list[Picture]] = list  # drawn only for the page


@dataclasses.dataclass(eq=False, repr=False)
class Report:
    """Printing it gives the summary and the notes.

    Attributes
    ----------
    title : str
    rows : list of dict
        One for each case and method, as in the CSV.
    facts : dict
        The seeds and tuned settings.
    notes : list of str
        What was left out, and why.
    """

    title: str
    rows: list[dict[str, Any]]
    parts: list[Part]
    facts: dict[str, Any]
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join([str(self.parts[0].table), *(f"note: {note}" for note in self.notes)])

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> tuple[Path, Path]:
        """Write PATH.csv and PATH.html, which needs Matplotlib. Returns their paths."""
        table, page = files_for(Path(path))
        columns = list(self.rows[0])
        write_files(
            {
                table: table_of(self.rows, columns),
                page: self.html().encode(),
            },
            overwrite,
        )
        return table, page

    def html(self) -> str:
        """With its pictures inside it, and no scripts."""
        page = ElementTree.Element("html", lang="en")
        head, body = _add(page, "head"), _add(page, "body")
        _add(head, "meta", charset="utf-8")
        _add(head, "meta", name="viewport", content="width=device-width")
        _add(head, "title", self.title)
        _add(head, "style").text = _STYLE
        _add(body, "h1", self.title)
        for note in self.notes:
            _add(body, "p", note).set("class", "note")
        for part in self.parts:
            _add_part(body, part)
        facts = [[name, str(value)] for name, value in (self.facts | surroundings()).items()]
        _add_part(body, Part("To repeat it", "", Table([], facts)))
        return "<!DOCTYPE html>\n" + ElementTree.tostring(page, "unicode", method="html")


def files_for(path: Path) -> tuple[Path, Path]:
    stem = path.stem if path.suffix.lower() in (".csv", ".html") else path.name
    return path.with_name(f"{stem}.csv"), path.with_name(f"{stem}.html")


def surroundings() -> dict[str, str]:
    versions = [
        f"{name} {importlib.metadata.version(name)}" for module, name in _PACKAGES.items() if module in sys.modules
    ]
    versions += [f"OpenCV {sys.modules['cv2'].__version__}"] if sys.modules.get("cv2") else []
    features = [
        name
        for name, is_there in binding.get_host_cpu_features().items()
        if is_there and name in ("avx2", "avx512f", "neon", "sve")
    ]
    processor = f"{platform.machine()} {binding.get_host_cpu_name()}"
    return {
        "Versions": ", ".join([f"Python {platform.python_version()}", *versions]),
        "Hardware": f"{os.cpu_count()} cores, {processor} ({', '.join(features)}), {platform.system()}",
        "Date": datetime.date.today().isoformat(),
    }


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    child = ElementTree.SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
    child.text = printable(text)
    return child


def _add_part(body: ElementTree.Element, part: Part) -> None:
    _add(body, "h2", part.title)
    _add(body, "p", part.text)
    if part.table:
        table = _add(_add(body, "div"), "table")
        table.set("class", "" if part.table.header else "facts")
        for tag, cells in ("th", part.table.header), *(("td", row) for row in part.table.rows):
            row = _add(table, "tr")
            for cell in cells:
                _add(row, tag, cell)
    shelf = _add(body, "div")
    for content, media_type, caption in part.pictures():
        home = shelf if "svg" in media_type else _add(shelf, "figure")
        _add(home, "img", src=f"data:{media_type};base64,{base64.b64encode(content).decode()}", alt=caption)
        if home is not shelf:
            _add(home, "figcaption", caption)
