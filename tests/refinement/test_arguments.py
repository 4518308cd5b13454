from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsnake as fs
from fastsnake import names
from fastsnake._snake import outlines
from fastsnake.forces import FORCES
from fastsnake.methods import METHODS, Gaussian, Numerical
from tests.refinement.cases import DISK, LOOPY, RADII, RING, every_method
from tests.strategies import DTYPES, generators, layouts


def test_every_name_is_registered():
    for literal, registry in (names.MethodName, METHODS), (names.ForceName, FORCES), (names.Ends, outlines.ENDS):
        assert get_args(literal) == tuple(registry)


@every_method
def test_dtype_scale_offset_and_colour_do_not_matter(method):
    values = np.rint(255 * DISK)
    expected = fs.refine(values, RING, method=method).points
    others = [values.astype(dtype) for dtype in ("u1", "u2", "i8", "f4")]
    for image in *others, np.dstack([values] * 3), values * 1e-30, values * 1e30, values + 1e9, -values:
        np.testing.assert_allclose(fs.refine(image, RING, method=method).points, expected, atol=0.01)


@given(st.sampled_from(DTYPES[1:]), layouts, st.sampled_from([(), (1,), (3,)]))
def test_storage_does_not_matter(dtype, layout, channels):
    image = np.multiply.outer(np.rint(100 * DISK), np.ones(channels))
    np.testing.assert_allclose(
        fs.refine(layout(image.astype(dtype)), RING).points, fs.refine(image, RING).points, atol=0.01
    )


@every_method
def test_a_start_may_be_integers_or_a_list_and_wind_either_way(method):
    whole = np.rint(RING)
    expected = fs.refine(DISK, whole, method=method)
    for start in whole.astype(int), whole.astype(np.uint8), whole.tolist():
        np.testing.assert_array_equal(fs.refine(DISK, start, method=method).points, expected.points)
    assert fs.refine(DISK, whole[::-1], method=method).area == pytest.approx(expected.area, rel=2e-3)


@every_method
def test_a_start_or_a_map_that_is_not_finite_is_named(method):
    start = RING.copy()
    start[7, 1] = np.nan
    with pytest.raises(ValueError, match=r"start holds nan at \(7, 1\)"):
        fs.refine(DISK, start, method=method)
    large = np.pad(DISK, (0, 600))
    large[51, 76] = np.inf
    with pytest.raises(ValueError, match=r"force holds inf at \(51, 76\)"):
        fs.refine(large, RING, method=method, force=large)


@every_method
def test_a_start_in_x_and_y_is_refused(method):
    with pytest.raises(ValueError, match="outside the 80 x 160 image, and looks transposed"):
        fs.refine(np.zeros((80, 160)), fs.circle((110, 30), 20), method=method)


@settings(max_examples=200)
@given(generators, st.sampled_from([*METHODS, *LOOPY]), st.data())
def test_odd_input_gives_finite_points_in_the_frame(rng, method, data):
    shape, count = tuple(rng.integers(3, 70, 2)), rng.integers(6, 30)
    choices = {
        "closed": [False], "resample": [False], "pinned": [[0, 2]], "sigma": [0, 40], "reach": [0, 1e-3, 1e4],
        "alpha": [1e-200, 1e12], "beta": [0, 1e12], "anchor": [0, 1e6], "force": ["termination", "dark-line", "gvf"],
    }  # fmt: skip
    options = data.draw(
        st.fixed_dictionaries({}, optional={name: st.sampled_from(each) for name, each in choices.items()})
    )
    image = rng.random(shape) < rng.choice([0, 0.01, 0.5])
    contour = fs.refine(image, rng.random((count, 2)) * shape - 0.5, method=method, max_iterations=60, **options)
    assert ((contour.points >= -0.5) & (contour.points <= np.subtract(shape, 0.5))).all()
    assert contour.uncertainty is None or np.isfinite(contour.uncertainty).all()
    assert image.any() or contour.status != "converged"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "newton"}, "method must be one of 'gaussian'"),
        ({"force": "lines"}, "force must be one of"),
        ({"force": np.ones((100, 99))}, "a map must be"),
        ({"force": "region", "method": "gvf"}, "cannot spread the region force"),
        ({"alpha": -0.1}, "alpha must be from 0"),
        ({"beta": -np.ones(80)}, "beta must be from 0"),
        ({"beta": np.ones(7)}, "one for each of the 80 points"),
        ({"alpha": np.nan}, "alpha must be from 0"),
        ({"sigma": -1}, "sigma must be from 0"),
        ({"balloon": np.inf}, "balloon must be from"),
        ({"balloon": 1, "closed": False}, "balloon needs a closed curve"),
        ({"ends": "free"}, "pass closed=False"),
        ({"pinned": [80]}, "start has 80 points"),
        ({"pinned": [(50.0, 15.0)]}, "pinned must be indices"),
        ({"max_iterations": 0}, "max_iterations must be from 1"),
        ({"callback": 3}, "callback must be a function"),
        ({"start": RING[:2]}, "too few for a closed curve"),
        ({"start": RING[:1], "closed": False}, "must be 2 to"),
        ({"start": RING[:5], "resample": False}, "at least 6 points"),
        ({"start": RING.T}, r"start has shape \(2, 80\)"),
        ({"start": fs.line((9, 9), (80, 70))}, "encloses nothing.*closed=False"),
        ({"force": np.ones((2, 100, 100))}, r"a field \(100, 100, 2\)"),
        ({"start": np.ones((5, 2))}, "no length"),
        ({"start": np.ones((50, 50), bool)}, "a mask of the image's shape"),
        ({"start": RADII < 0}, "empty mask"),
        ({"start": DISK}, "several values"),
        ({"start": fs.Contour(np.empty((0, 2)), (9, 9), fs.Status.NO_OBJECT, 0)}, "no points"),
        ({"start": np.tile([(0, 0), (99, 99)], (10_000, 1)), "spacing": 1, "closed": False}, "would need over"),
        ({"method": Numerical(equalizer="mean"), "beta": 0}, "divides by beta"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fs.refine(DISK, **{"start": RING} | options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fs.Forces(edge=-1), "edge must be from 0"),
        (fs.Forces, "no force has any weight"),
        (lambda: fs.Forces(dark_line=1, bright_line=1), "cancel"),
        (lambda: Gaussian(schedule="random"), "schedule must be one of"),
        (lambda: Gaussian(graph="rows"), "loopy schedules"),
        (lambda: Gaussian(schedule="sweep", damping=1), "damping must be from"),
        (lambda: Numerical(relaxation=2), "relaxation must be from"),
        (lambda: fs.circle((1, 2), -3), "radius must be from"),
        (lambda: fs.ellipse((1, 2), 3), r"\(down, across\)"),
        (lambda: fs.box(5, 5, 3, 9), "is empty"),
        (lambda: fs.line((0, np.nan), (1, 1)), "first holds nan"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_simple_starts():
    assert fs.Contour(fs.box(2, 3, 7, 9), (10, 10), None, 0).mask()[2:7, 3:9].sum() == 30
    np.testing.assert_allclose(fs.ellipse((10, 20), (4, 2), 90, 4), [(10, 24), (8, 20), (10, 16), (12, 20)])
    assert fs.line((0, 1), (4, 3), 3).tolist() == [[0, 1], [2, 2], [4, 3]]
