"""What the commands' arguments have in common."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

Images = Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="PNG, JPEG, TIFF or other pictures.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="A folder, or NAME.csv for a single image's contour.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results that differ.")]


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
