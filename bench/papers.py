"""The built-in studies' results, for the docs."""

from bench.cases import SETS
from fastsnake import study
from fastsnake.study.report import Table


def _table(report, title):
    return next(part.table for part in report.parts if part.title.startswith(title))


def figures():
    polygons, drawings = study.built_in("polygons"), study.built_in("initialisation", size=30)
    real = study.built_in("initialisation", folders=[SETS / kind for kind in ("photo", "cardiac", "lung")], size=100)
    differences = _table(polygons, "Paired")
    header, *rows = ([*row[:2], *row[-2:]] for row in (differences.header, *differences.rows))
    return {
        "polygons": _table(polygons, "Summary"),
        "polygon differences": Table(header, rows),
        "drawings": _table(drawings, "By group"),
        "real starts": _table(real, "By group"),
        "e-steps": _table(study.built_in("kernels"), "E-steps"),
        "peers": _table(study.built_in("peers", folders=[SETS], size=100), "Summary"),
    }
