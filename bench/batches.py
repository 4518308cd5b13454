"""How batches scale."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import fastsnake as fs
from bench import scenes
from fastsnake.study.report import Table

CREWS = {
    "one thread": {"workers": 1},
    "two threads": {"workers": 2},
    "two processes": {"workers": 2, "processes": True},
}


def write_pictures(folder, count):
    rng = np.random.default_rng(0)
    images = [scenes.random_scene(rng)[0] for _ in range(min(count, 200))]
    pictures = [Image.fromarray(np.uint8(255 * (image - image.min()) / np.ptp(image))) for image in images]
    for index in range(count):
        pictures[index % len(pictures)].save(folder / f"{index}.png", compress_level=1)
    return [f"{index}.png" for index in range(count)]


def run_command(folder, names, output, crew):
    """The seconds, and the peak memory of the first process in MB."""
    options = [f"--{name}" + ("" if value is True else f"={value}") for name, value in crew.items()]
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "fastsnake", "segment", *names, "-o", output, *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        # Not its resource usage, which on Linux starts from this process's.
        while process.poll() is None:
            peak = (re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()) or [peak])[0]
            time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - started, int(peak) / 1024


def run_function(folder, names, crew):
    started = time.perf_counter()
    assert not any(outcome.error for outcome in fs.batch([folder / name for name in names], progress=False, **crew))
    return time.perf_counter() - started


def figures(count=10_000):
    rows, serial = [], None
    with tempfile.TemporaryDirectory() as place:
        names = write_pictures(folder := Path(place), count)
        for name, crew in CREWS.items():
            (command, peak), function = run_command(folder, names, name, crew), run_function(folder, names[:2000], crew)
            serial = serial or (command, function)
            assert all(
                path.read_bytes() == (folder / name / path.name).read_bytes()
                for path in (folder / "one thread").iterdir()
            )
            times = (
                f"{ours:.1f} s, × {first / ours:.2f}" for ours, first in zip((command, function), serial, strict=True)
            )
            rows.append([name, *times, f"{peak:.0f} MB"])
        rows.append(["a rerun with nothing to do", f"{run_command(folder, names, name, {})[0]:.1f} s", "", ""])
    return {
        "batches": Table(["", f"The command, {count:,} images", "`batch`, 2,000", "The command's first process"], rows)
    }
