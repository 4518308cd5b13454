"""Our own JSON, and GeoJSON as QuPath uses it: (x, y) from the top left corner of the first pixel."""

import contextlib
import dataclasses
import importlib.metadata
import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from fastsnake.contour import Contour, Status
from fastsnake.core.rings import by_area, geometry_of, union_of
from fastsnake.io.shapes.outline import About, Add, Kind, Outline, Outlined, checked_points, named, printable
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.compiler import Floats

FORMAT, VERSION = "fastsnake", 2
_FIRST_PLANE = {"Z": 0, "T": 0}
_KINDS: dict[str, Kind] = {"Point": "points", "LineString": "line", "Polygon": "area"}


def read(file: BinaryIO) -> list[Outline]:
    """Either kind, as QuPath saves GeoJSON under both extensions."""
    document = json.loads(file.read())
    if not (isinstance(document, dict) and document.get("format") == FORMAT):
        outlines = list(_from_geojson(document, {}))
        # QuPath leaves out the plane if it is the first.
        is_placed = any(each.frame for each in outlines)
        return (
            [dataclasses.replace(each, frame=each.frame or dict(_FIRST_PLANE)) for each in outlines]
            if is_placed
            else outlines
        )
    if document["version"] > VERSION:
        raise Refusal(
            f"its format has version {document['version']}, and this fastsnake reads up to {VERSION}; upgrade"
        )
    return [_from_ours(entry, document["settings"]) for entry in document["outlines"]]


def _from_ours(entry: dict[str, Any], settings: dict[str, Any]) -> Outline:
    """Version 1 had neither further rings nor classes."""
    points, (height, width), uncertainty = checked_points(entry["points"]), entry["shape"], entry["uncertainty"]
    contour = Contour(
        points,
        (height, width),
        Status(entry["status"]),
        entry["iterations"],
        confidence=entry["confidence"],
        closed=entry["closed"],
        uncertainty=None if uncertainty is None else np.array(uncertainty, np.float64),
        other_rings=tuple(map(checked_points, entry.get("other_rings", ()))),
        name=str(entry["name"]),
        classification=str(entry.get("class", "")),
    )
    vars(contour)["settings"] = settings
    frame = {axis: int(index) for axis, index in entry["frame"].items()}
    kind: Kind = "area" if contour.closed else "line"
    facts: dict[str, Any] = {"other_rings": contour.other_rings, "classification": contour.classification}
    return Outline(points, kind, contour.name, int(entry["object"]), frame, contour, **facts)


def _from_geojson(node: Any, properties: dict[str, Any]) -> Iterator[Outline]:
    kind = node.get("type") if isinstance(node, dict) else None
    if isinstance(node, list) or kind in ("FeatureCollection", "GeometryCollection"):
        children = node if kind is None else node["features" if kind == "FeatureCollection" else "geometries"]
        for child in children:
            yield from _from_geojson(
                {"plane": node.get("plane")} | child if kind == "GeometryCollection" else child, properties
            )
    elif kind == "Feature":
        properties = node.get("properties") or {}
        yield from _from_geojson([node["geometry"]] if node["geometry"] else [], properties)
        yield from _from_geojson(properties.get("childObjects", []), {})
    elif isinstance(kind, str) and (shape := _KINDS.get(kind.removeprefix("Multi"))):
        parts = [part for part in (node["coordinates"] if kind.startswith("Multi") else [node["coordinates"]]) if part]
        if shape == "area":
            shapes = [union_of(by_area([[_points(ring, True) for ring in part if ring] for part in parts]))]
        else:
            shapes = [[_points(part, False)] for part in ([parts] if shape == "points" else parts)]
        plane = node.get("plane") or {}
        frame = {axis.upper(): int(plane[axis]) for axis in "zt" if axis in plane}
        frame = frame or (dict(_FIRST_PLANE) if _is_qupaths(properties) else {})
        facts = {"classification": _class_in(properties), "channel": plane["c"] if plane.get("c", -1) >= 0 else None}
        yield from (named(rings, shape, str(properties.get("name") or ""), frame, **facts) for rings in shapes if rings)
    else:
        raise Refusal("it is JSON, but neither GeoJSON nor a result of fastsnake's")


