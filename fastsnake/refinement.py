"""From a rough outline to a good one: local snakes."""

from __future__ import annotations  # keeps the signatures in help() short

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from fastsnake._result import with_origin
from fastsnake._reuse import Pool, Resumable, deadline_in, options_of
from fastsnake._snake.plan import Plan
from fastsnake._snake.refinement import Refinement
from fastsnake.contour import Contour, Step
from fastsnake.forces import Forces
from fastsnake.methods import Method
from fastsnake.names import Ends, ForceName, MethodName


def refine(
    image: ArrayLike,
    start: ArrayLike | Contour,
    *,
    method: MethodName | Method = "gaussian",
    force: ForceName | Forces | ArrayLike = "auto",
    balloon: float = 0.0,
    closed: bool | None = None,
    ends: Ends = "fixed",
    pinned: ArrayLike = (),
    sigma: float | None = None,
    reach: float | None = None,
    alpha: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    anchor: float | None = None,
    spacing: float | None = None,
    resample: bool = True,
    tolerance: float | None = None,
    max_iterations: int = 10_000,
    max_seconds: float | None = None,
    history: bool = False,
    callback: Callable[[Step], object] | None = None,
) -> Contour:
    """Move a rough outline, or an open curve, onto the boundary near it.

    Lengths are in pixels, and no parameter depends on the number of points. Those left as None follow from the
    start's size.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
        Any real dtype and memory layout. Its brightness scale and offset do not matter.
    start : (n, 2) array, mask or Contour
        (row, column) points; or a mask of the image's shape. Each hole and piece is refined too.
    method : "gaussian", "euler-lagrange", "gvf", "dynamic", "numerical" or "alignment"
        Or one of `fastsnake.methods`, with settings of your own.
    force : "auto", "edge", "dark-line", "bright-line", "termination", "region", "gvf", Forces or array
        "auto" is edge and region together. An array is your own map, (rows, columns) and large along the
        boundary, or your own field of forces, (rows, columns, 2); the image is then not looked at.
    balloon : float
        Grows a closed curve until a boundary stops it, or if negative shrinks it. 1 is a usual strength.
    closed : bool, optional
        By default true, unless `start` is an open result.
    ends : "fixed", "free", "fixed-free" or "free-fixed"
        Of an open curve: its first and its last point.
    pinned : indices into `start`, or a bool for each of its points
        Points that stay exactly where they are.
    sigma : float, optional
        The image's blur. Finer detail is smoothed over.
    reach : float, optional
        How far from the start to search for the boundary. After that, or with 0 at once, the snake slides downhill.
    alpha, beta : float or one for each point of `start`, optional
        Resistance to stretching, and to bending.
    anchor : float, optional
        The stiffness of springs that tie the curve to where the search left it.
    spacing : float, optional
        The distance between the result's points.
    resample : bool
        If false, the result has the start's points, each moved, and loops are not removed.
    tolerance : float, optional
        The curve is at rest once the net force on every point is smaller than this.
    max_iterations : int
    max_seconds : float, optional
        When either runs out, the result is the best so far, and its status says so.
    history : bool
        Whether to record a `Step` for every iteration.
    callback : callable, optional
        Is given each `Step` as it is made.

    Returns
    -------
    Contour

    Examples
    --------
    >>> import numpy as np
    >>> from fastsnake import circle
    >>> rows, columns = np.indices((100, 120))
    >>> disk = np.hypot(rows - 40, columns - 70) < 25
    >>> contour = refine(disk, circle((42, 68), 32))
    >>> print(contour.status, round(contour.perimeter / (2 * np.pi)))
    converged 25
    """
    options = {name: value for name, value in locals().items() if name not in ("image", "start", "max_seconds")}
    contour = Refiner(**options)(image, start, max_seconds=max_seconds)
    return with_origin(contour, "refine", image, {"start": start, "max_seconds": max_seconds} | options)


class Refiner(Resumable):
    """`refine` with its options checked once and its memory kept, for one thread. A step is an iteration.

    Parameters
    ----------
    **options
        Those of `refine`, but for `max_seconds`, which belongs to each call.

    Examples
    --------
    >>> import numpy as np
    >>> from fastsnake import circle
    >>> disk, refiner = np.hypot(*np.indices((100, 100)) - 50) < 25, Refiner(sigma=2)
    >>> print(refiner(disk, circle((50, 50), 32)).status)
    converged
    >>> refiner.begin(disk, circle((52, 48), 20))
    >>> print(refiner.step(), refiner.contour.iterations, refiner.finish().status)
    True 1 converged
    """

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._plan, self._pool = Plan(options_of(refine, options, ("max_seconds",))), Pool()

    def __call__(self, image: ArrayLike, start: ArrayLike | Contour, *, max_seconds: float | None = None) -> Contour:
        """`begin` and `finish`."""
        deadline = deadline_in(max_seconds)
        return self._complete(Refinement(self._plan, self._pool, image, start), deadline)

    def begin(self, image: ArrayLike, start: ArrayLike | Contour) -> None:
        """Start a run in place of the last. The image is not copied, and is read until the run ends."""
        self._start(Refinement(self._plan, self._pool, image, start))
