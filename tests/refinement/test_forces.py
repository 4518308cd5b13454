import numpy as np
import pytest
from scipy import ndimage

import fastsnake as fs
from fastsnake.study.metrics import dice
from tests.refinement.cases import (
    COLUMNS,
    DISK,
    NOISE,
    RADII,
    RING,
    ROWS,
    assert_on_the_disk,
    every_method,
)


@every_method
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("radius", "balloon"), [(10, 1), (2, 1), (48, -1)])
def test_a_balloon_stops_at_the_boundary(method, direction, radius, balloon):
    assert_on_the_disk(fs.refine(DISK, fs.circle((50, 50), radius)[::direction], method=method, balloon=balloon))


@every_method
def test_a_balloon_with_nothing_to_stop_it(method):
    assert fs.refine(0 * DISK, RING, method=method, balloon=-1).status == "collapsed"
    filled = fs.refine(0 * DISK, RING, method=method, balloon=1)
    assert filled.status == "no_object"
    assert filled.area > 9500


@pytest.mark.parametrize(("radius", "balloon"), [(100, 1), (40, 0.1), (400, 1)])
def test_a_small_seed_grows_however_far_the_boundary_or_faint_the_balloon(radius, balloon):
    image = np.hypot(*np.indices((900, 900)) - 450) < radius
    contour = fs.refine(image, fs.circle((450, 450), 4), balloon=balloon)
    assert contour.area == pytest.approx(image.sum(), rel=0.01)


def test_a_curve_on_the_frame_has_found_nothing():
    outwards = np.dstack([ROWS, COLUMNS]) / (1 + RADII[..., None])
    assert fs.refine(DISK, RING, force=outwards).status == "no_object"


@every_method
@pytest.mark.parametrize("force", ["auto", "bright-line"])
@pytest.mark.parametrize("image", [0 * DISK, COLUMNS, ROWS + 2 * COLUMNS, NOISE, ndimage.gaussian_filter(NOISE, 0.6)])
def test_a_blank_a_ramp_and_noise_do_not_converge(method, force, image):
    contour = fs.refine(image, RING, method=method, force=force)
    assert contour.status != "converged"
    assert np.abs(contour.points - 49.5).max() <= 50


@every_method
def test_the_flow_reaches_the_bottom_of_a_notch(method):
    square = (abs(ROWS + 0.5) < 25) & (abs(COLUMNS + 0.5) < 25) & ~((ROWS < 10) & (abs(COLUMNS + 0.5) < 8))
    contour = fs.refine(square, fs.circle((50, 50), 42), method=method, force="auto" if method == "gvf" else "gvf")
    assert contour.status == "converged"
    assert np.hypot(*(contour.points - (59.5, 49.5)).T).min() < 1
    assert dice(contour.mask(), square) > 0.98


@every_method
@pytest.mark.parametrize("stored", [bool, np.uint8, float])
def test_a_mask_for_a_start_and_a_map_for_a_force(method, stored):
    mask = RADII < 29
    assert_on_the_disk(fs.refine(0 * DISK, (7 * mask).astype(stored), method=method, force=fs.edge_map(DISK)))


@every_method
def test_a_field_for_a_force(method):
    field = np.dstack([ROWS, COLUMNS]) * ((25 - RADII) / (RADII + 1e-9))[..., None]
    assert_on_the_disk(fs.refine(0 * DISK, RING, method=method, force=1e-9 * field))
    assert fs.refine(DISK, RING, method=method, force=0 * field).status == "no_object"


@pytest.mark.parametrize("reach", [None, 0])
def test_the_region_force_needs_no_edge(reach):
    hazy = ndimage.gaussian_filter(DISK, 4) + np.random.default_rng(0).normal(0, 0.1, DISK.shape)
    contour = fs.refine(hazy, fs.circle((50, 50), 31), force="region", reach=reach)
    assert dice(contour.mask(), RADII < 25) > 0.96


def test_colours_of_one_brightness_have_an_edge():
    assert_on_the_disk(fs.refine(np.dstack([DISK, 1 - DISK, 0 * DISK]), RING, force="edge"))


def test_the_termination_force_finds_the_end_of_a_line():
    bar = (abs(ROWS) < 2) & (COLUMNS < 0)
    contour = fs.refine(bar, fs.line((30, 53), (70, 53)), closed=False, force="termination", sigma=2)
    assert abs(np.interp(50, *contour.points.T) - 48.5) < 1.5
