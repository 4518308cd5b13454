"""From an image to the outline of its object."""

from __future__ import annotations  # keeps the signatures in help() short

import numpy as np
from numpy.typing import ArrayLike

from fastsnake._inputs import as_image
from fastsnake.alignment import align
from fastsnake.contour import Contour, Status
from fastsnake.maps import edge_map


def segment(image: ArrayLike) -> Contour:
    """Outline the object with the strongest edges, with no start and no tuning.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
        Any real dtype and memory layout. Its brightness scale and offset do not matter.

    Returns
    -------
    Contour
        For a blank image it has no points, and the status "no_object".

    Examples
    --------
    >>> rows, columns = np.indices((100, 120))
    >>> disk = np.hypot(rows - 40, columns - 70) < 25
    >>> bool((segment(disk).mask() == disk).mean() > 0.995)
    True
    """
    checked = as_image(image, "image", colour=True)
    # More blur would suppress more noise, but it rounds corners and draws curved edges inwards.
    edges = edge_map(checked, blur=min(max(min(checked.shape[:2]) / 200, 1.0), 3.0))
    if not any(row.any() for row in edges):
        return Contour(np.empty((0, 2)), edges.shape, Status.NO_OBJECT, 0)
    return align(edges)
