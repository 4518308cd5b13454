"""`fastsnake segment`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fastsnake.cli.options import Images, Output, Overwrite, Processes, Scheduler, Workers, numbers, usage_errors
from fastsnake.names import Feature


def segment(
    images: Images,
    output: Output = Path(),
    point: Annotated[str | None, typer.Option(metavar="ROW,COL", help="A place on the object.")] = None,
    box: Annotated[
        str | None, typer.Option(metavar="TOP,LEFT,BOTTOM,RIGHT", help="A box around the object; it may be loose.")
    ] = None,
    feature: Annotated[
        Feature,
        typer.Option(case_sensitive=False, help="What marks the boundary; lines is for drawings and boundary maps."),
    ] = "auto",
    prior: Annotated[
        Literal["ellipse"] | None, typer.Option(case_sensitive=False, help="The object's shape, if known.")
    ] = None,
    denoise: Annotated[
        Literal["tv", "diffusion"] | None, typer.Option(case_sensitive=False, help="Smooth the image while searching.")
    ] = None,
    effort: Annotated[int, typer.Option(min=1, max=3, help="Trades time for accuracy.")] = 2,
    overwrite: Overwrite = False,
    workers: Workers = None,
    processes: Processes = False,
    scheduler: Scheduler = None,
) -> None:
    """Outline the object in each image, writing NAME_contour.csv and NAME_overlay.png."""
    from fastsnake import segmentation
    from fastsnake._workers import Crew
    from fastsnake.cli.files import SQUARE, outline_files, plan_outputs

    prompts: dict[str, Any] = {
        "point": None if point is None else numbers(point, "--point", 2),
        "box": None if box is None else numbers(box, "--box", 4),
    }
    outline = partial(segmentation.segment, feature=feature, prior=prior, denoise=denoise, effort=effort)
    with usage_errors():
        crew = Crew(workers, processes, scheduler).checked()
        jobs = plan_outputs(images, output, ("_contour.csv", "_overlay.png"), [])
    raise typer.Exit(
        0 if outline_files(jobs, partial(outline, **prompts), partial(outline, SQUARE), overwrite, crew) else 1
    )
