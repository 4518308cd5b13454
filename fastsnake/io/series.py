"""Which files of a folder are images, and in what order they are frames."""

import math
import re
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from fastsnake.io.files import is_our_picture, open_ordinary
from fastsnake.io.images import is_dicom
from fastsnake.io.stacks.stack import library_faults

_SUFFIX = re.compile(r"\.(bmp|btf|gif|j2k|jp2|jpe?g|lsm|npy|p[bgp]m|png|stk|tga|tiff?|webp)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_REMEDY = "name the files of one series"


def images_in(folder: Path) -> list[Path]:
    """Without any results of ours that lie among them."""
    if not (images := list(filter(is_image, sorted(folder.iterdir())))):
        raise ValueError(f"{folder} holds no pictures")
    return [path for path in images if not is_our_picture(path)] or images


def stem_of(path: Path) -> str:
    """A DICOM file's name often ends in a number, which is no extension."""
    return re.sub(r"(?<=.)(\.ome)?\.[a-z]\w{0,6}$", "", path.name, flags=re.IGNORECASE)


def is_image(path: Path) -> bool:
    is_candidate = path.is_file() and not path.name.startswith(".")
    return is_candidate and bool(_SUFFIX.fullmatch(path.suffix) or _is_dicom_image(path))


def _is_dicom_image(path: Path) -> bool:
    with open_ordinary(path) as file:
        return path.name.upper() != "DICOMDIR" and is_dicom(file)


def frame_files(folder: Path, start: Path | None) -> list[Path]:
    """Its pictures, by their numbers. Those named as `start` is are masks, and are left out."""
    images, series = images_in(folder), defaultdict[str, list[Path]](list)
    if slices := [path for path in images if _is_dicom_image(path)]:
        return in_sequence(slices)
    for path in images:
        series[_pattern(path)].append(path)
    if start is not None and len(series) > 1:
        series.pop(_pattern(start), None)
    runs = {pattern for pattern, paths in series.items() if len(paths) > 1} or set(series)
    # A file such as shot.jpg may be the first frame of shot (1).jpg and so on.
    runs |= {pattern for pattern in series if any(run.startswith(pattern) for run in runs)}
    if len(runs) > 1:
        raise ValueError(f"it holds several series, such as {' and '.join(sorted(runs)[:2])}; {_REMEDY}")
    return in_sequence(series[runs.pop()])


def in_sequence(paths: list[Path]) -> list[Path]:
    """By their number if their names differ in nothing else, so that t2 comes before t10; else as they are."""
    if len(paths) > 1 and all(map(_is_dicom_image, paths)) and (slices := _by_instance_number(paths)):
        return slices
    if len({(path.parent, _pattern(path)) for path in paths}) > 1:
        return paths
    numbers = {path: tuple(map(Decimal, _NUMBER.findall(path.stem))) for path in paths}
    paths = sorted(paths, key=numbers.__getitem__)
    varying = [field for field in zip(*numbers.values(), strict=True) if len(set(field)) > 1]
    # Channels and wells repeat every frame's number. The fields of a time stamp do not form such a grid.
    is_grid = len(varying) > 1 and math.prod(len(set(field)) for field in varying) < 1.3 * len(paths)
    if is_grid or len(set(numbers.values())) < len(numbers):
        raise ValueError(f"the names from {paths[0].name} to {paths[-1].name} count more than frames; {_REMEDY}")
    return paths


def _by_instance_number(paths: list[Path]) -> list[Path] | None:
    """The names of DICOM files seldom tell their order."""
    from fastsnake.io.stacks.dicom import series_and_number

    keys = {}
    for path in paths:
        with open_ordinary(path) as file, library_faults():
            keys[path] = series_and_number(file)
    if (count := len({series for series, _ in keys.values()})) > 1:
        raise ValueError(f"it holds {count} DICOM series; {_REMEDY}")
    numbers = {path: number for path, (_, number) in keys.items() if number is not None}
    return sorted(paths, key=numbers.__getitem__) if len(set(numbers.values())) == len(paths) else None


def _pattern(path: Path) -> str:
    return _NUMBER.sub("#", path.stem).casefold()
