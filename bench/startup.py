"""Whole processes: start-up with a warm cache, the first ever run, and the answer to Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fastsnake as fs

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
