import numpy as np
import pytest
from hypothesis import given

from bench.search_kernels import PAIRS
from fastsnake._search.regions import outline_around
from fastsnake.kernels.curves import measure
from tests.strategies import generators


@pytest.mark.parametrize("pair", PAIRS)
@given(generators)
def test_matches_reference(pair, rng):
    kernel, reference = pair(rng)
    np.testing.assert_allclose(kernel(), reference(), rtol=0, atol=PAIRS[pair])


@given(generators)
def test_a_traced_outline_is_in_order_and_winds_positively(rng):
    plane = rng.normal(0.6, 1, (30, 40)).astype(np.float32)
    plane[14:17, 19:22] = 1
    points = outline_around(plane, (15, 20))
    assert np.abs(points - np.roll(points, 1, axis=1)).max() <= 1
    assert measure(points)[1] > 4
