"""Compare methods on cases with known outlines, and report how they did."""

from fastsnake.study.cases import STARTS, Case, from_folder
from fastsnake.study.generators import blobs, polygons, u_shapes
from fastsnake.study.metrics import Scores, score
from fastsnake.study.presets import METHODS, built_in
from fastsnake.study.report import Report
from fastsnake.study.running import run
from fastsnake.study.tuning import Tunable

__all__ = [
    "METHODS",
    "STARTS",
    "Case",
    "Report",
    "Scores",
    "Tunable",
    "blobs",
    "built_in",
    "from_folder",
    "polygons",
    "run",
    "score",
    "u_shapes",
]
