"""The `fastsnake` command."""

import signal
import warnings
from pathlib import Path
from typing import Annotated, Literal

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
    point: Annotated[str | None, typer.Option(metavar="ROW,COL", help="A place on the object.")] = None,
    box: Annotated[
        str | None, typer.Option(metavar="TOP,LEFT,BOTTOM,RIGHT", help="A box around the object; it may be loose.")
    ] = None,
    feature: Annotated[
        Literal["auto", "edges", "ridges", "regions", "lines"],
        typer.Option(case_sensitive=False, help="What marks the boundary; lines is for drawings and boundary maps."),
    ] = "auto",
    prior: Annotated[
        Literal["ellipse"] | None, typer.Option(case_sensitive=False, help="The object's shape, if known.")
    ] = None,
    denoise: Annotated[
        Literal["tv", "diffusion"] | None, typer.Option(case_sensitive=False, help="Smooth the image while searching.")
    ] = None,
    effort: Annotated[int, typer.Option(min=1, max=3, help="Trades time for accuracy.")] = 2,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier results that differ.")] = False,
) -> None:
    """Outline the object in each image, writing NAME_contour.csv and NAME_overlay.png."""
    from fastsnake.cli.segment import plan_outputs, segment_files  # late, so that --help does not load Numba

    prompts = {"point": _numbers(point, "--point", 2), "box": _numbers(box, "--box", 4)}
    options = {"feature": feature, "prior": prior, "denoise": denoise, "effort": effort}
    try:
        plan = plan_outputs(images, output)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    raise typer.Exit(0 if segment_files(plan, prompts, options, overwrite) else 1)


def _numbers(text: str | None, option: str, count: int) -> list[float] | None:
    if text is None:
        return None
    try:
        values = [float(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        values = []
    if len(values) != count:
        raise typer.BadParameter(f"{text!r} is not {count} numbers with commas between them", param_hint=option)
    return values


def main() -> None:
    # Python's own handler would wait for the compiler. Files are replaced atomically, so dying at once is safe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.filterwarnings("ignore", module="PIL")  # remarks on metadata; unreadable pixels are errors
    app()
