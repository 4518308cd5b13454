"""Read starts and prompts."""

from __future__ import annotations  # keeps the signatures in help() short

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from fastsnake.io.files import open_ordinary
from fastsnake.io.images import read_plane
from fastsnake.io.shapes import document, imagej, masks, table
from fastsnake.io.shapes.outline import MOST_BYTES, Outline
from fastsnake.io.stacks.axes import Frame
from fastsnake.io.stacks.stack import library_faults

READERS: dict[str, Callable[[BinaryIO], list[Outline]]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], table.read),
    **dict.fromkeys([".json", ".geojson"], document.read),
    ".roi": imagej.read_roi,
    ".zip": imagej.read_set,
}


def read_outlines(
    path: str | os.PathLike[str], *, frame: Frame = None, background: masks.Background = None
) -> list[Outline]:
    """Every shape in an ImageJ ROI or ROI set, GeoJSON, our JSON, a CSV, Cellpose's text, or a mask or label image.

    Parameters
    ----------
    path : str or path
    frame : optional
        Of a stack of masks, as for `read_plane`.
    background : int or str, optional
        Of a mask: its background's value, or a colour such as "white". It is needed only if the mask leaves a doubt.
    """
    return outlines_in(path, frame, background)


def outlines_in(
    path: str | os.PathLike[str],
    frame: Frame = None,
    background: masks.Background = None,
    is_image: Callable[[str], bool] = lambda _: False,
) -> list[Outline]:
    """`is_image` knows the names of images, by which a table's column of them is found whatever its heading."""
    if (reader := READERS.get(Path(path).suffix.lower())) is None:
        return masks.read(read_plane(path, frame=frame), background)
    with open_ordinary(path, MOST_BYTES) as file, library_faults():
        return table.read(file, is_image) if reader is table.read else reader(file)
