"""Write results, in the format that a file's name asks for."""

from __future__ import annotations  # keeps the signatures in help() short

import contextlib
import importlib
import io
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from fastsnake._inputs import one_of
from fastsnake.contour import Contour
from fastsnake.contours import Contours
from fastsnake.core.gaps import Image
from fastsnake.core.units import PixelSize
from fastsnake.io.files import identity, whole_file, write_files
from fastsnake.io.shapes.outline import About, Add, Outlined, Writer
from fastsnake.measurements import as_pixel_size, as_plane
from fastsnake.plane import Plane


class Format(NamedTuple):
    writers: dict[str, str]  # by extension; each is imported when it is needed
    ending: str  # of its name in a folder


_MASKS = {
    ".png": "painting.png_writer",
    ".tif": "painting.tiff_writer",
    ".tiff": "painting.tiff_writer",
    ".npy": "painting.npy_writer",
}
FORMATS = {
    "csv": Format({".csv": "table.writer"}, ".csv"),
    "json": Format({".json": "document.json_writer"}, ".json"),
    "geojson": Format({".geojson": "document.geojson_writer"}, ".geojson"),
    "roi": Format({".roi": "imagej.roi_writer"}, ".roi"),
    "zip": Format({".zip": "imagej.set_writer"}, "_RoiSet.zip"),
    "svg": Format({".svg": "pictures.svg_writer"}, ".svg"),
    "gif": Format({".gif": "pictures.animation_writer"}, ".gif"),
    "overlay": Format({".png": "pictures.overlay_writer"}, "_overlay.png"),
    "mask": Format(_MASKS, "_mask.png"),
    "labels": Format(_MASKS, "_labels.tif"),
    "table": Format({".csv": "report.writer"}, "_measurements.csv"),
}
EXTENSIONS = tuple(dict.fromkeys(extension for each in FORMATS.values() for extension in each.writers))
SERIES_EXTENSIONS = ".csv", ".json", ".geojson", ".zip", ".gif", ".tif", ".tiff"


def format_of(path: Path, chosen: str | None, is_many: bool) -> str:
    """Where the extension allows several, a word in the name may choose."""
    extension = path.suffix.lower()
    fitting = [name for name, each in FORMATS.items() if extension in each.writers]
    if not fitting:
        raise ValueError(
            f"{path.name} has no known extension; use one of {', '.join(EXTENSIONS)}, or end a folder's name with /"
        )
    if chosen is not None and one_of(chosen, "format", tuple(FORMATS)) not in fitting:
        raise ValueError(
            f"{path.name} cannot hold the format {chosen}, which needs {' or '.join(FORMATS[chosen].writers)}"
        )
    words = [
        {"masks": "mask", "label": "labels", "measurements": "table"}.get(word, word)
        for word in re.findall("[a-z]+", path.stem.lower())
    ]
    said = [word for word in words if word in fitting and word != "csv"]
    return chosen or (said[-1] if said else "labels" if fitting[0] == "mask" and is_many else fitting[0])


def require_for_series(path: Path) -> None:
    if path.suffix.lower() not in SERIES_EXTENSIONS:
        raise ValueError(f"{path.name} would hold one frame; for several use {', '.join(SERIES_EXTENSIONS)}")


def _writer_for(name: str, extension: str) -> Writer:
    module, _, function = FORMATS[name].writers[extension.lower()].partition(".")
    writer = getattr(importlib.import_module(f"fastsnake.io.shapes.{module}"), function)
    return partial(writer, as_labels=name == "labels") if module == "painting" else writer


def encoded(name: str, extension: str, outlined: Outlined, about: About) -> bytes:
    file = io.BytesIO()
    with _writer_for(name, extension)(file, about) as add:
        add(outlined)
    return file.getvalue()


@contextlib.contextmanager
def writing(outputs: dict[Path, str], about: About) -> Iterator[Add]:
    """Into each file in its format. None takes its name until all are complete."""
    with contextlib.ExitStack() as closing:
        files = {path: closing.enter_context(whole_file(path)) for path in outputs}
        adders = [
            closing.enter_context(_writer_for(outputs[path], path.suffix)(files[path], about)) for path in outputs
        ]
        yield lambda outlined: [add(outlined) for add in adders]


def save(
    path: str | os.PathLike[str],
    result: Contour | Contours | list[Contour],
    image: ArrayLike | Plane | None = None,
    *,
    format: str | None = None,
    pixel_size: PixelSize | str | float | None = None,
    overwrite: bool = False,
) -> None:
    """Write a result, whole or not at all.

    Parameters
    ----------
    path : str or path
        Its extension chooses the format: .csv, .json, .geojson, .roi, .zip (a ROI set), .svg, .png (an overlay),
        .gif (the evolution), or .tif or .npy (a mask, or for several contours a label image).
    result : Contour, or several of one image
    image : array or Plane, optional
        For pictures and the mean intensity. A `Plane` also brings its pixel size and its place in a stack.
    format : "mask", "labels", "overlay" or "table", optional
        Where the extension allows several. The word in the file's name does the same, as does "measurements".
    pixel_size : optional
        As for `measure`.
    overwrite : bool
        Whether to replace a file that has other contents.
    """
    path, contours = Path(path), as_contours(result)
    plane = as_plane(image)
    if plane:
        Image.of_result(plane.pixels, contours.shape)
    if plane and plane.path and identity(plane.path) == identity(path):
        raise ValueError(f"{path} is the image itself; choose another name")
    outlined = Outlined(contours, plane, as_pixel_size(pixel_size))
    about = About(plane.name if plane else "", getattr(result, "settings", {}))
    if not (content := encoded(format_of(path, format, len(contours) > 1), path.suffix, outlined, about)):
        raise ValueError("result has no points, and there is no empty ROI")
    write_files({path: content}, overwrite)


def as_contours(result: Contour | Contours | list[Contour]) -> Contours:
    if isinstance(result, Contours):
        return result
    every = tuple(result) if isinstance(result, list | tuple) else (result,)
    if not (every and all(isinstance(each, Contour) for each in every)):
        raise TypeError(f"result must be a Contour, or several; not {type(result).__name__}")
    if len({each.shape for each in every}) > 1:
        raise ValueError("result holds contours of images of different shapes; save them apart")
    return Contours(every, tuple(range(1, len(every) + 1)), every[0].shape)
