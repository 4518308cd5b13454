"""Every call on every kind of input, beside its peer and a read of the pixels: `python -m bench.survey [WORD]`."""

import sys
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from bench import calls
from bench.comparison import best_seconds
from bench.inputs import INPUTS
from fastsnake.study.report import Table, figure

COUNTS = 8, 100, 1000, 100_000
_LARGE = 1 << 20  # pixels, from which a read of them all is a fair measure


class Timing(NamedTuple):
    input: str
    seconds: float
    speed_up: float | None
    reads: float | None


def _timing(name, ours, theirs, read):
    try:
        seconds = best_seconds([call for call in (ours, theirs, read) if call], 3, 0.003)
    except ValueError:  # such as a blank for a tracker
        return None
    return Timing(
        name, seconds[0], seconds[1] / seconds[0] if theirs else None, seconds[0] / seconds[-1] if read else None
    )


def timings(word=""):
    found = defaultdict(list)
    cv2.setNumThreads(1)
    for name, make_scene in INPUTS.items():
        scene = make_scene()
        # The quickest pass that NumPy has, over as many bytes.
        read = np.prod(scene.image.shape[:2]) >= _LARGE and np.ones(scene.image.nbytes, np.uint8).max
        for call in (call for call in calls.ON_IMAGES if word in call):
            try:
                ours, theirs = calls.ON_IMAGES[call](scene)
            except ValueError:
                continue
            found[call] += filter(None, [ours and _timing(name, ours, theirs, read)])
    for call in (call for call in calls.ON_POINTS if word in call):
        found[call] += filter(
            None, (_timing(f"{count:,} points", *calls.ON_POINTS[call](count), None) for count in COUNTS)
        )
    return found


def _row(call, every):
    paired, large = [each for each in every if each.speed_up], [each for each in every if each.reads]
    worst, most = (
        min(paired, key=lambda each: each.speed_up, default=None),
        max(large, key=lambda each: each.reads, default=None),
    )
    ratios = (
        (figure(np.median([each.speed_up for each in paired])), f"{figure(worst.speed_up)}, {worst.input}")
        if worst
        else ("", "")
    )
    reads = (
        (figure(np.median([each.reads for each in large])), f"{figure(most.reads)}, {most.input}") if most else ("", "")
    )
    return (worst.speed_up if worst else np.inf), [call, *ratios, *reads]


def ranked(found):
    rows = sorted((_row(*pair) for pair in found.items()), key=lambda pair: pair[0])
    return Table(["Call", "Median speed-up", "The least", "Median reads", "The most"], [row for _, row in rows])


def figures():
    return {"survey": ranked(timings())}


if __name__ == "__main__":
    with threadpool_limits(1):
        found = timings(*sys.argv[1:])
    for call, every in found.items():
        print(
            call,
            *(
                f"\n  {each.input:22}{1e3 * each.seconds:11.3f} ms{figure(each.speed_up):>9}{figure(each.reads):>9}"
                for each in every
            ),
        )
    print(ranked(found))
