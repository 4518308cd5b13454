import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage

import fastsnake as fs
from bench import scenes, sequences, tracking
from fastsnake.study.metrics import dice
from tests.strategies import generators, layouts

ROWS, COLUMNS = np.indices((140, 260))


def disk(row, column, radius=25):
    return ndimage.gaussian_filter(np.clip(radius + 0.5 - np.hypot(ROWS - row, COLUMNS - column), 0, 1), 2)


def error(contour, row, column, radius=25):
    assert contour.status == "converged"
    return np.abs(np.hypot(*(contour.points - (row, column)).T) - radius).max()


FIRST = disk(50, 50)
STARTS = {
    "ring": fs.circle((50, 50), 35, 80),
    "mask": FIRST > 0.5,
    "result": fs.Contour(fs.circle((50, 50), 25), FIRST.shape, "", 0),
}


@pytest.mark.parametrize("start", STARTS)
def test_a_drifting_disk_is_followed_within_a_pixel(start):
    tracker = fs.Tracker(FIRST, STARTS[start])
    assert max(error(tracker.update(disk(50, 50 + time)), 50, 50 + time) for time in range(20)) < 1


@pytest.mark.parametrize("hazard", sequences.HAZARDS)
def test_generated_hazards(hazard):
    scores = tracking.scores(hazard, 5)
    assert np.mean(scores) > 0.88
    assert np.median(scores) > 0.95


@pytest.mark.skipif(not sequences.REAL.exists(), reason="the real sequences are not here")
@pytest.mark.parametrize("name", tracking.REAL)
def test_real_sequences(name):
    assert tracking.dice_of(sequences.real(name)) > 0.92


def test_prediction_keeps_to_the_object_when_a_twin_takes_its_place():
    tracker = fs.Tracker(disk(70, 20, 10), disk(70, 20, 10) > 0.5)
    for column in 35, 60, 85, 110:
        tracker.update(disk(70, column, 10))
    assert error(tracker.update(disk(70, 110, 10) + disk(70, 135, 10)), 70, 135, 10) < 1.5


@pytest.mark.parametrize(
    "radii",
    [
        60 * 0.9 ** np.arange(22),
        10 * 1.15 ** np.arange(13),
        [15, 15, 33, 33],
        np.sqrt(1600 - np.arange(-39, 40, 5) ** 2),
    ],
    ids=["shrinking", "growing", "jumping", "a sphere's slices"],
)
def test_changes_of_size(radii):
    tracker = fs.Tracker(disk(70, 99, radii[0]), disk(70, 99, radii[0]) > 0.5)
    assert min(dice(tracker.update(frame := disk(70, 99, radius)).mask(), frame > 0.5) for radius in radii[1:]) > 0.85


@pytest.mark.parametrize("is_in_corner", [False, True])
def test_an_object_that_enters_the_frame_is_taken_in_whole(is_in_corner):
    frames = [disk(4 * time if is_in_corner else 70, 4 * time, 35) for time in range(16)]
    tracker = fs.Tracker(frames[0], frames[0] > 0.5)
    assert min(dice(tracker.update(frame).mask(), frame > 0.5) for frame in frames) > 0.94


def test_a_long_run_neither_drifts_nor_grows():
    frames, mask = tracking.orbit((256, 256), 90)
    tracker = fs.Tracker(frames[0], mask)
    for frame in itertools.islice(itertools.cycle(frames), 9001):
        contour = tracker.update(frame)
    assert error(contour, 158, 128) < 1
    assert tracking.memory_growth(2000) < 2000


@pytest.mark.parametrize("kind", ["hidden", "behind", "outside"])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_lost_while_out_of_sight_and_found_again_changed(kind, seed):
    frames = list(sequences.interrupted(kind, np.random.default_rng(seed)))
    tracker = fs.Tracker(*frames[0])
    contours = [tracker.update(frame) for frame, _ in frames]
    unseen = [contour for contour, (_, mask) in zip(contours, frames, strict=True) if not mask.any()]
    assert sum(contour.status != "lost" or contour.mask().any() for contour in unseen) <= 1 < len(unseen)
    assert dice(contours[-1].mask(), frames[-1][1]) > 0.93


