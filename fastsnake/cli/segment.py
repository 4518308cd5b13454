"""`fastsnake segment`"""

from functools import partial
from typing import Annotated, Literal

import typer

from fastsnake.cli import options
from fastsnake.names import Feature

_where = partial(typer.Option, rich_help_panel="The objects (by default, the most distinct one)")
_search = partial(typer.Option, rich_help_panel="The search")


def segment(
    images: options.Images,
    point: Annotated[
        list[str] | None,
        _where(metavar="ROW,COL", help="A place on one; or a ROI, GeoJSON or CSV file of points. May be repeated."),
    ] = None,
    box: Annotated[
        list[str] | None,
        _where(metavar="TOP,LEFT,BOTTOM,RIGHT", help="A loose box; or a file of boxes or outlines. May be repeated."),
    ] = None,
    labels: Annotated[
        str | None, _where(metavar="FILE", help="A mask or label image, to smooth and move onto the boundaries.")
    ] = None,
    feature: Annotated[
        Feature, _search(case_sensitive=False, help="What marks the boundary; lines is for drawings and boundary maps.")
    ] = "auto",
    prior: Annotated[
        Literal["ellipse"] | None, _search(case_sensitive=False, help="The object's shape, if known.")
    ] = None,
    denoise: Annotated[
        Literal["tv", "diffusion"] | None, _search(case_sensitive=False, help="Smooth the image while searching.")
    ] = None,
    effort: Annotated[int, _search(min=1, max=3, metavar="N", help="Trades time for accuracy.")] = 2,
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
    """Find, outline and measure objects. By default, writes NAME_contour.csv and NAME_overlay.png.

    \b
    Examples:
      fastsnake segment cell.png
      fastsnake segment scan.dcm --point 120,80 -o outline.roi
      fastsnake segment stack.tif --frame 3 --channel 1 --point clicks.roi
      fastsnake segment images/ -o results --pixel-size 0.65um
      fastsnake segment images/ --labels "masks/{name}.tif" -f zip
    """
    from fastsnake._workers import Crew
    from fastsnake.cli import batch, destinations, finding, printing, production, prompts

    search = {"feature": feature, "prior": prior, "denoise": denoise, "effort": effort}
    with options.usage_errors():
        if labels and (point or box or prior or denoise or (feature, effort) != ("auto", 2)):
            raise ValueError("--labels starts from its masks, and so takes no --point, --box or options of the search")
        crew = Crew(workers, processes, scheduler).checked()
        request = prompts.Request(
            point or (), box or (), (), [labels] if labels else (), None, frame, background, table_root, anywhere
        )
        recipe = production.Recipe(
            "segment", finding.segmented, search, production.Reading.parse(frame, channel, pixel_size)
        )
        places = destinations.Destinations(output, formats, ("csv", "overlay"), "")
        work = batch.Batch(images, request, recipe, places, table, overwrite)
    with printing.Printer(as_json, strict) as printer:
        work.run(crew, printer)
