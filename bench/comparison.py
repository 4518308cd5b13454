"""Time a table of cases in asv. A case is a function that returns two calls: ours, and the one it is compared with."""

import timeit
from functools import cache


@cache
def prepared(make):
    """asv sets up before every sample, so cases are built and warmed only once."""
    calls = make()
    for call in calls:
        call()
    return calls


def best_seconds(calls, rounds=7, sample=0.03):
    """The sides take turns, so that a busy spell on the machine hits both. A call of over a second is not repeated."""
    first = [timeit.timeit(call, number=1) for call in calls]
    numbers = [max(1, int(sample / seconds)) * (seconds < 1) for seconds in first]
    samples = [
        [
            timeit.timeit(call, number=n) / n if n else seconds
            for call, n, seconds in zip(calls, numbers, first, strict=True)
        ]
        for _ in range(rounds)
    ]
    return [min(side) for side in zip(*samples, strict=True)]


class _Comparison:
    """Subclasses set `cases` and `params`. The underscore keeps asv from running this class itself."""

    param_names = ("case", "side")
    timeout = 180

    def setup(self, case, side):
        self.call = prepared(self.cases[case])[self.params[1].index(side)]

    def time_call(self, case, side):
        self.call()
