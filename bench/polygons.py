"""The message-passing paper's experiment: `python -m bench.polygons`, and with `--tune` the search for its settings.

Snakes of 50 points shrink from a circle onto noisy convex polygons, with no search, springs or resampling.
"""

import sys
import time
from functools import cache

import numpy as np

import fastsnake as fs
from bench import scenes
from bench.shapes import dice

SIZE, NOISES, LIMIT = 128, (0, 0.5, 1, 1.5, 2), 2000
START = fs.circle((63.5, 63.5), 54, 50)
SOLVERS = {"euler-lagrange": fs.methods.EulerLagrange, "gaussian": fs.methods.Gaussian}
# alpha, beta, sigma and gamma, as `tune` finds them.
TUNED = {
    "euler-lagrange": (0.547, 1910.0, 2.66, 0.00154),
    "gaussian": (0.168, 2750.0, 2.67, 0.144),
}


@cache
def cases(per_level, seed):
    """Each is its noise, image, vertices and mask."""
    rng, made = np.random.default_rng(seed), []
    for noise in np.repeat(NOISES, per_level):
        sides = rng.integers(3, 51)
        angles = 2 * np.pi * (np.arange(sides) + rng.uniform(-0.3, 0.3, sides)) / sides
        radii, turn, shift = rng.uniform(30, 44, 2), rng.uniform(0, 2 * np.pi), rng.uniform(-4, 4, 2)
        corners = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * np.exp(1j * turn)
        vertices = np.column_stack([corners.real, corners.imag]) + 63.5 + shift
        cover = scenes.coverage(vertices, (SIZE, SIZE))
        made.append((noise, (cover + rng.normal(0, noise, cover.shape)).astype(np.float32), vertices, cover > 0.5))
    return made


def run(image, name, setting, limit):
    alpha, beta, sigma, gamma = setting
    return fs.refine(
        image, START, method=SOLVERS[name](gamma=gamma), force="edge", alpha=alpha, beta=beta, sigma=sigma,
        reach=0, resample=False, tolerance=1e-3, max_iterations=limit,
    )  # fmt: skip


def error_rate(points, vertices):
    """The share of points more than 1.5 px from the polygon's sides."""
    offsets, sides = points[:, None] - vertices, np.roll(vertices, -1, 0) - vertices
    along = np.clip((offsets * sides).sum(2) / np.square(sides).sum(1), 0, 1)
    return float(np.mean(np.linalg.norm(offsets - along[..., None] * sides, axis=2).min(1) > 1.5))


def score(case, name, setting, limit=LIMIT):
    """Error rate, Dice, iterations, whether it was still moving, and seconds."""
    _, image, vertices, truth = case
    started = time.perf_counter()
    contour = run(image, name, setting, limit)
    seconds = time.perf_counter() - started
    is_moving = contour.status == "iteration_limit"
    return error_rate(contour.points, vertices), dice(contour.mask(), truth), contour.iterations, is_moving, seconds


def tune(name, trials=90):
    """A third of the trials at random, and the rest around the best so far; the same draws for every solver."""
    rng, low, high = np.random.default_rng(0), np.log([0.03, 30, 2, 0.003]), np.log([3, 10_000, 5, 3])
    best, least = None, np.inf
    for trial in range(trials):
        nearby = rng.normal(0, 0.12 * (1 - trial / trials) + 0.03, 4) * (high - low)
        place = rng.uniform(low, high) if trial < trials // 3 else best + nearby
        errors, overlap, iterations, moving, _ = np.mean([score(case, name, np.exp(place)) for case in cases(16, 1)], 0)
        if (loss := errors + 1 - overlap + 0.01 * np.log10(iterations) + 0.02 * moving) < least:
            best, least = place, loss
    return tuple(float(f"{value:.3g}") for value in np.exp(best))


def main(settings):
    every = cases(100, 2)
    # The third shows what is due to the solver alone, and the fourth what a call costs besides its iterations.
    twin = (*settings["euler-lagrange"][:3], settings["gaussian"][3])
    entries = [*settings.items(), ("gaussian", twin), ("euler-lagrange", settings["euler-lagrange"], 1)]
    for entry in entries:
        score(every[0], *entry)
    # They take turns, so that a busy spell on the machine hits all.
    scores = np.array([[score(case, *entry) for entry in entries] for case in every])
    for index, (name, setting) in enumerate(entries[:3]):
        levels = scores[:, index].reshape(len(NOISES), -1, 5).mean(1)
        errors, overlap, iterations, moving, seconds = levels.mean(0)
        print(f"{name} {setting}: error rate {errors:.4f} {levels[:, 0].round(3)}, Dice {overlap:.4f},")
        print(f"  {iterations:.1f} iterations {levels[:, 2].round()}, {moving:.1%} unfinished, {1e3 * seconds:.3f} ms")
    (slow, fast, _, bare), iterations = scores[..., 4].mean(0), scores[..., 2].mean(0)
    print(f"gaussian: {iterations[0] / iterations[1]:.1f} times fewer iterations; {slow / fast:.2f} times less time,")
    print(f"  or {(slow - bare) / (fast - bare):.2f} without the {1e3 * bare:.3f} ms of a call that stops after one")
    for differences in (scores[:, 1:3, 0] - scores[:, :1, 0]).T:
        print(f"  error rate {differences.mean():+.4f} ± {1.96 * differences.std() / np.sqrt(len(every)):.4f}")


if __name__ == "__main__":
    main({name: tune(name) for name in SOLVERS} if "--tune" in sys.argv else TUNED)
