"""Check `refine`'s options, and fill in what they leave open."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastsnake._inputs import MAX_SIDE, one_of, real_number, whole_number
from fastsnake._snake import outlines, sources
from fastsnake._snake.sources import Subject
from fastsnake.contour import Step
from fastsnake.core.gaps import Image
from fastsnake.kernels.anneal import MAX_POINTS
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.curves import curve_length
from fastsnake.kernels.snake import model, outset
from fastsnake.methods import METHODS, Method, Numerical

LEAST_KEPT_POINTS = 6
_WALL_REACH = 0.45  # of a wall's thickness, so that neither of its rings can reach the other's boundary
_ONE_NUMBER = type(None), float, int, np.number
_RANGES = {
    "sigma": (0, 1000),
    "reach": (0, MAX_SIDE),
    "anchor": (0, 1e6),
    "spacing": (0.01, MAX_SIDE),
    "tolerance": (0, 1e6),
}


class Plan:
    """`options` has a value for each of `refine`'s options."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options, method = options, options["method"]
        self.method: Method = (
            method if isinstance(method, Method) else METHODS[one_of(method, "method", tuple(METHODS))]
        )
        self.history, self.closed = bool(options["history"]), options["closed"]
        # Whether the options speak of the start's own points.
        self._is_uniform = isinstance(options["alpha"], _ONE_NUMBER) and isinstance(options["beta"], _ONE_NUMBER)
        self.keeps_points = not (options["resample"] and self._is_uniform) or bool(np.size(options["pinned"]))
        self.callback: Callable[[Step], object] | None = options["callback"]
        if not (self.callback is None or callable(self.callback)):
            raise TypeError(f"callback must be a function of one Step, not {self.callback!r}")
        one_of(options["ends"], "ends", tuple(outlines.ENDS))
        given: dict[str, Any] = {
            name: real_number(options[name], name, *limits)
            for name, limits in _RANGES.items()
            if options[name] is not None
        }
        if not options["resample"] and given.setdefault("spacing", 0.0):
            raise ValueError("resample=False keeps the start's points, and so takes no spacing")
        balloon = real_number(options["balloon"], "balloon", -100, 100)
        self._force = sources.checked_force(options["force"], self.method, bool(balloon))
        forces = self._force.forces
        self._choices = outset.Choices(
            closed=True,
            limit=whole_number(options["max_iterations"], "max_iterations", 1),
            stepping=self.method._stepping,
            weights=sources.weights_of(forces) if forces else (0.0, 0.0, 0.0),
            region=float(forces.region) if forces else 0.0,
            is_field=forces is None or forces.gvf > 0,
            balloon=balloon,
            has_alpha=options["alpha"] is not None,
            gamma=math.nan if self.method.gamma is None else float(self.method.gamma),
            **given,
        )

    def subject(self, image: Image, has_gaps: bool) -> Subject:
        return sources.subject_of(image, self._force, has_gaps)

    def applied(
        self, ring: Floats, shape: tuple[int, int], closed: bool, is_first: bool, is_hole: bool, wall: float
    ) -> tuple[Floats, model.Settings]:
        """A ring's curve and settings. `wall` is the thickness of its piece if that has holes, and else infinite."""
        options, points, (height, width) = self._options, np.ascontiguousarray(ring.T), shape
        if self._choices.balloon and not closed:
            raise ValueError("balloon needs a closed curve, as an open one has no inside")
        if options["ends"] != "fixed" and closed:
            raise ValueError(f"ends={options['ends']!r} is for open curves; pass closed=False too")
        if not options["resample"] and points.shape[1] < LEAST_KEPT_POINTS:
            raise ValueError(f"resample=False needs a start of at least {LEAST_KEPT_POINTS} points")

        choices = self._choices if closed else self._choices._replace(closed=False)
        settings, fault = outset.settings_for(choices, points, height, width, False)
        if wall < math.inf:
            choices = choices._replace(balloon=-choices.balloon if is_hole else choices.balloon)
            if wall < settings.radius and math.isnan(choices.sigma):
                choices = choices._replace(sigma=max(settings.sigma * math.sqrt(wall / settings.radius), 1.0))
            if _WALL_REACH * wall < settings.reach:
                choices = choices._replace(reach=_WALL_REACH * wall)
            settings, fault = outset.settings_for(choices, points, height, width, False)
        if fault == outset.NO_LENGTH:
            raise ValueError("start has no length: its points all lie in one place")
        if fault == outset.NO_INSIDE:
            raise ValueError("start encloses nothing; give its points in order around the object, or pass closed=False")
        if fault == outset.TOO_LONG:
            raise ValueError(
                f"start is {curve_length(points, closed):,.0f} px long, "
                f"and would need over {MAX_POINTS:,} points {settings.spacing:g} px apart"
            )

        alpha = 0.0 if options["alpha"] is None else options["alpha"]
        beta = outset.BETA * settings.unit**2 if options["beta"] is None else options["beta"]
        if not (is_first or self._is_uniform):  # values for each point, like pins, belong to the first ring
            alpha, beta = (float(np.mean(each)) for each in (alpha, beta))
        pins, ends = options["pinned"] if is_first else (), [] if closed else outlines.ENDS[options["ends"]]
        curve = outlines.curve_of(points, alpha, beta, pins, ends)
        if isinstance(self.method, Numerical) and self.method.equalizer == "mean" and not curve[model.BETA].all():
            raise ValueError("the plain mean divides by beta, which must therefore be above 0")
        return curve, settings
