"""`fastsnake track`"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fastsnake as fs
from fastsnake.cli.options import announcing_compilation, cause_of, numbers, usage_errors

if TYPE_CHECKING:
    from fastsnake.contour import Contour

_start = partial(typer.Option, rich_help_panel="The object in the first frame (by default, the most distinct)")


def track(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE...", help="A stack, a video, a folder of frames, or their files.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder, or NAME.csv for the contours.")] = Path(),
    start: Annotated[Path | None, _start(help="A picture of its mask, or a CSV headed row,col or x,y.")] = None,
    circle: Annotated[str | None, _start(metavar="ROW,COL,RADIUS", help="A rough outline.")] = None,
    point: Annotated[str | None, _start(metavar="ROW,COL", help="A place on it.")] = None,
    box: Annotated[str | None, _start(metavar="TOP,LEFT,BOTTOM,RIGHT", help="A box around it.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")] = False,
) -> None:
    """Follow an object from frame to frame, writing NAME_track.csv and NAME_track_summary.csv."""
    from fastsnake._workers import with_progress
    from fastsnake.io import frames, results

    if sum(each is not None for each in (start, circle, point or box)) > 1:
        raise typer.BadParameter("give one of --start, --circle, or --point and --box")
    with usage_errors(start):
        start_in = _starter(start, circle, point, box)
    with usage_errors(sources[0]):
        is_folder = len(sources) == 1 and sources[0].is_dir()
        files = frames.frame_files(sources[0], start) if is_folder else frames.in_sequence(sources)
    with usage_errors():
        name = sources[0].resolve().name if is_folder else files[0].stem
        paths = _outputs(output, name, [*files, *([start] if start else [])], overwrite)

    statuses, faults = Counter[str](), list[str]()
    contours = _contours(files, start_in, faults)
    with announcing_compilation():
        first = next(contours, None)
    if first is not None:
        if sys.stderr.isatty():
            contours = with_progress(contours, len(files) - 1 or None, "Frames")
        try:
            with results.whole_file(paths[0]) as outlines, results.whole_file(paths[1]) as summary:
                statuses = results.write_track(outlines, summary, first, contours)
        except OSError as error:
            faults.append(str(error))
    if first is not None and statuses:
        counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        span = str(files[0]) if len(files) == 1 else f"{files[0]} to {files[-1]}"
        typer.echo(
            f"{span}: frames {counts}; the start has area {first.area:.1f} px^2, confidence {first.confidence:.2f}"
        )
        typer.echo(f"  wrote {paths[0]} and {paths[1]}")
    for fault in faults:
        typer.echo(f"error: {fault}", err=True)
    raise typer.Exit(1 if faults else 0)


def _starter(path: Path | None, circle: str | None, point: str | None, box: str | None) -> Callable[[Any], Any]:
    """Gives the start for the first frame."""
    from fastsnake.io.starts import read_start

    if path is not None:
        curve = read_start(path)
    elif circle is not None:
        row, column, radius = numbers(circle, "--circle", 3)
        curve = fs.circle((row, column), radius)
    else:
        spot = None if point is None else numbers(point, "--point", 2)
        return partial(_found, point=spot, box=None if box is None else numbers(box, "--box", 4))
    return lambda _: curve


def _found(frame: Any, point: list[float] | None, box: list[float] | None) -> "Contour":
    if not len((contour := fs.segment(frame, point=point, box=box)).points):
        raise ValueError("no object was found in it; say where it is with --start or --circle")
    return contour


def _outputs(output: Path, name: str, inputs: list[Path], overwrite: bool) -> tuple[Path, Path]:
    from fastsnake.io.results import identity, require_replaceable

    if output.is_dir() or not output.suffix:
        output = output / f"{name}_track.csv"
    elif output.suffix.lower() != ".csv":
        raise ValueError(f"-o takes a folder or NAME.csv, not {output}")
    paths, taken = (output, output.with_name(f"{output.stem}_summary.csv")), set(map(identity, inputs))
    for path in paths:
        if identity(path) in taken:
            raise ValueError(f"{path} is an input; use another -o")
        require_replaceable(path, overwrite)
    return paths


def _contours(files: list[Path], start_in: Callable[[Any], Any], faults: list[str]) -> Iterator["Contour"]:
    """A frame that cannot be used ends the track, and what came before it is kept."""
    from fastsnake.io.frames import read_frames

    tracker, index = None, 0
    for path in files:
        try:
            for frame in read_frames(path):
                if tracker is None:
                    tracker = fs.Tracker(frame, start_in(frame))
                yield tracker.update(frame) if index else tracker.contour
                index += 1
        except (OSError, ValueError, TypeError, EOFError) as error:
            faults.append(f"{path}, at frame {index}: {cause_of(error, path)}")
            return
    if index < 2:
        faults.append(f"{files[0]}: it holds under two frames; is it one picture, or a stack saved as colours?")
