"""Time a table of cases in asv. A case is a function that returns two calls: ours, and the one it is compared with."""

from functools import cache


@cache
def prepared(make):
    """asv sets up before every sample, so cases are built and warmed only once."""
    calls = make()
    for call in calls:
        call()
    return calls


class _Comparison:
    """Subclasses set `cases` and `params`. The underscore keeps asv from running this class itself."""

    param_names = ("case", "side")
    timeout = 180

    def setup(self, case, side):
        self.call = prepared(self.cases[case])[self.params[1].index(side)]

    def time_call(self, case, side):
        self.call()
