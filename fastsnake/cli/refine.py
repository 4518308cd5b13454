"""`fastsnake refine`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import fastsnake as fs
from fastsnake.cli.options import Images, Output, Overwrite, Processes, Scheduler, Workers, numbers, usage_errors
from fastsnake.names import Ends, ForceName, MethodName

_start = partial(typer.Option, rich_help_panel="The start (give one)")
_tuning = partial(typer.Option, rich_help_panel="Tuning (by default, from the start's size)")


def refine(
    images: Images,
    output: Output = Path(),
    start: Annotated[Path | None, _start(help="A CSV headed row,col or x,y; or a picture of a mask.")] = None,
    circle: Annotated[str | None, _start(metavar="ROW,COL,RADIUS")] = None,
    ellipse: Annotated[str | None, _start(metavar="ROW,COL,DOWN,ACROSS[,DEGREES]", help="Centre and radii.")] = None,
    box: Annotated[str | None, _start(metavar="TOP,LEFT,BOTTOM,RIGHT")] = None,
    line: Annotated[str | None, _start(metavar="ROW,COL,ROW,COL", help="An open curve.")] = None,
    is_open: Annotated[bool, typer.Option("--open", help="The points of --start do not close.")] = False,
    ends: Annotated[Ends, typer.Option(case_sensitive=False, help="Of an open curve.")] = "fixed",
    method: Annotated[MethodName, typer.Option(case_sensitive=False)] = "gaussian",
    force: Annotated[ForceName, typer.Option(case_sensitive=False, help="What draws the curve.")] = "auto",
    balloon: Annotated[float, typer.Option(help="Grow to a boundary, or if negative shrink; try 1.")] = 0.0,
    sigma: Annotated[float | None, _tuning(help="The image's blur, in pixels.")] = None,
    reach: Annotated[float | None, _tuning(help="How far to search for the boundary; 0 for no search.")] = None,
    alpha: Annotated[float | None, _tuning(help="Resistance to stretching.")] = None,
    beta: Annotated[float | None, _tuning(help="Resistance to bending.")] = None,
    spacing: Annotated[float | None, _tuning(help="Between the result's points.")] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    processes: Processes = False,
    scheduler: Scheduler = None,
) -> None:
    """Move a rough outline onto the boundary near it, writing NAME_refined.csv and NAME_refined_overlay.png."""
    from fastsnake._workers import Crew
    from fastsnake.cli.files import SQUARE, outline_files, plan_outputs

    if sum(each is not None for each in (start, circle, ellipse, box, line)) != 1:
        raise typer.BadParameter("give one start: --start, --circle, --ellipse, --box or --line")
    closed = not (line or (start and is_open))
    if closed and (is_open or ends != "fixed"):
        raise typer.BadParameter("--open is for --start, and --ends for that or for --line")
    tuning: dict[str, Any] = {"sigma": sigma, "reach": reach, "alpha": alpha, "beta": beta, "spacing": spacing}
    outline = partial(fs.refine, closed=closed, ends=ends, method=method, force=force, balloon=balloon, **tuning)
    with usage_errors(start):
        curve = _start_from(start, circle, ellipse, box, line)
    with usage_errors():
        crew = Crew(workers, processes, scheduler).checked()
        jobs = plan_outputs(images, output, ("_refined.csv", "_refined_overlay.png"), [start] if start else [])

    def rehearse() -> None:
        with usage_errors():
            outline(image=SQUARE, start=fs.circle((16, 16), 10))

    raise typer.Exit(0 if outline_files(jobs, partial(outline, start=curve), rehearse, overwrite, crew) else 1)


def _start_from(path: Path | None, circle: str | None, ellipse: str | None, box: str | None, line: str | None) -> Any:
    from fastsnake.io.starts import read_start

    if circle is not None:
        row, column, radius = numbers(circle, "--circle", 3)
        return fs.circle((row, column), radius)
    if ellipse is not None:
        values = numbers(ellipse, "--ellipse", 4, 5)
        return fs.ellipse(values[:2], values[2:4], sum(values[4:]))
    if box is not None:
        return fs.box(*numbers(box, "--box", 4))
    if line is not None:
        values = numbers(line, "--line", 4)
        return fs.line(values[:2], values[2:])
    return path and read_start(path)
