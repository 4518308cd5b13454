"""`fastsnake track`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fastsnake.cli import options

_start = partial(typer.Option, rich_help_panel="The objects in the first frame (by default, the most distinct one)")


def track(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE...", help="A stack, a video, a folder of frames, or their files.")
    ],
    start: Annotated[
        str | None, _start(metavar="FILE", help="A mask, label image, ROI, ROI set, GeoJSON, JSON or CSV.")
    ] = None,
    circle: Annotated[str | None, _start(metavar="ROW,COL,RADIUS", help="A rough outline.")] = None,
    point: Annotated[list[str] | None, _start(metavar="ROW,COL", help="As for segment.")] = None,
    box: Annotated[list[str] | None, _start(metavar="TOP,LEFT,BOTTOM,RIGHT", help="As for segment.")] = None,
    background: options.Background = None,
    table_root: options.TableRoot = None,
    anywhere: options.Anywhere = False,
    frame: Annotated[
        str | None,
        typer.Option(
            metavar="N", rich_help_panel="Reading", help="The first, from 0; or the axis to hold still, as Z=2."
        ),
    ] = None,
    channel: options.ChannelChoice = None,
    pixel_size: options.Size = None,
    output: options.Outputs = None,
    formats: options.Formats = None,
    table: options.Table = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    strict: options.Strict = False,
) -> None:
    """Follow objects from frame to frame. By default, writes NAME_track.csv and NAME_track_measurements.csv.

    \b
    Examples:
      fastsnake track cells.tif --start mask.png
      fastsnake track hyperstack.tif --frame Z=2 --channel 0 --point 120,80
      fastsnake track dicom_series/ --box 60,40,180,120 -f labels,table
      fastsnake track clip.mp4 --circle 120,80,30 -o track.gif
    """
    from fastsnake.cli import destinations, printing, production, prompts, sequence

    with options.usage_errors():
        if sum(map(bool, (start, circle, point or box))) > 1:
            raise ValueError("give one of --start, --circle, or --point and --box")
        shape = ("circle", circle) if circle else None
        request = prompts.Request(
            point or (), box or (), [start] if start else (), (), shape, frame or "0", background, table_root, anywhere
        )
        places = destinations.Destinations(output, formats, ("csv", "table"), "_track")
        work = sequence.Track(
            sources, request, production.Reading.parse(frame, channel, pixel_size), places, table, overwrite
        )
    with printing.Printer(as_json, strict) as printer:
        work.run(printer)
