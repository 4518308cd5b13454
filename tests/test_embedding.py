import multiprocessing
import os
import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest

import fastsnake as fs
from bench import scenes
from fastsnake.kernels.pentadiagonal import multiply
from fastsnake.study.metrics import dice
from tests.refinement.cases import DISK, NOISE, RADII, RING, every_method, is_simple


def assert_same(first, second):
    np.testing.assert_array_equal(first.points, second.points)
    assert (first.status, first.iterations) == (second.status, second.iterations)


@every_method
def test_a_refiner_is_not_swayed_by_what_it_did_before(method):
    refiner, large = fs.Refiner(method=method), np.dstack([np.kron(DISK, np.ones((4, 4)))] * 3)
    for image, start in (DISK, RING), (large, 4 * RING), (NOISE, RING), (DISK, RING):
        assert_same(refiner(image, start), fs.refine(image, start, method=method))


@every_method
def test_steps_and_looks_between_them_change_nothing(method):
    refiner, counts = fs.Refiner(method=method), []
    refiner.begin(DISK, RING)
    while refiner.step():
        draft = refiner.contour
        assert draft.status == "time_limit"
        assert is_simple(draft)
        counts.append(draft.iterations)
    assert set(np.diff(counts)) == {1}
    assert_same(refiner.contour, fs.refine(DISK, RING, method=method))
    assert not refiner.step()


@pytest.mark.parametrize("options", [{}, {"point": (50, 50)}, {"box": (15, 15, 90, 90)}])
@pytest.mark.parametrize("feature", ["auto", "lines"])
def test_a_segmenter_has_a_good_draft_before_it_ends(options, feature):
    image, segmenter, drafts = np.abs(RADII - 25) < 1 if feature == "lines" else DISK, fs.Segmenter(feature=feature), []
    segmenter(NOISE)
    segmenter.begin(image, **options)
    while segmenter.step():
        drafts.append(segmenter.contour)
    assert {draft.status for draft in drafts} == {"time_limit"}
    assert dice(drafts[2].mask(), RADII < 25) > 0.93
    assert_same(segmenter.contour, fs.segment(image, feature=feature, **options))


def test_a_budget_gives_the_best_so_far_and_the_run_can_go_on():
    for worker, arguments in (fs.Refiner(), (DISK, RING)), (fs.Segmenter(), (DISK,)):
        assert worker(*arguments, max_seconds=0).status == "time_limit"
        assert_same(worker.finish(), worker(*arguments, max_seconds=60))
    assert fs.segment(DISK, max_seconds=0).status == fs.refine(DISK, RING, max_seconds=0).status == "time_limit"


def peak_bytes(call):
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_steady_state_allocates_only_the_result():
    image, _ = scenes.random_scene(np.random.default_rng(3))
    refiner, tracker, start = fs.Refiner(), fs.Tracker(DISK, DISK > 0.5), fs.circle((48, 48), 30)
    assert peak_bytes(lambda: fs.refine(image, start)) > 500_000  # the control
    assert peak_bytes(lambda: refiner(image, start)) < 20_000
    assert peak_bytes(lambda: tracker.update(DISK)) < 5000


def test_misuse_is_named():
    with pytest.raises(RuntimeError, match="call begin"):
        fs.Refiner().step()
    with pytest.raises(TypeError, match="give it to each call"):
        fs.Segmenter(point=(1, 1))
    with pytest.raises(TypeError, match="sigmas is not an option"):
        fs.Refiner(sigmas=1)
    with pytest.raises(ValueError, match="sigma"):
        fs.Refiner(sigma=-1)
    with pytest.raises(ValueError, match="max_seconds"):
        fs.segment(DISK, max_seconds=-1)


def test_an_object_refuses_a_second_caller_and_recovers():
    intruders = [lambda: refiner(NOISE, RING)]
    refiner = fs.Refiner(callback=lambda _: intruders and intruders.pop()())
    with pytest.raises(RuntimeError, match="already at work"):
        refiner(DISK, RING)
    assert_same(refiner(DISK, RING), fs.refine(DISK, RING))


def test_kernels_release_the_gil():
    """With switching all but off, this thread runs before the other ends only if the other lets go."""
    arguments, events = (np.ones(5_000_000), True, np.ones(1_000_000), np.empty(1_000_000)), []
    multiply(*arguments)
    thread = threading.Thread(target=lambda: ([multiply(*arguments) for _ in range(50)], events.append("kernels")))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        thread.start()
        time.sleep(0)
        events.append("python")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["python", "kernels"]


def areas(_):
    return fs.segment(DISK).area, fs.refine(DISK, RING).area, fs.Tracker(DISK, DISK > 0.5).update(np.roll(DISK, 2)).area


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_agree():
    expected = [areas(0)] * 8
    assert [outcome.value for outcome in fs.batch(range(8), areas, workers=4)] == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(areas, range(8)).get(120) == expected


AFTER_WARMUP = """
import sys, numba, fastsnake as fs, pytest
fs.warmup(*sys.argv[1].split())
counts = lambda: {
    (module, name): len(value.overloads)
    for module in list(sys.modules) if module.startswith("fastsnake.kernels")
    for name, value in vars(sys.modules[module]).items() if isinstance(value, numba.core.dispatcher.Dispatcher)
}
before = counts()
status = pytest.main(["-q", "-x", "-p", "no:cacheprovider", *sys.argv[2:]])
late = [key for key, count in counts().items() if count > before.get(key, 0)]
sys.exit(status or (f"compiled or loaded late: {late}" if late else 0))
"""


@pytest.mark.parametrize(
    ("parts", "tests"),
    [
        (
            "",
            [
                "tests/test_docs.py",
                "tests/test_linalg.py",
                "tests/test_denoising.py",
                "tests/refinement/test_forces.py",
            ],
        ),
        ("track", ["tests/test_tracking.py", "-k", "drifting or lost or twin or layout"]),
        ("many", ["tests/test_many.py", "-k", "two or survive or masks"]),
    ],
)
def test_nothing_compiles_after_warmup(parts, tests):
    """Loading from the cache counts, as with a cold cache it would have been compiling."""
    result = subprocess.run([sys.executable, "-c", AFTER_WARMUP, parts, *tests], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
