"""From the frames of one sequence to its result files, a frame at a time."""

import dataclasses
import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import fastsnake as fs
from fastsnake._workers import with_progress
from fastsnake.cli.destinations import Destinations, require_apart
from fastsnake.cli.finding import blaming, labelled, segmented
from fastsnake.cli.options import announcing_compilation, cause_of
from fastsnake.cli.printing import Printer, listed
from fastsnake.cli.production import Reading, summary_of, tally
from fastsnake.cli.prompts import PromptFiles, Prompts, Request
from fastsnake.cli.reach import on_plane
from fastsnake.cli.records import located
from fastsnake.io import series
from fastsnake.io.files import identity, is_our_picture, require_replaceable
from fastsnake.io.images import opened
from fastsnake.io.saving import SERIES_EXTENSIONS, format_of, require_for_series, writing
from fastsnake.io.series import stem_of
from fastsnake.io.shapes.outline import About, Outline, Outlined
from fastsnake.io.shapes.report import rows_of
from fastsnake.plane import Plane


class Track:
    """Making one checks the arguments, and writes nothing."""

    def __init__(
        self,
        sources: list[Path],
        request: Request,
        reading: Reading,
        destinations: Destinations,
        table: Path | None,
        overwrite: bool,
    ) -> None:
        is_folder = len(sources) == 1 and sources[0].is_dir()
        given = request.for_image(sources[0], lambda _: stem_of(sources[0])).files()
        files = series.frame_files(sources[0], next(iter(given), None)) if is_folder else sources
        self._frames = series.in_sequence(series.Frames(files, reading.frame, reading.channel))
        self._files = self._frames.paths
        self._name = sources[0].resolve().name if is_folder else self._files[0].name
        stem = self._name if is_folder else stem_of(Path(self._name))
        request = request.for_image(sources[0], lambda _: stem)
        # Files that are named one by one may be any part of the series that the shapes were drawn on.
        self._is_excerpt = len(sources) > 1
        first = int(self._frames.frame or 0) if len(self._files) > 1 and (self._frames.frame or "").isdecimal() else 0
        places = [located(path) for path in (*self._files[first : first + 1], *[sources[0].resolve()] * is_folder)]
        prompts, given = PromptFiles(request, places), request.files()
        self._prompts = _first_given(prompts, request, places)
        self._reading, self._settings = reading, {"function": "track"} | request.settings() | reading.settings()
        planned = destinations.of(name := stem + reading.ending(), self._prompts.is_many)
        # A stack of masks needs TIFF.
        self._outputs = {
            path if path in destinations.files or form != "mask" else path.with_suffix(".tif"): form
            for path, form in planned.items()
        }
        tables = [table] if table else [destinations.path_for(name, "table")] * destinations.wants_table
        protected = require_apart([*self._outputs, *tables], [*self._files, *given])
        # What an earlier track left in the folder is renewed with the rest.
        earlier = {destinations.path_for(name, form): form for form in destinations.written_before(name)}
        earlier |= {
            path: "mask" for path in [destinations.path_for(name, "mask").with_suffix(".tif")] if is_our_picture(path)
        }
        earlier |= {path: "table" for path in [destinations.path_for(name, "table")] if path.is_file()}
        if overwrite and destinations.folder:
            self._outputs |= {
                path: form
                for path, form in earlier.items()
                if identity(path) not in protected and path.suffix in SERIES_EXTENSIONS
            }
        self._outputs |= {path: format_of(path, "table", False) for path in tables}
        for path in self._outputs:
            require_for_series(path)
            require_replaceable(path, overwrite)

    def run(self, printer: Printer) -> None:
        results = self._results(printer)
        with announcing_compilation():
            head = list(itertools.islice(results, 2))
        if len(head) < 2:
            if not printer.failures:
                printer.fail(
                    f"{self._files[0]}: it holds under two frames; is it one picture, or a stack saved as colours?"
                )
            return
        if sys.stderr.isatty():
            results = with_progress(results, len(self._files) - 2 if len(self._files) > 1 else None, "Frames")
        statuses, about = Counter[str](), About(self._name, self._settings, True)
        try:
            with writing(self._outputs, about) as add:
                for outlined in itertools.chain(head, results):
                    add(outlined)
                    statuses.update(contour.status for contour in outlined.contours)
                    printer.rows(rows_of(outlined, outlined.plane.name if outlined.plane else ""), self._outputs)
        except BrokenPipeError:
            raise
        except (OSError, ValueError) as error:
            printer.fail(cause_of(error))
            return
        span = str(self._files[0]) if len(self._files) == 1 else f"{self._files[0]} to {self._files[-1]}"
        printer.say(
            f"{span}: {tally(statuses)}; in the first frame, {summary_of(head[0])}\n  wrote {listed(self._outputs)}"
        )

    def _results(self, printer: Printer) -> Iterator[Outlined]:
        """A frame that cannot be used ends the track, and what came before it is kept."""
        trackers, starts, index = list[fs.Tracker](), list[Outline](), 0
        (_, frame, channel), pixel_size = self._frames, self._reading.pixel_size
        if len(self._files) > 1 and (frame or "").isdecimal():  # it counts the files
            index, frame = int(frame or 0), None
        for path in self._files[index:]:
            try:
                for plane, others in _planes_of(path, frame, channel):
                    if len(self._files) > 1:
                        plane = dataclasses.replace(plane, frame={"frame": index}, index=index)
                    if is_first := not trackers:
                        starts = self._starts(plane)
                        trackers = [
                            _tracker(plane, start, number, len(starts)) for number, start in enumerate(starts, 1)
                        ]
                    contours = [tracker.contour if is_first else tracker.update(plane.pixels) for tracker in trackers]
                    yield dataclasses.replace(labelled(contours, starts, plane), pixel_size=pixel_size).measured_in(
                        others
                    )
                    index += 1
            except (OSError, ValueError, TypeError, ImportError, MemoryError) as error:
                printer.fail(f"{path}{f', after {index} frames' * bool(trackers)}: {cause_of(error, path)}")
                return

    def _starts(self, plane: Plane) -> list[Outline]:
        if (
            self._is_excerpt
            and len(
                {
                    tuple(each.frame.values())
                    for each in (*self._prompts.starts, *self._prompts.points, *self._prompts.boxes)
                }
            )
            < 2
        ):
            plane = dataclasses.replace(plane, frame={})
        if starts := list(on_plane(self._prompts.starts, plane)):
            return starts
        found = list(segmented(self._prompts, plane).objects())
        if not all(contour.rings for _, contour in found):
            raise ValueError("an object was not found in it; say where it is with --start or --circle")
        return [
            Outline(each.points, "area", each.name, label, {}, each, classification=each.classification)
            for label, each in found
        ]


def _first_given(files: PromptFiles, request: Request, places: list[Path]) -> Prompts:
    """A table may name the first frame's file, or the folder."""
    cause = "it has no such frame"
    for place in places:
        try:
            if not (cause := (prompts := files.of(request, place)).note):
                return prompts
        except ValueError as error:
            cause = str(error)
    raise ValueError(f"{places[0].name}: {cause}" if places else cause)


def _planes_of(path: Path, frame: str | None, channel: str | None) -> Iterator[tuple[Plane, Iterator[NDArray[Any]]]]:
    """Each with the channels beside it."""
    with opened(path) as stack:
        for plane in stack.planes(frame, channel):
            yield plane, stack.channels_beside(plane)


def _tracker(plane: Plane, start: Outline, number: int, count: int) -> "fs.Tracker":
    with blaming(start, number, count):
        if not start.closed:
            raise ValueError("start is an open curve; a tracker follows closed outlines")
        rough = fs.refine(plane, start.on(plane)) if start.other_rings and not start.contour else start.points
        return fs.Tracker(plane.pixels, start.contour or rough)
