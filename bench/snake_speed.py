"""`refine` beside its peers, and how its parts scale."""

import itertools
import timeit
from functools import cache, partial

import numpy as np
from skimage import color, data, filters
from skimage.segmentation import active_contour

import fastsnake as fs
from bench import peers, snake_solvers
from fastsnake._snake.flow import gradient_vector_flow
from fastsnake.reference import multigrid as reference_multigrid
from fastsnake.study import shapes
from fastsnake.study.report import Table, figure

COUNTS = (100, 1000, 10_000, 100_000)
SMOOTHNESS = 0.2  # Xu and Prince's


@cache
def astronaut():
    """As in scikit-image's gallery, but cut to 511 x 511: a side of 512 makes its snake several times slower."""
    image, angles = filters.gaussian(color.rgb2gray(data.astronaut()), 3), np.linspace(0, 2 * np.pi, 400)
    return image[:511, :511].copy(), np.column_stack([100 + 100 * np.sin(angles), 220 + 100 * np.cos(angles)])


def astronaut_against(peer):
    return partial(fs.refine, *astronaut()), partial(peer, *astronaut())


def disk_against_its_crop():
    small = filters.gaussian(np.hypot(*np.indices((100, 100)) - 50) < 25, 2)
    large, ring = np.pad(small, 1950), fs.circle((50, 50), 35, 80)
    return partial(fs.refine, large, ring + 1950), partial(fs.refine, small, ring)


def reused_against_the_function(is_native):
    image, ring = filters.gaussian(np.hypot(*np.indices((100, 100)) - 50) < 25, 2), fs.circle((50, 50), 35, 80).copy()
    if is_native:
        ours = partial(fs.native.refine, image, ring, np.empty((500, 2)), fs.native.workspace(image.shape))
    else:
        ours = partial(fs.Refiner(), image, ring)
    return ours, partial(fs.refine, image, ring)


CASES = {
    "a small disk, Refiner / refine": partial(reused_against_the_function, False),
    "a small disk, native / refine": partial(reused_against_the_function, True),
    "refine the astronaut / scikit-image": partial(
        astronaut_against, partial(active_contour, alpha=0.015, beta=10, gamma=0.001)
    ),
    "refine the astronaut / NumPy and OpenCV": partial(astronaut_against, peers.tuned_snake),
    "refine a disk in 16 Mpx / in a small crop": disk_against_its_crop,
}


def seconds_per_point(schedule, graph, count):
    frozen = snake_solvers.Frozen(np.random.default_rng(0), count, True, pins=False)
    next_round, number = snake_solvers.loopy_rounds(frozen, schedule, graph, 0.5), max(2000 // count, 1)
    next_round()
    return min(timeit.repeat(next_round, number=number, repeat=3)) / (number * count)


def track_a_round_per_point():
    return seconds_per_point("sweep", "energy", COUNTS[-1])


track_a_round_per_point.unit, track_a_round_per_point.timeout = "seconds", 180


def _edges_of(name):
    image = astronaut()[0][:500, :500] if name == "astronaut" else shapes.filled(shapes.u_outline(500), (500, 500))
    return np.sqrt(fs.edge_map(image))


def time_the_flow():
    gradient_vector_flow(_U_EDGES(), SMOOTHNESS)


_U_EDGES = cache(partial(_edges_of, "U"))
time_the_flow.setup = time_the_flow


def flow_against_explicit_steps(strength, stride=250):
    """Our seconds and residual; and the explicit steps to that residual, with their seconds."""
    flow = gradient_vector_flow(strength, SMOOTHNESS)
    ours = min(timeit.repeat(partial(gradient_vector_flow, strength, SMOOTHNESS), number=1, repeat=5))
    residual = partial(reference_multigrid.flow_residual, strength.astype(float), SMOOTHNESS)
    goal, flow, steps, theirs = residual(flow.astype(float)), None, 0, 0.0
    while steps < 100_000 and (flow is None or residual(flow.astype(float)) > goal):
        started = timeit.default_timer()
        flow = reference_multigrid.explicit_flow(strength, SMOOTHNESS, stride, flow)
        steps, theirs = steps + stride, theirs + timeit.default_timer() - started
    return ours, goal, steps, theirs


def figures():
    pairs = itertools.product(snake_solvers.SCHEDULES, snake_solvers.GRAPHS)
    rounds = [[" on ".join(pair), *(f"{1e9 * seconds_per_point(*pair, n):.0f}" for n in COUNTS)] for pair in pairs]
    flows = []
    for name in "U", "astronaut":
        ours, _, steps, theirs = flow_against_explicit_steps(_edges_of(name))
        flows.append([name, figure(1e3 * ours), f"{steps:,}", figure(theirs / ours)])
    return {
        "rounds": Table(["ns per point and round", *(f"{n:,} points" for n in COUNTS)], rounds),
        "flow": Table(["Flow in 500 × 500", "ms", "Explicit steps", "Speed-up"], flows),
    }
