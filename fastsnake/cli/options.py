"""What the commands' arguments have in common."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

Images = Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="PNG, JPEG, TIFF or other pictures.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="A folder, or NAME.csv for a single image's contour.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results that differ.")]

_batch = partial(typer.Option, rich_help_panel="Many images")
Workers = Annotated[int | None, _batch(min=1, max=4096, help="How many at once; by default one for each core.")]
Processes = Annotated[bool, _batch("--processes", help="Use processes, not threads: quicker for long batches.")]
Scheduler = Annotated[str | None, _batch(metavar="ADDRESS", help="Use the Dask cluster with this scheduler.")]


def numbers(text: str, option: str, *counts: int) -> list[float]:
    try:
        values = [float(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        values = []
    if len(values) not in counts:
        wanted = " or ".join(map(str, counts))
        raise typer.BadParameter(f"{text!r} is not {wanted} numbers with commas between them", param_hint=option)
    return values


@contextlib.contextmanager
def usage_errors(subject: object = None) -> Iterator[None]:
    """Report what the library refuses as a fault in the arguments."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise typer.BadParameter(f"{subject}: {cause}" if subject else str(cause)) from None


def cause_of(error: Exception | None, subject: Path) -> str:
    """For a line that names the subject already."""
    if isinstance(error, OSError) and error.filename == str(subject):
        return str(error.strerror)
    return str(error) if isinstance(error, OSError | ValueError) else f"{type(error).__name__}: {error}"


def announcing_compilation() -> contextlib.AbstractContextManager[None]:
    from fastsnake.kernels.compiler import before_compiling

    return before_compiling(lambda: typer.echo("Compiling the kernels; this happens once...", err=True))
