"""From image files to result files. Only the main thread writes."""

import contextlib
import functools
import importlib.metadata
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fastsnake._workers import Crew, Done, Task, in_order, with_progress
from fastsnake.batches import file_task
from fastsnake.cli.destinations import Destinations, distinct_names, require_apart
from fastsnake.cli.options import announcing_compilation, cause_of
from fastsnake.cli.printing import Printer, listed, note
from fastsnake.cli.production import Order, Product, Recipe, digest_of, produce, rehearse
from fastsnake.cli.prompts import Prompts, Request
from fastsnake.cli.table import Table
from fastsnake.io.files import identity, is_our_picture, require_replaceable, write_files
from fastsnake.io.series import images_in
from fastsnake.io.shapes import report
from fastsnake.io.shapes.pictures import note_in, with_note


class Job(NamedTuple):
    image: Path
    name: str  # for its results
    request: Request


class Batch:
    """Making one checks the arguments, and writes nothing."""

    def __init__(
        self,
        images: list[Path],
        request: Request,
        recipe: Recipe,
        destinations: Destinations,
        table: Path | None,
        overwrite: bool,
    ) -> None:
        self._request, self._destinations, self._overwrite = request, destinations, overwrite
        self._shared = None if request.is_per_image else _prompts_of(request)
        self._is_many = self._shared is None or self._shared[0].is_many
        self.jobs = self._planned(images, recipe)
        forms = destinations.of("", self._is_many).values()
        if destinations.files and len(self.jobs) > 1:
            raise ValueError(
                f"-o {destinations.files[0]} holds one image's result; for {len(self.jobs)} give a folder, or --table"
            )
        self._recipe = recipe._replace(options=recipe.options | {"history": "gif" in forms})
        is_wanted = destinations.wants_table or len(self.jobs) > 1 or self._is_many
        self._inputs = [path for job in self.jobs for path in (job.image, *job.request.files())]
        require_apart(
            [*(path for job in self.jobs for path in self._files(job)), *filter(None, [table])], set(self._inputs)
        )
        self._table = Table(table, destinations.table, is_wanted, overwrite, self._inputs)

    def _planned(self, sources: list[Path], recipe: Recipe) -> list[Job]:
        every = (path for source in sources for path in (images_in(source) if source.is_dir() else [source]))
        images = list({str(path.absolute()): path for path in every}.values())
        ending = recipe.reading.ending()
        # With the results beside the images, a rerun's *.png takes in those too.
        ours = {
            identity(path)
            for name in distinct_names(images)
            for path in self._destinations.of(name + ending, self._is_many)
        }
        ours -= set(map(identity, self._destinations.files))
        images = [path for path in images if identity(path) not in ours or not is_our_picture(path)]
        return [
            Job(path, name + ending, self._request.for_image(path, name))
            for path, name in zip(images, distinct_names(images), strict=True)
        ]

    def _files(self, job: Job) -> dict[Path, str]:
        """The overlay comes last, as it vouches for the others."""
        return dict(
            sorted(self._destinations.of(job.name, self._is_many).items(), key=lambda pair: pair[1] == "overlay")
        )

    def run(self, crew: Crew, printer: Printer) -> None:
        outcomes, lines = in_order(self._tasks(crew), crew), list[bytes]()
        if len(self.jobs) > 1 and sys.stderr.isatty():
            outcomes = with_progress(outcomes, len(self.jobs), "Images")
        try:
            with announcing_compilation():
                for job, product, error in outcomes:
                    lines.append(report.csv_of(self._settled(job, product, error, printer)))
        except BrokenPipeError:
            raise
        except (OSError, ImportError, RuntimeError) as fault:
            printer.fail(f"{fault}. What is done is kept; run the command again to go on")
            return
        if printer.failures and len(self.jobs) > 1:
            print(f"{printer.failures} of {len(self.jobs)} images failed", file=sys.stderr)
        if printer.failures < len(self.jobs):
            self._table.write(b"".join(lines), printer)

    def _tasks(self, crew: Crew) -> Iterator[tuple[Job, Task]]:
        recipe, version = self._recipe, importlib.metadata.version("fastsnake")
        if crew.processes:  # or each would compile
            rehearse(recipe)
        for job in self.jobs:
            files = self._files(job)
            try:
                (prompts, digest), receipt = self._shared or _prompts_of(job.request), _receipt(files)
            except (OSError, ValueError) as error:
                yield job, Done(error=error)
                continue
            settings = {"function": recipe.name} | job.request.settings() | recipe.options | recipe.reading.settings()
            forms = [(name, path.suffix) for path, name in files.items()]
            key = repr((version, settings, forms, recipe.reading.pixel_size)).encode() + digest
            order = Order(recipe, prompts, settings, forms, key, receipt)
            yield job, file_task(functools.partial(produce, order), job.image, crew.scheduler is not None)

    def _settled(self, job: Job, product: Product, error: Exception | None, printer: Printer) -> list[report.Row]:
        files = self._files(job)
        try:
            if error is None and product.files is not None:
                self._write(_with_receipt(files, product, product.files))
        except OSError as refusal:
            error = refusal
        if error is not None:
            printer.fail(f"{job.image}: {cause_of(error, job.image)}")
            printer.rows(rows := [report.failure_row(str(job.image), cause_of(error, job.image))])
            return rows
        written, is_new = [path for path in files if path.exists()], product.files is not None
        printer.say(f"{job.image}: {product.summary}" + f", time {1e3 * product.seconds:.1f} ms" * is_new)
        if written:
            printer.say(f"  {'wrote' if is_new else 'kept'} {listed(written)}")
        if len(written) < len(files):
            note(f"{job.image}: with no outline, there is no ROI")
        printer.rows(rows := [row | {"file": str(job.image)} for row in product.rows], written)
        return rows

    def _write(self, contents: dict[Path, bytes]) -> None:
        for path, content in contents.items():
            # An overlay whose picture stays the same loses nothing by a new receipt.
            is_same = note_in(path) is not None and with_note(path.read_bytes(), "") == with_note(content, "")
            require_replaceable(path, self._overwrite or is_same, content)
        write_files(contents, True)


def _prompts_of(request: Request) -> tuple[Prompts, bytes]:
    return (prompts := request.prompts()), prompts.digest()


def _with_receipt(files: dict[Path, str], product: Product, contents: list[bytes]) -> dict[Path, bytes]:
    if "overlay" in files.values():
        receipt = {
            "key": product.key,
            "others": digest_of(contents[:-1]),
            "summary": product.summary,
            "rows": product.rows,
        }
        contents = [*contents[:-1], with_note(contents[-1], json.dumps(receipt))]
    return dict(zip(files, contents, strict=True))


def _receipt(files: dict[Path, str]) -> dict[str, Any] | None:
    """What an earlier run noted in the overlay, if the other files are still as it wrote them."""
    if "overlay" not in files.values():
        return None
    *others, overlay = files
    with contextlib.suppress(ValueError, KeyError):
        receipt = json.loads(note_in(overlay) or "")
        if receipt["others"] == digest_of(path.read_bytes() for path in others if path.is_file()):
            return receipt
    return None
