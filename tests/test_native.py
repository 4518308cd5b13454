import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given

import fastsnake as fs
from bench import scenes
from tests.refinement.cases import DISK, RING
from tests.strategies import generators

START = np.ascontiguousarray(RING)


def run(image=DISK, start=START, room=5000, workspace=None, **options):
    out = np.empty((room, 2))
    workspace = fs.native.workspace(image.shape) if workspace is None else workspace
    status, count = fs.native.refine(image, start, out, workspace, **options)
    return status, count, out[:count]


@given(generators)
def test_matches_refine(rng):
    image, mask = scenes.random_scene(rng)
    image = rng.choice([np.array, np.flipud])(np.atleast_3d(image * 30 + 100).astype(rng.choice(["f4", "i2"])))
    start = np.ascontiguousarray(fs.circle(np.argwhere(mask).mean(0), np.sqrt(mask.sum()) * rng.uniform(0.3, 1)))
    start = start.clip(0, np.subtract(mask.shape, 1))
    options = {"closed": rng.random() < 0.8, "max_iterations": int(rng.choice([3, 200]))}
    options |= {"sigma": rng.uniform(0, 4), "reach": rng.choice([0.0, 9.0])} if rng.integers(2) else {}
    expected, (status, _, points) = fs.refine(image, start, **options), run(image, start, **options)
    assert status == getattr(fs.native, expected.status.upper())
    np.testing.assert_allclose(points, expected.points, atol=1e-6)


def test_a_loose_start_looks_further():
    image, start = np.pad(np.hypot(*np.indices((20, 20)) - 10) < 9, 90) * 1.0, fs.circle((100, 100), 60).copy()
    np.testing.assert_allclose(run(image, start)[2], fs.refine(image, start).points, atol=1e-6)


def test_a_dirty_or_small_workspace_gives_the_same_answer_or_an_error():
    image, start = np.kron(DISK, np.ones((4, 4))), 4 * START
    results = [run(image, start, workspace=np.full(int(size), 255, np.uint8)[3:]) for size in np.geomspace(20, 4e6, 60)]
    assert {status for status, _, _ in results} == {fs.native.SMALL_WORKSPACE, fs.native.CONVERGED}
    assert all(np.array_equal(points, results[-1][2]) for status, _, points in results if status > 0)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"image": np.where(DISK > 0.9, np.nan, DISK)}, "BAD_PIXEL"),
        ({"start": START * np.nan}, "BAD_START"),
        ({"start": START + 1000}, "BAD_START"),
        ({"start": START * 0}, "BAD_START"),
        ({"start": START[:2]}, "BAD_ARGUMENT"),
        ({"start": np.ones((9, 3))}, "BAD_ARGUMENT"),
        ({"image": DISK[:2].copy(), "workspace": np.empty(99, np.uint8)}, "BAD_ARGUMENT"),
        ({"room": 9}, "SMALL_OUTPUT"),
    ],
)
def test_errors_are_codes(arguments, error):
    assert run(**arguments)[0] == getattr(fs.native, error)


def test_arrays_of_the_wrong_type_do_not_compile():
    with pytest.raises(numba.TypingError, match="C-contiguous"):
        run(start=np.asfortranarray(START))


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_example_in_c(tmp_path):
    page = (Path(__file__).parents[1] / "docs/embedding.md").read_text(encoding="utf-8")
    (tmp_path / "outline.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    subprocess.run(
        ["cc", "-Wall", "-Werror", "-shared", "-fPIC", "outline.c", "-o", "outline.so"], cwd=tmp_path, check=True
    )
    image, out, library = np.uint8(DISK * 200), np.empty((500, 2)), ctypes.CDLL(str(tmp_path / "outline.so"))
    count = library.outline(ctypes.c_void_p(fs.native.c_refine.address), image.ctypes, 100, 100, out.ctypes, 500)
    assert count > 50
    assert np.abs(np.hypot(*(out[:count] - 50).T) - 25).max() < 0.5
