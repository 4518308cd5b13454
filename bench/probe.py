"""Answers `bench.compare`'s requests, a line of JSON each, with whichever fastsnake is first on the path."""

import json
import sys
import timeit
from functools import cache, partial

from bench import accuracy, calls, cases, crowds, kernels, public, refinement, tracking

TIMED = {
    **{f"{name}, {size}": partial(calls.warmed, name, size) for name in calls.CASES for size in calls.SIZES},
    **{f"kernel: {name}": lambda make=make: make()[0] for name, make in kernels.CASES.items()},
}
SCORED = {
    "segment": lambda: cases.mean_dice(cases.generated(40, seed=2028)),
    "segment drawings": lambda: accuracy.outline_dice(30).mean(),
    "refine": partial(refinement.track_dice_of_refine, "dilated", "gaussian"),
    "refine by gvf": partial(refinement.track_dice_of_refine, "ellipse", "gvf"),
    "align": partial(public.track_dice_on_outlines, "gaps and noise"),
    "segment_many": partial(crowds.track_dice, "labels"),
    **{f"Tracker, {kind}": partial(tracking.track_dice, kind) for kind in tracking.sequences.HAZARDS},
}


@cache
def _call(name):
    (call := TIMED[name]())()
    return call


def answer(request, name=None, number=None):
    if request == "list":
        return list(TIMED), list(SCORED)
    try:
        return (
            round(float(SCORED[name]()), 4)
            if request == "score"
            else timeit.timeit(_call(name), number=number) / number
        )
    except Exception as error:
        print(f"{name}: {type(error).__name__}: {error}", file=sys.stderr)
        return None


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(*json.loads(line))), flush=True)
