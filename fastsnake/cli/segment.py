"""`fastsnake segment`: from image files to contour files."""

import functools
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from fastsnake.io.images import read_image
from fastsnake.io.results import contour_csv, write_files
from fastsnake.kernels.compiler import before_compiling
from fastsnake.plot import overlay_png
from fastsnake.segmentation import segment


class Job(NamedTuple):
    image: Path
    contour: Path
    overlay: Path


def plan_outputs(images: list[Path], output: Path) -> list[Job]:
    """Name every output, making sure that none is an input or another image's output."""
    if output.is_dir() or not output.suffix:
        jobs = [Job(path, output / f"{path.stem}_contour.csv", output / f"{path.stem}_overlay.png") for path in images]
    elif output.suffix.lower() != ".csv":
        raise ValueError(f"-o takes a folder or NAME.csv, not {output}")
    elif len(images) > 1:
        raise ValueError(f"-o {output} holds one contour; for {len(images)} images give a folder")
    else:
        jobs = [Job(images[0], output, output.with_name(f"{output.stem}_overlay.png"))]

    def identity(path: Path) -> str:
        return str(path.resolve()).casefold()  # many file systems ignore case

    taken = {identity(path): "an input" for path in images}
    for job in jobs:
        for path in job.contour, job.overlay:
            if identity(path) in taken:
                raise ValueError(f"{job.image} would write {path}, which is {taken[identity(path)]}; use another -o")
            taken[identity(path)] = f"also written for {job.image}"
    return jobs


def segment_files(jobs: list[Job], prompts: dict[str, Any], options: dict[str, Any], overwrite: bool) -> bool:
    """Report each image's result or error. Returns whether all succeeded."""
    succeeded, warm_up = True, functools.cache(lambda: _load_kernels(options))
    for job in jobs:
        try:
            image = read_image(job.image)
            warm_up()
            typer.echo(_segment_file(job, image, prompts | options, overwrite))
        except (OSError, ValueError) as error:
            is_about_input = isinstance(error, OSError) and error.filename == str(job.image)
            typer.echo(f"error: {job.image}: {error.strerror if is_about_input else error}", err=True)  # type: ignore[union-attr]
            succeeded = False
    return succeeded


def _segment_file(job: Job, image: NDArray[Any], arguments: dict[str, Any], overwrite: bool) -> str:
    started = time.perf_counter()
    contour = segment(image, **arguments)
    milliseconds = 1e3 * (time.perf_counter() - started)
    write_files({job.contour: contour_csv(contour), job.overlay: overlay_png(image, contour)}, overwrite)
    return (
        f"{job.image}: area {contour.area:.1f} px^2, perimeter {contour.perimeter:.1f} px, "
        f"status {contour.status}, confidence {contour.confidence:.2f}, time {milliseconds:.1f} ms\n"
        f"  wrote {job.contour} and {job.overlay}"
    )


def _load_kernels(options: dict[str, Any]) -> None:
    """Ahead of the first image, so that its reported time is its own."""
    with before_compiling(lambda: typer.echo("Compiling the kernels; this happens once...", err=True)):
        segment(np.pad(np.ones((16, 16)), 8), **options)
