import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake._inputs import as_image, as_pixels
from fastsnake.kernels.pixels import read_row, read_vectors
from fastsnake.reference import pixels as reference
from tests.strategies import DTYPES, generators, image_shapes, layouts

compiled_read_row = numba.njit(read_row)


@given(image_shapes, generators, layouts, st.integers(-5, 5), st.sampled_from([1.0, 0.37]))
def test_every_dtype_and_layout_matches_reference(shape, rng, layout, offset, scale):
    for dtype in map(np.dtype, DTYPES):
        if dtype.kind in "iu":
            values = np.frombuffer(rng.bytes(shape[0] * shape[1] * dtype.itemsize), dtype).reshape(shape)
        else:
            values = rng.normal(0, 100, shape).round(rng.choice([-2, 5])).astype(dtype)
        image, row = as_image(layout(values), "image", colour=False), int(rng.integers(shape[0]))
        out = np.zeros(shape[1] + 8, np.float32)
        compiled_read_row(as_pixels(image, float(offset), scale), row, out, 0)
        np.testing.assert_allclose(out[: shape[1]], reference.read_row(values, row, offset, scale), rtol=1e-6)
    assert len(read_vectors.signatures) == 1
