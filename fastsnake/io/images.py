"""Read image files."""

from __future__ import annotations  # keeps the signatures in help() short

import contextlib
import importlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from numpy.typing import NDArray

from fastsnake.io.files import open_ordinary
from fastsnake.io.stacks import video
from fastsnake.io.stacks.axes import Channel, Frame
from fastsnake.io.stacks.stack import Stack, library_faults
from fastsnake.plane import Plane

_MOST_SENT_BYTES = 2 << 30


class Contents(NamedTuple):
    """A file, for a worker that cannot see it."""

    name: str
    data: bytes

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> Contents:
        with open_ordinary(path, _MOST_SENT_BYTES) as file:
            return cls(Path(path).name, file.read())


Source = str | os.PathLike[str] | Contents


def read_image(path: Source, *, frame: Frame = None, channel: Channel = None) -> NDArray[Any]:
    """The pixels of `read_plane`: at full depth, upright, and with any palette or rescaling applied."""
    return read_plane(path, frame=frame, channel=channel).pixels


def read_plane(path: Source, *, frame: Frame = None, channel: Channel = None) -> Plane:
    """One frame of a TIFF, DICOM, .npy, video or ordinary picture file, with its pixel size.

    Parameters
    ----------
    path : str or path
    frame : int, or by axis as {"T": 2, "Z": 0} or "T=2,Z=0", optional
    channel : int or "all", optional
        Both count from 0. A file that offers a choice is refused until it is made, with a list of its axes.

    Raises
    ------
    ValueError
        If the file is damaged, too large or not an image.
    """
    with _opened(path) as (stack, place):
        return stack.plane(frame, channel, place)


def read_frames(path: Source, *, frame: Frame = None, channel: Channel = None) -> Iterator[Plane]:
    """A stack's or a video's planes, one at a time.

    They run along the one axis that `frame` leaves open; or if it leaves none, onwards from that frame.
    """
    with _opened(path) as (stack, place):
        yield from stack.planes(frame, channel, place)


def is_dicom(file: IO[bytes]) -> bool:
    file.seek(128)
    return file.read(4) == b"DICM"


@contextlib.contextmanager
def _opened(source: Source) -> Iterator[tuple[Stack, Path]]:
    with contextlib.ExitStack() as closing:
        path = Path(source.name) if isinstance(source, Contents) else Path(source).absolute()
        try:
            file = (
                io.BytesIO(source.data)
                if isinstance(source, Contents)
                else closing.enter_context(open_ordinary(source))
            )
            reader = _reader_for(file, path.name)
            with library_faults():
                stack = reader(file, closing)
            yield stack, path
        except ValueError as error:
            error.add_note(f"The file is {path.name}.")
            raise


def _reader_for(file: IO[bytes], name: str) -> type[Stack]:
    """By its first bytes, as DICOM files often have no extension. Only that reader's library is loaded."""
    magic = file.read(6)
    if is_dicom(file):
        kind = "dicom.Dicom"
    elif magic[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        kind = "tiff.Tiff"
    elif magic == b"\x93NUMPY":
        kind = "arrays.Array"
    else:
        kind = "video.Video" if name.lower().endswith(video.SUFFIXES) else "pictures.Picture"
    module, _, reader = kind.partition(".")
    return getattr(importlib.import_module(f"fastsnake.io.stacks.{module}"), reader)
