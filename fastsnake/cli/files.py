"""From image files to contour files."""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from fastsnake.contour import Contour
from fastsnake.io.images import read_image
from fastsnake.io.results import contour_csv, write_files
from fastsnake.kernels.compiler import before_compiling
from fastsnake.plot import overlay_png

Outliner = Callable[[NDArray[Any]], Contour]
SQUARE = np.pad(np.ones((16, 16)), 8)  # to load the kernels with


class Job(NamedTuple):
    image: Path
    contour: Path
    overlay: Path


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

    def identity(path: Path) -> str:
        return str(path.resolve()).casefold()  # many file systems ignore case

    taken = {identity(path): "an input" for path in images + other_inputs}
    for job in jobs:
        for path in job.contour, job.overlay:
            if identity(path) in taken:
                raise ValueError(f"{job.image} would write {path}, which is {taken[identity(path)]}; use another -o")
            taken[identity(path)] = f"also written for {job.image}"
    return jobs


def outline_files(jobs: list[Job], outline: Outliner, rehearse: Callable[[], object], overwrite: bool) -> bool:
    """Report each image's result or error. Returns whether all succeeded."""
    succeeded, warm_up = True, functools.cache(lambda: _load_kernels(rehearse))
    for job in jobs:
        try:
            image = read_image(job.image)
            warm_up()
            typer.echo(_outline_file(job, image, outline, overwrite))
        except (OSError, ValueError) as error:
            is_about_input = isinstance(error, OSError) and error.filename == str(job.image)
            typer.echo(f"error: {job.image}: {error.strerror if is_about_input else error}", err=True)  # type: ignore[union-attr]
            succeeded = False
    return succeeded


def _outline_file(job: Job, image: NDArray[Any], outline: Outliner, overwrite: bool) -> str:
    started = time.perf_counter()
    contour = outline(image)
    milliseconds = 1e3 * (time.perf_counter() - started)
    write_files({job.contour: contour_csv(contour), job.overlay: overlay_png(image, contour)}, overwrite)
    size = f"area {contour.area:.1f} px^2, perimeter" if contour.closed else "length"
    detail = (
        f"{contour.iterations} iterations" if contour.confidence is None else f"confidence {contour.confidence:.2f}"
    )
    return (
        f"{job.image}: {size} {contour.perimeter:.1f} px, status {contour.status}, {detail}, "
        f"time {milliseconds:.1f} ms\n"
        f"  wrote {job.contour} and {job.overlay}"
    )


def _load_kernels(rehearse: Callable[[], object]) -> None:
    """Ahead of the first image, so that its reported time is its own."""
    with before_compiling(lambda: typer.echo("Compiling the kernels; this happens once...", err=True)):
        rehearse()
