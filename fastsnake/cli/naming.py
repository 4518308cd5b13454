"""Know each image again, however its path is spelt, and give its results a name that no other's have."""

import dataclasses
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fastsnake.cli.production import Reading
from fastsnake.cli.records import FOLDER, Record, Records, fingerprint_of, located
from fastsnake.cli.table import order_of
from fastsnake.io.files import identity
from fastsnake.io.series import shared_ending, stem_of
from fastsnake.io.shapes.report import Row


class Entry(NamedTuple):
    """An image of this run."""

    image: Path  # as it was typed
    blank: Record  # its record, but for the results
    earlier: Record | None
    former_name: str  # of the results that it has already, if any
    carried: list[Row]  # that a table has for it, with no record


class Namer:
    """`carried` is the rows that tables have without records, and `has_files` says whether results have a name."""

    def __init__(self, records: Records, carried: Mapping[Path, list[Row]], has_files: Callable[[str], object]) -> None:
        self._records, self._carried, self._known = records, carried, defaultdict[Path, list[Record]](list)
        for record in records.by_stem.values():
            if record.key or records.path_of(record.image).exists():
                self._known[records.path_of(record.image)].append(record)
        self._holders = {record.name.casefold(): image for image, some in self._known.items() for record in some}
        # Results without a record were named among themselves, or among all that the folder knows.
        self._unrecorded, recorded = dict[Path, str](), [image for image in self._known if image not in carried]
        for image, own, shared in zip(
            carried, distinct_names([*carried]), distinct_names([*carried, *recorded]), strict=False
        ):
            is_shared = own != shared and (own.casefold() in self._holders or has_files(shared))
            self._unrecorded[image] = name = shared if is_shared else own
            self._holders.setdefault(name.casefold(), image)

    def entries_of(self, images: list[Path], reading: Reading) -> tuple[list[Entry], list[Path]]:
        """And all images that the folder knows. A new image is named as one run over all of these would name it."""
        records, known, holders, places = self._records, self._known, dict(self._holders), [*map(located, images)]
        ending, spot = reading.ending(), reading.place()
        homes = _recognised(places, known, self._carried)
        others = sorted({*known, *self._carried} - {*homes})
        # A link is named as its image was, unless both are given.
        places = [home if home.exists() else place for place, home in zip(places, homes, strict=True)]
        # A run over all that there is decides how they are named, spelt and ordered, as a first run does.
        is_whole = not others and all(record.place == spot for some in known.values() for record in some)
        first_rank = 1 + max((record.rank for record in records.by_stem.values() if not is_whole), default=0)
        ranks = itertools.repeat(0) if sorted(places, key=order_of) == places else itertools.count(first_rank)
        spellings = {record.file: image for image, some in known.items() for record in some}
        entries = []
        for image, home, place, name, rank in zip(
            images, homes, places, distinct_names(places + others), ranks, strict=False
        ):
            own, carried = known.get(home, []), self._carried.get(home, [])
            alike = [record for record in own if record.ending == ending or (record.key and record.place == spot)]
            earlier = max(alike, key=lambda record: (bool(record.key), record.ending == ending), default=None)
            former = (
                earlier.name if earlier and earlier.key else self._unrecorded.get(home, earlier.name if earlier else "")
            )
            name = name if is_whole else former or name
            name = next(each for each in _options(name, former) if holders.setdefault(each.casefold(), home) == home)
            said = earlier.file if earlier else own[0].file if own else carried[0]["file"] if carried else ""
            if said and home.exists() and not is_whole:
                file, rank = said, earlier.rank if earlier else 0
            else:  # unless the same words, typed in another folder, meant another image
                file = str(image if spellings.get(str(image), home) == home else place)
            blank = Record(
                name, ending, spot, records.text_of(place), file, [], rank=rank, former_file=said * (said != file)
            )
            if earlier:
                blank = dataclasses.replace(
                    blank, tables=earlier.tables, former_file=blank.former_file or earlier.former_file
                )
            # A record of this name that is not its own is the failure of an image that has gone.
            entries.append(Entry(image, blank, earlier or records.by_stem.get(blank.stem), former, carried))
        return entries, places + others


