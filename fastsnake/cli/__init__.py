"""The `fastsnake` command. Commands import the library late, so that --help does not load Numba."""

import gc
import io
import logging
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from fastsnake.cli.refine import refine
from fastsnake.cli.segment import segment
from fastsnake.cli.study import study
from fastsnake.cli.track import track
from fastsnake.cli.warmup import warmup

app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
)
for command in segment, refine, track, study, warmup:
    app.command(no_args_is_help=command is not warmup)(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        import importlib.metadata

        typer.echo(f"fastsnake {importlib.metadata.version('fastsnake')}")
        raise typer.Exit


@app.callback()
def describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Outline and measure objects in images, with active contours.

    \b
    Examples:
      fastsnake segment cell.png
      fastsnake segment scans/ -o results --format roi,overlay
      fastsnake refine scan.dcm --start rough.roi -o outline.geojson
      fastsnake track cells.tif --channel 0 --point 120,80

    \b
    Exit codes:
      0  done
      1  a file could not be read, outlined or written; the others were
      2  the arguments could not be used, and nothing was done
      3  with --strict, an outline did not converge
    """


def main() -> None:
    # Python's own handler would wait for the compiler. Files are replaced atomically, so dying at once is safe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Decoders remark on metadata, and may quote it. Dask logs tracebacks for faults that we report in a line.
    warnings.filterwarnings("ignore", module="PIL|pydicom|tifffile|imagecodecs")
    logging.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for file names
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # it has no work here, and its threads take time to start
    # Loading Numba makes a million objects that last, and collecting would search them again and again.
    gc.set_threshold(200_000)
    try:
        app()
    finally:
        gc.freeze()
