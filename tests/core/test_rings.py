"""A shape is all of its rings."""

import tracemalloc

import numpy as np
import pytest
import shapely
from hypothesis import given
from matplotlib.figure import Figure
from scipy import ndimage

import fastsnake as fs
from fastsnake.contour import as_drawn
from fastsnake.core import masks, rings
from fastsnake.study.metrics import dice
from tests.strategies import generators

SHAPE = 140, 260
ROWS, COLUMNS = np.indices(SHAPE)
RADII = np.hypot(ROWS - 70, COLUMNS - 70)
RING = (RADII >= 40) & (RADII < 50)
PAIR = (RADII < 40) | (np.hypot(ROWS - 70, COLUMNS - 190) < 38)
BOW_TIE = np.array([(10, 10), (70, 90), (20, 90), (80, 10)], float)


@given(generators)
def test_the_geometry_is_shapelys(rng):
    """Of rings that are nested, apart or crossing."""
    drawn = [
        fs.ellipse(rng.uniform(45, 95, 2), rng.uniform(3, 40, 2), rng.uniform(0, 180), 30)[:: rng.choice([1, -1])]
        for _ in range(rng.integers(1, 5))
    ]
    contour, theirs = as_drawn(drawn, SHAPE), shapely.Polygon()
    for ring in drawn:
        theirs ^= shapely.Polygon(ring[:, ::-1] + 0.5)
    sizes, ours = fs.measure(contour), shapely.geometry.shape(contour)
    assert (contour.area, sizes.area, contour.perimeter, sizes.perimeter) == pytest.approx(
        [theirs.area] * 2 + [theirs.length] * 2
    )
    assert (sizes.centroid_col + 0.5, sizes.centroid_row + 0.5) == pytest.approx(theirs.centroid.coords[0])
    np.testing.assert_array_equal(contour.mask(), shapely.contains_xy(theirs, COLUMNS + 0.5, ROWS + 0.5))
    assert ours.is_valid
    assert (ours ^ theirs).area < 1e-3
    assert all(
        part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors) for part in shapely.get_parts(ours)
    )
    filled = shapely.union_all([shapely.Polygon(part.exterior) for part in shapely.get_parts(theirs)])
    assert contour.filled().area == pytest.approx(filled.area)
    assert as_drawn(rings.parted(rings.joined(drawn)), SHAPE).area == pytest.approx(contour.area)


def test_a_polygon_that_crosses_itself_has_the_area_of_its_mask():
    contour = as_drawn([BOW_TIE], (100, 100))
    sizes = fs.measure(contour)
    assert contour.area == pytest.approx(7400 / 3) == pytest.approx(shapely.geometry.shape(contour).area)
    assert contour.mask().sum() == pytest.approx(contour.area, rel=0.01)
    assert (sizes.centroid_col + 0.5, sizes.centroid_row + 0.5) == pytest.approx(
        shapely.geometry.shape(contour).centroid.coords[0]
    )
    assert dice(fs.refine(contour.mask(), BOW_TIE).mask(), contour.mask()) > 0.95
    twice = np.tile(fs.circle((50, 50), 20), (2, 1))
    assert as_drawn([twice], (100, 100)).area == pytest.approx(0, abs=1e-9)


def test_a_hopeless_tangle_is_refused():
    with pytest.raises(ValueError, match="in order"):
        fs.measure(as_drawn([np.random.default_rng(0).uniform(0, 99, (20_000, 2))], SHAPE))


def test_filled_keeps_the_rest_of_the_result():
    contour = fs.refine(RING, RING)
    filled = contour.filled()
    assert (filled.rings, filled.status, filled.settings) == ((contour.points,), contour.status, contour.settings)
    np.testing.assert_array_equal(filled.mask(), RADII < 50)


@given(generators)
def test_a_masks_rings_give_back_the_mask_and_its_area(rng):
    mask = np.pad(
        ndimage.gaussian_filter(rng.normal(size=rng.integers(3, 50, 2)), rng.uniform(0, 3)) > 0, ((0, 1), (0, 0))
    )
    pieces = masks.pieces_of(mask)
    every = [ring for piece in pieces for ring in piece.rings]
    masks.smooth(every, mask.shape)
    np.testing.assert_array_equal(as_drawn(every, mask.shape).mask(), mask)
    assert [as_drawn(piece.rings, mask.shape).area for piece in pieces] == pytest.approx(
        [piece.pixels for piece in pieces], abs=1e-3
    )
    assert sorted(map(len, rings.polygons_of(every))) == sorted(len(piece.rings) for piece in pieces)


