"""Read the options that say where objects are."""

import contextlib
import dataclasses
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastsnake as fs
from fastsnake.cli.options import cause_of, numbers
from fastsnake.cli.printing import note
from fastsnake.cli.reach import ImageNames
from fastsnake.cli.records import digest_of
from fastsnake.io.outlines import READERS, outlines_in
from fastsnake.io.series import stem_of
from fastsnake.io.shapes.outline import Outline

_FIELD = re.compile(r"\{(name|stem|folder)\}")  # in a path, stands for each image's
_NOUNS = {"area": "closed outlines", "line": "lines", "points": "points", "other": "angles, arrows or text"}
_USES = {"--point": ("points", "table"), "--box": ("area", "table"), "--start": ("area", "line", "table")}


class Prompts(NamedTuple):
    """For one image."""

    points: Sequence[Outline] = ()
    boxes: Sequence[Outline] = ()
    starts: Sequence[Outline] = ()
    labels: NDArray[Any] | None = None
    note: str = ""  # if a table has none for it
    digest: str = ""

    @property
    def is_many(self) -> bool:
        return self.labels is not None or max(len(self.points), len(self.boxes), len(self.starts)) > 1


def array_digest(array: NDArray[Any]) -> bytes:
    parts = [np.ascontiguousarray(each).data for each in (np.asarray(array), np.ma.getmask(array))]
    return digest_of([repr((array.shape, array.dtype)).encode(), *parts]).encode()


class Request(NamedTuple):
    """The options as they were typed."""

    point: Sequence[str] = ()
    box: Sequence[str] = ()
    start: Sequence[str] = ()
    labels: Sequence[str] = ()
    shape: tuple[str, str] | None = None  # a start given by numbers: its option, and those
    frame: str | None = None
    background: str | None = None
    table_root: Path | None = None
    anywhere: bool = False

    @property
    def is_per_image(self) -> bool:
        return any(_FIELD.search(text) for texts in self._texts().values() for text in texts)

    def for_image(self, path: Path, name_in: Callable[[Callable[[str], Path]], str]) -> "Request":
        """`name_in` chooses the image's name, given the path that each name would lead to."""

        def filled(text: str, name: str) -> str:
            return _FIELD.sub(
                lambda found: {"name": name, "stem": stem_of(path), "folder": str(path.parent)}[found[1]], text
            )

        def chosen(text: str) -> str:
            return filled(text, name_in(lambda name: Path(filled(text, name))) if "{name}" in text else "")

        return self._replace(**{option: tuple(map(chosen, texts)) for option, texts in self._texts().items()})  # type: ignore[arg-type]

    def _texts(self) -> dict[str, Sequence[str]]:
        return {"point": self.point, "box": self.box, "start": self.start, "labels": self.labels}

    def files(self) -> list[Path]:
        return [Path(text) for texts in self._texts().values() for text in texts if _is_file(text)]

    def settings(self) -> dict[str, Any]:
        """Files are recorded without their folders."""
        given = self._texts() | ({self.shape[0]: self.shape[1:]} if self.shape else {})
        return {option: [Path(text).name for text in texts] for option, texts in given.items() if texts}


class _Shapes(NamedTuple):
    """What one text gives."""

    common: list[Outline]
    by_image: dict[Path, list[Outline] | ValueError] | None = None  # if it is a table that names images


