"""`fastsnake study`"""

import importlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fastsnake.cli import options
from fastsnake.names import StudyName


def study(
    name: Annotated[
        StudyName, typer.Argument(case_sensitive=False, metavar="STUDY", help="compare runs your methods or cases.")
    ],
    folder: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Of images and masks, in place of generated cases. May be repeated."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A built-in one, or yours as FILE.py:FUNCTION. May be repeated."),
    ] = None,
    start: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="around, near, inside, crossing or far. May be repeated.")
    ] = None,
    background: options.Background = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="The images of each group, any for tuning included.")
    ] = None,
    trials: Annotated[int | None, typer.Option(metavar="N", help="The settings that each method may try.")] = None,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    output: Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="A folder, or NAME.html.")] = ".",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier report.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=4096, metavar="N", help="By default one, for true times.")
    ] = None,
    processes: options.Processes = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Compare methods on cases with known outlines, writing STUDY_study.csv and STUDY_study.html.

    \b
    Examples:
      fastsnake study polygons
      fastsnake study initialisation --folder photographs/
      fastsnake study peers --folder cells/ --method mine.py:outline
      fastsnake study compare --method refine --method gvf --start near
    """
    from fastsnake import study
    from fastsnake.cli.destinations import names_a_folder
    from fastsnake.io.files import require_replaceable
    from fastsnake.study import charts, report

    with options.usage_errors(), options.announcing_compilation():
        charts.require_matplotlib()
        path = Path(output, f"{name}_study") if names_a_folder(output) else Path(output)
        if not names_a_folder(output) and path.suffix.lower() not in (".csv", ".html"):
            raise ValueError(f"-o takes a folder or NAME.html, not {output}")
        for each in report.files_for(path):
            require_replaceable(each, overwrite)
        methods = {text: _method(text) for text in method or ()}
        crew: dict[str, Any] = {"workers": workers, "processes": processes, "scheduler": scheduler}
        try:
            result = study.built_in(
                name,
                folders=folder or (),
                methods=methods,
                starts=start or (),
                size=size,
                trials=trials,
                seed=seed,
                background=background,
                **crew,
            )
        except (RuntimeError, TypeError) as error:  # a worker died, or cannot be sent a method
            raise ValueError(str(error)) from None
        print(result)
        print("wrote {} and {}".format(*result.save(path, overwrite)))


def _method(text: str) -> Any:
    from fastsnake.study import METHODS, Tunable

    home, _, name = text.rpartition(":")
    if not home:
        if text.lower() not in METHODS:
            raise ValueError(f"--method takes FILE.py:FUNCTION, or one of {', '.join(METHODS)}; not {text!r}")
        return METHODS[text.lower()]
    # As a module on the path, so that worker processes can find it too.
    is_file = home.endswith(".py")
    sys.path.insert(0, str(Path(home).resolve(strict=True).parent if is_file else Path.cwd()))
    try:
        module = importlib.import_module(Path(home).stem if is_file else home)
    except Exception as error:
        raise ValueError(f"{home} could not be loaded: {type(error).__name__}: {error}") from None
    if is_file and Path(module.__file__ or "").resolve() != Path(home).resolve():
        raise ValueError(f"{home} has the name of another module; rename it")
    if not (callable(found := getattr(module, name, None)) or isinstance(found, Tunable)):
        raise ValueError(f"{home} has no function {name}")
    return found
