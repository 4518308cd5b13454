"""The methods of `refine`, and their settings. `METHODS` holds each at its defaults, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from fastsnake._inputs import one_of, real_number
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.snake import chain, dynamic, implicit, loopy, numerical
from fastsnake.kernels.snake.outset import Stepping

__all__ = ["METHODS", "Alignment", "Dynamic", "EulerLagrange", "Gaussian", "Gvf", "Method", "Numerical"]


@dataclass(frozen=True, kw_only=True)
class Method:
    """What all methods have in common.

    Parameters
    ----------
    gamma : float, optional
        The first step's inverse length, per square pixel. By default it follows from `sigma`.
    """

    gamma: float | None = None
    _stepping: ClassVar[Stepping]

    def __post_init__(self) -> None:
        if self.gamma is not None:
            real_number(self.gamma, "gamma", 1e-12, 1e6)

    def _workspace(self, room: Callable[[int], Floats], unit: float) -> Any:
        """The named tuple whose type selects the solver's kernel. `room` gives so many entries per point."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class EulerLagrange(Method):
    """Implicit steps on the force balance. `gamma` is raised only if a step fails to lower the energy."""

    _stepping = Stepping(1.0, guarded=True)

    def _workspace(self, room: Callable[[int], Floats], unit: float) -> Any:
        return implicit.Implicit(0.0, room(implicit.ENTRIES_PER_POINT))


@dataclass(frozen=True, kw_only=True)
class Gvf(EulerLagrange):
    """`EulerLagrange`, with its force spread by gradient vector flow."""


@dataclass(frozen=True, kw_only=True)
class Alignment(Method):
    """Probability alignment: `align` from the start, then its M-step at the last σ until the curve rests."""

    _stepping = Stepping(0.5, guarded=True)

    def _workspace(self, room: Callable[[int], Floats], unit: float) -> Any:
        return implicit.Implicit(0.5 / unit**2, room(implicit.ENTRIES_PER_POINT))


@dataclass(frozen=True, kw_only=True)
class Dynamic(Method):
    """Dynamic programming over three places for each point."""

    _stepping = Stepping(0.5, guarded=False)

    def _workspace(self, room: Callable[[int], Floats], unit: float) -> Any:
        return dynamic.Dynamic(room(dynamic.ENTRIES_PER_POINT))


@dataclass(frozen=True, kw_only=True)
class Numerical(Method):
    """Numerical message passing.

    Parameters
    ----------
    equalizer : "unsigned" or "mean"
        How a point combines its five proposals. The plain mean is the paper's, and always diverges.
    relaxation : float
        Lengthens the unsigned equalizer's steps; above 0 and below 2.
    """

    equalizer: Literal["unsigned", "mean"] = "unsigned"
    relaxation: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(self.equalizer, "equalizer", ("unsigned", "mean"))
        real_number(self.relaxation, "relaxation", 0.01, 1.99)

    @property
    def _stepping(self) -> Stepping:  # type: ignore[override]
        return Stepping(1.0, guarded=self.equalizer == "unsigned")

    def _workspace(self, room: Callable[[int], Floats], unit: float) -> Any:
        scratch = room(numerical.ENTRIES_PER_POINT)
        return numerical.Equalizer(self.equalizer == "mean", float(self.relaxation), scratch)


_SCHEDULES = {"flooding": loopy.FLOODING, "sweep": loopy.SWEEP, "residual": loopy.RESIDUAL}


@dataclass(frozen=True, kw_only=True)
class Gaussian(Method):
    """Gaussian message passing. Its result has an `uncertainty`.

    Parameters
    ----------
    schedule : "exact", "flooding", "sweep" or "residual"
        One exact pass along a chain for each step; or one round on a graph with loops, whose factors
        speak all at once, in turn, or by the size of their news.
    graph : "energy" or "rows"
        For the loopy schedules: a factor for each term of the energy, or as in the paper for each row of the balance.
    damping : float, optional
        For the loopy schedules: the share of each old message that is kept. By default 0.5 for flooding, and for
        the residual schedule on rows, which can diverge without it; else 0.
    """

    schedule: Literal["exact", "flooding", "sweep", "residual"] = "exact"
    graph: Literal["energy", "rows"] = "energy"
    damping: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(self.schedule, "schedule", ("exact", *_SCHEDULES))
        one_of(self.graph, "graph", ("energy", "rows"))
        if self.damping is not None:
            real_number(self.damping, "damping", 0, 0.99)
        if self.schedule == "exact" and (self.graph != "energy" or self.damping):
            raise ValueError("graph and damping are for the loopy schedules; choose 'flooding', 'sweep' or 'residual'")

    @property
    def _stepping(self) -> Stepping:  # type: ignore[override]
        if self.schedule == "exact":
            return Stepping(0.1, guarded=True, easing=0.33, curved=True)
        return Stepping(0.3, guarded=False, curved=True)

    def _workspace(self, room: Callable[[int], Floats], unit: float) -> Any:
        if self.schedule == "exact":
            return chain.Chain(room(chain.ENTRIES_PER_POINT))
        is_unsteady = self.schedule == "flooding" or (self.schedule, self.graph) == ("residual", "rows")
        damping = 0.5 * is_unsteady if self.damping is None else float(self.damping)
        scratch = room(loopy.ENTRIES_PER_POINT)
        return loopy.Loopy(_SCHEDULES[self.schedule], self.graph == "rows", damping, scratch)


METHODS: dict[str, Method] = {
    "gaussian": Gaussian(),
    "euler-lagrange": EulerLagrange(),
    "gvf": Gvf(),
    "dynamic": Dynamic(),
    "numerical": Numerical(),
    "alignment": Alignment(),
}
