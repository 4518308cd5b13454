"""What a folder of results knows about itself: a record for each image, from which its tables are derived.

An image's files and its record change together or not at all. They are written to a folder of their own, which is
then renamed as ready; from there they are moved into place, by this run or, if it is killed, by the next.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fastsnake.io.files import open_ordinary
from fastsnake.io.shapes.report import Row

FOLDER, VERSION = ".fastsnake", 1
_RECORD, _UNFINISHED, _READY = ".record", ".unfinished", ".ready"
_ABANDONED_SECONDS = 3600  # before then, unfinished files may be those of another run that is still going
_WRITING_SECONDS = 0.2
_FINGERPRINT_BYTES = 1 << 16


@dataclasses.dataclass(frozen=True)
class Record:
    """Of one image, or of one frame or channel of it."""

    name: str  # of its results
    ending: str  # which follows that, for a frame or a channel
    place: str  # that frame or channel, however it was spelt
    image: str  # from the folder of results, so that the two can be moved together
    file: str  # as the table gives it
    rows: list[Row]  # none while it only holds its name
    fingerprint: str = ""  # by which the image is known if it is moved alone
    key: str = ""  # a digest of the pixels and all that was asked; empty if it has never succeeded
    summary: str = ""
    outputs: dict[str, str] = dataclasses.field(default_factory=dict)  # a digest for each format
    # Those named by --table, from the folder of results; each with that folder's name, which a copy lacks.
    tables: dict[str, str] = dataclasses.field(default_factory=dict)
    rank: int = 0  # its rows' place, if the images were not given in the order of their names
    former_file: str = ""  # as a table that is behind may still give it
    failure: str = ""  # of a later attempt to replace it

    @property
    def stem(self) -> str:
        return self.name + self.ending


class Records:
    """Those of one command. Without a folder, they are kept only in memory."""

    def __init__(self, folder: Path | None, command: str) -> None:
        self.folder, self._home = Path(os.path.realpath(folder or ".")), folder and folder / FOLDER / command
        self.by_stem, self._stamps = dict[str, Record](), dict[str, tuple[int, int]]()
        if self._home and self._home.is_dir():
            for path in self._home.iterdir():
                if path.suffix == _READY:
                    self._move_in(path)
                elif path.suffix == _UNFINISHED:
                    with contextlib.suppress(FileNotFoundError):
                        if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                            shutil.rmtree(path)
        self.refresh()

    def refresh(self) -> bool:
        """Read what other runs have changed. Returns whether there was anything."""
        if not (self._home and self._home.is_dir()):
            return False
        before, self._stamps, records = self._stamps, {}, {}
        for entry in os.scandir(self._home):
            if (stem := entry.name.removesuffix(_RECORD)) != entry.name:
                with contextlib.suppress(FileNotFoundError):
                    stamp = entry.stat().st_mtime_ns, entry.inode()
                    if record := self.by_stem.get(stem) if before.get(stem) == stamp else _read(Path(entry)):
                        records[stem] = record
                    self._stamps[stem] = stamp
        self.by_stem = records
        return before != self._stamps

    @property
    def has_results(self) -> bool:
        return any(record.key for record in self.by_stem.values())

    def is_newer(self, record: Record, than: int) -> bool:
        return self._stamps.get(record.stem, (than, 0))[0] >= than

    def path_of(self, text: str) -> Path:
        """The reverse of `text_of`."""
        return Path(os.path.normpath(self.folder / text))

    def text_of(self, path: Path) -> str:
        path = located(path)
        return (Path(os.path.relpath(path, self.folder)) if path.anchor == self.folder.anchor else path).as_posix()

    def claim(self, record: Record, replaced: Record | None) -> bool:
        """Take its name, unless another run has given that to another image."""
        if not self._home:
            return True
        self._home.mkdir(parents=True, exist_ok=True)
        try:
            with (path := self._home / (record.stem + _RECORD)).open("xb") as file:
                file.write(_encoded(record))
        except FileExistsError:
            if not path.stat().st_size:  # it is being written
                time.sleep(_WRITING_SECONDS)
            return not (rival := _read(path)) or rival.image in (record.image, replaced and replaced.image)
        return True

    def commit(self, record: Record, files: Mapping[str, bytes], replaced: Record | None) -> None:
        """`files` is by name, in the folder of results. Empty contents stand for no file."""
        contents = {**files, record.stem + _RECORD: _encoded(record)}
        if replaced and replaced.stem.casefold() != record.stem.casefold():
            contents[replaced.stem + _RECORD] = b""
        if self._home:
            shutil.rmtree(unfinished := self._home / (record.stem + _UNFINISHED), ignore_errors=True)
            unfinished.mkdir(parents=True)
            for name, content in contents.items():
                (unfinished / name).write_bytes(content)
            self._move_in(unfinished.rename(unfinished.with_suffix(_READY)))
        self.by_stem.pop(replaced.stem if replaced else "", None)
        self.by_stem[record.stem] = record

    def forget(self, record: Record) -> None:
        del self.by_stem[record.stem]
        if self._home:
            (self._home / (record.stem + _RECORD)).unlink(missing_ok=True)

    def _move_in(self, ready: Path) -> None:
        """Another run may be doing the same."""
        with contextlib.suppress(FileNotFoundError):
            sizes = dict[Path, int]()
            for path in ready.iterdir():
                with contextlib.suppress(FileNotFoundError):
                    sizes[path] = path.stat().st_size
            # Removals go first, as two names may be one where case is ignored.
            for path in sorted(sizes, key=lambda path: (path.suffix == _RECORD, sizes[path] > 0)):
                target = (ready.parent if path.suffix == _RECORD else self.folder) / path.name
                with contextlib.suppress(FileNotFoundError):
                    if sizes[path]:
                        path.replace(target)
                    else:
                        target.unlink(missing_ok=True)
                        path.unlink()
            ready.rmdir()


def _encoded(record: Record) -> bytes:
    return json.dumps({"version": VERSION} | vars(record)).encode()


def _read(path: Path) -> Record | None:
    """None if it is damaged; its image is then known by its rows in the table."""
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("version")) == VERSION:
            return record if (record := Record(**fields)).stem + _RECORD == path.name else None
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    raise ValueError(
        f"{path} has version {version}, and this fastsnake reads {VERSION}; upgrade, or choose another folder"
    )


def located(path: Path) -> Path:
    """The same however its folder is spelt. A link to a file keeps its own name."""
    return Path(os.path.realpath(path.parent), path.name)


def fingerprint_of(image: Path) -> str:
    """Of its size, its first bytes, its middle ones and its last."""
    try:
        with open_ordinary(image) as file:
            size, parts = file.seek(0, os.SEEK_END), []
            for start in {0, max(size - _FINGERPRINT_BYTES, 0) // 2, max(size - _FINGERPRINT_BYTES, 0)}:
                file.seek(start)
                parts.append((start, file.read(_FINGERPRINT_BYTES)))
    except (OSError, ValueError):
        return ""
    return digest_of([b"%d" % size, *(part for _, part in sorted(parts))])


def digest_of(parts: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
