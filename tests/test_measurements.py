import gc
import pickle
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from skimage.measure import regionprops

import fastsnake as fs

SHAPE = 300, 400
DISK = np.hypot(*(np.indices((60, 90)).T - (25, 55)).T) < 15


def contour_of(points, closed=True):
    return fs.Contour(np.asarray(points, float), SHAPE, fs.Status.CONVERGED, 0, closed=closed)


@given(st.integers(0, 999), st.floats(0.1, 3), st.booleans())
def test_agrees_with_scikit_image(seed, height, is_reversed):
    rng, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 300, endpoint=False)
    lobes = 1 + sum(rng.uniform(0, 0.15) * np.cos(k * angles + rng.uniform(0, 6)) for k in (1, 2, 3))
    points = (fs.ellipse((0, 0), (60, 100), rng.uniform(0, 180), 300) * lobes[:, None] + (150, 200))[
        :: -1 if is_reversed else 1
    ]
    contour, image = contour_of(points), rng.normal(size=(*SHAPE, 3))
    ours, (theirs,) = (
        fs.measure(contour, image, f"{height}x0.5mm"),
        regionprops(np.uint8(contour.mask()), image, spacing=(height, 0.5)),
    )
    expected = (
        theirs.area,
        theirs.axis_major_length,
        theirs.axis_minor_length,
        *np.divide(theirs.centroid, (height, 0.5)),
    )
    assert (ours.area, ours.major_axis, ours.minor_axis, ours.centroid_row, ours.centroid_col) == pytest.approx(
        expected, rel=0.003
    )
    assert ours.mean_intensity == pytest.approx(theirs.intensity_mean.mean(), abs=1e-6)


def test_a_rectangle_a_line_and_nothing():
    ramp = np.indices(SHAPE)[1]
    sizes = fs.measure(contour_of(fs.box(0, 10, 4, 16)), ramp, fs.PixelSize(3, 2, "µm"))
    assert sizes[:-1] == pytest.approx((144, 48, 48 / 12**0.5, 48 / 12**0.5, "um", 1.5, 12.5, np.pi / 4, 12.5))
    sizes = fs.measure(contour_of([(5, 0), (5, 1), (5, 10)], False), ramp, 2)
    assert sizes == (None, 20, None, None, "unit", 5, 5, None, 5, (5,))
    assert fs.measure(contour_of(np.empty((0, 2))), ramp) == fs.Measurements()


@pytest.mark.parametrize("text", ["0.5x0.25um", ".5 µm × .25 μm", "0.5,0.25 microns", "5e-1um;0.25UM/px"])
def test_pixel_sizes_as_people_type_them(text):
    assert fs.PixelSize.parse(text) == fs.PixelSize(0.5, 0.25, "um")


@pytest.mark.parametrize("text", ["1,5um", "0um", "-1mm", "um", "1umx2mm", "1x2x3um", "1e999mm", "2x"])
def test_unclear_pixel_sizes_are_refused(text):
    with pytest.raises(ValueError, match="size"):
        fs.PixelSize.parse(text)


def test_plot_draws_over_the_image_that_was_outlined():
    contour = fs.segment(DISK)
    ax = contour.plot(ax=Figure().subplots(), linewidth=3)
    np.testing.assert_array_equal(ax.images[0].get_array() > 0, DISK)
    np.testing.assert_array_equal(ax.lines[0].get_xydata()[:-1, ::-1], contour.points)
    assert (tuple(ax.images[0].get_extent()), ax.get_ylim()) == ((-0.5, 89.5, 59.5, -0.5), (59.5, -0.5))
    fs.segment_many(DISK, labels=DISK).plot(ax=ax)
    assert (len(ax.images), len({line.get_color() for line in ax.lines})) == (1, 2)


def test_a_result_does_not_keep_its_image():
    image = DISK * 1.0
    contour, watch = fs.refine(image, image, force=image), weakref.ref(image)
    over_the_image = contour._repr_mimebundle_()
    del image
    gc.collect()
    assert watch() is None
    assert over_the_image != contour._repr_mimebundle_() == pickle.loads(pickle.dumps(contour))._repr_mimebundle_()
    assert "&lt;Contour: " in over_the_image["text/html"]


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        fs.segment(DISK).plot()
