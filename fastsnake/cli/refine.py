"""`fastsnake refine`"""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fastsnake as fs
from fastsnake.cli import options
from fastsnake.names import Ends, ForceName, MethodName

if TYPE_CHECKING:
    from fastsnake.cli.prompts import Request

_start = partial(typer.Option, rich_help_panel="The start (give one)")
_snake = partial(typer.Option, rich_help_panel="The snake (by default, tuned to the start's size)")


def refine(
    images: options.Images,
    start: Annotated[
        str | None,
        _start(metavar="FILE", help="A ROI, ROI set, GeoJSON, JSON, CSV or mask. Each shape in it is refined."),
    ] = None,
    circle: Annotated[str | None, _start(metavar="ROW,COL,RADIUS")] = None,
    ellipse: Annotated[
        str | None, _start(metavar="ROW,COL,R,R[,DEGREES]", help="Its radii go down and across.")
    ] = None,
    box: Annotated[str | None, _start(metavar="TOP,LEFT,BOTTOM,RIGHT")] = None,
    line: Annotated[str | None, _start(metavar="ROW,COL,ROW,COL", help="An open curve.")] = None,
    is_open: Annotated[bool, _snake("--open", help="The points of --start do not close.")] = False,
    ends: Annotated[Ends, _snake(case_sensitive=False, help="Of an open curve.")] = "fixed",
    method: Annotated[MethodName, _snake(case_sensitive=False)] = "gaussian",
    force: Annotated[ForceName, _snake(case_sensitive=False, help="What draws the curve.")] = "auto",
    balloon: Annotated[float, _snake(help="Grow to a boundary, or if negative shrink; try 1.")] = 0.0,
    sigma: Annotated[float | None, _snake(help="The image's blur, in pixels.")] = None,
    reach: Annotated[float | None, _snake(help="How far to search for the boundary; 0 for no search.")] = None,
    alpha: Annotated[float | None, _snake(help="Resistance to stretching.")] = None,
    beta: Annotated[float | None, _snake(help="Resistance to bending.")] = None,
    spacing: Annotated[float | None, _snake(help="Between the result's points.")] = None,
    background: options.Background = None,
    table_root: options.TableRoot = None,
    anywhere: options.Anywhere = False,
    frame: options.FrameChoice = None,
    channel: options.ChannelChoice = None,
    pixel_size: options.Size = None,
    output: options.Outputs = None,
    formats: options.Formats = None,
    table: options.Table = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    strict: options.Strict = False,
    workers: options.Workers = None,
    processes: options.Processes = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Move rough outlines onto the boundaries near them. By default, writes NAME_refined.csv and an overlay.

    \b
    Examples:
      fastsnake refine cell.png --circle 375,428,70 -o evolution.gif
      fastsnake refine nuclei.tif --start RoiSet.zip -o refined.zip
      fastsnake refine images/ --start "rough/{name}.geojson" -o results
      fastsnake refine vessel.png --line 60,0,60,157 --force dark-line
    """
    from fastsnake._workers import Crew
    from fastsnake.cli import batch, destinations, finding, printing, production

    snake: dict[str, Any] = {"ends": ends, "method": method, "force": force, "balloon": balloon}
    snake |= {"sigma": sigma, "reach": reach, "alpha": alpha, "beta": beta, "spacing": spacing}
    with options.usage_errors():
        shapes = {"circle": circle, "ellipse": ellipse, "box": box, "line": line}
        request = _request(start, {name: text for name, text in shapes.items() if text is not None}, frame)
        request = request._replace(background=background, table_root=table_root, anywhere=anywhere)
        if not (start or line) and (is_open or ends != "fixed"):
            raise ValueError("--open is for --start, and --ends for that or for --line")
        if balloon and (line or is_open or ends != "fixed"):
            raise ValueError("--balloon needs a closed curve, as an open one has no inside")
        fs.Refiner(**snake)
        crew = Crew(workers, processes, scheduler).checked()
        reading = production.Reading.parse(frame, channel, pixel_size)
        recipe = production.Recipe("refine", finding.refined, snake | {"is_open": is_open}, reading)
        places = destinations.Destinations(output, formats, ("csv", "overlay"), "_refined")
        work = batch.Batch(images, request, recipe, places, table, overwrite)
    with printing.Printer(as_json, strict) as printer:
        work.run(crew, printer)


def _request(start: str | None, shapes: dict[str, str], frame: str | None) -> "Request":
    from fastsnake.cli.prompts import Request

    if len(shapes) + bool(start) != 1:
        raise ValueError("give one start: --start, --circle, --ellipse, --box or --line")
    return Request(start=[start] if start else (), shape=next(iter(shapes.items()), None), frame=frame)
