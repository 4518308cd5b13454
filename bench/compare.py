"""Fail if a commit is slower or less accurate than another: `python -m bench.compare BASE [NEW]`.

Both run this checkout's benchmarks, in two processes that take turns, so that a busy spell on the machine hits both.
"""

import argparse
import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
SLOWER, WORSE = 1.15, 0.005  # a ratio of times, and a loss of Dice
_TURNS, _RECHECKS = 7, 3


def checkout(revision):
    """The commit's package, in a folder that is kept for its compiled kernels."""
    found = subprocess.run(
        ["git", "rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}"], cwd=ROOT, capture_output=True, text=True
    )
    if found.returncode:
        raise RuntimeError(f"{revision} is not a commit")
    if not (folder := ROOT / ".asv/compare" / (commit := found.stdout.strip())).exists():
        shutil.rmtree(partial := folder.with_suffix(".partial"), ignore_errors=True)
        archive = subprocess.check_output(["git", "archive", commit, "fastsnake"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(partial, filter="data")
        partial.rename(folder)
    return folder


class Side(contextlib.AbstractContextManager):
    """A process of `bench.probe` that has imported one commit."""

    def __init__(self, folder):
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, (folder, ROOT))),
            "OPENBLAS_NUM_THREADS": "1",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([sys.executable, "-P", "-m", "bench.probe"], env=environment, **pipes)

    def send(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)

    def receive(self):
        if not (line := self._process.stdout.readline()):
            raise RuntimeError("a commit could not load the benchmarks, or crashed")
        return json.loads(line)

    def ask(self, *request):
        self.send(*request)
        return self.receive()

    def __exit__(self, *_):
        self._process.communicate()


def at_once(sides, *request):
    for side in sides:
        side.send(*request)
    return [side.receive() for side in sides]


def ratio(sides, name):
    """Of the new commit's time to the old one's. None if only the new one can run it, and infinite if it cannot."""
    first = at_once(sides, "time", name, 1)
    if None in first:
        return np.inf if first[1] is None else None
    number = max(int(0.004 / first[0]), 1)
    turns = [[side.ask("time", name, number) for side in sides[::way]][::way] for way in np.resize([1, -1], _TURNS)]
    return float(np.median([new / old for old, new in turns]))


def faults(folders, word):
    with Side(folders[0]) as old, Side(folders[1]) as new:
        timed, scored = ([name for name in names if word in name] for names in at_once((old, new), "list")[1])
        if not timed + scored:
            raise RuntimeError(f"no benchmark's name holds {word!r}")
        for name in scored:
            before, after = at_once((old, new), "score", name)
            if after is None or (before is not None and after < before - WORSE):
                yield f"less accurate: {name}, from {before} to {after}"
        ratios = {name: found for name in timed if (found := ratio((old, new), name))}
    print(f"{len(scored)} scores, {len(ratios)} times; median ratio {np.median([*ratios.values()] or 1):.3f}")
    # One process can be slow at one thing by the luck of its addresses, so a slowdown must show in each of several.
    for _ in range(_RECHECKS):
        if suspects := [name for name, found in ratios.items() if found > SLOWER]:
            with Side(folders[0]) as old, Side(folders[1]) as new:
                ratios = {name: ratio((old, new), name) or 1 for name in suspects}
    for name, found in ratios.items():
        if found > SLOWER:
            yield f"slower: {name}, {found:.2f} times" if np.isfinite(found) else f"broken: {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base")
    parser.add_argument("new", nargs="?", default="HEAD")
    parser.add_argument("--only", default="", metavar="WORD", help="the benchmarks whose names hold it")
    given = parser.parse_args()
    try:
        found = list(faults([checkout(given.base), checkout(given.new)], given.only))
    except RuntimeError as error:
        parser.error(str(error))
    print(*found or ["no slowdown, and no loss of accuracy"], sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
