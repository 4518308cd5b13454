import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake.kernels.study.window import window_moments
from fastsnake.reference.study import window as reference
from tests.strategies import maps, polygons


@given(maps(), polygons(), st.floats(0.5, 20), st.integers(1, 100))
def test_matches_its_reference(density, points, sigma, side):
    density, moments = density.astype(float), np.empty((3, points.shape[1]))
    window_moments(density, points, sigma, 0.1, sums := np.zeros_like(density), np.empty((2, side)), moments)
    np.testing.assert_allclose(moments, reference.window_moments(density, points, sigma, 0.1, side), atol=1e-9)
    assert not sums.any()
