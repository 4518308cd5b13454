import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsnake import _inputs
from fastsnake._pyramid import build_pyramid
from fastsnake.kernels.pyramid import pooling_variance
from fastsnake.reference.pyramid import pool_rows
from tests.strategies import maps


def pooled_levels(pyramid):
    return [
        pyramid.cells[first:][: height * width].reshape(height, width) for height, width, first in pyramid.levels[1:]
    ]


@given(maps(), st.sampled_from([1, 700, 10**9]))
def test_matches_reference_however_it_is_sliced(density, work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_inputs, "WORK_PER_CALL", work)
        pyramid, peak, total = build_pyramid(density, 30, "map")
    expected = density
    for level in pooled_levels(pyramid):
        expected = pool_rows(expected)
        np.testing.assert_allclose(level, expected, rtol=1e-5, atol=1e-9)
    assert peak == 1
    assert total == pytest.approx(density.sum(dtype=float), rel=1e-5)


@given(maps())
def test_levels_keep_the_centroid_and_add_the_stated_variance(density):
    def spread(cells, size):
        weights = cells.sum(axis=1, dtype=float)
        positions = (np.arange(len(cells)) - (len(cells) - 1) / 2) * size
        mean = np.average(positions, weights=weights)
        return mean, np.average((positions - mean) ** 2, weights=weights)

    mean, variance = spread(density, 1)
    for level, cells in enumerate(pooled_levels(build_pyramid(density, 30, "map")[0]), start=1):
        assert spread(cells, 2**level) == pytest.approx((mean, variance + pooling_variance(level) * 4**level), abs=1e-3)