def test_a_jump_across_a_large_frame_is_found_within_a_few_frames():
    first, later = (
        np.pad(FIRST[:100, :100], ((top, 980 - top), (left, 1820 - left))) for top, left in ((0, 0), (900, 1700))
    )
    tracker = fs.Tracker(first, first > 0.5)
    assert error([tracker.update(later) for _ in range(20)][-1], 950, 1750) < 1


def test_a_twin_that_was_there_all_along_is_not_taken_for_the_object():
    twin = disk(70, 150)
    tracker = fs.Tracker(FIRST + twin, FIRST > 0.5)
    assert [tracker.update(twin).status for _ in range(3)] == ["lost"] * 3
    assert error(tracker.update(twin + disk(90, 60)), 90, 60) < 1


def test_one_buffer_may_be_filled_again_and_again():
    buffer = FIRST.copy()
    tracker = fs.Tracker(buffer, buffer > 0.5)
    buffer[:] = disk(90, 200)
    assert error(tracker.update(buffer), 90, 200) < 1


@pytest.mark.parametrize("gain", [0.1, 8])
def test_a_sudden_change_of_exposure_is_no_loss(gain):
    assert error(fs.Tracker(FIRST, FIRST > 0.5).update(disk(52, 53) * gain + 3), 52, 53) < 1


@given(layouts)
@settings(max_examples=8)
def test_dtype_and_layout_do_not_matter(layout):
    frames = [np.uint8(200 * each) for each in (FIRST, disk(53, 55))]
    plain = fs.Tracker(frames[0], FIRST > 0.5).update(frames[1])
    first, second = (layout(np.dstack([each * 50.0 - 7] * 3)) for each in frames)
    np.testing.assert_allclose(fs.Tracker(first, FIRST > 0.5).update(second).points, plain.points, atol=0.02)


@pytest.mark.parametrize(
    ("frame", "start", "message"),
    [
        (0 * FIRST, FIRST > 0.5, "blank"),
        (0 * FIRST, STARTS["ring"], "no boundary"),
        (FIRST, (ROWS == 50) & (COLUMNS < 70), "too small or thin"),
        (FIRST, FIRST > 2, "empty mask"),
        (FIRST, fs.Contour(STARTS["ring"], FIRST.shape, "", 0, closed=False), "open curve"),
        (FIRST * np.nan, FIRST > 0.5, "everywhere"),
    ],
)
def test_a_bad_start_is_refused(frame, start, message):
    with pytest.raises(ValueError, match=message):
        fs.Tracker(frame, start)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FIRST[1:], r"first was float64 \(140, 260\)"),
        (FIRST > 0.5, "first was float64"),
        (FIRST * 1e38, "far more than the first frame's contrast"),
    ],
)
def test_a_bad_frame_is_refused_and_does_no_harm(frame, message):
    tracker = fs.Tracker(FIRST, FIRST > 0.5)
    with pytest.raises(ValueError, match=message):
        tracker.update(frame)
    assert error(tracker.update(disk(51, 52)), 51, 52) < 1


@given(generators)
def test_any_frames_give_finite_points_in_the_frame(rng):
    shape = (*rng.integers(8, 150, 2), rng.integers(1, 5))
    image, mask = scenes.field(rng, shape, rng.uniform(0, 6)), np.zeros(shape[:2], bool)
    top, left = rng.integers(0, np.subtract(shape[:2], 5))
    mask[top : top + rng.integers(5, 150), left : left + rng.integers(5, 150)] = True
    tracker = fs.Tracker(image, mask)
    for _ in range(6):
        image = np.roll(image, rng.integers(-9, 10, 2), (0, 1)) + rng.normal(size=shape) * rng.choice([0, 0.1, 2])
        points = tracker.update(image * rng.choice([0, 1, 1, 1, 1e4])).points
        assert ((points >= -0.5) & (points <= np.subtract(shape[:2], 0.5))).all()
