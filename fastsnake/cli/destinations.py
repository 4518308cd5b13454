"""Name the files to write, so that none is an input or is written twice."""

import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from fastsnake._inputs import one_of
from fastsnake.io.files import identity
from fastsnake.io.saving import FORMATS, format_of
from fastsnake.io.series import stem_of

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
        for each in self._formats if self.folder else ():
            if each != _TABLE:
                planned[self.in_folder(name, FORMATS[each].ending)] = each
        return planned

    def in_folder(self, name: str, ending: str) -> Path:
        return (self.folder or Path()) / (name + (self._tag or "_contour" * ending.startswith(".")) + ending)


def names_a_folder(text: str) -> bool:
    return text.endswith(("/", os.sep)) or Path(text).is_dir() or not Path(text).suffix


def distinct_names(images: list[Path]) -> list[str]:
    """Their stems; where those are alike, with the folders or the extensions that tell them apart."""
    groups = defaultdict[str, list[Path]](list)
    for path in images:
        groups[stem_of(path).casefold()].append(path)
    names = {}
    for group in groups.values():
        folders = [Path(os.path.abspath(path)).parent for path in group] if len(group) > 1 else [Path()]  # noqa: PTH100
        levels = zip(*(folder.parts for folder in folders), strict=False)
        depth, crowds = len(list(itertools.takewhile(lambda level: len(set(level)) == 1, levels))), Counter(folders)
        for path, folder in zip(group, folders, strict=True):
            parts = [*folder.parts[depth:], stem_of(path)] + [path.suffix[1:]] * (crowds[folder] > 1)
            names[path] = "_".join(part.strip(":\\/") for part in parts)
    # Such a name may still be another image's own.
    used = set[str]()
    for path in sorted(names, key=lambda path: names[path] != stem_of(path)):
        options = itertools.chain([names[path]], (f"{names[path]}-{number}" for number in itertools.count(2)))
        names[path] = next(name for name in options if name.casefold() not in used)
        used.add(names[path].casefold())
    return [names[path] for path in images]


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    taken = dict.fromkeys(map(identity, inputs), "an input")
    for path in outputs:
        if (key := identity(path)) in taken:
            raise ValueError(f"{path} is {taken[key]}; write to another name or folder")
        taken[key] = "asked for twice"
