"""What the commands' arguments have in common."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fastsnake.names import FORMAT_NAMES

Images = Annotated[
    list[Path],
    typer.Argument(metavar="IMAGE...", help="TIFF, DICOM, PNG, JPEG, .npy or other files, or folders of them."),
]

_reading = partial(typer.Option, rich_help_panel="Reading")
FrameChoice = Annotated[
    str | None, _reading("--frame", metavar="N", help="Of a stack, from 0; or by axis, as T=2,Z=0.")
]
ChannelChoice = Annotated[
    str | None,
    _reading("--channel", metavar="N", help="To outline in, from 0; or all, for up to four. Every one is measured."),
]
Size = Annotated[
    str | None,
    _reading("--pixel-size", metavar="SIZE", help="In place of the file's: 0.5um, or 0.5x0.25mm with rows first."),
]

_prompting = partial(typer.Option, rich_help_panel="Files of starts and prompts")
Background = Annotated[
    str | None,
    _prompting(
        "--background", metavar="VALUE", help="Of masks that leave a doubt: a number, or a colour such as white."
    ),
]
TableRoot = Annotated[
    Path | None,
    _prompting(
        "--table-root",
        metavar="FOLDER",
        file_okay=False,
        exists=True,
        help="Where the names of images in a table start.",
    ),
]
Anywhere = Annotated[
    bool, _prompting("--anywhere", help="Use shapes on other frames and channels than they were drawn on.")
]

_writing = partial(typer.Option, rich_help_panel="Writing")
Outputs = Annotated[
    list[str] | None,
    _writing(
        "--output", "-o", metavar="PATH", help="A folder, or a file whose extension gives its format. May be repeated."
    ),
]
Formats = Annotated[
    list[str] | None,
    _writing("--format", "-f", metavar="NAME,...", help=f"What a folder gets: {', '.join(FORMAT_NAMES)}."),
]
Table = Annotated[Path | None, _writing(metavar="NAME.csv", help="Where to write the measurements.")]
Overwrite = Annotated[bool, _writing("--overwrite", help="Replace earlier results.")]
AsJson = Annotated[bool, _writing("--json", help="Print the measurements as a JSON list.")]
Strict = Annotated[bool, _writing("--strict", help="Exit with 3 unless every outline converged.")]

_batch = partial(typer.Option, rich_help_panel="Many images")
Workers = Annotated[
    int | None, _batch(min=1, max=4096, metavar="N", help="How many at once; by default one for each core.")
]
Processes = Annotated[bool, _batch("--processes", help="Use processes, not threads: quicker for long batches.")]
Scheduler = Annotated[str | None, _batch(metavar="ADDRESS", help="Use the Dask cluster with this scheduler.")]


def numbers(text: str, option: str, *counts: int) -> list[float]:
    try:
        values = [float(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        values = []
    if len(values) not in counts:
        raise ValueError(f"{option} {text!r} is not {' or '.join(map(str, counts))} numbers with commas between them")
    return values


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    """Report what the library refuses as a fault in the arguments."""
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        typer.echo(f"error: {cause_of(error)}", err=True)
        raise typer.Exit(2) from None


def cause_of(error: Exception, subject: Path | None = None) -> str:
    """For a line that names `subject` already."""
    if isinstance(error, OSError) and error.filename:
        return str(error.strerror) if str(error.filename) == str(subject) else f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    return str(error) if isinstance(error, OSError | ValueError | ImportError) else f"{type(error).__name__}: {error}"


def announcing_compilation() -> contextlib.AbstractContextManager[None]:
    from fastsnake.kernels.compiler import before_compiling

    return before_compiling(lambda: typer.echo("Compiling the kernels; this happens once...", err=True))
