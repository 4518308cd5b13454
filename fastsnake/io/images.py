"""Read image files."""

from __future__ import annotations  # keeps the signatures in help() short

import contextlib
import functools
import importlib
import io
import os
import re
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
_FIRST_DICOM_ELEMENT = re.compile(rb"[\x02\x08]\0[\0-\x20]\0([A-Z]{2}|[\0-\xff]\0\0\0)|\0\x08\0[\0-\x20][A-Z]{2}")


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
    """The pixels of `read_plane`: at full depth, upright, and with any palette or calibration applied."""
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
    with opened(path) as stack:
        return stack.plane(frame, channel)


def read_frames(path: Source, *, frame: Frame = None, channel: Channel = None) -> Iterator[Plane]:
    """A stack's or a video's planes, one at a time.

    They run along the one axis that `frame` leaves open; or if it leaves none, onwards from that frame.
    """
    with opened(path) as stack:
        yield from stack.planes(frame, channel)


def is_dicom(file: IO[bytes]) -> bool:
    """By its mark; or if it lacks the preamble, by a first element of one of the first groups, in either byte order."""
    file.seek(0)
    head = file.read(132)
    return head[128:] == b"DICM" or bool(_FIRST_DICOM_ELEMENT.match(head))


@contextlib.contextmanager
def opened(source: Source) -> Iterator[Stack]:
    with contextlib.ExitStack() as closing:
        given = Path(source.name if isinstance(source, Contents) else source)
        path = given if isinstance(source, Contents) else given.absolute()
        try:
            file = (
                io.BytesIO(source.data) if isinstance(source, Contents) else closing.enter_context(open_ordinary(given))
            )
            reader = _reader_for(file, path.name)
            with library_faults():
                stack = reader(file, path, closing)
            yield stack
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
    return _loaded(kind)


@functools.cache
def _loaded(kind: str) -> type[Stack]:
    module, _, reader = kind.partition(".")
    return getattr(importlib.import_module(f"fastsnake.io.stacks.{module}"), reader)
