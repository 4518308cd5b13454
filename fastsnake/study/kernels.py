"""Error against time, for the parts that can be exchanged."""

import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastsnake import linalg
from fastsnake._annealer import allocate_tiles, sum_blocks
from fastsnake._inputs import aligned_singles, as_pixels
from fastsnake._pyramid import build_pyramid
from fastsnake.kernels import nearest, pentadiagonal
from fastsnake.kernels.compiler import Floats
from fastsnake.kernels.conjugate import conjugate_gradients
from fastsnake.kernels.study.window import window_moments
from fastsnake.methods import Gaussian
from fastsnake.refinement import Refiner
from fastsnake.study import charts, shapes
from fastsnake.study.cases import Case
from fastsnake.study.generators import polygons
from fastsnake.study.metrics import distances
from fastsnake.study.report import Part, Report, Table, figure

_SIDES = 3, 5, 8, 12, 20, 32, 64, 128


class _Point(NamedTuple):
    condition: str
    method: str
    setting: str
    error: float
    milliseconds: float


def _milliseconds(call: Callable[[], object]) -> float:
    """The best of five."""
    call()
    number = max(int(0.004 / timeit.timeit(call, number=1)), 1)
    return 1e3 * min(timeit.repeat(call, number=number, repeat=5)) / number


def _e_steps(rng: np.random.Generator) -> Iterator[_Point]:
    outline = shapes.u_outline()
    density = shapes.draw(outline, rng=rng, lines=4, noise=0.2).astype(np.float64)
    points, moments = (shapes.resampled(outline, 100) + rng.normal(0, 0.5, (100, 2))).T.copy(), np.empty((3, 100))
    for sigma in 1.0, 3.0, 10.0, 30.0:
        given = points, sigma, 2 * np.pi * sigma**2 * 100 / density.size
        pyramid, scratch = build_pyramid(density, sigma, "map")[0], aligned_singles(100 * nearest.SCRATCH_PER_POINT)
        tiles, sums = allocate_tiles(pyramid, 1000, 0.0, 1.0), np.zeros_like(density)
        by_blocks = partial(sum_blocks, as_pixels(density), 0.0, 1.0, *given)
        calls: dict[tuple[str, str], Callable[[], object]] = {
            ("exact", ""): partial(by_blocks, False, moments, False),
            ("fast Gauss transform", ""): partial(by_blocks, True, moments, False),
            ("nearest cells (default)", "k = 144"): partial(
                nearest.nearest_moments, pyramid, tiles, *given, scratch, moments, False
            ),
        }
        for side in _SIDES:
            calls["nearest pixels", f"k = {side**2}"] = partial(
                window_moments, density, *given, sums, np.empty((2, side)), moments
            )
        exact = None
        for names, call in calls.items():
            time = _milliseconds(call)
            exact = moments.copy() if exact is None else exact
            yield _Point(f"σ = {sigma:g}", *names, float(np.abs(moments[2] - exact[2]).sum() / exact[2].sum()), time)


def _solvers(rng: np.random.Generator) -> Iterator[_Point]:
    for count, stiffness in (100, 1), (100, 1000), (10_000, 1), (10_000, 1000):
        bands = linalg.snake_bands(stiffness, stiffness, count, True, rng.uniform(0.1, 2, count))
        truth, out, scratch = rng.normal(size=count), np.empty(count), np.empty(5 * count)
        sides: Any = sum(np.roll(band * truth, shift) for shift, band in enumerate(bands, -2))

        def iterate(
            steps: int, bands: Floats = bands, sides: Any = sides, out: Floats = out, scratch: Floats = scratch
        ) -> None:
            out.fill(0)
            conjugate_gradients(bands.ravel(), sides, out, scratch, 0.0, steps)

        calls: dict[tuple[str, str], Callable[[], object]] = {
            ("direct", ""): partial(pentadiagonal.solve, bands.ravel(), True, scratch, True, sides, out)
        }
        calls |= {
            ("conjugate gradients", f"{steps} steps"): partial(iterate, steps) for steps in (2, 5, 10, 30, 100, 300)
        }
        for names, call in calls.items():
            time = _milliseconds(call)
            yield _Point(
                f"n = {count:,}, α = β = {stiffness:,}",
                *names,
                float(np.linalg.norm(out - truth) / np.linalg.norm(truth)),
                time,
            )


def _schedules(cases: list[Case]) -> Iterator[_Point]:
    def refiner(method: Gaussian, rounds: int) -> Refiner:
        return Refiner(
            method=method,
            force="edge",
            alpha=0.5,
            beta=30,
            sigma=3,
            reach=0,
            resample=False,
            tolerance=1e-6,
            max_iterations=rounds,
        )

    settled = [refiner(Gaussian(), 5000)(case.image, case.start).points for case in cases]
    graphs: Any = "energy", "rows"
    for graph in graphs:
        schedules: Any = "exact", "flooding", "sweep", "residual"
        for schedule, rounds in ((schedule, rounds) for schedule in schedules for rounds in (10, 30, 100, 300, 1000)):
            snake = refiner(Gaussian() if schedule == "exact" else Gaussian(schedule=schedule, graph=graph), rounds)
            snake(cases[0].image, cases[0].start)
            started = timeit.default_timer()
            found = [snake(case.image, case.start).points for case in cases]
            time = 1e3 * (timeit.default_timer() - started) / len(cases)
            error = np.median([distances(points, [goal]).mean() for points, goal in zip(found, settled, strict=True)])
            yield _Point(f"the {graph} graph", schedule, f"{rounds} rounds", float(error), time)


def _part(title: str, text: str, points: list[_Point]) -> Part:
    series = defaultdict[str, defaultdict[str, list[tuple[float, float]]]](lambda: defaultdict(list))
    floor = min(point.error for point in points if point.error) / 10  # where an error of 0 is drawn
    cells = defaultdict[str, list[str]](list)
    for condition, method, setting, error, time in points:
        series[condition][method].append((time, max(error, floor)))
        cells[f"{method}, {setting}".removesuffix(", ")].append(f"{error:.0e} in {figure(time)} ms")
    table = Table(["Error and time", *series], [[name, *row] for name, row in cells.items()])
    return Part(
        title,
        text,
        table,
        lambda: [charts.chart(each, "Time, ms", "Error", "xy", name) for name, each in series.items()],
    )


def study(size: int, seed: int) -> Report:
    rng = np.random.default_rng(seed)
    experiments = {
        "E-steps": (
            "One step of 100 points on a corrupted U of 150 x 150. "
            "The error is that of the points' masses, relative to the exact sum's.",
            _e_steps(rng),
        ),
        "Solvers": ("One cyclic pentadiagonal system, from a start of 0. The error is relative.", _solvers(rng)),
        "Message schedules": (
            f"A whole snake of 50 points, on {size} polygons with noise 0.5. "
            "The error is the median of its mean distance, in pixels, from where the exact chain comes to rest.",
            _schedules(polygons(size, seed, [0.5])),
        ),
    }
    measured = {name: list(points) for name, (_, points) in experiments.items()}
    rows = [{"experiment": name} | point._asdict() for name, points in measured.items() for point in points]
    return Report(
        "Kernels",
        rows,
        [_part(name, experiments[name][0], points) for name, points in measured.items()],
        {"Seed": seed},
        [],
    )
