import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsnake.kernels import curves
from fastsnake.reference import curves as reference
from tests.strategies import polygons


@given(polygons())
def test_measure_matches_reference(points):
    assert curves.measure(points) == pytest.approx(reference.measure(points), abs=1e-8)
    for closed in True, False:
        assert curves.curve_length(points, closed) == pytest.approx(reference.curve_length(points, closed))


@given(polygons(), st.integers(1, 200), st.integers(1, 2))
def test_resample_matches_reference_even_with_repeated_points(points, count, repeats):
    out = np.empty((2, count))
    curves.resample(points.repeat(repeats, axis=1), out)
    np.testing.assert_allclose(out, reference.resample(points, count), atol=1e-9)


def test_resampling_a_single_place_stays_there():
    out = np.empty((2, 5))
    curves.resample(np.ones((2, 3)), out)
    assert (out == 1).all()


@given(polygons(), st.sampled_from([1e-6, 1.0]))
def test_reopen_matches_reference(points, flattening):
    points[1] *= flattening
    expected = reference.reopen(points, 0.5)
    assert curves.reopen(points, 0.5) == (expected is not points)
    np.testing.assert_allclose(points, expected, atol=1e-9)
