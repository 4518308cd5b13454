"""Open files with care, and write them without ever losing one."""

import contextlib
import os
import stat
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

MARK = "fastsnake"  # in the header of every picture that we write


def is_our_picture(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError), open_ordinary(path) as file:
        return f"{MARK}\0".encode() in file.read(2048)
    return False


def open_ordinary(path: str | os.PathLike[str], most_bytes: int | None = None) -> BinaryIO:
    """A pipe or a device could keep a reader waiting for ever."""
    facts = (path := path if isinstance(path, Path) else Path(path)).stat()
    if not stat.S_ISREG(facts.st_mode):
        raise ValueError(f"it is {'a folder' if stat.S_ISDIR(facts.st_mode) else 'not an ordinary file'}")
    if most_bytes is not None and facts.st_size > most_bytes:
        raise ValueError(f"it has {facts.st_size:,} bytes; the limit is {most_bytes:,}")
    return path.open("rb")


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
        raise FileExistsError(f"{path} {state}; choose another name, or pass --overwrite (in Python, overwrite=True)")


def write_files(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """In order, and each whole or not at all. Unless `overwrite`, none is written if one exists and would change.

    Empty contents stand for no file.
    """
    for path, content in contents.items():
        require_replaceable(path, overwrite, content)
    for path, content in contents.items():
        if not content:
            path.unlink(missing_ok=True)
            continue
        with whole_file(path) as file:
            file.write(content)


def partial_files(path: Path) -> list[Path]:
    return list(path.parent.glob(_partial_name(path, "*")))


def _partial_name(path: Path, tag: str) -> str:
    return f".fastsnake-{zlib.crc32(os.fsencode(path.name)):08x}{tag}.partial"


@contextlib.contextmanager
def whole_file(path: Path, tag: str = "") -> Iterator[BinaryIO]:
    """It takes its name only once it is complete. Those who may write it at the same time give different tags."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The same name each time, so that a rerun clears up after a run that was killed.
    hidden = path.with_name(_partial_name(path, tag))
    hidden.unlink(missing_ok=True)
    try:
        with hidden.open("xb") as file:
            yield file
        hidden.replace(path)
    finally:
        hidden.unlink(missing_ok=True)
