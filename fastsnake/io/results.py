"""Write results without ever losing a file."""

import contextlib
import itertools
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from fastsnake.contour import Contour


def contour_csv(contour: Contour) -> bytes:
    return b"row,col\n" + _point_lines(contour, "")


def _point_lines(contour: Contour, prefix: str) -> bytes:
    return (f"{prefix}%.4f,%.4f\n" * len(contour.points) % tuple(contour.points.ravel().tolist())).encode()


def write_track(outlines: BinaryIO, summary: BinaryIO, first: Contour, later: Iterable[Contour]) -> Counter[str]:
    """Frame by frame. Returns how many had each status."""
    outlines.write(b"frame,row,col\n")
    summary.write(b"frame,status,confidence,area,perimeter,row,col\n")
    statuses = Counter[str]()
    for frame, contour in enumerate(itertools.chain([first], later)):
        outlines.write(_point_lines(contour, f"{frame},"))
        measures = (contour.area, contour.perimeter, *contour.points.mean(0)) if len(contour.points) else ()
        cells = ",".join(f"{value:.2f}" for value in measures) or ",,,"
        summary.write(f"{frame},{contour.status},{contour.confidence:.2f},{cells}\n".encode())
        statuses[contour.status] += 1
    return statuses


def identity(path: Path) -> str:
    return os.path.realpath(path).casefold()  # many file systems ignore case


def require_replaceable(path: Path, overwrite: bool, content: bytes | None = None) -> None:
    """A file may always be replaced by what it holds already."""
    if not path.exists():
        return
    if not path.is_file():
        raise FileExistsError(f"{path} is not an ordinary file; choose another name")
    if not overwrite and (content is None or path.read_bytes() != content):
        state = "exists" if content is None else "exists with other contents"
        raise FileExistsError(f"{path} {state}; pass --overwrite, or choose another name with -o")


def write_files(contents: dict[Path, bytes], overwrite: bool) -> None:
    """In order, and each whole or not at all. Unless `overwrite`, none is written if one exists and would change."""
    for path, content in contents.items():
        require_replaceable(path, overwrite, content)
    for path, content in contents.items():
        with whole_file(path) as file:
            file.write(content)


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """It takes its name only once it is complete. Until then, where the system allows, it has no name at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The same name each time, so that a rerun clears up after a run that was killed.
    hidden = path.with_name(f".fastsnake-{zlib.crc32(os.fsencode(path.name)):08x}.partial")
    hidden.unlink(missing_ok=True)
    try:
        unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except (AttributeError, OSError):
        unnamed = None
    try:
        with hidden.open("xb") if unnamed is None else os.fdopen(unnamed, "wb") as file:
            yield file
            file.flush()
            is_new = unnamed is not None and not os.path.lexists(path)
            if unnamed is not None:
                # Given a descriptor, Python calls linkat, which follows the link.
                os.link(f"/proc/self/fd/{unnamed}", path if is_new else hidden, src_dir_fd=unnamed)
        if not is_new:
            hidden.replace(path)
    finally:
        hidden.unlink(missing_ok=True)
