"""Fast active contours that need no careful start."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastsnake import compat as compat
    from fastsnake import linalg as linalg
    from fastsnake import methods as methods
    from fastsnake.alignment import align as align
    from fastsnake.contour import Contour as Contour
    from fastsnake.contour import Status as Status
    from fastsnake.contour import Step as Step
    from fastsnake.denoising import denoise as denoise
    from fastsnake.forces import Forces as Forces
    from fastsnake.io.images import read_image as read_image
    from fastsnake.maps import edge_map as edge_map
    from fastsnake.refinement import refine as refine
    from fastsnake.schedule import FastSchedule as FastSchedule
    from fastsnake.schedule import PaperSchedule as PaperSchedule
    from fastsnake.segmentation import segment as segment
    from fastsnake.starts import box as box
    from fastsnake.starts import circle as circle
    from fastsnake.starts import ellipse as ellipse
    from fastsnake.starts import line as line

# Names load on first use, so that `fastsnake --help` does not wait for Numba.
_HOMES = {
    "Contour": "contour",
    "FastSchedule": "schedule",
    "Forces": "forces",
    "PaperSchedule": "schedule",
    "Status": "contour",
    "Step": "contour",
    "align": "alignment",
    "box": "starts",
    "circle": "starts",
    "compat": "compat",
    "denoise": "denoising",
    "edge_map": "maps",
    "ellipse": "starts",
    "linalg": "linalg",
    "line": "starts",
    "methods": "methods",
    "read_image": "io.images",
    "refine": "refinement",
    "segment": "segmentation",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:  # or type checkers would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'fastsnake' has no attribute {name!r}")
        module = import_module(f"fastsnake.{_HOMES[name]}")
        globals()[name] = module if name == _HOMES[name] else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
