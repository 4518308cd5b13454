"""The axes of a stack besides its rows and columns, and choosing a place along them."""

import re
from collections.abc import Iterator, Mapping

from fastsnake._inputs import whole_number

Frame = int | str | Mapping[str, int] | None
Channel = int | str | None

CHANNEL, UNNAMED, ALL = "C", "frame", "all"
_NOUNS = {"T": "time points (T)", "Z": "slices (Z)", CHANNEL: "channels (C)", UNNAMED: "frames", "series": "series"}
_MOST_CHANNELS_LAST = 16


def letters_of(shape: tuple[int, ...], dtype: object) -> str:
    """For a bare array, in tifffile's letters: S for colours, and Q for what is unknown."""
    if len(shape) > 2 and (shape[-1] in (1, 3) or (shape[-1] == 4 and dtype == "uint8")):
        return "YXS".rjust(len(shape), "Q")
    if len(shape) > 2 and shape[-1] <= _MOST_CHANNELS_LAST and shape[-1] < min(shape[-3:-1]):
        return "YXC".rjust(len(shape), "Q")
    return "YX".rjust(len(shape), "Q")


def names_of(letters: str, shape: tuple[int, ...]) -> list[str | None]:
    """None for rows, columns and colours, and for an axis that offers no choice."""
    counted = [place for place, letter in enumerate(letters) if letter not in "YXS" and shape[place] > 1]
    named = {
        place: letters[place] for place in counted if letters[place] in "TZC" and letters.count(letters[place]) == 1
    }
    others = [place for place in counted if place not in named]
    named |= {place: UNNAMED if len(others) == 1 else f"axis{place}" for place in others}
    return [named.get(place) for place in range(len(shape))]


def parsed_frame(frame: Frame) -> dict[str, int]:
    """By axis; a bare number has the name ""."""
    if isinstance(frame, str):
        parts = [re.fullmatch(r"\s*(?:(\w+)\s*[=:]\s*)?(\d{1,9})\s*", part) for part in frame.split(",")]
        frame = {part[1] or "": int(part[2]) for part in parts if part}
        if len(frame) < len(parts) or ("" in frame and len(frame) > 1):
            raise ValueError("frame must be a number from 0, or name its axes as in T=2,Z=0")
    given = {} if frame is None else frame if isinstance(frame, Mapping) else {"": frame}
    return {str(axis).casefold(): whole_number(index, "frame", 0) for axis, index in given.items()}


def parsed_channel(channel: Channel) -> Channel:
    if isinstance(channel, str) and not re.fullmatch(rf"\d{{1,9}}|{ALL}", channel, re.IGNORECASE):
        raise ValueError(f"channel must be a number from 0, or {ALL}; not {channel!r}")
    if isinstance(channel, str):
        return int(channel) if channel.isdigit() else ALL
    return None if channel is None else whole_number(channel, "channel", 0)


class Ambiguous(ValueError):
    """A file offers a choice that has not been made."""


class Axes:
    """`sizes` holds only those over 1, outermost first."""

    def __init__(self, sizes: dict[str, int], shape: tuple[int, int] | None) -> None:
        self.sizes, self._shape = sizes, shape
        self._framing = [axis for axis in sizes if axis != CHANNEL]

    def one_place(self, frame: Frame, channel: Channel) -> dict[str, int]:
        """An index along each axis but the channels'."""
        given, axes = parsed_frame(frame), self._framing
        place = self._named(given, axes)
        self._require(len(place) == len(axes), channel, axes)
        return place

    def run(self, frame: Frame, channel: Channel) -> Iterator[tuple[int, dict[str, int]]]:
        """Along the one axis that `frame` leaves open; or if it leaves none, onwards from it."""
        axes = self._framing
        place = self._named(parsed_frame(frame), axes)
        along = [axis for axis in axes if axis not in place] or ["T" if "T" in axes else axis for axis in axes[:1]]
        self._require(len(along) < 2, channel, axes[1:])
        first = {axis: place.get(axis, 0) for axis in axes}
        for index in range(first[along[0]], self.sizes[along[0]]) if along else [0]:
            yield index, first | dict.fromkeys(along, index)

    def _named(self, given: dict[str, int], axes: list[str]) -> dict[str, int]:
        if "" in given and len(axes) > 1:
            return {}
        known = {axis.casefold(): axis for axis in axes} | ({"": axes[0]} if axes else {})
        for name, index in given.items():
            if index >= self.sizes.get(known.get(name, ""), 1):
                raise ValueError(f"there is no frame {name.upper() + '=' if name else ''}{index}: {self}")
        place = {known[name]: index for name, index in given.items() if name in known}
        return {axis: place[axis] for axis in axes if axis in place}

    def _require(self, is_settled: bool, channel: Channel, axes: list[str]) -> None:
        if is_settled and (channel is not None or CHANNEL not in self.sizes):
            return
        is_only = len(self._framing) == 1
        frame = [f"--frame {'0' if is_only else ','.join(f'{axis}=0' for axis in axes)}"] * bool(axes)
        example = " ".join(frame + ["--channel 0"] * (CHANNEL in self.sizes))
        raise Ambiguous(f"{self}; choose, as in {example} (in Python, frame= and channel=)")

    def __str__(self) -> str:
        counts = [f"{size} {_NOUNS.get(axis, f'along {axis}')}" for axis, size in self.sizes.items()]
        size = f" of {self._shape[0]} x {self._shape[1]} pixels" if self._shape else ""
        return f"it has {', '.join(counts) or 'one frame'}{size}, counted from 0"
