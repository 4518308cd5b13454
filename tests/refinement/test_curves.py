import numpy as np
import pytest
from scipy import ndimage

import fastsnake as fs
from bench import scenes
from fastsnake._snake import outlines
from fastsnake.methods import METHODS
from fastsnake.study import shapes
from fastsnake.study.metrics import dice
from tests.refinement.cases import (
    ANGLES,
    DISK,
    LOOPY,
    RADII,
    RIDGE,
    RING,
    ROWS,
    assert_on_the_disk,
    every_method,
    is_simple,
    radii,
    sine,
)


@pytest.mark.parametrize("method", [*METHODS, *LOOPY])
def test_the_number_of_points_does_not_matter(method):
    contours = [fs.refine(DISK, fs.circle((50, 50), 35, count), method=method) for count in (20, 80, 320, 1600)]
    for contour in contours:
        assert_on_the_disk(contour)
    assert np.ptp([radii(contour).mean() for contour in contours]) < 0.05


@pytest.mark.parametrize("radius", [20, 36, 42])
@pytest.mark.parametrize("balloon", [0, 1])
def test_pins_far_from_the_boundary_make_spikes_and_no_tangle(radius, balloon):
    contour = fs.refine(RADII < 30, fs.circle((50, 50), radius), pinned=[0, 25], balloon=balloon * np.sign(30 - radius))
    assert is_simple(contour)
    assert dice(contour.mask(), RADII < 30) > 0.9


@pytest.mark.parametrize(("grown", "least"), [(0, 0.98), (15, 0.9)])
def test_a_thin_process_does_not_turn_the_curve_inside_out(grown, least):
    rows, columns = np.indices((700, 1500)) - np.reshape([350, 750], (2, 1, 1))
    cell, start = (
        (np.hypot(rows, columns) < 200 + by) | ((abs(rows) < 3 + by) & (abs(columns) < 700)) for by in (0, grown)
    )
    assert dice(fs.refine(cell, start).mask(), cell) > least


@pytest.mark.parametrize("offset", [0, 2, -6])
def test_a_long_open_curve_keeps_to_its_own_line(offset):
    rows = np.indices((300, 1000))[0]
    lines = sum(np.exp(-((rows - row) ** 2) / 4) for row in (100, 130))
    contour = fs.refine(lines, fs.line((100 + offset, 0), (100 + offset, 999)), closed=False, force="bright-line")
    assert abs(np.median(contour.points[:, 0]) - 100) < 0.3


@every_method
def test_points_are_added_until_lobes_are_followed(method):
    truth = 28 + 9 * np.cos(5 * ANGLES) > RADII
    contour = fs.refine(ndimage.gaussian_filter(truth * 1.0, 1), fs.circle((50, 50), 42, 12), method=method)
    assert len(contour.points) > 80
    assert dice(contour.mask(), truth) > 0.975


@every_method
@pytest.mark.parametrize(("image", "force"), [(RIDGE, "dark-line"), (-RIDGE, "bright-line")])
def test_an_open_curve_follows_a_ridge_between_fixed_ends(method, image, force):
    contour = fs.refine(image, [(50, 5), (50, 95)], method=method, closed=False, force=force)
    assert contour.status == "converged"
    assert contour.points[[0, -1]].tolist() == [[50, 5], [50, 95]]
    assert np.abs(contour.points[:, 0] - sine(contour.points[:, 1])).max() < 0.7


@every_method
@pytest.mark.parametrize("ends", outlines.ENDS)
def test_each_end_is_fixed_or_free(method, ends):
    contour = fs.refine(ROWS > 0, fs.line((45, 20), (45, 80)), method=method, closed=False, ends=ends)
    expected = [45 if end == "fixed" else 50.5 for end in (ends.split("-") * 2)[:2]]
    np.testing.assert_allclose(contour.points[[0, -1], 0], expected, atol=0.5)
    assert contour.perimeter > 57


