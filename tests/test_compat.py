import inspect

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from skimage import filters, segmentation

import fastsnake as fs
from bench import classic
from fastsnake.compat import active_contour
from tests.strategies import generators

CONDITIONS = "periodic", "free", "fixed", "free-fixed", "fixed-free", "fixed-fixed", "free-free"
DTYPES = "f8", "f4", "f2", ">f8", "bool", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"
DISK, RING = filters.gaussian(np.hypot(*np.indices((100, 100)) - 50) < 25, 2), fs.circle((50, 50), 35, 80)


def random_image(rng, dtype):
    shape = (*rng.integers(3, 130, 2), *[(), (), (3,), (4,)][rng.integers(4)])
    image = filters.gaussian(rng.normal(size=shape), rng.uniform(0.5, 4))
    image /= np.abs(image).max()
    if dtype.kind in "iu":
        most = np.iinfo(dtype).max
        image = ((image if dtype.kind == "i" else np.abs(image)) * (0.99 * most)).astype(dtype)
        image.flat[:: image.size // 5] = np.iinfo(dtype).min
    image = image > 0 if dtype.kind == "b" else image.astype(dtype)
    return rng.choice([np.array, np.asfortranarray, np.flip])(image)


@pytest.mark.parametrize("condition", CONDITIONS)
@given(generators, st.sampled_from(DTYPES).map(np.dtype))
def test_matches_scikit_image(condition, rng, dtype):
    image, count = random_image(rng, dtype), rng.integers(1 if condition == "periodic" else 4, rng.choice([8, 70]))
    angles = np.linspace(0, 6.2 if condition == "periodic" else 3, count)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.05, 0.7)
    snake = (ring + rng.uniform(0.1, 0.9, 2)) * image.shape[:2] + rng.normal(size=ring.shape)
    settings = {
        "alpha": rng.choice([0, 0.01, 0.3]),
        "beta": rng.choice([0, 0.1, 3]),
        "w_line": rng.choice([0, -1, 0.4]),
        "w_edge": rng.choice([0, 1, -0.5]),
        "gamma": 10 ** rng.uniform(-2.3, -0.3),
        "max_px_move": rng.choice([0.3, 1, 2]),
        "max_num_iter": rng.integers(1, 90),
        "convergence": rng.choice([0, 0.1, 1]),
        "boundary_condition": condition,
    }
    expected = segmentation.active_contour(image, snake, **settings)
    tolerance, nudge = (1e-2, 1e-4) if expected.dtype == np.float32 else (1e-6, 1e-8)
    nudged = segmentation.active_contour(image, snake + rng.normal(0, nudge, snake.shape), **settings)
    assume(np.abs(nudged - expected).max() < tolerance / 2)
    result = active_contour(image, snake, **settings)
    assert result.dtype == expected.dtype
    assert result.flags.c_contiguous
    np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", ["astronaut", "text"])
def test_the_gallery(name):
    ours, theirs = classic.against_scikit_image(name)
    np.testing.assert_allclose(ours(), theirs(), rtol=0, atol=1e-6)


def test_a_snake_that_crosses_the_image_and_leaves_it():
    rows, columns = np.indices((300, 200))
    ramp, snake = (rows + np.sin(columns / 9)) / 100, fs.circle((20, 100), 10, 12)
    result = active_contour(ramp, snake, w_line=1, w_edge=0, max_num_iter=1000)
    assert result[:, 0].min() > 700
    np.testing.assert_allclose(
        result, segmentation.active_contour(ramp, snake, w_line=1, w_edge=0, max_num_iter=1000), atol=1e-6
    )


def test_the_signature_is_scikit_images():
    ours, theirs = (
        [(each.name, each.default, each.kind) for each in inspect.signature(function).parameters.values()]
        for function in (fs.compat.active_contour, segmentation.active_contour)
    )
    assert ours == theirs


def test_inputs_are_untouched_and_may_be_lists():
    image, ring = DISK.copy(), RING.copy()
    np.testing.assert_array_equal(active_contour(image, ring), active_contour(DISK.tolist(), RING.tolist()))
    assert (image == DISK).all()
    assert (ring == RING).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.pad(DISK, (0, 200), constant_values=np.nan)}, r"image holds nan at \(0, 100\)"),
        ({"image": DISK * 1e200}, "overflow"),
        ({"image": np.stack([DISK] * 9)}, "image has shape"),
        ({"image": DISK[..., None]}, "one channel"),
        ({"snake": RING * [1, np.inf]}, "snake holds inf"),
        ({"snake": RING.T}, "snake has shape"),
        ({"snake": np.ones((9, 3))}, "snake has shape"),
        ({"snake": RING[:3], "boundary_condition": "free"}, "4 to"),
        ({"gamma": 0}, "gamma"),
        ({"beta": np.nan}, "beta"),
        ({"alpha": -0.1}, "negative"),
        ({"gamma": 3, "boundary_condition": "fixed"}, "lower gamma"),
        ({"max_px_move": -1}, "max_px_move"),
        ({"max_num_iter": 0}, "max_num_iter"),
        ({"boundary_condition": "open"}, "boundary_condition"),
    ],
)
def test_nonsense_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        active_contour(**{"image": DISK, "snake": RING} | arguments)
