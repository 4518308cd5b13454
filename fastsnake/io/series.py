"""Which files of a folder are images, and in what order they are frames."""

import itertools
import math
import operator
import re
import unicodedata
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path, PurePath
from typing import NamedTuple

from fastsnake.io.files import is_our_picture, open_ordinary
from fastsnake.io.images import is_dicom
from fastsnake.io.stacks.axes import Axes
from fastsnake.io.stacks.stack import library_faults

IMAGE_SUFFIX = re.compile(
    r"\.(bmp|btf|dcm|dicom|gif|ima|j2k|jfif|jp2|jpe?g|lsm|ndpi|npy|p[bgnp]m|png|qptiff|stk|svs|tga|tiff?|webp)$",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_COMPANION = re.compile(
    r"DICOMDIR|.*\.(csv|db|(geo)?json|ini|log|md|pdf|py|roi|svg|tsv|txt|xlsx?|xml|zip)", re.IGNORECASE
)
_REMEDY = "name the files of one series"


class Frames(NamedTuple):
    """Files in order, and what is left to choose within each."""

    paths: list[Path]
    frame: str | None
    channel: str | None


def images_in(folder: Path) -> list[Path]:
    """Without any results of ours that lie among them."""
    if not (images := list(filter(is_image, sorted(folder.iterdir())))):
        raise ValueError(f"{folder} holds no pictures")
    return [path for path in images if not is_our_picture(path)] or images


def passed_over(folder: Path) -> list[Path]:
    """Its files that `images_in` leaves out though they might be images."""
    files = (path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith("."))
    return [path for path in files if not _COMPANION.fullmatch(path.name) and not is_image(path)]


def folded(text: str) -> str:
    """The same for every case, and however accents are encoded."""
    return unicodedata.normalize("NFKC", text).casefold()


def shared_ending(first: PurePath, second: PurePath) -> int:
    """How many of their last parts agree."""
    return sum(itertools.takewhile(bool, map(operator.eq, first.parts[::-1], second.parts[::-1])))


def stem_of(path: Path) -> str:
    """A DICOM file's name often ends in a number, which is no extension."""
    return re.sub(r"(?<=.)(\.ome)?\.[a-z]\w{0,6}$", "", path.name, flags=re.IGNORECASE)


def is_image(path: Path) -> bool:
    is_candidate = path.is_file() and not path.name.startswith(".")
    return is_candidate and bool(IMAGE_SUFFIX.fullmatch(path.suffix) or _is_dicom_image(path))


def _is_dicom_image(path: Path) -> bool:
    with open_ordinary(path) as file:
        return path.name.upper() != "DICOMDIR" and is_dicom(file)


def frame_files(folder: Path, start: Path | None) -> list[Path]:
    """Its one series. Those named as `start` is are masks, and are left out."""
    images, series = images_in(folder), defaultdict[str, list[Path]](list)
    if slices := [path for path in images if _is_dicom_image(path)]:
        return slices
    for path in images:
        series[_pattern(path)].append(path)
    if start is not None and len(series) > 1:
        series.pop(_pattern(start), None)
    runs = {pattern for pattern, paths in series.items() if len(paths) > 1} or set(series)
    # A file such as shot.jpg may be the first frame of shot (1).jpg and so on.
    runs |= {pattern for pattern in series if any(run.startswith(pattern) for run in runs)}
    if len(runs) > 1:
        raise ValueError(f"it holds several series, such as {' and '.join(sorted(runs)[:2])}; {_REMEDY}")
    return series[runs.pop()]


def in_sequence(given: Frames) -> Frames:
    if len(given.paths) > 1 and all(map(_is_dicom_image, given.paths)) and (slices := _dicom_sequence(given)):
        return slices
    return given._replace(paths=_by_name(given.paths))


def _by_name(paths: list[Path]) -> list[Path]:
    """By their number if their names differ in nothing else, so that t2 comes before t10; else as they are."""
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


def _dicom_sequence(given: Frames) -> Frames | None:
    """By position, and then in time; echoes are channels. None if the headers tell no order."""
    from fastsnake.io.stacks.dicom import Place

    places = {}
    for path in given.paths:
        with open_ordinary(path) as file, library_faults():
            places[path] = Place.of(file)
    if (count := len({place.series for place in places.values()})) > 1:
        raise ValueError(f"it holds {count} DICOM series; {_REMEDY}")
    orientations = Counter(place.orientation for place in places.values()).most_common()
    if len(orientations) > 1 and orientations[0][1] > max(len(places) / 2, 1):
        odd = next(path for path, place in places.items() if place.orientation != orientations[0][0])
        raise ValueError(f"{odd.name} lies across the other slices, as a localizer does; {_REMEDY}")
    if len(orientations) > 1 or any(place.depth is None for place in places.values()):
        places = {path: place._replace(depth=0.0) for path, place in places.items()}
    depths, kinds = (
        sorted({place.depth or 0.0 for place in places.values()}),
        {path: (place.echo, place.image_type) for path, place in places.items()},
    )
    echoes = sorted({*kinds.values()})
    # What differs in every file, or only from slice to slice, does not divide the series.
    if len(echoes) == len(places) or (len(depths) == len(places) and len({echo[0] for echo, _ in echoes}) == 1):
        places = {path: place._replace(time=place.echo + place.time) for path, place in places.items()}
        kinds, echoes = dict.fromkeys(places, echoes[0]), echoes[:1]
    grid = defaultdict[tuple[object, object], list[Path]](list)
    for path in sorted(places, key=lambda path: places[path].time):
        grid[kinds[path], places[path].depth].append(path)
    if len(grid) == 1 and len({place.time for place in places.values()}) < len(places):
        return None
    frame, channel = given.frame, given.channel
    if len(echoes) > 1:
        if not (channel and channel.isdecimal() and int(channel) < len(echoes)):
            raise ValueError(
                f"it holds {len(echoes)} echoes or kinds of image, counted from 0; choose one, as in --channel 0"
            )
        echoes, channel = [echoes[int(channel)]], None
    stack = [grid[echoes[0], depth] for depth in depths if (echoes[0], depth) in grid]
    if len(stack) == 1 or max(map(len, stack)) == 1:
        return Frames([path for times in stack for path in times], frame, channel)
    if len(set(map(len, stack))) > 1:
        raise ValueError(f"some of its slices are there more often than others; {_REMEDY}")
    axes = Axes({"T": len(stack[0]), "Z": len(stack)}, None)
    return Frames([stack[place["Z"]][place["T"]] for _, place in axes.run(frame, None)], None, channel)


def _pattern(path: Path) -> str:
    return _NUMBER.sub("#", path.stem).casefold()
