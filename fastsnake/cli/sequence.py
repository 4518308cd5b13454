"""From the frames of one sequence to its result files, a frame at a time."""

import dataclasses
import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import fastsnake as fs
from fastsnake._workers import with_progress
from fastsnake.cli.destinations import Destinations, require_apart
from fastsnake.cli.finding import blaming, is_on, labelled, on_frame, segmented
from fastsnake.cli.options import announcing_compilation, cause_of
from fastsnake.cli.printing import Printer, listed
from fastsnake.cli.production import Reading, summary_of, tally
from fastsnake.cli.prompts import Request
from fastsnake.io import series
from fastsnake.io.files import require_replaceable
from fastsnake.io.saving import format_of, require_for_series, writing
from fastsnake.io.series import stem_of
from fastsnake.io.shapes.outline import About, Outline, Outlined
from fastsnake.io.shapes.report import rows_of
from fastsnake.plane import Plane, frame_text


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
        self._is_folder = is_folder = len(sources) == 1 and sources[0].is_dir()
        given = request.for_image(sources[0], stem_of(sources[0])).files()
        self._files = (
            series.frame_files(sources[0], next(iter(given), None)) if is_folder else series.in_sequence(sources)
        )
        self._name = sources[0].resolve().name if is_folder else self._files[0].name
        stem = self._name if is_folder else stem_of(Path(self._name))
        request = request.for_image(sources[0], stem)
        self._prompts, given = request.prompts(), request.files()
        self._reading, self._settings = reading, {"function": "track"} | request.settings() | reading.settings()
        planned = destinations.of(stem + reading.ending(), self._prompts.is_many)
        # A stack of masks needs TIFF.
        self._outputs = {
            path if path in destinations.files or form != "mask" else path.with_suffix(".tif"): form
            for path, form in planned.items()
        }
        tables = (
            [table]
            if table
            else [destinations.in_folder(stem + reading.ending(), "_measurements.csv")] * destinations.wants_table
        )
        require_apart([*self._outputs, *tables], [*self._files, *given])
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
        frame, channel, pixel_size = self._reading
        if len(self._files) > 1 and (frame or "").isdecimal():  # it counts the files
            index, frame = int(frame or 0), None
        for path in self._files[index:]:
            try:
                for plane in fs.read_frames(path, frame=frame, channel=channel):
                    if len(self._files) > 1:
                        plane = dataclasses.replace(plane, frame={"frame": index}, index=index)
                    if is_first := not trackers:
                        starts = self._starts(plane)
                        trackers = [
                            _tracker(plane, start, number, len(starts)) for number, start in enumerate(starts, 1)
                        ]
                    contours = [tracker.contour if is_first else tracker.update(plane.pixels) for tracker in trackers]
                    yield dataclasses.replace(labelled(contours, starts, plane), pixel_size=pixel_size)
                    index += 1
            except (OSError, ValueError, TypeError, ImportError, MemoryError) as error:
                printer.fail(f"{path}{f', after {index} frames' * bool(trackers)}: {cause_of(error, path)}")
                return

    def _starts(self, plane: Plane) -> list[Outline]:
        if not (starts := list(on_frame(self._prompts.starts, plane))):
            found = segmented(self._prompts, plane).objects()
            starts = [Outline(contour.points, "area", name, label, {}, contour) for label, name, contour in found]
            if not all(len(start.points) for start in starts):
                raise ValueError("an object was not found in it; say where it is with --start or --circle")
        if (len(self._files) == 1 or self._is_folder) and not is_on(starts[0], plane):
            raise ValueError(
                f"the start was drawn on another frame; begin there with --frame {frame_text(starts[0].frame)}"
            )
        return starts


def _tracker(plane: Plane, start: Outline, number: int, count: int) -> "fs.Tracker":
    with blaming(start, number, count):
        if not start.closed:
            raise ValueError("start is an open curve; a tracker follows closed outlines")
        return fs.Tracker(plane.pixels, start.contour or start.points)
