import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsnake import _inputs, edge_map
from fastsnake.reference.edges import edge_rows
from tests.strategies import generators, image_shapes


@given(image_shapes, generators, st.integers(1, 4), st.floats(0, 6), st.sampled_from([1, 2000, 10**9]))
def test_matches_reference_however_it_is_sliced(shape, rng, channels, blur, work):
    image = rng.random((*shape, channels))
    expected = sum(edge_rows(image[..., channel], blur) for channel in range(channels))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_inputs, "WORK_PER_CALL", work)
        np.testing.assert_allclose(edge_map(image, blur), expected / expected.max(), atol=3e-4)
