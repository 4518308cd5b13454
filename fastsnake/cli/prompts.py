"""Read the options that say where objects are."""

import contextlib
import dataclasses
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastsnake as fs
from fastsnake.cli.options import cause_of, numbers
from fastsnake.cli.printing import note
from fastsnake.io.series import stem_of
from fastsnake.io.shapes.outline import Outline

_FIELD = re.compile(r"\{(name|stem|folder)\}")  # in a path, stands for each image's
_NOUNS = {"area": "closed outlines", "line": "lines", "points": "points", "other": "angles, arrows or text"}
_USES = {"--point": ("points", "table"), "--box": ("area", "table"), "--start": ("area", "line", "table")}


class Prompts(NamedTuple):
    points: Sequence[Outline] = ()
    boxes: Sequence[Outline] = ()
    starts: Sequence[Outline] = ()
    labels: NDArray[Any] | None = None

    def digest(self) -> bytes:
        digest = hashlib.sha256(b"" if self.labels is None else np.ascontiguousarray(self.labels).data)
        for outlines in self.points, self.boxes, self.starts:
            digest.update(
                repr(outlines).encode(errors="replace") + b"".join(each.points.tobytes() for each in outlines)
            )
        return digest.digest()

    @property
    def is_many(self) -> bool:
        return self.labels is not None or max(len(self.points), len(self.boxes), len(self.starts)) > 1


class Request(NamedTuple):
    """The options as they were typed."""

    point: Sequence[str] = ()
    box: Sequence[str] = ()
    start: Sequence[str] = ()
    labels: Sequence[str] = ()
    shape: tuple[str, str] | None = None  # a start given by numbers: its option, and those
    frame: str | None = None

    @property
    def is_per_image(self) -> bool:
        return any(_FIELD.search(text) for texts in self._texts().values() for text in texts)

    def for_image(self, path: Path, name: str) -> "Request":
        fields = {"name": name, "stem": stem_of(path), "folder": str(path.parent)}
        filled = {
            option: [_FIELD.sub(lambda found: fields[found[1]], text) for text in texts]
            for option, texts in self._texts().items()
        }
        return self._replace(**filled)  # type: ignore[arg-type]

    def _texts(self) -> dict[str, Sequence[str]]:
        return {"point": self.point, "box": self.box, "start": self.start, "labels": self.labels}

    def files(self) -> list[Path]:
        return [Path(text) for texts in self._texts().values() for text in texts if _is_file(text)]

    def settings(self) -> dict[str, Any]:
        """Files are recorded without their folders."""
        given = self._texts() | ({self.shape[0]: self.shape[1:]} if self.shape else {})
        return {option: [Path(text).name for text in texts] for option, texts in given.items() if texts}

    def prompts(self) -> Prompts:
        def read(option: str, texts: Sequence[str]) -> Iterator[Outline]:
            for text in texts:
                yield from (
                    self._from_file(f"--{option}", Path(text))
                    if option == "start" or _is_file(text)
                    else [_shape(option, text)]
                )

        clicks = read("point", self.point)
        points = [dataclasses.replace(each, points=spot[None], label=None) for each in clicks for spot in each.points]
        starts = [_shape(*self.shape)] if self.shape else list(read("start", self.start))
        return Prompts(
            points, list(read("box", self.box)), starts, self._labels(Path(self.labels[0])) if self.labels else None
        )

    def _from_file(self, option: str, path: Path) -> list[Outline]:
        with _naming(path):
            outlines = [each for each in self._read(fs.read_outlines, path) if len(each.points)]
            usable = [each for each in outlines if each.kind in _USES[option]]
            others = " and ".join(
                dict.fromkeys(_NOUNS[each.kind] for each in outlines if each.kind not in _USES[option])
            )
            if not usable:
                wanted = " or ".join(_NOUNS[kind] for kind in _USES[option][:-1])
                raise ValueError(f"it holds {'only ' + others if others else 'nothing'}, and {option} needs {wanted}")
            if (
                option != "--point"
                and len(usable) > 1
                and any(each.kind == "table" and len(each.points) < 2 for each in usable)
            ):
                raise ValueError(
                    "its column object, name or frame leaves a point by itself; fill it in alike for each shape"
                )
        if others:
            note(f"{path}: its {others} are passed over")
        return usable

    def _labels(self, path: Path) -> NDArray[Any]:
        from fastsnake.io.outlines import READERS
        from fastsnake.io.shapes.masks import labels_in

        with _naming(path):
            if path.suffix.lower() in READERS:
                raise ValueError("--labels takes a picture; give outlines to --box, or to refine's --start")
            return labels_in(self._read(fs.read_plane, path))

    def _read(self, reader: Callable[..., Any], path: Path) -> Any:
        """One mask serves every frame; of a stack of them, the frame's own is taken."""
        from fastsnake.io.stacks.axes import Ambiguous

        try:
            return reader(path)
        except Ambiguous:
            return reader(path, frame=self.frame)


def _shape(option: str, text: str) -> Outline:
    values = numbers(text, f"--{option}", *{"point": (2,), "circle": (3,), "ellipse": (4, 5)}.get(option, (4,)))
    if option == "point":
        return Outline(np.array([values]), "points")
    if option == "line":
        return Outline(fs.line(values[:2], values[2:]), "line")
    if option == "ellipse":
        return Outline(fs.ellipse(values[:2], values[2:4], sum(values[4:])), "area")
    return Outline(fs.box(*values) if option == "box" else fs.circle(values[:2], values[2]), "area")


def _is_file(text: str) -> bool:
    return Path(text).suffix[1:].isalpha() or Path(text).is_file()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {cause_of(error, path)}") from None
