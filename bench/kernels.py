"""Each kernel beside its NumPy reference."""

from functools import partial, reduce

import numpy as np

import fastsnake as fs
from bench import classic, region_kernels, search_kernels, snake_kernels, snake_solvers, tracking_kernels
from bench.comparison import _Comparison
from fastsnake._annealer import Annealer, allocate_tiles, sum_blocks
from fastsnake._inputs import aligned_singles, as_pixels
from fastsnake._pyramid import build_pyramid
from fastsnake.kernels import anneal, conjugate, curves, loops, nearest, pentadiagonal, pivoted
from fastsnake.reference import anneal as reference_anneal
from fastsnake.reference import blocks as reference_blocks
from fastsnake.reference import conjugate as reference_conjugate
from fastsnake.reference import curves as reference_curves
from fastsnake.reference import edges as reference_edges
from fastsnake.reference import loops as reference_loops
from fastsnake.reference import pentadiagonal as reference_pentadiagonal
from fastsnake.reference import pyramid as reference_pyramid
from fastsnake.reference import raster as reference_raster
from fastsnake.reference.exact import exact_moments
from fastsnake.reference.nearest import nearest_moments
from fastsnake.study import shapes

U = shapes.draw(shapes.u_outline()).astype(float)
POINTS = reference_curves.resample(shapes.u_outline().T, 100) + 0.4
BANDS = fs.linalg.snake_bands(1, 1, 100, cyclic=True, diagonal=1)


def stage(sigma, iterations):
    """Iterations (E-step and solve) of the paper's model at one σ, in one call from Python, with no tiles held yet."""
    _, settings = fs.PaperSchedule(last_sigma=sigma, iterations=10_000, tolerance=0)._plan(U.shape, 0)
    run = Annealer(build_pyramid(U, sigma, "map")[0], 0.0, 1.0, settings, POINTS, sigma, 500)
    arguments = run._pyramid, run._tiles, settings, run._work, run._state, 100 * iterations
    points, held = run.points, run._tiles.held

    def kernel():
        points[:], held[0], run._state["stage_iterations"] = POINTS, -1, anneal.NOT_BEGUN
        anneal.anneal(*arguments)

    stiffness = reference_anneal.stiffness_matrix(100, settings.alpha * sigma**2, settings.beta * sigma**2)

    def reference():
        moved = POINTS
        for _ in range(iterations):
            moments = exact_moments(U, moved, sigma, settings.outliers * sigma**2)[0]
            moved = moved + reference_anneal.solve_direct(moved, moments, stiffness, 0)

    return kernel, reference


def nearest_e_step(sigma):
    pyramid = build_pyramid(U, sigma, "map")[0]
    tiles, scratch = allocate_tiles(pyramid, 500, 0.0, 1.0), aligned_singles(100 * nearest.SCRATCH_PER_POINT)
    return (
        partial(nearest.nearest_moments, pyramid, tiles, POINTS, sigma, 0.1, scratch, np.empty((3, 100)), False),
        partial(nearest_moments, U, POINTS, sigma, 0.1),
    )


def block_e_step(sigma, transform):
    return (
        partial(sum_blocks, as_pixels(U), 0.0, 1.0, POINTS, sigma, 0.1, transform, np.empty((3, 100)), False),
        partial(reference_blocks.block_moments, U, POINTS, sigma, 0.1, transform),
    )


def pooling():
    return partial(build_pyramid, U, 75, "map"), lambda: reduce(
        lambda level, _: reference_pyramid.pool_rows(level), range(6), U
    )


def edges():
    return partial(fs.edge_map, U, 2), partial(reference_edges.edge_rows, U, 2)


def cyclic_solve():
    return (
        partial(pentadiagonal.solve, BANDS.ravel(), True, np.empty(500), True, POINTS[0], np.empty(100)),
        partial(reference_pentadiagonal.solve, BANDS, True, POINTS[0]),
    )


def pivoted_solve():
    rows, swaps = np.pad(BANDS.T, ((0, 0), (0, 2))), np.empty(100, np.int32)

    def kernel():
        pivoted.factor_pivoted(factors := rows.copy(), swaps)
        pivoted.solve_pivoted(factors, swaps, POINTS[:1].copy())

    return kernel, partial(reference_pentadiagonal.solve, BANDS, False, POINTS[0])


def conjugate_gradients():
    return (
        lambda: conjugate.conjugate_gradients(BANDS.ravel(), POINTS[0], np.zeros(100), np.empty(300), 0.0, 20),
        partial(reference_conjugate.conjugate_gradients, BANDS, POINTS[0], np.zeros(100), 20),
    )


def resampling():
    return partial(curves.resample, POINTS, np.empty((2, 300))), partial(reference_curves.resample, POINTS, 300)


def loop_removal():
    tangled = POINTS + np.random.default_rng(0).normal(0, 3, POINTS.shape)
    scratch = np.empty((3, 101)), np.empty(100 * loops.LINKS_PER_POINT, np.int32)
    return partial(loops.remove_loops, tangled, True, 0.0, *scratch), partial(reference_loops.remove_loops, tangled)


def masking():
    return fs.Contour(POINTS.T, U.shape, fs.Status.CONVERGED, 0).mask, partial(reference_raster.fill, POINTS, U.shape)


CASES = {
    **{f"50 iterations, sigma {sigma}": partial(stage, float(sigma), 50) for sigma in (1, 3, 10, 30)},
    "1 iteration, sigma 1": partial(stage, 1.0, 1),
    "nearest E-step, sigma 1": partial(nearest_e_step, 1.0),
    "nearest E-step, sigma 10": partial(nearest_e_step, 10.0),
    "exact E-step, sigma 1": partial(block_e_step, 1.0, False),
    "exact E-step, sigma 30": partial(block_e_step, 30.0, False),
    "fast Gauss transform, sigma 30": partial(block_e_step, 30.0, True),
    "pooling": pooling,
    "edges": edges,
    "cyclic solve": cyclic_solve,
    "pivoted solve": pivoted_solve,
    "conjugate gradients": conjugate_gradients,
    "resampling": resampling,
    "loop removal": loop_removal,
    "mask": masking,
    **{
        pair.__name__.replace("_", " "): partial(pair, np.random.default_rng(4))
        for pair in search_kernels.PAIRS
        | snake_kernels.PAIRS
        | snake_solvers.PAIRS
        | classic.PAIRS
        | tracking_kernels.PAIRS
        | region_kernels.PAIRS
    },
    **{
        f"a round of {schedule} on {graph}": partial(
            snake_solvers.scheduler, schedule, graph, np.random.default_rng(4), 100, True
        )
        for schedule in snake_solvers.SCHEDULES
        for graph in snake_solvers.GRAPHS
    },
}


class Kernels(_Comparison):
    cases, params = CASES, (list(CASES), ["kernel", "reference"])
