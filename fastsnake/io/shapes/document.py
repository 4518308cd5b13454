"""Our own JSON, and GeoJSON as QuPath uses it: (x, y) from the top left corner of the first pixel."""

import contextlib
import dataclasses
import importlib.metadata
import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from fastsnake.contour import Contour, Status
from fastsnake.io.shapes.outline import About, Add, Kind, Outline, Outlined, checked_points, named, printable
from fastsnake.io.stacks.stack import Refusal
from fastsnake.kernels.curves import measure

FORMAT, VERSION = "fastsnake", 1


def read(file: BinaryIO) -> list[Outline]:
    """Either kind, as QuPath saves GeoJSON under both extensions."""
    document = json.loads(file.read())
    if not (isinstance(document, dict) and document.get("format") == FORMAT):
        return list(_from_geojson(document, ""))
    if document["version"] > VERSION:
        raise Refusal(
            f"its format has version {document['version']}, and this fastsnake reads up to {VERSION}; upgrade"
        )
    return [_from_ours(entry, document["settings"]) for entry in document["outlines"]]


def _from_ours(entry: dict[str, Any], settings: dict[str, Any]) -> Outline:
    points, (height, width), uncertainty = checked_points(entry["points"]), entry["shape"], entry["uncertainty"]
    contour = Contour(
        points,
        (height, width),
        Status(entry["status"]),
        entry["iterations"],
        confidence=entry["confidence"],
        closed=entry["closed"],
        uncertainty=None if uncertainty is None else np.array(uncertainty, np.float64),
    )
    vars(contour)["settings"] = settings
    frame = {axis: int(index) for axis, index in entry["frame"].items()}
    return Outline(
        points, "area" if contour.closed else "line", str(entry["name"]), int(entry["object"]), frame, contour
    )


def _from_geojson(node: Any, name: str) -> Iterator[Outline]:
    kind = node.get("type") if isinstance(node, dict) else None
    if isinstance(node, list) or kind in ("FeatureCollection", "GeometryCollection"):
        for child in node if kind is None else node["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _from_geojson(child, name)
    elif kind == "Feature":
        properties = node.get("properties") or {}
        yield from _from_geojson([node["geometry"]] if node["geometry"] else [], str(properties.get("name") or ""))
        yield from _from_geojson(properties.get("childObjects", []), "")
    elif kind in ("Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon"):
        shape: Kind = "points" if "Point" in kind else "line" if "Line" in kind else "area"
        parts = node["coordinates"] if kind.startswith("Multi") else [node["coordinates"]]
        frame = {axis.upper(): int(index) for axis, index in node.get("plane", {}).items() if axis in ("t", "z")}
        # A polygon's later rings are its holes.
        for part in [parts] if shape == "points" else [part[0] if shape == "area" else part for part in parts if part]:
            yield named(checked_points([point[1::-1] for point in part], shape == "area") - 0.5, shape, name, frame)
    else:
        raise Refusal("it is JSON, but neither GeoJSON nor a result of fastsnake's")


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
    for (label, name, contour), measurements in zip(outlined.objects(), outlined.measurements, strict=True):
        yield {
            "object": label,
            "name": name,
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
            "uncertainty": None if contour.uncertainty is None else contour.uncertainty.tolist(),
        }


def geojson_writer(file: BinaryIO, _: About) -> contextlib.AbstractContextManager[Add]:
    return _listing(file, {"type": "FeatureCollection"}, "features", _features)


def _features(outlined: Outlined) -> Iterator[dict[str, Any]]:
    for (label, name, contour), sizes in zip(outlined.objects(), outlined.measurements, strict=True):
        if len(contour.points) < 2 + contour.closed:
            continue
        corners = np.round(contour.points[:, ::-1] + 0.5, 4)
        # RFC 7946 wants an outer ring to have a positive area, and to end where it began.
        path = (corners[::-1] if contour.closed and measure(corners.T.copy())[1] < 0 else corners).tolist()
        geometry: dict[str, Any] = {"type": "LineString", "coordinates": path}
        if contour.closed:
            geometry = {"type": "Polygon", "coordinates": [path + path[:1]]}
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
        properties = {
            "objectType": "annotation",
            "name": name or str(label),
            "measurements": {key: value for key, value in numbers.items() if value is not None},
            "metadata": {"status": contour.status},
        }
        yield {"type": "Feature", "geometry": geometry, "properties": properties}
