"""Name the files to write, so that none is an input or is written twice."""

import contextlib
import os
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from fastsnake._inputs import one_of
from fastsnake.io.files import identity, is_our_picture
from fastsnake.io.saving import FORMATS, format_of

_TABLE = "table"


class Destinations:
    """`tag` tells one command's files from another's."""

    def __init__(self, outputs: list[str] | None, formats: list[str] | None, defaults: Sequence[str], tag: str) -> None:
        self._tag, paths = tag, outputs or ["."]
        folders = [Path(text) for text in paths if names_a_folder(text)]
        self.files = [Path(text) for text in paths if Path(text) not in folders]
        asked = [name.strip(". ").lower() for text in formats or () for name in text.split(",")]
        self._formats = [one_of(name, "--format", tuple(FORMATS)) for name in dict.fromkeys(asked or defaults)]
        if len(folders) > 1 or (len(asked) > 1 and not folders):
            raise ValueError("-o takes at most one folder, and several formats need one")
        self.folder, self._forced = folders[0] if folders else None, asked[0] if asked and not folders else None
        if self.folder and any(each.is_file() for each in (self.folder, *self.folder.parents)):
            raise ValueError(f"-o {self.folder} cannot be a folder, as a file is in the way")
        self.wants_table = bool(folders) and _TABLE in self._formats
        self.table = self.folder and self.folder / f"{tag}_measurements.csv".lstrip("_")

    def of(self, name: str, is_many: bool) -> dict[Path, str]:
        """Each file, with its format."""
        planned = {path: format_of(path, self._forced, is_many) for path in self.files}
        return planned | {self.path_for(name, each): each for each in self._formats if self.folder and each != _TABLE}

    def with_folder(self, file: Path, form: str) -> "Destinations":
        """With this file's folder in its place."""
        others = [str(path) for path in self.files if path != file]
        return Destinations([f"{file.parent}/", *others], [form], (), self._tag)

    def path_for(self, name: str, form: str) -> Path:
        ending = FORMATS[form].ending
        return (self.folder or Path()) / (name + (self._tag or "_contour" * ending.startswith(".")) + ending)

    def written_before(self, name: str) -> list[str]:
        """The formats in which the folder has files of ours by this name, going by the files alone."""
        forms = (each for each in FORMATS if self.folder and each != _TABLE)
        return [each for each in forms if (path := self.path_for(name, each)).is_file() and _is_ours(path, each)]


def _is_ours(path: Path, form: str) -> bool:
    """People give their own masks and ROI sets the names that we do."""
    if form == "zip":
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return all(member.date_time == zipfile.ZipInfo().date_time for member in archive.infolist())
        return False
    return FORMATS[form].ending.startswith(".") or is_our_picture(path)


def names_a_folder(text: str) -> bool:
    return text.endswith(("/", os.sep)) or Path(text).is_dir() or not Path(text).suffix


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> set[str]:
    """Returns the identities of the inputs."""
    taken = dict.fromkeys(protected := {*map(identity, inputs)}, "an input")
    for path in outputs:
        if (key := identity(path)) in taken:
            raise ValueError(f"{path} is {taken[key]}; write to another name or folder")
        taken[key] = "asked for twice"
    return protected
