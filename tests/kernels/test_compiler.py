"""How kernels are built and cached. Each test needs fresh processes."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fastsnake

ROOT = Path(__file__).parents[2]

CROSSINGS = """
import numpy as np
from fastsnake.kernels.compiler import before_compiling
from fastsnake.kernels.raster import mark_crossings
mask = np.zeros((4, 4), np.uint8)
with before_compiling(lambda: print("compiling", end=" ")):
    mark_crossings(np.array([[0.5, 0.5, 2.5], [0.5, 2.5, 2.5]]), mask)
print(mask.sum())
"""


def python(*arguments, cwd, **environment):
    command, environment = [sys.executable, *arguments], os.environ | environment
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(
        Path(fastsnake.__file__).parent, tmp_path / "fastsnake", ignore=shutil.ignore_patterns("__pycache__")
    )
    return tmp_path


def test_the_cache_is_used_until_a_callee_in_another_file_changes(copy):
    assert python("-c", CROSSINGS, cwd=copy) == "compiling 2"
    assert python("-c", CROSSINGS, cwd=copy) == "2"
    callee = copy / "fastsnake/kernels/curves.py"
    callee.write_text(callee.read_text().replace("index + 1 if index + 1 < count else 0", "index"))
    assert python("-c", CROSSINGS, cwd=copy) == "compiling 0"


def test_kernels_run_with_nowhere_to_cache(copy):
    # A file in the way stops even root, which permissions would not.
    blocker = copy / "fastsnake/kernels/__pycache__"
    blocker.touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker))
    assert [python("-c", CROSSINGS, cwd=copy, **nowhere) for _ in range(2)] == ["compiling 2"] * 2


def test_vector_kernels_pass_for_a_baseline_cpu_and_with_bounds_checking():
    files = [
        f"tests/kernels/test_{name}.py"
        for name in ("nearest", "edges", "pyramid", "pixels", "anneal", "search_kernels", "snake_kernels")
    ]
    command = "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *files
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(python, *command, cwd=ROOT, **each)
            for each in ({"NUMBA_CPU_NAME": "generic"}, {"NUMBA_BOUNDSCHECK": "1"})
        ]
    assert all(" passed" in run.result() for run in runs)
