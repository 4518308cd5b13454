"""Simple starts for `refine` and `align`, as (n, 2) arrays of (row, column)."""

from __future__ import annotations  # keeps the signatures in help() short

import math

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._inputs import MAX_SIDE, as_box, as_numbers, real_number, whole_number
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats

_PLACE = ("row", "column")


def circle(centre: ArrayLike, radius: float, n_points: int = 100) -> Floats:
    """Around `centre`, which is (row, column)."""
    radius = real_number(radius, "radius", 0.01, MAX_SIDE)
    return ellipse(centre, (radius, radius), n_points=n_points)


def ellipse(centre: ArrayLike, radii: ArrayLike, degrees: float = 0.0, n_points: int = 100) -> Floats:
    """With `radii` (down, across), and then turned by `degrees` anticlockwise as an image is shown."""
    down, across = (
        real_number(each, "radii", 0.01, MAX_SIDE) for each in as_numbers(radii, "radii", ("down", "across"))
    )
    angles = np.linspace(0, 2 * np.pi, whole_number(n_points, "n_points", 3, MAX_POINTS), endpoint=False)
    turn = np.exp(1j * math.radians(real_number(degrees, "degrees", -1e6, 1e6)))
    points = (down * np.cos(angles) + 1j * across * np.sin(angles)) * turn
    return np.column_stack([points.real, points.imag]) + as_numbers(centre, "centre", _PLACE)


def box(top: float, left: float, bottom: float, right: float) -> Floats:
    """The four corners around `image[top:bottom, left:right]`.

    >>> box(0, 10, 5, 20).tolist()
    [[-0.5, 9.5], [4.5, 9.5], [4.5, 19.5], [-0.5, 19.5]]
    """
    top, left, bottom, right = as_box((top, left, bottom, right))
    return np.array([(top, left), (bottom, left), (bottom, right), (top, right)]) - 0.5


def line(first: ArrayLike, last: ArrayLike, n_points: int = 100) -> Floats:
    """From one (row, column) to another. Refine it with `closed=False`."""
    ends = as_numbers(first, "first", _PLACE), as_numbers(last, "last", _PLACE)
    return np.linspace(*ends, whole_number(n_points, "n_points", 2, MAX_POINTS))
