import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake._annealer import allocate_tiles
from fastsnake._inputs import aligned_singles
from fastsnake._pyramid import build_pyramid
from fastsnake.kernels.nearest import SCRATCH_PER_POINT, nearest_moments
from fastsnake.reference import nearest as reference
from fastsnake.reference.curves import measure, resample
from fastsnake.reference.exact import exact_moments
from fastsnake.study import shapes
from tests.strategies import generators, maps, outlines


def e_step(density, sigma, floor=0.0, capacity=10_000):
    pyramid = build_pyramid(density, sigma, "map")[0]
    tiles = allocate_tiles(pyramid, capacity, floor, 1.0)

    def run(points, sigma, outlier):
        moments, scratch = np.empty((3, points.shape[1])), aligned_singles(SCRATCH_PER_POINT * points.shape[1])
        enough, energy = nearest_moments(pyramid, tiles, points, sigma, outlier, scratch, moments, True)
        return (moments, energy) if enough else None

    return run


@given(maps(), generators, st.integers(1, 60), st.floats(0.5, 60), st.floats(0.01, 10), st.sampled_from([0.0, 0.25]))
def test_matches_reference_as_points_move_and_sigma_falls(density, rng, count, sigma, outlier, floor):
    run = e_step(density, sigma, floor)
    points = rng.uniform(-0.3, 1.3, (2, count)) * np.array(density.shape)[:, None]
    for _ in range(3):
        moments, energy = run(points, sigma, outlier)
        expected, expected_energy = reference.nearest_moments(density, points, sigma, outlier, True, floor)
        noise = 1e-4 * expected[2].max() + 1e-6 * sigma**2
        np.testing.assert_allclose(moments / [[sigma], [sigma], [1]], expected / [[sigma], [sigma], [1]], atol=noise)
        np.testing.assert_allclose(energy, expected_energy, rtol=1e-4, atol=1e-6 * density.sum())
        points, sigma = points + rng.normal(0, rng.choice([0.01, 3]), points.shape), max(0.8 * sigma, 0.5)


@given(maps(), generators, st.integers(1, 60), st.floats(0.5, 1.699), st.floats(0.01, 10))
def test_truncation_stays_within_its_proven_bound(density, rng, count, sigma, outlier):
    points = rng.random((2, count)) * np.array(density.shape)[:, None]
    error = e_step(density, sigma)(points, sigma, outlier)[0][2] - exact_moments(density, points, sigma, outlier)[0][2]
    assert np.abs(error).sum() <= (2 * count * np.exp(-18 / sigma**2) / outlier + 2e-5) * density.sum()


# The table in docs/alignment.md: bounds on the mass and on the pull, by (pooled, outlier ratio).
ANY_MAP = {(False, 0.02): (0.2, 0.7), (False, 3): (0.002, 0.005), (True, 0.02): (0.5, 1.2), (True, 3): (0.1, 0.17)}
SPREAD = {(False, 0.02): (0.01, 0.02), (False, 3): (0.001, 0.001), (True, 0.02): (0.1, 0.25), (True, 3): (0.04, 0.05)}


@given(
    outlines(96),
    generators,
    st.floats(0.85, 13),
    st.floats(1, 3),
    st.sampled_from([0.02, 3]),
    st.sampled_from(["pixel", "outline", "noise"]),
)
def test_error_against_the_exact_sum_stays_within_the_stated_bounds(outline, rng, sigma, spacing, ratio, kind):
    count = max(8, round(measure(outline.T)[0] / (spacing * sigma)))
    points = resample(outline.T, count) + rng.normal(0, sigma / 2, (2, 1))
    density = shapes.draw(outline, 96) if kind == "outline" else rng.random((96, 96)) * (kind == "noise")
    if kind == "pixel":  # both sums are linear in the map, so single pixels are the worst case
        density[tuple(rng.normal(points[:, 0], 2 * sigma).clip(0, 95).astype(int))] = 1
    outlier = ratio * np.sqrt(2 * np.pi) / 1.5
    error = e_step(density, sigma)(points, sigma, outlier)[0] - exact_moments(density, points, sigma, outlier)[0]
    mass_bound, pull_bound = (ANY_MAP if kind == "pixel" else SPREAD)[sigma >= 1.7, ratio]
    assert np.abs(error[2]).sum() <= mass_bound * density.sum()
    assert np.hypot(*error[:2]).sum() <= pull_bound * sigma * density.sum()


def test_wild_points_see_nothing():
    points = np.array([[np.nan, np.inf, -1e300, 5], [5, 5, 5, 1e18]])
    assert not e_step(np.eye(20), 1.0)(points, 1.0, 1.0)[0].any()


def test_says_when_it_has_too_few_tiles():
    assert e_step(np.eye(99), 1.0, capacity=8)(np.array([[8.0, 80], [8, 80]]), 1.0, 1.0) is not None
    assert e_step(np.eye(99), 1.0, capacity=7)(np.array([[8.0, 80], [8, 80]]), 1.0, 1.0) is None
