"""`fastsnake warmup`"""

import time
from typing import Annotated

import typer

from fastsnake.cli.options import usage_errors
from fastsnake.names import PARTS


def warmup(
    parts: Annotated[
        list[str] | None, typer.Argument(metavar="[PART]...", help=f"Of {', '.join(PARTS)}; by default all.")
    ] = None,
) -> None:
    """Compile the kernels into the cache, so that no later run has to."""
    from fastsnake import rehearsal

    with usage_errors():
        chosen = rehearsal.checked_parts([part.lower() for part in parts or ()])
    for part in chosen:
        started = time.perf_counter()
        rehearsal.warmup(part)
        typer.echo(f"{part}: ready after {time.perf_counter() - started:.1f} s")
