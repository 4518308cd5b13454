"""Read the frames of a stack, a folder or a video, one at a time."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageSequence
from PIL.TiffImagePlugin import IMAGEDESCRIPTION

from fastsnake.io.images import open_picture, pixels_of, read_image

VIDEO_SUFFIXES = ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"
# How ImageJ and OME state the sizes of a stack's axes.
_AXIS = re.compile(r'\b(channels|slices|frames|Size[CZT])="?(\d+)')
# And how tifffile states them, and ImageJ the number of pages.
_SHAPE, _IMAGES = re.compile(r'"shape": \[([\d, ]+)\]'), re.compile(r"\bimages=(\d+)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_REMEDY = "name the files of one series"


def frame_files(folder: Path, start: Path | None) -> list[Path]:
    """Its pictures, by their numbers. Those named as `start` is are masks, and are left out."""
    series, suffixes = defaultdict[str, list[Path]](list), {*Image.registered_extensions()} - {".pdf", ".h5", ".mpg"}
    for path in folder.iterdir():
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file():
            series[_pattern(path)].append(path)
    if start is not None and len(series) > 1:
        series.pop(_pattern(start), None)
    if not series:
        raise ValueError("it holds no pictures")
    runs = {pattern for pattern, paths in series.items() if len(paths) > 1} or set(series)
    # A file such as shot.jpg may be the first frame of shot (1).jpg and so on.
    runs |= {pattern for pattern in series if any(run.startswith(pattern) for run in runs)}
    if len(runs) > 1:
        raise ValueError(f"it holds several series, such as {' and '.join(sorted(runs)[:2])}; {_REMEDY}")
    return in_sequence(series[runs.pop()])


def in_sequence(paths: list[Path]) -> list[Path]:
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


def _pattern(path: Path) -> str:
    return _NUMBER.sub("#", path.stem).casefold()


def read_frames(path: Path) -> Iterator[NDArray[Any]]:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        yield from _video_frames(path)
    elif path.suffix.lower() == ".npy":
        stack = np.load(path, mmap_mode="r")
        if stack.ndim not in (3, 4) or stack.shape[2] <= 4:
            raise ValueError(f"its shape is {stack.shape}; a stack is (frames, rows, columns), with any channels last")
        yield from stack
    else:
        try:
            yield from _pages(path)
        except TypeError as error:  # Pillow's, for a page whose tags are cut off
            raise ValueError(f"it is cut short or damaged ({error})") from None


def _pages(path: Path) -> Iterator[NDArray[Any]]:
    with open_picture(path) as picture:
        if picture.format == "MPO":
            yield read_image(path)
            return
        _require_one_axis(picture)
        for page in ImageSequence.Iterator(picture):
            # A GIF's first frame has a palette, and the others do not.
            yield pixels_of(page.convert("RGB") if picture.format == "GIF" else page)


def _require_one_axis(picture: Image.Image) -> None:
    description, pages = str(getattr(picture, "tag_v2", {}).get(IMAGEDESCRIPTION)), getattr(picture, "n_frames", 1)
    axes = {name: int(size) for name, size in _AXIS.findall(description) if int(size) > 1}
    if picture.mode.startswith("RGB"):
        axes.pop("SizeC", None)
    if shape := _SHAPE.search(description):
        leading = [int(size) for size in shape[1].split(",")][: -2 - (len(picture.getbands()) > 1)]
        axes = {f"axis {axis}": size for axis, size in enumerate(leading) if size > 1}
    if len(axes) > 1 or {"channels", "SizeC"} & set(axes):
        sizes = " and ".join(f"{name} = {size}" for name, size in axes.items())
        raise ValueError(f"its pages run over {sizes}; save one channel as a stack whose one axis is frames or slices")
    if (stated := _IMAGES.search(description)) and int(stated[1]) > pages:
        raise ValueError(
            f"it holds {stated[1]} frames, but lists only {pages}; save it as .npy, or as a folder of frames"
        )


def _video_frames(path: Path) -> Iterator[NDArray[Any]]:
    try:
        import av
    except ImportError:
        raise ValueError("reading video needs PyAV; install it with: pip install av") from None
    try:
        # A playlist in disguise must not open other files or addresses.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as video:
            if not video.streams.video:
                raise ValueError("it holds no video")
            for frame in video.decode(video=0):
                is_grey, is_deep = frame.format.name.startswith("gray"), frame.format.components[0].bits > 8
                form = ("gray16le" if is_deep else "gray") if is_grey else "rgb48le" if is_deep else "rgb24"
                yield np.rot90(frame.to_ndarray(format=form), round(frame.rotation / 90))
    except av.FFmpegError as error:
        raise ValueError(f"it cannot be read as video: {error.strerror}") from None
