import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake import Contour, Status
from fastsnake.contour import _rasterised
from fastsnake.reference.raster import fill
from tests.strategies import image_shapes, polygons


def mask(points, shape):
    return Contour(points.T, shape, Status.CONVERGED, 0).mask()


@given(polygons(), image_shapes, st.sampled_from([1, -1]))
def test_matches_reference_either_way_round(points, shape, direction):
    np.testing.assert_array_equal(mask(points[:, ::direction], shape), fill(points, shape))


def test_pixel_centres_are_at_integers():
    expected = np.zeros((6, 7), bool)
    expected[1:3, 2:6] = True
    np.testing.assert_array_equal(mask(np.array([[0.9, 0.9, 2.1, 2.1], [1.9, 5.1, 5.1, 1.9]]), (6, 7)), expected)


def test_a_polygon_far_larger_than_the_image_fills_it():
    assert _rasterised([np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]]) * 1e30], (5, 9), True).all()