def _points(positions: list[list[float]], is_ring: bool) -> Floats:
    return checked_points([position[1::-1] for position in positions], is_ring) - 0.5


def _is_qupaths(properties: dict[str, Any]) -> bool:
    """And not our own, which has no plane only if its image had none."""
    return bool({"objectType", "object_type"} & properties.keys()) and "status" not in (
        properties.get("metadata") or {}
    )


def _class_in(properties: dict[str, Any]) -> str:
    found = properties.get("classification") or properties.get("class") or ""
    found = (found.get("names") or found.get("name") or "") if isinstance(found, dict) else found
    return ": ".join(map(str, found)) if isinstance(found, list) else str(found)


@contextlib.contextmanager
def _listing(
    file: BinaryIO, head: dict[str, Any], key: str, entries: Callable[[Outlined], Iterator[Any]]
) -> Iterator[Add]:
    """An object whose last member is a list, with an entry a line."""
    start = file.write(json.dumps(head | {key: []}, allow_nan=False)[:-2].encode())

    def add(outlined: Outlined) -> None:
        for entry in entries(outlined):
            file.write(b"," * (file.tell() > start) + b"\n" + json.dumps(entry, allow_nan=False).encode())

    yield add
    file.write(b"\n]}\n")


def json_writer(file: BinaryIO, about: About) -> contextlib.AbstractContextManager[Add]:
    head = {
        "format": FORMAT,
        "version": VERSION,
        "fastsnake": importlib.metadata.version("fastsnake"),
        "coordinates": "(row, column) in pixels, with pixel centres at integers",
        "image": printable(about.source),
        "settings": dict(about.settings),
    }
    return _listing(file, head, "outlines", _entries)


def _entries(outlined: Outlined) -> Iterator[dict[str, Any]]:
    for (label, contour), measurements in zip(outlined.objects(), outlined.measurements, strict=True):
        yield {
            "object": label,
            "name": contour.name,
            "class": contour.classification,
            "frame": outlined.frame,
            "channel": outlined.plane and outlined.plane.channel,
            "shape": contour.shape,
            "pixel_size": dataclasses.asdict(outlined.scale),
            "status": contour.status,
            "confidence": contour.confidence,
            "iterations": contour.iterations,
            "closed": contour.closed,
            "measurements": measurements._asdict(),
            "points": contour.points.tolist(),
            "other_rings": [ring.tolist() for ring in contour.other_rings],
            "uncertainty": None if contour.uncertainty is None else contour.uncertainty.tolist(),
        }


def geojson_writer(file: BinaryIO, _: About) -> contextlib.AbstractContextManager[Add]:
    return _listing(file, {"type": "FeatureCollection"}, "features", _features)


def _features(outlined: Outlined) -> Iterator[dict[str, Any]]:
    for (label, contour), sizes in zip(outlined.objects(), outlined.measurements, strict=True):
        geometry = geometry_of([np.round(ring[:, ::-1] + 0.5, 4) for ring in contour.rings], contour.closed)
        if not geometry["coordinates"]:
            continue
        if frame := outlined.frame:
            geometry["plane"] = {"c": -1, "z": frame.get("Z", frame.get("frame", 0)), "t": frame.get("T", 0)}
        unit = printable(sizes.unit)
        numbers = {
            f"Area {unit}^2": sizes.area,
            f"Perimeter {unit}": sizes.perimeter,
            "Circularity": sizes.circularity,
            "Mean intensity": sizes.mean_intensity,
            "Confidence": contour.confidence,
        }
        means = sizes.channel_means
        numbers |= {f"Mean of channel {index}": mean for index, mean in enumerate(means) if len(means) > 1}
        properties = {
            "objectType": "annotation",
            "name": contour.name or str(label),
            "measurements": {key: value for key, value in numbers.items() if value is not None},
            "metadata": {"status": contour.status},
        }
        if names := contour.classification:  # QuPath's derived classes have several names
            properties["classification"] = {"names": names.split(": ")} if ": " in names else {"name": names}
        yield {"type": "Feature", "geometry": geometry, "properties": properties}
