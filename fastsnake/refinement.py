"""From a rough outline to a good one: local snakes."""

from __future__ import annotations  # keeps the signatures in help() short

from collections.abc import Callable

from numpy.typing import ArrayLike

from fastsnake._inputs import MAX_SIDE, as_image, one_of, real_number, whole_number
from fastsnake._snake import outlines, plan, sources
from fastsnake._snake.approach import run_snake
from fastsnake._snake.run import BadPixelError
from fastsnake.contour import Contour, Step
from fastsnake.forces import Forces
from fastsnake.kernels.snake.model import BETA
from fastsnake.methods import METHODS, Gaussian, Method, Numerical
from fastsnake.names import Ends, ForceName, MethodName

_LEAST_KEPT_POINTS = 6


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
        (row, column) points; or a mask of the image's shape, whose largest piece is taken.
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
    pixels = as_image(image, "image", colour=True)
    shape = pixels.shape[0], pixels.shape[1]
    if not isinstance(method, Method):
        method = METHODS[one_of(method, "method", tuple(METHODS))]
    points, closed = outlines.start_points(start, shape, closed)
    count = points.shape[1]
    if (balloon := real_number(balloon, "balloon", -100, 100)) and not closed:
        raise ValueError("balloon needs a closed curve, as an open one has no inside")
    if one_of(ends, "ends", tuple(outlines.ENDS)) != "fixed" and closed:
        raise ValueError(f"ends={ends!r} is for open curves; pass closed=False too")
    if not resample and (count < _LEAST_KEPT_POINTS or spacing is not None):
        raise ValueError(f"resample=False needs a start of at least {_LEAST_KEPT_POINTS} points, and no spacing")
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be a function of one Step, not {callback!r}")

    def optional(value: float | None, name: str, least: float, most: float) -> float | None:
        return None if value is None else real_number(value, name, least, most)

    choices = plan.Choices(
        closed=closed,
        balloon=balloon,
        has_alpha=alpha is not None,
        sigma=optional(sigma, "sigma", 0, 1000),
        reach=optional(reach, "reach", 0, MAX_SIDE),
        anchor=optional(anchor, "anchor", 0, 1e6),
        spacing=optional(spacing, "spacing", 0.01, MAX_SIDE) if resample else 0.0,
        tolerance=optional(tolerance, "tolerance", 0, 1e6),
        limit=whole_number(max_iterations, "max_iterations", 1),
    )
    subject = sources.subject_of(pixels, force, method, bool(balloon))
    settings = plan.settings_for(subject, points, method, choices)
    weights = 0.0 if alpha is None else alpha, plan.BETA * settings.unit**2 if beta is None else beta
    curve = outlines.curve_of(points, *weights, pinned, [] if closed else outlines.ENDS[ends])
    if isinstance(method, Numerical) and method.equalizer == "mean" and not curve[BETA].all():
        raise ValueError("the plain mean divides by beta, which must therefore be above 0")

    steps: list[Step] = []

    def record(step: Step) -> None:
        if history:
            steps.append(step)
        if callback is not None:
            callback(step)

    try:
        run, status = run_snake(subject, curve, method, settings, record if history or callback is not None else None)
        uncertainty = run.uncertainty() if isinstance(method, Gaussian) else None
    except BadPixelError:
        raise sources.bad_pixel_error(subject) from None
    iterations = int(run.state["iterations"])
    return Contour(run.points.T.copy(), shape, status, iterations, tuple(steps), closed=closed, uncertainty=uncertainty)
