"""Read a start: a table of points, or a picture of a mask."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake.io.images import read_image

_HEADERS = ("row", "col"), ("row", "column"), ("y", "x")
_SEPARATORS = "\t;,| "


def read_start(path: Path) -> NDArray[Any]:
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return _points(path.read_text("utf-8-sig", errors="replace").splitlines())
    picture = np.atleast_3d(read_image(path))
    if picture.shape[2] in (2, 4) and np.ptp(picture[..., -1]):  # painted on a clear layer
        return picture[..., -1] > picture[..., -1].max() / 2
    mask = picture[..., : 3 if picture.shape[2] > 2 else 1].max(2)
    if not mask.any() or mask[mask != 0].min() != mask.max():
        raise ValueError("a mask needs black and just one other shade, which JPEG does not keep; save it as PNG")
    return mask


def _points(lines: list[str]) -> NDArray[np.float64]:
    """(row, column) from the lines under the header. Other columns, and lines above it, are passed over."""
    first, separator, places = _header(lines)
    points, width = [], len(_cells(lines[first - 1], separator))
    decimal = "." if separator == "," else ","
    for number, line in enumerate(lines[first:], first + 1):
        if not any(cells := _cells(line, separator)):
            continue
        if any(cells[width:]):
            raise ValueError(f"line {number} has more cells than the header; with decimal commas, separate them by ;")
        try:
            points.append([float(cells[place].replace(decimal, ".").replace("−", "-")) for place in places])
        except (ValueError, IndexError):
            raise ValueError(f"line {number} lacks a number for the row or the column: {line[:60]!r}") from None
        if not np.isfinite(points[-1]).all():
            raise ValueError(f"line {number} holds a number that is not finite: {line[:60]!r}")
    if not points:
        raise ValueError("it has no points under its header")
    return np.array(points)


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))]


def _header(lines: list[str]) -> tuple[int, str, list[int]]:
    """The index of the line after it, its separator, and the places of the row and the column."""
    for index, line in enumerate(lines[:100]):
        for separator in _SEPARATORS:
            names = [re.sub(r"\s*[(\[](px|pixels?)[)\]]$", "", cell.lower()) for cell in _cells(line, separator)]
            for header in _HEADERS:
                if all(names.count(name) == 1 for name in header):
                    return index + 1, separator, [names.index(name) for name in header]
    raise ValueError("it has no header to say which number is which; put row,col or x,y above them, and save as UTF-8")
