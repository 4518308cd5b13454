import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import fastsnake as fs
from fastsnake._snake import approach
from fastsnake._snake.run import Run
from fastsnake.methods import METHODS, Gaussian
from tests.refinement.cases import (
    DISK,
    LOOPY,
    RING,
    assert_on_the_disk,
    every_method,
)


@pytest.mark.parametrize("method", [*METHODS, LOOPY[0]])
@pytest.mark.parametrize("options", [{}, {"balloon": -1}, {"resample": False}])
def test_watching_changes_nothing(method, options):
    seen = []
    plain = fs.refine(DISK, RING, method=method, **options)
    watched = fs.refine(DISK, RING, method=method, history=True, callback=seen.append, **options)
    np.testing.assert_array_equal(watched.points, plain.points)
    assert len(seen) == len(watched.history) == plain.iterations
    assert not plain.history


@every_method
def test_a_large_image_is_read_only_near_the_curve(method):
    image = np.full((4000, 4000), np.nan, np.float32)
    image[1800:2300, 1800:2300] = np.pad(DISK, 200)
    fs.refine(DISK, RING, method=method)
    tracemalloc.start()
    contour = fs.refine(image, RING + 2000, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_on_the_disk(contour, 2050)
    assert peak < image.nbytes / 8


def test_too_little_memory_changes_nothing(monkeypatch):
    image, seed = np.pad(np.ones((260, 260), np.uint8), 20), fs.circle((150, 150), 90)
    roomy = fs.refine(image, seed, balloon=1, sigma=1)
    monkeypatch.setattr(Run, "_patches_along", lambda *_: 1)
    np.testing.assert_array_equal(fs.refine(image, seed, balloon=1, sigma=1).points, roomy.points)
    assert roomy.area == pytest.approx(260**2, rel=0.002)


def test_threads_agree_and_inputs_are_untouched():
    image, start = DISK.copy(), RING.copy()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: fs.refine(image, start).points, range(16)))
    assert all(np.array_equal(each, results[0]) for each in results)
    assert np.array_equal(image, DISK)
    assert np.array_equal(start, RING)


def test_kernels_get_the_same_types_whatever_the_arguments(monkeypatch):
    kinds = set()

    class Spy(Run):
        def advance(self, *arguments):
            kinds.add((numba.typeof(self.settings), numba.typeof(self._scene)))
            super().advance(*arguments)

    monkeypatch.setattr(approach, "Run", Spy)
    whole = {"sigma": 2, "reach": 9, "anchor": 1, "spacing": 2, "tolerance": 1, "closed": np.True_}
    for options in {}, whole, {"balloon": 1}, {"force": fs.Forces(edge=1, gvf=1)}, {"method": Gaussian(gamma=1)}:
        fs.refine(DISK, RING, **options)
    assert len(kinds) == 1


COUNT_ALLOCATIONS = """
import tracemalloc, numba, numpy as np, fastsnake as fs
from numba.core.runtime import rtsys

def cost(call):
    call()
    before = rtsys.get_allocation_stats().alloc
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return rtsys.get_allocation_stats().alloc - before, peak

@numba.njit
def control(steps):
    return sum([np.ones(step).sum() for step in range(steps)])

assert cost(lambda: control(300))[0] > cost(lambda: control(10))[0] + 200
image = np.random.default_rng(0).random((60, 60))
for method in *fs.methods.METHODS, fs.methods.Gaussian(schedule="residual"):
    def run(limit):
        options = {"reach": 0, "force": "edge", "anchor": 1, "tolerance": 0, "max_iterations": limit}
        contour = fs.refine(image, fs.circle((30, 30), 15, 40), method=method, **options)
        assert contour.iterations == limit, method
    few, many = cost(lambda: run(10)), cost(lambda: run(500))
    assert many[0] <= few[0] and many[1] < few[1] + 1000, (method, few, many)
"""


def test_iterations_allocate_nothing(monkeypatch):
    monkeypatch.setenv("NUMBA_NRT_STATS", "1")
    result = subprocess.run([sys.executable, "-c", COUNT_ALLOCATIONS], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
