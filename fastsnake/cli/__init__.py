"""The `fastsnake` command. Commands import the library late, so that --help does not load Numba."""

import logging
import signal
import warnings

import typer

from fastsnake.cli.refine import refine
from fastsnake.cli.segment import segment
from fastsnake.cli.track import track
from fastsnake.cli.warmup import warmup

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in segment, refine, track, warmup:
    app.command()(command)


@app.callback()
def describe() -> None:
    """Outline objects in images with active contours."""


def main() -> None:
    # Python's own handler would wait for the compiler. Files are replaced atomically, so dying at once is safe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.filterwarnings("ignore", module="PIL")  # remarks on metadata; unreadable pixels are errors
    logging.disable()  # Dask logs tracebacks for faults that the commands report in a line
    app()
