"""The layer that holds an image's outlines, and shapes from any layer."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastsnake.contour import Contour, Status
from fastsnake.contours import Contours
from fastsnake.io.files import identity
from fastsnake.io.saving import format_of, require_for_series, writing
from fastsnake.io.shapes.outline import About, Outlined
from fastsnake.kernels.compiler import Floats
from fastsnake.napari.handles import thinned
from fastsnake.napari.slices import Slice
from fastsnake.plot import COLOURS

_HOME = "fastsnake"  # the key, in a layer's metadata, of the image that it outlines
_TRANSFORMS = "scale", "translate", "rotate", "shear", "affine", "units"
_FEATURES = {"object": 0, "status": str(Status.UNPOLISHED), "confidence": np.nan}  # as for a shape that was drawn


class Shape(NamedTuple):
    where: Slice
    contour: Contour
    label: int  # 0 if it has none yet


def outlines_of(viewer: Any, image: Any) -> Any:
    """With the image's transform, so that its coordinates are the image's pixels."""
    for layer in viewer.layers:
        if layer.metadata.get(_HOME) == image.unique_id:
            return layer
    active = viewer.layers.selection.active
    layer = viewer.add_shapes(
        name=f"{image.name} outlines",
        ndim=image.ndim,
        **{name: getattr(image, name) for name in _TRANSFORMS},
        features={name: np.array([value])[:0] for name, value in _FEATURES.items()},
        feature_defaults=_FEATURES,
        metadata={_HOME: image.unique_id},
        face_color="transparent",
        edge_color=COLOURS[0],
    )
    for name in _TRANSFORMS:
        getattr(image.events, name).connect(lambda _, name=name: setattr(layer, name, getattr(image, name)))
    viewer.layers.selection.active = active
    return layer


def add(layer: Any, shapes: Sequence[Shape], width: float) -> None:
    labels = [shape.label or int(np.max(layer.features["object"].to_numpy(), initial=0)) + 1 for shape in shapes]
    layer.selected_data = set()
    layer.add(
        [where.raised(thinned(contour)) for where, contour, _ in shapes],
        shape_type=["polygon" if shape.contour.closed else "path" for shape in shapes],
        edge_color=[COLOURS[(label - 1) % len(COLOURS)] for label in labels],
        edge_width=width,
    )
    added, features = layer.features.index[-len(shapes) :], layer.features
    features.loc[added, "object"] = labels
    features.loc[added, "status"] = [str(shape.contour.status) for shape in shapes]
    features.loc[added, "confidence"] = np.array([shape.contour.confidence for shape in shapes], float)


def in_pixels(viewer: Any, image: Any, places: Floats) -> tuple[Slice, Floats]:
    """Of (n, k) places in the world. Axes that they lack are taken from the sliders."""
    if viewer.dims.ndisplay != 2:
        raise ValueError("switch to the 2D view first")
    full = np.tile(np.asarray(viewer.dims.point, float), (len(places), 1))
    full[:, -places.shape[1] :] = places
    corners = np.array([image.world_to_data(place) for place in full])
    where = Slice.through(image, corners, tuple(axis - viewer.dims.ndim for axis in viewer.dims.displayed))
    return where, where.flat(corners)


def shape_at(viewer: Any, image: Any, layer: Any, index: int) -> Shape:
    corners, kind, is_ours = np.asarray(layer.data[index], float), layer.shape_type[index], _HOME in layer.metadata
    if kind == "ellipse":  # given by the corners of its box
        angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
        corners = corners.mean(0) + np.c_[np.cos(angles), np.sin(angles)] @ (corners[[1, 3]] - corners[0]) / 2
    where, points = in_pixels(viewer, image, np.array([layer.data_to_world(corner) for corner in corners]))
    facts: Any = layer.features.iloc[index] if is_ours else _FEATURES
    confidence = None if np.isnan(facts["confidence"]) else float(facts["confidence"])
    contour = Contour(
        points, where.shape, Status(facts["status"]), 0, (), confidence, closed=kind not in ("line", "path")
    )
    return Shape(where, contour, int(facts["object"]))


def write(path: Path, shapes: Sequence[Shape], form: str | None) -> None:
    """The dialogue has asked before replacing a file."""
    home, by_slice = shapes[0].where, defaultdict[Slice, list[Shape]](list)
    if home.layer.source.path and identity(Path(home.layer.source.path)) == identity(path):
        raise ValueError(f"{path.name} is the image itself; choose another name")
    last = max(shape.label for shape in shapes)
    for shape in shapes:
        last += not shape.label
        by_slice[shape.where].append(shape._replace(label=shape.label or last))
    is_many = (
        max(map(len, by_slice.values())) > 1 or len({each.label for some in by_slice.values() for each in some}) > 1
    )
    form = format_of(path, form, is_many)
    # A stack of masks has a page for every slice.
    is_padded = form in ("mask", "labels") and path.suffix.lower().startswith(".tif")
    slices = list(home.every()) if is_padded else sorted(by_slice, key=lambda where: where.place)
    if len(slices) > 1:
        require_for_series(path)
    with writing({path: form}, About(home.layer.name, {"function": "napari"}, len(slices) > 1, is_many)) as add:
        for where in slices:
            contours, labels = (
                tuple(each.contour for each in by_slice[where]),
                tuple(each.label for each in by_slice[where]),
            )
            add(Outlined(Contours(contours, labels, where.shape), where.plane()))