class PromptFiles:
    """Reads each file once, and gives each image its own shapes. `images` is all that a table may mean."""

    def __init__(self, request: Request, images: Iterable[Path]) -> None:
        self._request, self._names = request, ImageNames(images, request.table_root)
        self._shapes = functools.lru_cache(len(_given(request)) + 1)(self._shapes_in)
        self._labels = functools.lru_cache(1)(self._labels_in)
        self._for_all = functools.lru_cache(1)(self._gathered)
        self.is_many = self._names_images = False
        if not request.is_per_image:  # so that a fault in them is one in the arguments
            every = [self._shapes(option, text) for option, text in _given(request)]
            self._names_images = any(each.by_image is not None for each in every)
            self.is_many = self._names_images or self._for_all(request.for_image(Path(), repr), None).is_many

    def of(self, request: Request, image: Path) -> Prompts:
        """`request` has its fields filled in for the image."""
        return self._for_all(request, image if self._names_images or self._request.is_per_image else None)

    def _gathered(self, request: Request, image: Path | None) -> Prompts:
        found, lacking = defaultdict[str, list[Outline]](list), ""
        for option, text in _given(request):
            common, by_image = self._shapes(option, text)
            own = common if by_image is None or image is None else by_image.get(image, [])
            if isinstance(own, ValueError):
                raise own.with_traceback(None)
            if not own and option == "start":
                raise ValueError(f"{text} has no row for it")
            found[option] += own
            lacking = lacking or f"{Path(text).name} has no row for it, and so gives it no prompt" * (not own)
        points = [
            dataclasses.replace(
                each, points=spot[None], other_rings=(), label=each.label if len(each.points) == 1 else None
            )
            for each in found["point"]
            for ring in each.rings
            for spot in ring
        ]
        starts = [_shape(*request.shape)] if request.shape else found["start"]
        labels = self._labels(request.labels[0]) if request.labels else None
        parts = [
            part
            for each in (*points, *found["box"], *starts)
            for part in (
                ascii(dataclasses.replace(each, contour=None, image="")).encode(),
                *map(array_digest, each.rings),
            )
        ]
        digest = digest_of(
            [lacking.encode(errors="replace"), *parts, *([] if labels is None else [array_digest(labels)])]
        )
        return Prompts(points, found["box"], starts, labels, lacking, digest)

    def _shapes_in(self, option: str, text: str) -> _Shapes:
        if option != "start" and not _is_file(text):
            return _Shapes([_shape(option, text)])
        outlines = self._from_file(f"--{option}", Path(text))
        if self._request.anywhere:
            outlines = [dataclasses.replace(each, frame={}, channel=None, numbering="axes") for each in outlines]
        if not outlines[0].image or (self._request.anywhere and len({each.image for each in outlines}) == 1):
            return _Shapes(outlines)
        by_text = defaultdict[str, list[Outline]](list)
        for each in outlines:
            by_text[each.image].append(each)
        meant = self._names.meant_by(by_text, Path(text)).items()
        return _Shapes(
            [],
            {
                image: [each for text in texts for each in by_text[text]] if isinstance(texts, list) else texts
                for image, texts in meant
            },
        )

    def _from_file(self, option: str, path: Path) -> list[Outline]:
        with _naming(path):
            outlines = [
                each
                for each in self._read(
                    functools.partial(outlines_in, background=self._request.background, is_image=self._names.knows),
                    path,
                )
                if len(each.points)
            ]
            usable = _joined([each for each in outlines if each.kind in _USES[option]], option)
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
                    "its column of objects, names or frames leaves a point by itself; fill it in alike for each shape"
                )
        if others:
            note(f"{path}: its {others} are passed over")
        return usable

    def _labels_in(self, text: str) -> NDArray[Any]:
        from fastsnake.io.shapes.masks import labels_in

        with _naming(path := Path(text)):
            if path.suffix.lower() in READERS:
                raise ValueError("--labels takes a picture; give outlines to --box, or to refine's --start")
            return labels_in(self._read(fs.read_plane, path), self._request.background)

    def _read(self, reader: Callable[..., Any], path: Path) -> Any:
        """One mask serves every frame; of a stack of them, the frame's own is taken."""
        from fastsnake.io.stacks.axes import Ambiguous

        try:
            return reader(path)
        except Ambiguous:
            return reader(path, frame=self._request.frame)


def _joined(outlines: list[Outline], option: str) -> list[Outline]:
    """The points of a polygon may each have a label of their own."""
    places = {(each.kind, len(each.points), each.image, *each.frame.items(), each.channel) for each in outlines}
    if (
        option == "--point"
        or len(outlines) < 3
        or len(places) > 1
        or outlines[0].kind != "table"
        or len(outlines[0].points) > 1
    ):
        return outlines
    points = np.concatenate([each.points for each in outlines])
    return [dataclasses.replace(outlines[0], points=points, name="", label=None)]


def _given(request: Request) -> list[tuple[str, str]]:
    return [(option, text) for option in ("point", "box", "start") for text in getattr(request, option)]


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
