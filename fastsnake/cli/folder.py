"""A folder of results: what an image has there already, and replacing that without loss."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastsnake.cli.destinations import Destinations
from fastsnake.cli.naming import Entry, Namer
from fastsnake.cli.printing import note
from fastsnake.cli.production import Form, Product, Reading
from fastsnake.cli.records import Record, Records, digest_of, fingerprint_of, located
from fastsnake.cli.table import Tables, are_alike, place_of
from fastsnake.io.files import identity, is_our_picture, require_replaceable, write_files
from fastsnake.io.images import Contents, read_image
from fastsnake.io.saving import FORMATS
from fastsnake.io.shapes import report

_MOST_RENAMINGS = 100


class Job(NamedTuple):
    entry: Entry
    files: dict[Path, Form]  # those asked for, and the others that it has in the folder
    old: dict[str, Path]  # those that it has, by format


class Folder:
    """If only files are asked for, it stands for those, and keeps its records in memory."""

    def __init__(
        self, places: Destinations, command: str, reading: Reading, table: Path | None, overwrite: bool
    ) -> None:
        self._places, self._reading, self._overwrite = places, reading, overwrite
        self.records = records = Records(places.folder, command)
        self.tables = Tables(records, table, places.table, overwrite)
        self._named = {records.text_of(table): records.folder.name} if table else {}
        for record in [*records.by_stem.values()]:  # a result whose files and rows have been deleted is not wanted
            outputs = (places.path_for(record.stem, form) for form in record.outputs)
            if record.outputs and not any(map(Path.exists, outputs)) and not self.tables.have_rows_of(record):
                records.forget(record)

    def entries_of(self, images: list[Path]) -> tuple[list[Entry], list[Path]]:
        """And all images that it knows. With the results beside the images, a rerun's *.png takes in those too."""
        ending, places = self._reading.ending(), dict[Path, Path]()
        for image in images:
            places.setdefault(located(image), image)
        namer = Namer(self.records, self.tables.carried, lambda name: self._places.written_before(name + ending))
        if ours := {place for place in places if place.parent == self.records.folder and is_our_picture(place)}:
            entries = namer.entries_of([image for place, image in places.items() if place not in ours], self._reading)[
                0
            ]
            stems = {name + ending for each in entries for name in (each.blank.name, each.former_name)}
            for place in ours & {located(self._places.path_for(stem, form)) for stem in stems for form in FORMATS}:
                del places[place]
        return namer.entries_of([*places.values()], self._reading)

    def job_for(self, entry: Entry, is_many: bool, inputs: set[str]) -> Job:
        places, (_, blank, earlier, former, _) = self._places, entry
        files = {path: Form(name, path.suffix, True) for path, name in places.of(blank.stem, is_many).items()}
        if earlier and earlier.key:
            stem, forms = earlier.stem, [*earlier.outputs]
        else:
            forms = places.written_before(stem := (former or blank.name) + blank.ending)
        old = {}
        for name in forms:
            if identity(path := places.path_for(stem, name)) in inputs:
                note(f"{path} is an input, and so is not renewed")
            elif path.is_file():
                old[name] = path
                files.setdefault(places.path_for(blank.stem, name), Form(name, path.suffix, False))
        return Job(entry, files, old)

    def key_on_file(self, job: Job) -> str:
        """That of its record, if every file that is wanted is as the record says."""
        if not (earlier := job.entry.earlier) or earlier.stem != job.entry.blank.stem or self._places.files:
            return ""
        found = {
            form.name: digest_of([path.read_bytes()] if path.is_file() else []) for path, form in job.files.items()
        }
        return earlier.key if found.items() <= earlier.outputs.items() else ""

    def keep(self, job: Job) -> Record:
        """Its results still hold, but it may have moved, or be wanted in another table."""
        earlier: Any = job.entry.earlier
        record = self._completed(
            job.entry, rows=earlier.rows, key=earlier.key, summary=earlier.summary, outputs=earlier.outputs
        )
        if record != earlier:
            self.records.commit(record, {}, earlier)
        return record

    def replace(self, job: Job, product: Product) -> tuple[Job, Record]:
        """The job has other files if another run has taken its name meanwhile."""
        job = self._with_own_name(job)
        contents, named = dict(zip(job.files, product.files, strict=True)), self._places.files
        own = {path: content for path, content in contents.items() if path not in named}
        # A file that is left because it is an input has no digest, and so is renewed by a later run.
        outputs = dict.fromkeys(job.entry.earlier.outputs if job.entry.earlier else (), "")
        outputs |= {job.files[path].name: digest_of([content]) for path, content in own.items()}
        record = self._completed(
            job.entry, rows=product.rows, key=product.key, summary=product.summary, outputs=outputs
        )
        if not self._overwrite:
            self._require_no_loss(job, contents, product.rows)
        for path in own:
            require_replaceable(path, True)
        write_files({path: contents[path] for path in named}, True)
        files = {path.name: b"" for path in job.old.values()} | {path.name: content for path, content in own.items()}
        self.records.commit(record, files, job.entry.earlier)
        return job, record

    def record_failure(self, entry: Entry, cause: str) -> None:
        """An earlier result is never given up for one."""
        if (earlier := entry.earlier) and earlier.key:
            if self._overwrite:
                self.records.commit(dataclasses.replace(earlier, failure=cause), {}, earlier)
        elif all(row["status"] == "error" for row in entry.carried):
            entry = self._with_own_name(Job(entry, {}, {})).entry
            self.records.commit(self._completed(entry, rows=[report.failure_row("", cause)]), {}, entry.earlier)

    def _completed(self, entry: Entry, **results: Any) -> Record:
        tables, fingerprint = entry.blank.tables | self._named, fingerprint_of(entry.image)
        return dataclasses.replace(entry.blank, tables=tables, fingerprint=fingerprint, **results)

    def _with_own_name(self, job: Job) -> Job:
        for _ in range(_MOST_RENAMINGS):
            if self.records.claim(job.entry.blank, job.entry.earlier):
                return job
            self.records.refresh()
            (entry,), places = self.entries_of([job.entry.image])[0], self._places
            files = {
                path if path in places.files else places.path_for(entry.blank.stem, form.name): form
                for path, form in job.files.items()
            }
            job = Job(entry, files, job.old if job.entry.former_name else {})
        raise FileExistsError("other runs keep taking the names that its results could have; run this again")

    def _require_no_loss(self, job: Job, contents: dict[Path, bytes], rows: list[report.Row]) -> None:
        by_format = {job.files[path].name: content for path, content in contents.items()}
        for path, content in (contents | {path: by_format[name] for name, path in job.old.items()}).items():
            # An overlay may differ in its notes alone.
            require_replaceable(path, path == job.old.get("overlay") and _shows_the_same(path, content), content)
        if (earlier := job.entry.earlier) and earlier.key:
            old = earlier.rows
        else:  # a table that has been edited is left as it is
            old = [row for row in job.entry.carried if place_of(row) == place_of(rows[0]) and not self.tables.is_edited]
        if old and old[0]["status"] != "error" and not are_alike(old, rows):
            raise FileExistsError(
                "it has been measured before, with other results; choose another folder, or pass --overwrite"
            )


def _shows_the_same(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content or np.array_equal(
            read_image(path), read_image(Contents(path.name, content))
        )
    except ValueError:
        return False