@pytest.mark.parametrize("truth", [RING, PAIR, RING | (RADII < 20), (RADII >= 45) & (RADII < 50)])
@pytest.mark.parametrize(
    "spoil",
    [lambda mask: mask, lambda mask: np.roll(mask, 1, 0), lambda mask: ndimage.binary_dilation(mask, iterations=2)],
)
def test_refine_and_segment_many_keep_every_ring(truth, spoil):
    image, start = 200 * truth, spoil(truth)
    contour = fs.refine(image, start)
    assert (contour.status, contour.area) == ("converged", pytest.approx(truth.sum(), rel=0.015))
    assert fs.measure(contour, image).mean_intensity == pytest.approx(200, rel=0.005)
    assert dice(fs.refine(image, contour).mask(), truth) > 0.995
    assert dice(fs.segment_many(image, labels=start).label_image() > 0, truth) > 0.99


def test_a_ring_that_finds_nothing_stays_and_the_status_says_so():
    start = (RADII < 50) & (RADII >= 6)
    start[70, 100], start[5, 200] = False, True
    contour = fs.refine(RADII < 50, start)
    np.testing.assert_array_equal(contour.mask(), start)
    assert contour.status == "unpolished"


def test_pieces_that_grow_together_are_joined_and_a_balloon_narrows_holes():
    halves = (RADII < 37) & (np.abs(COLUMNS - 70) > 2)
    assert dice(fs.refine(RADII < 40, halves, balloon=1).mask(), RADII < 40) > 0.99
    wall = (RADII > 25) & (RADII < 50)
    assert dice(fs.refine(wall, np.abs(RADII - 38) < 4, balloon=1).mask(), wall) > 0.99


def test_a_label_in_the_hole_of_another_and_specks():
    labels = 2 * (RADII < 50) - (RADII < 20)
    labels[5, 200] = 2
    contours = fs.segment_many(np.zeros(SHAPE), labels=labels)
    np.testing.assert_array_equal(contours.label_image(), labels)
    assert [each.area for each in contours] == pytest.approx(np.bincount(labels.ravel())[1:], rel=0.005)
    first, second = shapely.geometry.shape(contours).geoms
    assert not first.intersects(second)


@pytest.mark.parametrize(("first", "rate"), [(25, -1), (29, 0.75), (40, -0.75)])
def test_a_tracker_follows_a_wall_that_moves_and_changes(first, rate):
    frames = [np.roll((first + rate * time < RADII) & (RADII < 50), 3 * time, 1) for time in range(20)]
    tracker = fs.Tracker(frames[0], frames[0])
    assert [tracker.update(frame).area for frame in frames[1:]] == pytest.approx(np.sum(frames[1:], (1, 2)), rel=0.02)


@pytest.mark.parametrize("slit", [0, 0.01, -0.01])
@pytest.mark.parametrize("inner", [10, 35])
def test_a_start_that_goes_in_through_a_slit_has_a_hole(slit, inner):
    turns, wall = np.exp(1j * np.linspace(slit, 2 * np.pi - slit, 60)), (inner < RADII) & (RADII < 60)
    path = np.concatenate([61 * turns, (inner - 1) * turns[::-1]])
    assert dice(fs.refine(wall, np.c_[path.real, path.imag] + 70).mask(), wall) > 0.995


def test_the_largest_piece_decides_and_a_shape_ends_at_the_frame():
    start = as_drawn([fs.box(0, 200, 3, 203), fs.circle((70, 70), 42)], SHAPE)
    assert fs.refine(RADII < 40, start).status == fs.Tracker(RADII < 40, start).update(RADII < 40).status == "converged"
    assert fs.Outline(fs.box(-10, 0, 10, 5), "area").on(RING).area == 50


def test_a_disk_does_not_score_as_a_ring():
    expected = 2 * RING.sum() / (RING.sum() + (RADII < 50).sum())
    assert fs.study.score(RADII < 50, RING, SHAPE).dice == pytest.approx(expected)
    assert fs.study.score(fs.refine(RING, RING), RING, SHAPE).dice > 0.99


def test_plots_show_every_ring():
    (line,) = fs.refine(RING, RING).plot(ax=Figure().subplots()).lines
    radii = np.hypot(*(line.get_xydata() - 70).T)
    assert (np.nanmin(radii), np.nanmax(radii), np.isnan(radii).sum()) == pytest.approx((40, 50, 1), abs=0.5)


def test_the_memory_for_a_mask_follows_its_outline():
    mask = np.zeros((12_000, 12_000), bool)
    mask[100:-100, 100:-100] = True
    fs.refine(RING, RING)
    tracemalloc.start()
    contour = fs.refine(mask, mask)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (contour.area, peak < mask.size / 2) == (pytest.approx(11_800**2, rel=1e-3), True)
