"""From image files to contour files."""

import functools
import hashlib
import importlib.metadata
import sys
import time
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastsnake._workers import Crew, Done, Task, in_order, with_progress
from fastsnake.cli.options import announcing_compilation, cause_of
from fastsnake.contour import Contour
from fastsnake.io.images import read_bytes, read_image
from fastsnake.io.results import contour_csv, identity, write_files
from fastsnake.plot import note_in, overlay_png

Outliner = functools.partial[Contour]  # lacks only the image
SQUARE = np.pad(np.ones((16, 16)), 8)  # to load the kernels with


class Job(NamedTuple):
    image: Path
    contour: Path
    overlay: Path


class _Product(NamedTuple):
    summary: str
    files: tuple[bytes, bytes] | None = None  # None if an earlier run has written them


def plan_outputs(images: list[Path], output: Path, suffixes: tuple[str, str], other_inputs: list[Path]) -> list[Job]:
    """Name every output, making sure that none is an input or another image's output."""
    if output.is_dir() or not output.suffix:
        jobs = [Job(path, *(output / (path.stem + suffix) for suffix in suffixes)) for path in images]
    elif output.suffix.lower() != ".csv":
        raise ValueError(f"-o takes a folder or NAME.csv, not {output}")
    elif len(images) > 1:
        raise ValueError(f"-o {output} holds one contour; for {len(images)} images give a folder")
    else:
        jobs = [Job(images[0], output, output.with_name(f"{output.stem}_overlay.png"))]

    # With the results beside the images, a rerun's *.png takes in the overlays too.
    overlays = {identity(job.overlay) for job in jobs}
    jobs = [job for job in jobs if not (identity(job.image) in overlays and note_in(job.image))]
    taken = {identity(path): "an input" for path in [job.image for job in jobs] + other_inputs}
    for job in jobs:
        for path in job.contour, job.overlay:
            if (key := identity(path)) in taken:
                raise ValueError(f"{job.image} would write {path}, which is {taken[key]}; use another -o")
            taken[key] = f"also written for {job.image}"
    return jobs


def outline_files(
    jobs: list[Job], outline: Outliner, rehearse: Callable[[], object], overwrite: bool, crew: Crew
) -> bool:
    """Report each image's result or error. Returns whether all succeeded. Only this thread touches files."""
    outcomes, failures = in_order(_tasks(jobs, outline, rehearse, crew), crew), 0
    if len(jobs) > 1 and sys.stderr.isatty():
        outcomes = with_progress(outcomes, len(jobs), "Images")
    try:
        for job, product, error in outcomes:
            try:
                report = None if error else _saved(job, product, overwrite)
            except OSError as refusal:
                report, error = None, refusal
            failures += error is not None
            print(
                report or f"error: {job.image}: {cause_of(error, job.image)}", file=sys.stderr if error else sys.stdout
            )
    except (OSError, ImportError, RuntimeError) as fault:
        print(f"error: {fault}. What is done is kept; run the command again to go on", file=sys.stderr)
        return False
    if failures and len(jobs) > 1:
        print(f"{failures} of {len(jobs)} images failed", file=sys.stderr)
    return not failures


def _tasks(
    jobs: list[Job], outline: Outliner, rehearse: Callable[[], object], crew: Crew
) -> Iterator[tuple[Job, Task]]:
    @functools.cache
    def warm_up() -> None:
        """Once for all local workers, and ahead of the first image so that its reported time is its own."""
        with announcing_compilation():
            rehearse()

    settings = hashlib.sha256(f"{importlib.metadata.version('fastsnake')} {outline.func.__name__}".encode())
    for name, value in outline.keywords.items():
        is_array = isinstance(value, np.ndarray)
        settings.update(
            f"{name} {value.shape}".encode() + value.tobytes() if is_array else f"{name} {value!r}".encode()
        )
    for job in jobs:
        try:
            contents = read_bytes(job.image)
        except (OSError, ValueError) as error:
            yield job, Done(error=error)
            continue
        key = _digest(settings.digest(), contents)
        if (summary := _earlier_summary(job, key)) is not None:
            yield job, Done(_Product(summary))
            continue
        if crew.scheduler is None:
            warm_up()
        yield job, functools.partial(_produce, outline, contents, key)


def _digest(head: bytes, contents: bytes) -> bytes:
    digest = hashlib.sha256(head)
    digest.update(contents)
    return digest.digest()


def _earlier_summary(job: Job, key: bytes) -> str | None:
    """The overlay is written last, with a digest of the image, the settings and the contour's file."""
    if not (job.contour.is_file() and job.overlay.is_file()):
        return None
    digest, _, summary = note_in(job.overlay).partition(" ")
    try:
        return summary if digest == _digest(key, job.contour.read_bytes()).hex() else None
    except OSError:
        return None


def _produce(outline: Outliner, contents: bytes, key: bytes) -> _Product:
    image: Any = read_image(BytesIO(contents))
    started = time.perf_counter()
    contour = outline(image)
    milliseconds = 1e3 * (time.perf_counter() - started)
    size = f"area {contour.area:.1f} px^2, perimeter" if contour.closed else "length"
    detail = (
        f"{contour.iterations} iterations" if contour.confidence is None else f"confidence {contour.confidence:.2f}"
    )
    summary, table = f"{size} {contour.perimeter:.1f} px, status {contour.status}, {detail}", contour_csv(contour)
    overlay = overlay_png(image, contour, f"{_digest(key, table).hex()} {summary}")
    return _Product(f"{summary}, time {milliseconds:.1f} ms", (table, overlay))


def _saved(job: Job, product: _Product, overwrite: bool) -> str:
    if product.files is not None:
        write_files(dict(zip(job[1:], product.files, strict=True)), overwrite)
    return f"{job.image}: {product.summary}\n  {'wrote' if product.files else 'kept'} {job.contour} and {job.overlay}"
