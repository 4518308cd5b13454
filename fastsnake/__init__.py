"""Fast active contours that need no careful start."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastsnake import compat as compat
    from fastsnake import linalg as linalg
    from fastsnake import methods as methods
    from fastsnake import native as native
    from fastsnake import study as study
    from fastsnake.alignment import align as align
    from fastsnake.batches import Outcome as Outcome
    from fastsnake.batches import batch as batch
    from fastsnake.contour import Contour as Contour
    from fastsnake.contour import Status as Status
    from fastsnake.contour import Step as Step
    from fastsnake.contours import Contours as Contours
    from fastsnake.core.units import PixelSize as PixelSize
    from fastsnake.denoising import denoise as denoise
    from fastsnake.forces import Forces as Forces
    from fastsnake.io.images import read_frames as read_frames
    from fastsnake.io.images import read_image as read_image
    from fastsnake.io.images import read_plane as read_plane
    from fastsnake.io.outlines import read_outlines as read_outlines
    from fastsnake.io.saving import save as save
    from fastsnake.io.shapes.outline import Outline as Outline
    from fastsnake.many import segment_many as segment_many
    from fastsnake.maps import edge_map as edge_map
    from fastsnake.measurements import Measurements as Measurements
    from fastsnake.measurements import measure as measure
    from fastsnake.plane import Plane as Plane
    from fastsnake.refinement import Refiner as Refiner
    from fastsnake.refinement import refine as refine
    from fastsnake.rehearsal import warmup as warmup
    from fastsnake.schedule import FastSchedule as FastSchedule
    from fastsnake.schedule import PaperSchedule as PaperSchedule
    from fastsnake.segmentation import Segmenter as Segmenter
    from fastsnake.segmentation import segment as segment
    from fastsnake.starts import box as box
    from fastsnake.starts import circle as circle
    from fastsnake.starts import ellipse as ellipse
    from fastsnake.starts import line as line
    from fastsnake.tracking import Tracker as Tracker

# Names load on first use, so that `fastsnake --help` does not wait for Numba.
_HOMES = {
    "Contour": "contour",
    "Contours": "contours",
    "FastSchedule": "schedule",
    "Forces": "forces",
    "Measurements": "measurements",
    "Outcome": "batches",
    "Outline": "io.shapes.outline",
    "PaperSchedule": "schedule",
    "PixelSize": "core.units",
    "Plane": "plane",
    "Refiner": "refinement",
    "Segmenter": "segmentation",
    "Status": "contour",
    "Step": "contour",
    "Tracker": "tracking",
    "align": "alignment",
    "batch": "batches",
    "box": "starts",
    "circle": "starts",
    "compat": "compat",
    "denoise": "denoising",
    "edge_map": "maps",
    "ellipse": "starts",
    "linalg": "linalg",
    "line": "starts",
    "measure": "measurements",
    "methods": "methods",
    "native": "native",
    "read_frames": "io.images",
    "read_image": "io.images",
    "read_outlines": "io.outlines",
    "read_plane": "io.images",
    "refine": "refinement",
    "save": "io.saving",
    "segment": "segmentation",
    "segment_many": "many",
    "study": "study",
    "warmup": "rehearsal",
}
__all__ = [name for name in _HOMES if name != "native"]  # which compiles as it loads

if not TYPE_CHECKING:  # or type checkers would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'fastsnake' has no attribute {name!r}")
        module = import_module(f"fastsnake.{_HOMES[name]}")
        globals()[name] = module if name == _HOMES[name] else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
