"""From image files to result files. Only the main thread writes."""

import dataclasses
import functools
import importlib.metadata
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastsnake._workers import Crew, Done, Task, in_order, with_progress
from fastsnake.batches import file_task
from fastsnake.cli.destinations import Destinations, require_apart
from fastsnake.cli.naming import Entry, Namer
from fastsnake.cli.options import announcing_compilation, cause_of
from fastsnake.cli.printing import Printer, listed, note
from fastsnake.cli.production import Form, Order, Product, Recipe, produce, rehearse
from fastsnake.cli.prompts import PromptFiles, Request
from fastsnake.cli.records import Records, digest_of, fingerprint_of, located
from fastsnake.cli.table import Tables, are_alike, place_of
from fastsnake.io.files import identity, is_our_picture, require_replaceable, write_files
from fastsnake.io.images import Contents, read_image
from fastsnake.io.saving import FORMATS
from fastsnake.io.series import images_in, passed_over
from fastsnake.io.shapes import report


class Job(NamedTuple):
    entry: Entry
    files: dict[Path, Form]  # those asked for, and the others that it has in the folder
    old: dict[str, Path]  # those that it has, by format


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
        self._request, self._recipe, self._destinations, self._overwrite = request, recipe, destinations, overwrite
        self._records = records = Records(destinations.folder, recipe.name)
        self._tables = Tables(records, table, destinations.table, overwrite)
        for record in [*records.by_stem.values()]:  # a folder that has been emptied starts afresh
            outputs = (destinations.path_for(record.stem, form) for form in record.outputs)
            if record.outputs and not (self._tables.exist_for(record) or any(map(Path.exists, outputs))):
                records.forget(record)
        self._named = [records.text_of(table)] if table else []
        self._entries, known = self._planned(sources)
        self._prompts = PromptFiles(request, known)
        self._is_many = request.is_per_image or self._prompts.is_many
        if destinations.files and len(self._entries) > 1:
            raise ValueError(
                f"-o {destinations.files[0]} holds one image's result; for several give a folder, or --table"
            )
        self._inputs = {
            path
            for each in self._entries
            for path in (each.image, *request.for_image(each.image, each.blank.name).files())
        }
        asked = (path for each in self._entries for path in destinations.of(each.blank.stem, self._is_many))
        self._protected = require_apart([*asked, *filter(None, [table])], self._inputs)

    def _planned(self, sources: list[Path]) -> tuple[list[Entry], list[Path]]:
        images = dict[Path, Path]()
        for source in sources:
            for path in images_in(source) if source.is_dir() else [source]:
                images.setdefault(located(path), path)
            if source.is_dir() and (others := passed_over(source)):
                more = f", like {len(others) - 1} more" * (len(others) > 1)
                note(f"{others[0]} is not an image of a known kind, and is passed over{more}")
        ending = self._recipe.reading.ending()
        namer = Namer(
            self._records, self._tables.carried, lambda name: self._destinations.written_before(name + ending)
        )
        # With the results beside the images, a rerun's *.png takes in those too.
        if ours := {place for place in images if place.parent == self._records.folder and is_our_picture(place)}:
            entries = namer.entries_of([path for place, path in images.items() if place not in ours], ending)[0]
            stems = {name + ending for each in entries for name in (each.blank.name, each.former_name)}
            for place in ours & {
                located(self._destinations.path_for(stem, form)) for stem in stems for form in FORMATS
            }:
                del images[place]
        return namer.entries_of([*images.values()], ending)

    def run(self, crew: Crew, printer: Printer) -> None:
        outcomes, count = in_order(self._tasks(crew), crew), len(self._entries)
        if count > 1 and sys.stderr.isatty():
            outcomes = with_progress(outcomes, count, "Images")
        failed = list[tuple[Entry, str]]()
        try:
            with announcing_compilation():
                for job, product, error in outcomes:
                    if cause := self._settled(job, product, error, printer):
                        failed.append((job.entry, cause))
            if failed and count > 1:
                print(f"{len(failed)} of {count} images failed", file=sys.stderr)
            for entry, cause in failed if len(failed) < count or self._records.by_stem else ():
                self._record_failure(entry, cause)
        except BrokenPipeError:
            raise
        except (OSError, ImportError, RuntimeError) as fault:
            printer.fail(f"{fault}. What is done is kept; run the command again to go on")
        if self._records.by_stem:
            is_wanted = self._destinations.wants_table or count > 1 or self._is_many
            self._tables.renew(is_wanted, {each.blank.stem for each in self._entries}, self._inputs, printer)

    def _tasks(self, crew: Crew) -> Iterator[tuple[Job, Task]]:
        version = importlib.metadata.version("fastsnake")
        if crew.processes:  # or each would compile
            rehearse(self._recipe)
        for entry in self._entries:
            job, request = self._job(entry), self._request.for_image(entry.image, entry.blank.name)
            try:
                prompts = self._prompts.of(request, self._records.path_of(entry.blank.image))
                key_on_file = self._key_on_file(job)
            except (OSError, ValueError) as error:
                yield job, Done(error=error)
                continue
            forms, reading = [*job.files.values()], self._recipe.reading
            recipe = self._recipe._replace(
                options=self._recipe.options | {"history": any(each.name == "gif" for each in forms)}
            )
            settings = {"function": recipe.name} | request.settings() | recipe.options | reading.settings()
            order = Order(recipe, prompts, settings, forms, repr((version, settings, reading.pixel_size)), key_on_file)
            yield job, file_task(functools.partial(produce, order), entry.image, crew.scheduler is not None)

    def _job(self, entry: Entry) -> Job:
        places, (_, blank, earlier, former, _) = self._destinations, entry
        files = {path: Form(name, path.suffix, True) for path, name in places.of(blank.stem, self._is_many).items()}
        stem, old = (former or blank.name) + blank.ending, {}
        for name in earlier.outputs if earlier and earlier.key else places.written_before(stem):
            if identity(path := places.path_for(stem, name)) in self._protected:
                note(f"{path} is an input, and so is not renewed")
            elif path.is_file():
                old[name] = path
                files.setdefault(places.path_for(blank.stem, name), Form(name, path.suffix, False))
        return Job(entry, files, old)

    def _key_on_file(self, job: Job) -> str:
        """That of its record, if every file that is wanted is as the record says."""
        if not (earlier := job.entry.earlier) or earlier.stem != job.entry.blank.stem or self._destinations.files:
            return ""
        found = {
            form.name: digest_of([path.read_bytes()] if path.is_file() else []) for path, form in job.files.items()
        }
        return earlier.key if found.items() <= earlier.outputs.items() else ""

    def _settled(self, job: Job, product: Product | None, error: Exception | None, printer: Printer) -> str:
        """Returns why it failed, if it did."""
        image, blank, earlier, _, _ = job.entry
        facts = {"tables": sorted({*blank.tables, *self._named}), "fingerprint": fingerprint_of(image)}
        record = dataclasses.replace(blank, **facts)  # type: ignore[arg-type]
        try:
            if error is not None:
                raise error
            if product:
                contents = dict(zip(job.files, product.files, strict=True))
                own = {path: content for path, content in contents.items() if path not in self._destinations.files}
                outputs = {job.files[path].name: digest_of([content]) for path, content in own.items()}
                record = dataclasses.replace(
                    record, rows=product.rows, key=product.key, summary=product.summary, outputs=outputs
                )
                self._require_no_loss(job, contents, product.rows)
                write_files({path: contents[path] for path in self._destinations.files}, True)
                self._records.commit(
                    record,
                    {path.name: b"" for path in job.old.values()} | {path.name: own[path] for path in own},
                    earlier,
                )
            elif earlier:
                results = {name: getattr(earlier, name) for name in ("rows", "key", "summary", "outputs")}
                if (record := dataclasses.replace(record, **results)) != earlier:
                    self._records.commit(record, {}, earlier)
        except Exception as fault:
            if fault is not error and not isinstance(fault, OSError):
                raise
            printer.fail(f"{image}: {(cause := cause_of(fault, image))}")
            printer.rows([report.failure_row(str(image), cause)])
            return cause
        printer.say(f"{image}: {record.summary}" + (f", time {1e3 * product.seconds:.1f} ms" if product else ""))
        if written := [path for path in job.files if path.exists()]:
            printer.say(f"  {'wrote' if product else 'kept'} {listed(written)}")
        if len(written) < len(job.files):
            note(f"{image}: there is no ROI, as that holds exactly one outline")
        if remark := record.rows[0].get("note"):
            note(f"{image}: {remark}")
        printer.rows([row | {"file": str(image)} for row in record.rows], written)
        return ""

    def _require_no_loss(self, job: Job, contents: dict[Path, bytes], rows: list[report.Row]) -> None:
        by_format = {job.files[path].name: content for path, content in contents.items()}
        for path, content in (contents | {path: by_format[name] for name, path in job.old.items()}).items():
            # An overlay may differ in its notes alone.
            is_same = not self._overwrite and path == job.old.get("overlay") and _shows_the_same(path, content)
            require_replaceable(path, self._overwrite or is_same, content)
        earlier, carried = job.entry.earlier, job.entry.carried
        old = (
            earlier.rows if earlier and earlier.key else [row for row in carried if place_of(row) == place_of(rows[0])]
        )
        if not self._overwrite and old and old[0]["status"] != "error" and not are_alike(old, rows):
            raise FileExistsError(
                "it has been measured before, with other results; choose another folder, or pass --overwrite"
            )

    def _record_failure(self, entry: Entry, cause: str) -> None:
        """An earlier result is never given up for one."""
        _, blank, earlier, _, carried = entry
        if earlier and earlier.key:
            if self._overwrite:
                self._records.commit(dataclasses.replace(earlier, failure=cause), {}, earlier)
        elif all(row["status"] == "error" for row in carried):
            tables, rows = sorted({*blank.tables, *self._named}), [report.failure_row("", cause)]
            self._records.commit(dataclasses.replace(blank, rows=rows, tables=tables), {}, earlier)


def _shows_the_same(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content or np.array_equal(
            read_image(path), read_image(Contents(path.name, content))
        )
    except ValueError:
        return False