class PromptNames:
    """What {name} stands for in the path of a start or a prompt, whichever other images are run with its own."""

    def __init__(self) -> None:
        self._holders = functools.cache(self._holders_in)

    def name_in(self, entry: Entry, path_for: Callable[[str], Path]) -> str:
        image, usual = located(entry.image), entry.blank.name
        holders = self._holders(path_for(usual).parent)
        longer = ["_".join([*image.parts[first:-1], stem_of(image)]) for first in range(len(image.parts) - 2, 0, -1)]
        names = [
            *holders.get(image, ()),
            *(name for name in (usual, entry.former_name, *longer) if name and not holders.get(name)),
        ]
        return next((name for name in names if path_for(name).exists()), names[0] if names else usual)

    @staticmethod
    def _holders_in(folder: Path) -> dict[Path | str, list[str]]:
        """If it is a folder of results: each image's names there, and each name itself while its image exists."""
        holders = defaultdict[Path | str, list[str]](list)
        for home in sorted((folder / FOLDER).glob("*")):
            for record in (records := Records(folder, home.name)).by_stem.values():
                if record.key and (image := records.path_of(record.image)).exists():
                    holders[image].append(record.name)
                    holders[record.name].append(record.name)
        return holders


def _options(name: str, former: str) -> Iterator[str]:
    yield from filter(None, (name, former))
    yield from (f"{name}-{number}" for number in itertools.count(2))


def _recognised(
    places: list[Path], known: Mapping[Path, list[Record]], carried: Mapping[Path, list[Row]]
) -> list[Path]:
    """For each, the path that the folder knows it by: its own, one that leads to the same file, or the one it had."""
    unclaimed = {*known, *carried} - {*places}
    if not unclaimed or all(place in known or place in carried for place in places):
        return places
    linked = {identity(path): path for path in sorted(unclaimed) if path.exists()}
    # One that has gone is known by its contents; or if it has no record, by its name.
    gone, homes = defaultdict[str, list[Path]](list), []
    for path in sorted(unclaimed - {*linked.values()}):
        gone[known[path][0].fingerprint if path in known else path.name] += [path] * (not path.exists())
    for place in places:
        home = place
        if place not in known and place not in carried and place.exists():
            if (same := linked.get(identity(place))) and same.samefile(place):
                home = linked.pop(identity(place))
            elif gone and (moved := gone.get(fingerprint_of(place)) or gone.get(place.name)):
                moved.remove(home := max(moved, key=functools.partial(shared_ending, place)))
        homes.append(home)
    return homes


def distinct_names(images: list[Path]) -> list[str]:
    """Of absolute paths: their stems, with the folders or the extensions that tell like ones apart."""
    groups = defaultdict[str, list[Path]](list)
    for path in images:
        groups[stem_of(path).casefold()].append(path)
    names = {}
    for group in groups.values():
        folders = [path.parent for path in group] if len(group) > 1 else [Path()]
        levels = zip(*(folder.parts for folder in folders), strict=False)
        depth, crowds = len(list(itertools.takewhile(lambda level: len(set(level)) == 1, levels))), Counter(folders)
        for path, folder in zip(group, folders, strict=True):
            parts = [*folder.parts[depth:], stem_of(path)] + [path.suffix[1:]] * (crowds[folder] > 1)
            names[path] = "_".join(part.strip(":\\/") for part in parts)
    # Such a name may still be another image's own.
    used = set[str]()
    for path in sorted(names, key=lambda path: (names[path] != stem_of(path), path)):
        names[path] = next(name for name in _options(names[path], "") if name.casefold() not in used)
        used.add(names[path].casefold())
    return [names[path] for path in images]