def test_an_open_result_stays_open_and_has_no_inside():
    first = fs.refine(RIDGE, fs.line((50, 5), (50, 95)), closed=False, force="dark-line")
    again = fs.refine(RIDGE, first, force="dark-line")
    assert (again.closed, again.area) == (False, 0)
    assert again.perimeter == pytest.approx(np.hypot(*np.diff(again.points, axis=0).T).sum())
    with pytest.raises(ValueError, match="open curve has no inside"):
        again.mask()


def test_loops_are_removed_unless_an_open_start_has_them():
    turns = np.linspace(-1.6, 1.6, 200)
    looped = np.column_stack([25 * turns**2 + 20, 15 * (turns**3 - turns) + 50])
    assert fs.refine(0 * DISK, looped, closed=False).points[:, 0].min() < 22
    curly = RING + 6 * np.roll(fs.circle((0, 0), 1, 8), 1, 0)[np.arange(80) % 8]
    contour = fs.refine(DISK, curly)
    assert is_simple(contour)
    assert dice(contour.mask(), RADII < 25) > 0.97


@pytest.mark.parametrize("method", [*METHODS, *LOOPY[:2]])
@pytest.mark.parametrize("pinned", [[3, -30], np.isin(np.arange(80), [3, 50])])
def test_pinned_points_stay_exactly_put(method, pinned):
    contour = fs.refine(DISK, RING, method=method, pinned=pinned)
    assert all(pin in contour.points.tolist() for pin in RING[[3, 50]].tolist())
    assert abs(np.median(radii(contour)) - 25) < 0.5


@pytest.mark.parametrize("radius", [6, 40, 300])
def test_clean_ellipses_come_out_to_a_fraction_of_a_pixel(radius):
    centre, size = (1.7 * radius + 4.3,) * 2, int(3.4 * radius + 9)
    image = shapes.coverage(scenes.ellipse(centre, (radius, 0.7 * radius), 0.5), (size, size))
    contour = fs.refine(image, fs.circle(centre, 1.1 * radius))
    assert abs(contour.area - image.sum()) / contour.perimeter < 0.1
    assert dice(contour.mask(), image > 0.5) > 1 - 0.4 / radius


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_loose_start_on_a_bare_background_looks_further_unless_given_a_reach(noise):
    image, ring = np.pad(DISK, 50) + np.random.default_rng(1).normal(0, noise, (200, 200)), fs.circle((100, 100), 90)
    assert_on_the_disk(fs.refine(image, ring), 100, 1.5)
    assert fs.refine(image, ring, reach=10).status == "no_object"


@pytest.mark.parametrize("method", ["gaussian", "euler-lagrange"])
def test_weights_mean_the_same_at_any_spacing(method):
    options = {"method": method, "force": "edge", "reach": 0, "alpha": 4, "beta": 100, "sigma": 2}
    kept = [fs.refine(DISK, fs.circle((50, 50), 24, count), resample=False, **options) for count in (40, 160)]
    spaced = [fs.refine(DISK, fs.circle((50, 50), 24), spacing=spacing, **options) for spacing in (1, 4)]
    assert [len(contour.points) for contour in kept] == [40, 160]
    assert [contour.perimeter / len(contour.points) for contour in spaced] == pytest.approx([1, 4], rel=0.05)
    means = [radii(contour).mean() for contour in kept + spaced]
    assert np.ptp(means) < 0.1
    assert max(means) < 24.2


@every_method
def test_weights_may_differ_from_point_to_point(method):
    wavy, is_lower = 25 + 2 * np.cos(10 * ANGLES) > RADII, RING[:, 0] > 50
    contour = fs.refine(wavy, RING, method=method, beta=np.where(is_lower, 300, 0))
    rows, distances = contour.points[:, 0], radii(contour)
    assert distances[rows > 60].std() < 0.5 * distances[rows < 40].std()
