"""From image files to result files. Only the main thread writes."""

import functools
import importlib.metadata
import sys
from collections.abc import Iterator
from pathlib import Path

from fastsnake._workers import Crew, Done, Task, in_order, with_progress
from fastsnake.batches import file_task
from fastsnake.cli.destinations import Destinations, require_apart
from fastsnake.cli.folder import Folder, Job
from fastsnake.cli.naming import Entry, PromptNames
from fastsnake.cli.options import announcing_compilation, cause_of
from fastsnake.cli.printing import Printer, listed, note
from fastsnake.cli.production import Order, Product, Recipe, produce, rehearse
from fastsnake.cli.prompts import PromptFiles, Request
from fastsnake.cli.records import Record, Records, located
from fastsnake.io.series import images_in, passed_over
from fastsnake.io.shapes import report


class Batch:
    """Making one checks the arguments, and writes nothing new."""

    def __init__(
        self,
        sources: list[Path],
        request: Request,
        recipe: Recipe,
        destinations: Destinations,
        table: Path | None,
        overwrite: bool,
    ) -> None:
        images, self._recipe = [*_images_in(sources)], recipe
        if len(images) == 1:
            destinations = _as_a_redo(destinations, images[0], recipe)
        self._folder = Folder(destinations, recipe.name, recipe.reading, table, overwrite)
        self._entries, known = self._folder.entries_of(images)
        self._prompts, names = PromptFiles(request, known), PromptNames()
        self._is_many = request.is_per_image or self._prompts.is_many
        self._wants_table = destinations.wants_table or len(self._entries) > 1 or self._is_many
        if destinations.files and len(self._entries) > 1:
            raise ValueError(
                f"-o {destinations.files[0]} holds one image's result; for several give a folder, or --table"
            )
        self._requests = [
            request.for_image(each.image, functools.partial(names.name_in, each)) for each in self._entries
        ]
        self._inputs = {
            *(each.image for each in self._entries),
            *(path for each in self._requests for path in each.files()),
        }
        asked = (path for each in self._entries for path in destinations.of(each.blank.stem, self._is_many))
        self._protected = require_apart([*asked, *filter(None, [table])], self._inputs)

    def run(self, crew: Crew, printer: Printer) -> None:
        outcomes, count, folder = in_order(self._tasks(crew), crew), len(self._entries), self._folder
        if count > 1 and sys.stderr.isatty():
            outcomes = with_progress(outcomes, count, "Images")
        failed = list[tuple[Entry, str]]()
        try:
            with announcing_compilation():
                for job, product, error in outcomes:
                    if error := error or self._settle(job, product, printer):
                        printer.fail(f"{job.entry.image}: {(cause := cause_of(error, job.entry.image))}")
                        printer.rows([report.failure_row(str(job.entry.image), cause)])
                        failed.append((job.entry, cause))
            if failed and count > 1:
                print(f"{len(failed)} of {count} images failed", file=sys.stderr)
            for entry, cause in failed if folder.records.has_results else ():
                folder.record_failure(entry, cause)
        except BrokenPipeError:
            raise
        except (OSError, ImportError, RuntimeError) as fault:
            printer.fail(f"{fault}. What is done is kept; run the command again to go on")
        if folder.records.has_results:
            folder.tables.renew(self._wants_table, {entry.blank.image for entry, _ in failed}, self._inputs, printer)

    def _tasks(self, crew: Crew) -> Iterator[tuple[Job, Task]]:
        version, reading = importlib.metadata.version("fastsnake"), self._recipe.reading
        if crew.processes:  # or each would compile
            rehearse(self._recipe)
        for entry, request in zip(self._entries, self._requests, strict=True):
            job = self._folder.job_for(entry, self._is_many, self._protected)
            try:
                prompts = self._prompts.of(request, self._folder.records.path_of(entry.blank.image))
                key_on_file = self._folder.key_on_file(job)
            except (OSError, ValueError) as error:
                yield job, Done(error=error)
                continue
            forms = [*job.files.values()]
            options = self._recipe.options | {"history": any(each.name == "gif" for each in forms)}
            settings = {"function": self._recipe.name} | request.settings() | options | reading.settings()
            description = repr((version, settings, reading.pixel_size))
            order = Order(self._recipe._replace(options=options), prompts, settings, forms, description, key_on_file)
            yield job, file_task(functools.partial(produce, order), entry.image, crew.scheduler is not None)

    def _settle(self, job: Job, product: Product | None, printer: Printer) -> OSError | None:
        try:
            job, record = self._folder.replace(job, product) if product else (job, self._folder.keep(job))
        except OSError as refusal:
            return refusal
        _tell(job, record, product, printer)
        return None


def _images_in(sources: list[Path]) -> Iterator[Path]:
    for source in sources:
        yield from images_in(source) if source.is_dir() else [source]
        if source.is_dir() and (others := passed_over(source)):
            more = f", like {len(others) - 1} more" * (len(others) > 1)
            note(f"{others[0]} is not an image of a known kind, and is passed over{more}")


def _as_a_redo(places: Destinations, image: Path, recipe: Recipe) -> Destinations:
    """To write over one of an image's recorded files alone would leave its others, and its rows, stale."""
    for path in places.files if not places.folder else ():
        records = Records(path.parent, recipe.name)
        for record in records.by_stem.values():
            if records.path_of(record.image) == located(image) and record.place == recipe.reading.place():
                for form in record.outputs:
                    if (folder := places.with_folder(path, form)).path_for(record.stem, form) == path:
                        return folder
    return places


def _tell(job: Job, record: Record, product: Product | None, printer: Printer) -> None:
    image = job.entry.image
    printer.say(f"{image}: {record.summary}" + (f", time {1e3 * product.seconds:.1f} ms" if product else ""))
    if written := [path for path in job.files if path.exists()]:
        printer.say(f"  {'wrote' if product else 'kept'} {listed(written)}")
    if len(written) < len(job.files):
        note(f"{image}: there is no ROI, as that holds exactly one outline")
    if remark := record.rows[0].get("note"):
        note(f"{image}: {remark}")
    printer.rows([row | {"file": str(image)} for row in record.rows], written)
