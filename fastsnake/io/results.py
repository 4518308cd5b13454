"""Write results without ever losing a file."""

import os
from pathlib import Path

from fastsnake.contour import Contour


def contour_csv(contour: Contour) -> bytes:
    return ("row,col\n" + "".join(f"{row:.4f},{column:.4f}\n" for row, column in contour.points.tolist())).encode()


def write_files(contents: dict[Path, bytes], overwrite: bool) -> None:
    """Each file appears whole or not at all. Unless `overwrite`, none is written if one exists and would change."""
    for path, content in contents.items():
        if path.exists() and not path.is_file():
            raise FileExistsError(f"{path} is not an ordinary file; choose another name")
        if path.exists() and not overwrite and path.read_bytes() != content:
            raise FileExistsError(
                f"{path} exists with other contents; pass --overwrite, or choose another name with -o"
            )
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".fastsnake-{os.getpid()}.partial")
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
