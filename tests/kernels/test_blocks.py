import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake._annealer import sum_blocks
from fastsnake._inputs import as_pixels
from fastsnake.reference.blocks import block_moments
from fastsnake.reference.exact import exact_moments
from tests.strategies import generators, maps


@given(maps(), generators, st.integers(1, 40), st.floats(0.5, 80), st.floats(0.01, 10), st.booleans())
def test_matches_reference_and_the_exact_sum(density, rng, count, sigma, outlier, transform):
    points = rng.uniform(-0.3, 1.3, (2, count)) * np.array(density.shape)[:, None]
    moments = np.empty((3, count))
    energy = sum_blocks(as_pixels(density), 0.25, 2.0, points, sigma, outlier, transform, moments, True)
    seen = 2 * np.maximum(density.astype(float) - 0.25, 0)
    tolerance = (2e-6 / outlier if transform else 1e-12) * seen.sum()
    for expected, expected_energy in (
        block_moments(seen, points, sigma, outlier, transform, True),
        exact_moments(seen, points, sigma, outlier, True),
    ):
        assert np.abs((moments - expected) / [[sigma], [sigma], [1]]).max() <= tolerance
        assert abs(energy - expected_energy) <= tolerance * count


@given(maps(), generators, st.floats(0.5, 30))
def test_separable_reference_is_the_papers_matrix_form(density, rng, sigma):
    points = rng.uniform(0, 50, (2, 7))
    offsets = np.indices(density.shape).reshape(2, 1, -1) - points[:, :, None]
    gaussians = np.exp(-(offsets**2).sum(axis=0) / (2 * sigma**2))
    weighted = gaussians / (gaussians.sum(axis=0) + 0.3) * density.ravel()
    expected = [*(weighted * offsets).sum(axis=2), weighted.sum(axis=1)]
    np.testing.assert_allclose(exact_moments(density, points, sigma, 0.3)[0], expected, atol=1e-8)
