from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import fastsnake as fs
from bench import shapes
from fastsnake.io.images import read_image
from tests.strategies import DTYPES, generators, layouts, outlines

DISK = np.hypot(*(np.indices((90, 130)).T - (40.3, 80.6)).T) < 25


def test_outlines_the_example_cell():
    image = read_image(Path(__file__).parents[1] / "examples/cell.png")
    contour = fs.segment(image)
    assert contour.status == "converged"
    assert shapes.dice(contour.mask(), image > 110) > 0.96


@given(outlines(), generators, st.sampled_from([1, -1]))
def test_outlines_bright_and_dark_shapes_in_noise(outline, rng, sign):
    mask = shapes.truth(outline)
    assert shapes.dice(fs.segment(sign * mask + rng.normal(0, 0.1, mask.shape)).mask(), mask) > 0.95


@given(st.integers(70, 400), st.sampled_from([0.04, 0.15]))
def test_an_object_that_crowds_the_frame_is_not_taken_for_background(size, margin):
    rows, columns = np.indices((size, size)) / size
    mask = (np.maximum(abs(rows - 0.5), abs(columns - 0.5)) < 0.5 - margin) & (
        (abs(columns - 0.5) > 0.1) | (rows > 0.65)
    )
    contour = fs.segment(mask)
    assert contour.status != "no_object"
    assert shapes.dice(contour.mask(), mask) > 0.97


def test_a_palette_picture_is_refused():
    with pytest.raises(TypeError, match="palette"):
        fs.segment(Image.new("P", (9, 9)))


@given(st.sampled_from(DTYPES), layouts, st.integers(0, 4))
def test_dtype_layout_and_channels_do_not_matter(dtype, layout, channels):
    image = np.dstack([DISK] * channels) if channels else DISK
    np.testing.assert_allclose(fs.edge_map(layout(image.astype(dtype))), fs.edge_map(DISK), atol=1e-5)


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1e-12, 0), (1, 1e12), (-255, 7)])
def test_brightness_scale_and_offset_do_not_matter(scale, offset):
    assert shapes.dice(fs.segment(DISK * float(scale) + offset).mask(), fs.segment(DISK).mask()) > 0.999


def test_an_edge_of_hue_alone_is_seen():
    assert shapes.dice(fs.segment(np.dstack([DISK, ~DISK, DISK & False])).mask(), DISK) > 0.99


@pytest.mark.parametrize("image", [np.zeros((20, 30)), np.full((20, 30, 3), (255, 0, 7), np.uint8)])
def test_a_blank_image_has_no_object(image):
    contour = fs.segment(image)
    assert (contour.status, contour.area, contour.perimeter) == ("no_object", 0, 0)
    np.testing.assert_array_equal(contour.mask(), np.zeros((20, 30), bool), strict=True)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("where", [(0, 0), (89, 129), (40, 7)])
def test_a_pixel_that_is_not_finite_is_named(value, where):
    image = DISK.astype(float)
    image[where] = value
    with pytest.raises(ValueError, match=rf"image holds {value} at \({where[0]}, {where[1]}\)"):
        fs.segment(image)


@pytest.mark.parametrize("shape", [(1, 1), (50,), (3, 50, 50), (50, 50, 0), (2, 50, 50, 3)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"image (has shape|is 1 x 1)"):
        fs.segment(np.ones(shape))
