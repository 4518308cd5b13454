"""Whole processes: start-up with a warm cache, the first ever run, and the answer to Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import fastsnake as fs
from bench.inputs import scene
from fastsnake.study.report import Table, figure

IMAGE = "import numpy as np; image = np.pad(np.ones((50, 50)), 50)\n"
SCRIPTS = {
    "segment": IMAGE + "import fastsnake; fastsnake.segment(image).mask()",
    "trivial Numba": IMAGE + "import numba\n@numba.njit(cache=True)\ndef first(a): return a[0, 0]\nfirst(image)",
}


def process_seconds(script, runs):
    """The wall time of each run; the first has an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "script.py").write_text(SCRIPTS[script])
        seconds = []
        for _ in range(runs):
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "script.py"], cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True
            )
            seconds.append(time.perf_counter() - started)
    return seconds


class Startup:
    params = (list(SCRIPTS),)
    unit = "seconds"
    timeout = 300

    def setup_cache(self):
        return {script: process_seconds(script, 8) for script in SCRIPTS}

    def track_first_ever_run(self, seconds, script):
        return seconds[script][0]

    def track_warm_process(self, seconds, script):
        return min(seconds[script][1:])


def _seconds(*arguments, folder, **environment):
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )
    return time.perf_counter() - started


def track_compile_time(part):
    with tempfile.TemporaryDirectory() as folder:
        return _seconds("-m", "fastsnake", "warmup", *part.split(), folder=folder, NUMBA_CACHE_DIR=folder)


track_compile_time.params, track_compile_time.unit, track_compile_time.timeout = (
    ["refine", "track", "align", "compat"],
    "seconds",
    300,
)

_PEER = """
import sys, numpy as np
from skimage import filters, io, segmentation
image, angles = io.imread(sys.argv[1]), np.linspace(0, 2 * np.pi, 100, endpoint=False)
start = np.array(image.shape[:2]) * (0.5 + 0.4 * np.c_[np.sin(angles), np.cos(angles)])
np.savetxt("theirs.csv", segmentation.active_contour(filters.gaussian(image, 2), start), delimiter=",")
"""


def command_seconds(command, side, runs=7):
    """The least for the command, which writes its usual files, and for a script with scikit-image, in turns."""
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(scene(side).image).save(Path(folder, "a.png"), compress_level=1)
        more = {"segment": [], "refine": ["--circle", f"{side / 2},{side / 2},{0.4 * side}"]}[command]
        ours = [["-m", "fastsnake", command, "a.png", *more, "-o", str(run)] for run in range(runs)]
        return np.min([[_seconds(*each, folder=folder) for each in (one, ["-c", _PEER, "a.png"])] for one in ours], 0)


def track_the_command():
    return command_seconds("segment", 127, 3)[0]


track_the_command.unit, track_the_command.timeout = "seconds", 300


def figures():
    (first, *warm), (_, *trivial) = Startup().setup_cache().values()
    rows = [
        ["The first process ever, to a contour and its mask", f"{first:.0f} s"],
        *(
            [f"`fastsnake warmup {part}`".replace(" `", "`"), f"{track_compile_time(part):.0f} s"]
            for part in ("refine", "")
        ),
        ["Later processes", f"{min(warm):.2f} s; one that calls a trivial cached Numba function, {min(trivial):.2f} s"],
        [
            "The longest wait for a signal handler, on 6000 × 6000 noise",
            f"{1e3 * track_longest_wait_for_a_signal():.0f} ms",
        ],
    ]
    commands = []
    for command, side in ("segment", 127), ("segment", 2001), ("refine", 127), ("refine", 2001):
        ours, theirs = command_seconds(command, side, 7 if side < 1000 else 2)
        commands.append([f"`fastsnake {command}`, {side} px", figure(ours), figure(theirs), figure(theirs / ours)])
    return {
        "start-up": Table(["", ""], rows),
        "commands": Table(["A whole process", "s", "The script's", "Speed-up"], commands),
    }


def track_longest_wait_for_a_signal():
    """The longest gap in which Python could not run a handler, over long calls of every kind."""
    noise = np.random.default_rng(0).random((6000, 6000), np.float32)
    brief = fs.FastSchedule(iterations=1, final_iterations=1)
    beats = []
    previous = signal.signal(signal.SIGALRM, lambda *_: beats.append(time.perf_counter()))
    for image in noise[:50, :50], noise:  # the first round compiles
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        beats[:] = [time.perf_counter()]
        fs.segment(image).mask()
        fs.align(image, schedule=brief, e_step="exact", solver="cg")
        fs.align(image, schedule=brief, e_step="fgt")
        signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)
    return float(np.diff(beats).max())


track_longest_wait_for_a_signal.unit, track_longest_wait_for_a_signal.timeout = "seconds", 300
