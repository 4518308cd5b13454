"""Which image, frame and channel a shape was drawn on. It reaches no other."""

import functools
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from fastsnake.io.series import IMAGE_SUFFIX, folded, shared_ending, stem_of
from fastsnake.io.shapes.outline import Outline
from fastsnake.io.stacks.axes import CHANNEL, UNNAMED
from fastsnake.plane import Plane, frame_text


class ImageNames:
    """Finds the images that a table means. `images` are absolute, and `root` is where its names start."""

    def __init__(self, images: Iterable[Path], root: Path | None) -> None:
        self._root, self._by_name = root, defaultdict[str, list[Path]](list)
        for image in images:
            for name in {folded(image.name), folded(stem_of(image))}:
                self._by_name[name].append(image)

    def knows(self, name: str) -> bool:
        """Also those beside them, so that a table means the same for any part of a folder."""
        return folded(name) in self._by_name or folded(name) in self._neighbours

    @functools.cached_property
    def _neighbours(self) -> set[str]:
        folders = {image.parent for images in self._by_name.values() for image in images}
        return {
            folded(stem_of(path)) for folder in folders for path in folder.glob("*") if IMAGE_SUFFIX.search(path.name)
        }

    def meant_by(self, texts: Collection[str], table: Path) -> dict[Path, list[str] | ValueError]:
        """For each image, the texts that name it, or why it is in doubt."""
        found, claims = dict[Path, list[str] | ValueError](), defaultdict[Path, list[tuple[int, str]]](list)

        def doubt(image: Path, cause: str) -> None:
            found[image] = ValueError(
                f"{table}: {cause}; write the images' folders in it, or say where its names start with --table-root"
            )

        namesakes = defaultdict[str, list[PureWindowsPath]](list)
        for typed in map(PureWindowsPath, texts):
            namesakes[folded(typed.name)].append(typed)
        for text in texts:
            typed = PureWindowsPath(text)  # which takes either kind of slash
            named = self._by_name.get(folded(typed.name), [])
            named = [image for image in named if typed.name in (image.name, stem_of(image))] or named
            local = Path(text if os.path.lexists(text) else typed.as_posix())
            bases = [self._root] if self._root else [base for base in (table.parent, Path()) if (base / local).exists()]
            homes = [Path(os.path.realpath(base / local.parent)) for base in bases]
            sure = next(filter(None, ([image for image in named if image.parent == home] for home in homes)), [])
            if typed.anchor and not sure and not local.exists():  # from another machine
                # The folders must agree as far as those that tell it from its namesakes.
                least = max(
                    (shared_ending(typed, other) for other in namesakes[folded(typed.name)] if other != typed),
                    default=0,
                )
                for image in named:
                    if (depth := _shared_folders(typed, image)) >= least:
                        claims[image].append((depth, text))
                continue
            fitting = sure or [
                image for image in named if not (self._root or typed.anchor) and _ends_with(image, typed)
            ]
            for image in fitting:
                if len(fitting) > 1 or (homes and not sure):
                    other = next((each for each in fitting if each != image), None) or homes[0] / typed.name
                    doubt(image, f"{text} in it may be this image or {other}")
                elif isinstance(own := found.setdefault(image, []), list):
                    own.append(text)
        rivals = defaultdict[str, list[int]](list)
        for depth, text in (claim for some in claims.values() for claim in some):
            rivals[text].append(depth)
        for image, some in claims.items():
            best = [(depth, text) for depth, text in some if depth == max(some)[0] == max(rivals[text])]
            if len(best) > 1 or (best and rivals[best[0][1]].count(best[0][0]) > 1):
                doubt(image, f"{best[0][1]} in it is not on this machine, and may or may not be this image")
            elif best:
                found.setdefault(image, [best[0][1]])
        return found


def _ends_with(image: Path, typed: PureWindowsPath) -> bool:
    return not typed.parent.parts or PureWindowsPath(*image.parts[-len(typed.parts) : -1]) == typed.parent


def _shared_folders(typed: PureWindowsPath, image: Path) -> int:
    """Counted from the last; or -1 if the folders beside the image's show that another is meant."""
    depth = 0
    for theirs, ours in zip(typed.parts[-2:0:-1], image.parents, strict=False):
        if theirs.casefold() != ours.name.casefold():
            return -1 if (ours.parent / theirs / image.relative_to(ours)).exists() else depth
        depth += 1
    return depth


def on_plane(outlines: Sequence[Outline], plane: Plane) -> Sequence[Outline]:
    """Those that were drawn on its frame and channel, or on none in particular."""
    for each in outlines:
        if each.contour and each.contour.shape != plane.pixels.shape[:2]:
            raise ValueError(
                f"it has shape {plane.pixels.shape[:2]}, but the mask or result given for it has {each.contour.shape}"
            )
    places = [_place_of(each, plane) for each in outlines]
    # A picture with no frames, or no channels, may have been saved from the one that all shapes were drawn on.
    has_frames = bool(plane.frame)
    if not has_frames and len({tuple(frame.values()) for frame, _ in places if frame}) > 1:
        raise ValueError(
            "the shapes given for it lie on several frames, and it has one; give each image its own, or a table with a "
            "column of images, or use them all with --anywhere"
        )
    has_channels = plane.channel is not None and (
        CHANNEL in plane.axes or len({each for _, each in places} - {None}) > 1
    )
    found = [
        outline
        for outline, (frame, channel) in zip(outlines, places, strict=True)
        if (not has_frames or _is_on(frame, plane.frame)) and (not has_channels or channel in (None, plane.channel))
    ]
    if outlines and not found:
        frame, channel = places[0]
        if len(plane.frame) > 1 and not frame.keys() <= plane.frame.keys():
            axes = " and ".join(plane.frame)
            raise ValueError(
                f"the shapes given for it do not say where along {axes} they lie; say so, or pass --anywhere"
            )
        text = frame_text(plane.frame | frame) if len(plane.frame) > 1 else sum(frame.values())
        there = f" --frame {text}" * bool(frame and has_frames) + f" --channel {channel}" * (
            has_channels and channel is not None
        )
        raise ValueError(
            f"the shapes given for it were drawn on another frame or channel; begin there with{there}, "
            "or use them here with --anywhere"
        )
    return found


def _place_of(outline: Outline, plane: Plane) -> tuple[dict[str, int], int | None]:
    sizes = {axis: plane.axes[axis] for axis in ("T", "Z", UNNAMED, CHANNEL) if axis in plane.axes}
    if outline.numbering == "order":
        indices = [*outline.frame.values()]
        # napari may have made a layer of each channel.
        axes = [axis for axis in plane.axes if axis != CHANNEL or len(indices) == len(plane.axes)]
        if len(axes) == len(indices) and plane.frame.keys() <= {*axes}:
            place = dict(zip(axes, indices, strict=True))
            channel = place.pop(CHANNEL, None)
            return place, channel
    if not (outline.numbering == "stack" and sizes and plane.frame.keys() <= sizes.keys()):
        return outline.frame, outline.channel
    first, *others = sizes.values()
    along = np.unravel_index(page := outline.frame[UNNAMED], (max(first, page + 1), *others))
    place = dict(zip(sizes, map(int, along), strict=True))
    channel = place.pop(CHANNEL, None)
    return place, channel


def _is_on(drawn: dict[str, int], frame: dict[str, int]) -> bool:
    if len(frame) < 2:  # programs differ on what the one axis is
        return not drawn or [*filter(None, drawn.values())] == [*filter(None, frame.values())]
    return all(frame.get(axis, None if axis == UNNAMED else 0) == index for axis, index in drawn.items())
