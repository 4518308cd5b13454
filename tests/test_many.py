import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage

import fastsnake as fs
from bench import crowds, scenes
from fastsnake._many.borders import Claim, separated
from fastsnake._search.regions import encloses
from fastsnake.study import shapes
from fastsnake.study.metrics import dice
from tests.strategies import generators

ROWS, COLUMNS = np.indices((100, 120))


def disk(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) < radius


PAIR = ndimage.gaussian_filter(1.0 * (disk(50, 35, 14) | disk(50, 65, 14)), 2)


def assert_apart(outlines):
    """To a fraction of a pixel: no point of one, nor the middle of a side, lies in another."""
    for first, second in itertools.permutations([each for each in outlines if each is not None and each.size], 2):
        places = np.hstack([second, (second + np.roll(second, 1, 1)) / 2])
        near = places[:, ((places > first.min(1, keepdims=True)) & (places < first.max(1, keepdims=True))).all(0)]
        assert not any(encloses(first[None], place)[0] for place in near.T)


@pytest.mark.parametrize(
    "prompts",
    [
        {"points": [(50, 65), (50, 35)]},
        {"points": [(45, 58), (55, 42)]},
        {"boxes": [(32, 48, 68, 84), (32, 18, 68, 53)]},
        {"points": [(50, 65), (50, 35)], "boxes": [(20, 40, 80, 95), (20, 5, 80, 60)]},
        {"labels": disk(51, 65, 13) + 2 * disk(49, 34, 15)},
    ],
)
def test_two_disks_that_nearly_touch(prompts):
    contours = fs.segment_many(PAIR, **prompts)
    assert (contours.labels, [each.status for each in contours]) == ((1, 2), ["converged"] * 2)
    assert_apart([each.points.T for each in contours])
    for label, column in (1, 65), (2, 35):
        assert dice(contours.label_image() == label, disk(50, column, 14)) > 0.95


@pytest.mark.parametrize(("kind", "least"), [("points", 0.93), ("boxes", 0.95), ("labels", 0.935)])
def test_a_crowd(kind, least):
    image, truth = crowds.crowd(5, 2, 1)
    contours = fs.segment_many(image, **crowds.prompts(kind, truth))
    assert crowds.scores(contours.label_image(), truth).mean() > least
    assert sum(each.mask().astype(int) for each in contours).max() == 1
    assert_apart([each.points.T for each in contours])


def test_two_clicks_on_one_object_share_it():
    clicks = (50, 45), (50, 75)
    contours = fs.segment_many(disk(50, 60, 30), points=clicks)
    assert [contours.label_image()[click] for click in clicks] == [1, 2]
    assert_apart([each.points.T for each in contours])


def test_a_box_within_an_object_makes_a_hole_and_a_repeated_box_yields_once():
    image = 1.0 * disk(50, 60, 40) + disk(50, 60, 15)
    contours = fs.segment_many(image, boxes=[(8, 18, 93, 103), (33, 43, 68, 78)])
    assert (contours.label_image() != image).mean() < 0.01
    assert [each.area for each in contours] == pytest.approx(np.pi * np.array([40**2 - 15**2, 15**2]), rel=0.02)
    contours = fs.segment_many(PAIR, boxes=[(32, 48, 68, 84), (33, 49, 68, 84)])
    assert sorted(each.status for each in contours) == ["collapsed", "converged"]
    assert dice(contours.label_image() > 0, disk(50, 65, 14)) > 0.95


def test_clicks_in_a_sheet_of_cells_that_the_frame_cuts():
    clicks = np.argwhere(np.ones((3, 3))) * (33, 40) + np.random.default_rng(0).integers(10, 26, (9, 2))
    truth = np.hypot(ROWS[..., None] - clicks[:, 0], COLUMNS[..., None] - clicks[:, 1]).argmin(2) + 1
    walls = ndimage.gaussian_filter(1.0 * (ndimage.morphological_gradient(truth, 2) > 0), 1)
    assert crowds.scores(fs.segment_many(walls, points=clicks).label_image(), truth).min() > 0.7


def test_a_large_object_beside_close_clicks_is_not_cut_off():
    rows, columns = np.indices((500, 500))
    large, small = np.hypot(rows - 250, columns - 220) < 150, np.hypot(rows - 250, columns - 388) < 10
    contours = fs.segment_many(large | small, points=[(250, 350), (250, 388)])
    assert min(dice(contours[0].mask(), large), dice(contours[1].mask(), small)) > 0.93


def test_a_click_on_nothing_keeps_its_place_in_the_result():
    image = np.pad(disk(50, 60, 20), ((0, 0), (0, 900)))
    contours = fs.segment_many(image, points=[(50, 900), (50, 60)])
    assert [each.status for each in contours] == ["no_object", "converged"]
    assert np.unique(contours.label_image()).tolist() == [0, 2]


def test_masks_become_smooth_to_a_fraction_of_a_pixel():
    image = shapes.coverage(fs.circle((50.3, 60.6), 20.4, 400), ROWS.shape)
    (contour,) = fs.segment_many(image, labels=disk(50, 61, 21))
    assert np.abs(np.hypot(*(contour.points - (50.3, 60.6)).T) - 20.4).max() < 0.25


@pytest.mark.parametrize("dtype", ["i8", "u8", "f8"])
def test_labels_survive_where_the_image_shows_nothing(dtype):
    labels = (7 * disk(50, 40, 30) + 2**40 * disk(50, 40, 10) + 3 * (disk(10, 100, 8) | disk(97, 117, 8))).astype(dtype)
    labels[0, 0:6:2], labels[50, 100:102] = 5, 9
    contours = fs.segment_many(np.zeros(ROWS.shape), labels=labels)
    assert contours.labels == (3, 3, 5, 7, 9, 2**40 + 7)
    assert {each.status for each in contours} == {"unpolished"}
    assert set(contours.label_image().flat) == set(labels.flat)
    assert (contours.label_image() != labels).sum() < 25
    assert contours[3:].labels == contours.labels[3:]


@pytest.mark.parametrize("prompts", [{"points": []}, {"boxes": np.empty((0, 4))}, {"labels": 0 * ROWS}])
def test_no_objects(prompts):
    contours = fs.segment_many(PAIR, **prompts)
    assert (len(contours), contours.label_image().any()) == (0, False)


@given(generators)
@settings(max_examples=40)
def test_any_outlines_come_out_apart(rng):
    outlines = [
        scenes.ellipse(rng.uniform(10, 50, 2), rng.uniform(2, 18, 2), rng.uniform(0, 7), 40).T.clip(-0.5, 59.5)
        for _ in range(rng.integers(2, 9))
    ]
    claims = [Claim([each.T], seed=tuple(each.mean(1))) for each in outlines]
    assert_apart([rings[0].T for rings in separated(claims, (60, 60)) if rings])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "say where"),
        ({"points": [(1, 1)], "labels": ROWS}, "say where"),
        ({"points": (50, 35)}, r"must be \(k, 2\)"),
        ({"points": [(50, 35), (110, 35)]}, "at index 1: point"),
        ({"points": [(50, 35), (50.2, 35)]}, "index 0 and 1"),
        ({"points": [(50, 35)], "boxes": [(0, 0, 9, 9)] * 2}, "1 points and 2 boxes"),
        ({"labels": ROWS[1:]}, "image's shape"),
        ({"labels": PAIR}, "whole numbers"),
        ({"labels": ROWS - 1}, "whole numbers"),
        ({"labels": np.random.default_rng(0).integers(0, 255, ROWS.shape)}, "like a picture"),
    ],
)
def test_bad_prompts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fs.segment_many(PAIR, **arguments)
