"""The layer that holds an image's outlines, and shapes from any layer."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastsnake.contour import Contour, Status
from fastsnake.contours import Contours
from fastsnake.core.rings import parted
from fastsnake.core.units import ratio
from fastsnake.io.files import identity
from fastsnake.io.saving import format_of, require_for_series, writing
from fastsnake.io.shapes.curves import inscribed_ellipse
from fastsnake.io.shapes.outline import About, Outlined
from fastsnake.kernels.compiler import Floats
from fastsnake.napari.handles import thinned
from fastsnake.napari.slices import Slice
from fastsnake.plot import COLOURS

_HOME = "fastsnake"  # the key, in a layer's metadata, of the image that it outlines
_TRANSFORMS = "scale", "translate", "rotate", "shear", "affine", "units"
# As for a shape that was drawn.
_FEATURES = {"object": 0, "name": "", "class": "", "status": str(Status.UNPOLISHED), "confidence": np.nan}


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
    features.loc[added, "name"] = [shape.contour.name for shape in shapes]
    features.loc[added, "class"] = [shape.contour.classification for shape in shapes]
    features.loc[added, "status"] = [str(shape.contour.status) for shape in shapes]
    features.loc[added, "confidence"] = np.array([shape.contour.confidence for shape in shapes], float)


def in_pixels(viewer: Any, image: Any, places: Floats) -> tuple[Slice, Floats]:
    """Of (n, k) places in the world. Axes that they lack are taken from the sliders."""
    if viewer.dims.ndisplay != 2:
        raise ValueError("switch to the 2D view first")
    full = np.tile(np.asarray(viewer.dims.point, float), (len(places), 1))
    full[:, -places.shape[1] :] = places
    corners = np.array(
        [image.world_to_data(place) for place in full[:, -image.ndim :] * _per_world_unit(viewer, image)]
    )
    where = Slice.through(image, corners, tuple(axis - viewer.dims.ndim for axis in viewer.dims.displayed))
    return where, where.flat(corners)


def _per_world_unit(viewer: Any, layer: Any) -> Floats:
    """napari shows all layers in common units, if theirs can be converted."""
    common = (viewer.layers.units or layer.units)[-layer.ndim :]
    return np.nan_to_num([ratio(str(theirs), str(own)) for theirs, own in zip(common, layer.units, strict=True)], nan=1)


def shape_at(viewer: Any, image: Any, layer: Any, index: int) -> Shape:
    corners, kind, is_ours = np.asarray(layer.data[index], float), layer.shape_type[index], _HOME in layer.metadata
    corners = inscribed_ellipse(corners) if kind == "ellipse" else corners
    places = np.array([layer.data_to_world(corner) for corner in corners]) / _per_world_unit(viewer, layer)
    (where, points), own, closed = (
        in_pixels(viewer, image, places),
        layer.features.iloc[index],
        kind not in ("line", "path"),
    )
    facts: Any = own if is_ours else _FEATURES
    confidence = None if np.isnan(facts["confidence"]) else float(facts["confidence"])
    name, classification = (text if isinstance(text := own.get(column), str) else "" for column in ("name", "class"))
    first, *others = parted(points) if closed else [points]
    contour = Contour(
        first,
        where.shape,
        Status(facts["status"]),
        0,
        (),
        confidence,
        (),
        closed,
        None,
        (*others,),
        name,
        classification,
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
    with writing(
        {path: form},
        About(home.layer.name, {"function": "napari"}, len(slices) > 1, is_many, [each.contour for each in shapes]),
    ) as add:
        for where in slices:
            contours, labels = (
                tuple(each.contour for each in by_slice[where]),
                tuple(each.label for each in by_slice[where]),
            )
            add(Outlined(Contours(contours, labels, where.shape), where.plane()))
