"""Images with a known outline, and a start for every method to share."""

import dataclasses
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import as_outline, one_of
from fastsnake.core.gaps import Image
from fastsnake.io.images import read_image, read_plane
from fastsnake.io.series import is_image, stem_of
from fastsnake.io.shapes.masks import Background, labels_in
from fastsnake.kernels.compiler import Floats
from fastsnake.starts import circle, ellipse
from fastsnake.study.metrics import Region, distances
from fastsnake.study.shapes import resampled

STARTS = "around", "near", "inside", "crossing", "far"
_MASK_ENDING = re.compile(r"[_ .-](mask|label|gt|seg)s?$", re.IGNORECASE)
_MASK_FOLDERS, _IMAGE_FOLDERS = ("masks", "labels"), ("images",)


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    """
    Attributes
    ----------
    name : str
    image : array
    truth : mask, (n, 2) points or Contour
    start : (n, 2) points as (row, column), or one of `STARTS` to have it drawn from the truth
    group : str
        Results are also given for each group.
    """

    name: str
    image: NDArray[Any] = dataclasses.field(repr=False)
    truth: Any = dataclasses.field(repr=False)
    start: Any = dataclasses.field(default="around", repr=False)
    group: str = ""

    def prepared(self, seed: int) -> "Prepared":
        image = Image.of(self.image).require_seen()[0]
        truth = Region.of(self.truth, image.shape, "the truth")
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode(errors="replace"))])
        start = _drawn(one_of(self.start, "start", STARTS), truth, rng) if isinstance(self.start, str) else self.start
        return Prepared(self.name, self.group, image, truth, as_outline(start, "start"))


class Prepared(NamedTuple):
    name: str
    group: str
    image: NDArray[Any]
    truth: Region
    start: Floats

    @property
    def identity(self) -> int:
        """The same for all cases of one object."""
        return zlib.crc32(np.ascontiguousarray(self.image).data) << 32 | zlib.crc32(self.truth.mask.data)


def _drawn(kind: str, truth: Region, rng: np.random.Generator) -> Floats:
    ring, last = max(truth.rings, key=len), np.subtract(truth.mask.shape, 1)
    low, high, size = ring.min(0), ring.max(0), np.sqrt(np.count_nonzero(truth.mask) + 1)
    if kind == "around":
        low, high = (low, high) + rng.uniform(0, 0.2, (2, 2)) * (high - low + 1) * [[-1], [1]]
        start = ellipse((low + high) / 2, (high - low + 1) / 2)
    elif kind == "near":
        start = (resampled(ring, 100) - (middle := (low + high) / 2)) * 1.1 + middle + rng.normal(0, 0.03 * size, 2)
    elif kind == "inside":
        pixels = np.argwhere(truth.mask) if truth.mask.any() else ring
        depths = distances(spots := rng.choice(pixels, 500).astype(float), truth.rings)
        start = circle(spots[depths.argmax()], max(depths.max() / 2, 1))
    elif kind == "crossing":
        start = circle((rng.choice(ring) + ring.mean(0)) / 2, 0.5 * size)
    else:
        radius = max(0.04 * last.min(), 1)
        corners = np.where(list(np.ndindex(2, 2)), last - 1.5 * radius, 1.5 * radius)
        start = circle(corners[distances(corners, truth.rings).argmax()], radius)
    return start.clip(0, last)


class _Folder(Sequence[Case]):
    """Each is read when it is asked for."""

    def __init__(
        self, entries: list[tuple[str, Path, Path, str, str]], notes: list[str], background: Background
    ) -> None:
        self._entries, self.notes, self._background = entries, notes, background

    def __len__(self) -> int:
        return len(self._entries)

    def only(self, indices: Iterable[int]) -> "_Folder":
        return _Folder([self._entries[index] for index in indices], self.notes, self._background)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Folder(self._entries[index], self.notes, self._background)
        name, image, mask, start, group = self._entries[index]
        try:
            return Case(name, read_image(image), labels_in(read_plane(mask), self._background), start, group)
        except (OSError, ValueError) as error:
            raise ValueError(f"{image} or its mask: {error}") from None


def from_folder(
    *folders: str | os.PathLike[str],
    starts: Sequence[str] = ("around",),
    most: int | None = None,
    background: Background = None,
) -> _Folder:
    """A case for each image that has a mask, and each kind of start.

    The mask of NAME.png is NAME_mask.png beside it, or masks/NAME.png if it lies in images/; in any formats.
    Subfolders are searched too, and each is a group.

    Parameters
    ----------
    *folders : str or path
    starts : some of `STARTS`
    most : int, optional
        The most images of a group, taken evenly.
    background : int or str, optional
        Of the masks, as for `read_outlines`.
    """
    kinds = [
        one_of(kind, "each start", STARTS) for kind in dict.fromkeys([starts] if isinstance(starts, str) else starts)
    ]
    entries, notes = [], list[str]()
    for root in map(Path, folders):
        for home, pairs in _pairs(root, notes).items():
            group = home.relative_to(root).as_posix() if home != root else root.resolve().name
            chosen = np.unique(np.linspace(0, len(pairs) - 1, min(most or len(pairs), len(pairs))).round().astype(int))
            for image, mask in (pairs[index] for index in chosen):
                endings = [f", {kind}" * (len(kinds) > 1) for kind in kinds]
                entries += [
                    (f"{group}/{image.name}{end}", image, mask, kind, group + end)
                    for kind, end in zip(kinds, endings, strict=True)
                ]
    return _Folder(entries, notes, background)


def _pairs(root: Path, notes: list[str]) -> dict[Path, list[tuple[Path, Path]]]:
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder")
    images, masks = defaultdict[tuple[Path, str], list[Path]](list), defaultdict[tuple[Path, str], list[Path]](list)
    for path in filter(is_image, sorted(root.rglob("*"))):
        folders, stem = path.parent.relative_to(root).parts, stem_of(path)
        home = root.joinpath(*(part for part in folders if part.lower() not in _MASK_FOLDERS + _IMAGE_FOLDERS))
        is_mask = _MASK_ENDING.search(stem) or any(part.lower() in _MASK_FOLDERS for part in folders)
        (masks if is_mask else images)[home, _MASK_ENDING.sub("", stem).casefold()].append(path)
    for lack, some, others in ("images have no mask", images, masks), ("masks have no image", masks, images):
        if lone := [paths[0] for key, paths in some.items() if key not in others]:
            notes.append(f"{len(lone)} {lack}, and are left out; the first is {lone[0]}")
    pairs = defaultdict[Path, list[tuple[Path, Path]]](list)
    for key in (key for key in images if key in masks):
        if len(files := images[key] + masks[key]) > 2:
            raise ValueError(f"it is not clear which of {', '.join(map(str, files))} belong together")
        pairs[key[0]].append((files[0], files[1]))
    if not pairs:
        raise ValueError(
            f"{root} has no image with a mask; name them NAME.png and NAME_mask.png, or put them in images/ and masks/"
        )
    return pairs
