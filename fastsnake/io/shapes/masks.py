"""Masks and label images. A pixel belongs to the outline that holds its centre."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastsnake._many.labels import outlines_of
from fastsnake.contour import Contour, Status
from fastsnake.io.files import MARK
from fastsnake.io.shapes.outline import About, Add, Outline, Outlined
from fastsnake.plane import METRES, Plane

_MOST_LONE = 0.1  # pixels unlike all four neighbours, for each change along a row


def labels_in(plane: Plane) -> NDArray[Any]:
    """Whole numbers, with 0 for the background. Colours are numbered in order."""
    picture = np.atleast_3d(plane.values)
    if picture.shape[2] in (2, 4) and plane.indices is None:  # painted on a clear layer
        return picture[..., -1] > picture[..., -1].max() / 2
    values = picture[..., 0] if picture.shape[2] == 1 else _numbered(picture[..., :3])
    is_paint = picture.shape[2] > 1 or plane.indices is not None  # whose background may be any colour
    if plane.indices is not None and picture.shape[2] > 1 and values.max() > 1:  # more than one colour on black
        values = plane.indices
    rim = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    low, high = values.min(), values.max()
    if ((values == low) | (values == high)).all():
        is_inverted = low < high and (rim == high).mean() > 0.9
        return values == low if is_inverted else (values == high) & (high != 0)
    changes, steps = values[:, 1:] != values[:, :-1], values[1:] != values[:-1]
    lone = changes[1:-1, 1:] & changes[1:-1, :-1] & steps[1:, 1:-1] & steps[:-1, 1:-1]
    if np.count_nonzero(lone) > _MOST_LONE * np.count_nonzero(changes):
        raise ValueError("it has soft edges or noise, as a JPEG or a photograph has; a mask needs one value an object")
    ground = np.median(rim)
    if is_paint and ground and (rim == ground).mean() > 0.5:
        return np.where(values == ground, 0, np.where(values == 0, int(high) + 1, values.astype(np.int64)))
    return values


def _numbered(picture: NDArray[Any]) -> NDArray[Any]:
    packed = picture.astype(np.int64) @ (1 << 32, 1 << 16, 1)[: picture.shape[2]]
    return np.searchsorted(np.unique(np.append(packed, 0)), packed)


def read(plane: Plane) -> list[Outline]:
    labels = labels_in(plane)
    shape, outlines = (labels.shape[0], labels.shape[1]), []
    for label, by_axis in outlines_of(labels, shape):
        contour = Contour(by_axis.T.copy(), shape, Status.UNPOLISHED, 0)
        outlines.append(
            Outline(contour.points, "area", "", None if labels.dtype == bool else label, plane.frame, contour)
        )
    return outlines


def _painted(outlined: Outlined, as_labels: bool) -> NDArray[Any]:
    values = [label if as_labels else 255 for label, _, _ in outlined.objects()]
    return outlined.contours._painted(np.min_scalar_type(max(values, default=0)).type, values)


@contextlib.contextmanager
def png_writer(file: BinaryIO, _: About, as_labels: bool) -> Iterator[Add]:
    from fastsnake.io.shapes.pictures import noted_png

    def add(outlined: Outlined) -> None:
        if (image := _painted(outlined, as_labels)).itemsize > 2:
            raise ValueError("a PNG holds labels up to 65,535; use .tif")
        file.write(noted_png(image))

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
        across, down = (METRES["cm"] / METRES.get(size.unit, np.inf) / side for side in (size.width, size.height))
        if 1e-6 < min(across, down) <= max(across, down) < 4e9:
            options = {"resolution": (across, down), "resolutionunit": "CENTIMETER"}
        options |= {"compression": "zlib", "compressionargs": {"level": 1}, "metadata": None, "software": MARK}
        image = _painted(outlined, as_labels)
        while about.is_series and next(pages) < outlined.index:
            tiff.write(np.zeros_like(image), **options)
        tiff.write(image, **options)

    with tifffile.TiffWriter(tifffile.FileHandle(file, name="labels.tif")) as tiff:
        yield add
