"""Loop removal, testing each side against all earlier ones."""

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.curves import measure


def remove_loops(points: Floats, closed: bool = True, winding: float = 0) -> Floats:
    vertices = points[0] + 1j * points[1]
    ahead, path = [*vertices[1:], *vertices[:closed]], vertices[:1]
    while ahead:
        first = int(closed and len(ahead) == 1)  # the closing side meets the first one at their common vertex
        starts, sides = path[first:-2], np.diff(path)[first:-1]
        step = ahead[0] - path[-1]
        with np.errstate(all="ignore"):
            determinant = (step.conjugate() * sides).imag
            along = ((starts - path[-1]).conjugate() * sides).imag / determinant
            along_other = ((starts - path[-1]).conjugate() * step).imag / determinant
        hits = np.flatnonzero((along > 0) & (along < 1) & (along_other > 0) & (along_other < 1))
        if not hits.size:
            path = np.append(path, ahead.pop(0))
            continue
        hit = hits[along[hits].argmin()]
        meeting = path[-1] + along[hit] * step
        loop, path = np.append(meeting, path[first + hit + 1 :]), np.append(path[: first + hit + 1], meeting)
        areas = [measure(np.array([part.real, part.imag]))[1] for part in (loop, np.append(path, ahead))]
        sizes = np.multiply(areas, winding) if winding else np.abs(areas)
        if closed and sizes[0] > sizes[1]:
            return np.array([loop.real, loop.imag])
    return np.array([path.real, path.imag])[:, : len(path) - closed]
