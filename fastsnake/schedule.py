"""How σ falls, and how the contour is weighted on the way."""

import math
from dataclasses import dataclass

from fastsnake._inputs import MAX_SIDE, real_number, whole_number
from fastsnake.kernels.anneal import MAX_POINTS, MIN_POINTS, Settings


@dataclass(frozen=True, kw_only=True)
class _Schedule:
    first_sigma: float | None = None
    last_sigma: float
    rate: float
    iterations: int
    tolerance: float

    def __post_init__(self) -> None:
        real_number(self.last_sigma, "last_sigma", 0.5, MAX_SIDE)
        if self.first_sigma is not None:
            real_number(self.first_sigma, "first_sigma, which cannot be under last_sigma,", self.last_sigma, MAX_SIDE)
        real_number(self.rate, "rate", 0.1, 0.999)
        whole_number(self.iterations, "iterations", 1, 10_000)
        real_number(self.tolerance, "tolerance", 0, 1)

    def _first_sigma(self, default: float) -> float:
        return float(max(self.first_sigma or default, self.last_sigma))


@dataclass(frozen=True, kw_only=True)
class FastSchedule(_Schedule):
    """The default. Its weights are relative to the map and to σ, so one setting serves every size.

    Parameters
    ----------
    first_sigma : float, optional
        In pixels: how far the contour sees at first. By default a quarter of the start's radius.
    last_sigma : float
        In pixels, at least 0.5. Detail finer than this is smoothed over.
    rate : float
        From 0.1 to 0.999. σ is multiplied by it after each stage, and by its square in the late stages.
    iterations, final_iterations : int
        The most iterations at one σ, and at the last.
    tolerance : float
        A stage ends once no point moves more than this many σ across the curve.
    stiffness : float
        Resistance to bending, relative to the map's mean pull on a point.
    spacing : float
        The distance between points, in σ, from 0.25 to 10.
    """

    last_sigma: float = 1.0
    rate: float = 0.8
    iterations: int = 6
    final_iterations: int = 100
    tolerance: float = 0.02
    stiffness: float = 1.5
    spacing: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number(self.final_iterations, "final_iterations", 1, 10_000)
        real_number(self.stiffness, "stiffness", 0, 1e6)
        real_number(self.spacing, "spacing", 0.25, 10)

    def _plan(self, shape: tuple[int, ...], radius: float) -> tuple[float, Settings]:
        sigma = self._first_sigma(0.25 * radius)
        return sigma, Settings(
            last_sigma=float(self.last_sigma),
            rate=float(self.rate),
            stage_limit=float(self.iterations),
            final_limit=float(self.final_iterations),
            tolerance=float(self.tolerance),
            spacing=float(self.spacing),
            alpha=0.0,
            beta=float(self.stiffness),
            # With few outliers the points share out the map, which draws them into concavities.
            # Once the shape is found, the same rivalry would buckle the contour inside a thick edge.
            outliers=0.02,
            late_sigma=float(max(0.025 * radius, self.last_sigma)),
            late_rate=float(self.rate**2),
            late_outliers=3.0,
            damping=1e-3,
        )


@dataclass(frozen=True, kw_only=True)
class PaperSchedule(_Schedule):
    """Myronenko and Song's: a fixed number of points and absolute weights, with no resampling.

    Parameters
    ----------
    first_sigma : float, optional
        By default half the map's longer side.
    last_sigma, rate, iterations, tolerance
        As for `FastSchedule`.
    n_points : int
        At least 16.
    alpha, beta : float
        Tension and rigidity.
    outlier_weight : float
        The paper's w, the share of the uniform distribution in the model.
    peak : float
        The map is scaled to this peak. The paper leaves the scale unstated, and with a map that sums
        to 1 its weights collapse the contour.
    """

    last_sigma: float = 0.5
    rate: float = 0.95
    iterations: int = 50
    tolerance: float = 1e-5
    n_points: int = 100
    alpha: float = 1.0
    beta: float = 1.0
    outlier_weight: float = 0.5
    peak: float = 255.0

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number(self.n_points, "n_points", MIN_POINTS, MAX_POINTS)
        real_number(self.alpha, "alpha", 0, 1e6)
        real_number(self.beta, "beta", 0, 1e6)
        real_number(self.outlier_weight, "outlier_weight", 1e-3, 1 - 1e-3)
        real_number(self.peak, "peak", 1e-6, 1e12)

    def _plan(self, shape: tuple[int, ...], radius: float) -> tuple[float, Settings]:
        odds = self.outlier_weight / (1 - self.outlier_weight)
        outliers = float(2 * math.pi * self.n_points * odds / math.prod(shape))
        return self._first_sigma(max(shape) / 2), Settings(
            last_sigma=float(self.last_sigma),
            rate=float(self.rate),
            stage_limit=float(self.iterations),
            final_limit=float(self.iterations),
            tolerance=float(self.tolerance),
            spacing=0.0,
            # Kernels see a peak of 1, and dividing the weights comes to the same.
            alpha=float(self.alpha / self.peak),
            beta=float(self.beta / self.peak),
            outliers=outliers,
            late_sigma=0.0,
            late_rate=float(self.rate),
            late_outliers=outliers,
            damping=1e-9,
        )
