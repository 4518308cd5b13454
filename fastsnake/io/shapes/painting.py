"""Write masks and label images. A pixel belongs to the outline that holds its centre."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastsnake.core.units import ratio
from fastsnake.io.files import MARK
from fastsnake.io.shapes.outline import About, Add, Outlined


def _painted(outlined: Outlined, as_labels: bool) -> NDArray[Any]:
    values = [label if as_labels else 255 for label, _ in outlined.objects()]
    return outlined.contours._painted(np.min_scalar_type(max(values, default=0)).type, values)


@contextlib.contextmanager
def png_writer(file: BinaryIO, _: About, as_labels: bool) -> Iterator[Add]:
    from fastsnake.io.shapes.pictures import marked_png

    def add(outlined: Outlined) -> None:
        if (image := _painted(outlined, as_labels)).itemsize > 2:
            raise ValueError("a PNG holds labels up to 65,535; use .tif")
        file.write(marked_png(image))

    yield add


@contextlib.contextmanager
def npy_writer(file: BinaryIO, _: About, as_labels: bool) -> Iterator[Add]:
    yield lambda outlined: np.save(file, _painted(outlined, as_labels))


@contextlib.contextmanager
def tiff_writer(file: BinaryIO, about: About, as_labels: bool) -> Iterator[Add]:
    """A page for each frame; those before a track began are blank."""
    import tifffile

    pages = itertools.count()

    def add(outlined: Outlined) -> None:
        size, options = outlined.scale, dict[str, Any]()
        across, down = (ratio("cm", size.unit) / side for side in (size.width, size.height))
        if 1e-6 < min(across, down) <= max(across, down) < 4e9:
            options = {"resolution": (across, down), "resolutionunit": "CENTIMETER"}
        elif size.height != size.width:
            options = {"resolution": (size.height / size.width, 1), "resolutionunit": "NONE"}
        options |= {"compression": "zlib", "compressionargs": {"level": 1}, "metadata": None, "software": MARK}
        image = _painted(outlined, as_labels)
        while about.is_series and next(pages) < outlined.index:
            tiff.write(np.zeros_like(image), **options)
        tiff.write(image, **options)

    with tifffile.TiffWriter(tifffile.FileHandle(file, name="labels.tif")) as tiff:
        yield add
