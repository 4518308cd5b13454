"""Read the frames of a stack, a folder or a video, one at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from fastsnake.io.images import open_picture, pixels_of, read_image

VIDEO_SUFFIXES = ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"
# How ImageJ and OME state the sizes of a stack's axes.
_AXIS = re.compile(r'\b(channels|slices|frames|Size[CZT])="?(\d+)')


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
    runs = {pattern: paths for pattern, paths in series.items() if len(paths) > 1} or series
    if len(runs) > 1:
        raise ValueError(f"it holds several series, such as {' and '.join(sorted(runs)[:2])}; name the files of one")
    return by_number(*runs.values())


def by_number(paths: list[Path]) -> list[Path]:
    """So that t2 comes before t10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(30), str(path).casefold()))


def _pattern(path: Path) -> str:
    return re.sub(r"\d+", "#", path.stem).casefold() + ".*"


def read_frames(path: Path) -> Iterator[NDArray[Any]]:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        yield from _video_frames(path)
    elif path.suffix.lower() == ".npy":
        stack = np.load(path, mmap_mode="r")
        if stack.ndim not in (3, 4) or stack.shape[2] <= 4:
            raise ValueError(f"its shape is {stack.shape}; a stack is (frames, rows, columns), with any channels last")
        yield from stack
    else:
        yield from _pages(path)


def _pages(path: Path) -> Iterator[NDArray[Any]]:
    with open_picture(path) as picture:
        if picture.format == "MPO":
            yield read_image(path)
            return
        axes = {
            name: size for name, size in _AXIS.findall(str(getattr(picture, "tag_v2", {}).get(270))) if int(size) > 1
        }
        if picture.mode.startswith("RGB"):
            axes.pop("SizeC", None)
        if len(axes) > 1 or {"channels", "SizeC"} & set(axes):
            sizes = " and ".join(f"{name} = {size}" for name, size in axes.items())
            raise ValueError(f"its pages run over {sizes}; save one channel, along one axis, as a stack of its own")
        for page in ImageSequence.Iterator(picture):
            # A GIF's first frame has a palette, and the others do not.
            yield pixels_of(page.convert("RGB") if picture.format == "GIF" else page)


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
