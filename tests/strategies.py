"""Inputs shared by the property tests. Bulk values come from a seeded generator, which keeps examples quick."""

import numpy as np
from hypothesis import strategies as st

from fastsnake.study import shapes

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
image_shapes = st.tuples(st.integers(3, 90), st.integers(3, 90))

DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g", ">u2", ">f4", ">f8"]


def _read_only(array):
    array = array.copy()
    array.setflags(write=False)
    return array


def _misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


# Each returns the same values, stored another way.
layouts = st.sampled_from(
    [
        np.ascontiguousarray,
        np.asfortranarray,
        _read_only,
        _misaligned,
        lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
        lambda array: array.repeat(2, axis=0).repeat(3, axis=1)[1::2, 2::3],
    ]
)


@st.composite
def maps(draw):
    """Float32 noise, scattered pixels or one pixel, with peak 1."""
    rng, shape = draw(generators), draw(image_shapes)
    density = rng.random(shape, np.float32) * (rng.random(shape) < draw(st.sampled_from([0, 0.02, 1])))
    density[tuple(rng.integers(shape))] = 1
    return density


@st.composite
def outlines(draw, size=150):
    return shapes.random_outline(draw(st.sampled_from(shapes.KINDS)), draw(generators), size)


@st.composite
def polygons(draw):
    """(2, n) vertices anywhere in and around a 60 x 60 frame, crossing each other freely."""
    return draw(generators).uniform(-15, 75, (2, draw(st.integers(3, 40))))
