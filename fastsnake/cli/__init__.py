"""The `fastsnake` command."""

import signal
import warnings
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def describe() -> None:
    """Outline objects in images with active contours."""


@app.command()
def segment(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="PNG, JPEG, TIFF or other pictures.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or NAME.csv for a single image's contour.")
    ] = Path(),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier results that differ.")] = False,
) -> None:
    """Outline the object in each image, writing NAME_contour.csv and NAME_overlay.png."""
    from fastsnake.cli.segment import plan_outputs, segment_files  # late, so that --help does not load Numba

    try:
        plan = plan_outputs(images, output)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    raise typer.Exit(0 if segment_files(plan, overwrite) else 1)


def main() -> None:
    # Python's own handler would wait for the compiler. Files are replaced atomically, so dying at once is safe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.filterwarnings("ignore", module="PIL")  # remarks on metadata; unreadable pixels are errors
    app()
