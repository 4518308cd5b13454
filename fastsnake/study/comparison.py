"""From trials to tables, charts and galleries."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats
from fastsnake.study import charts, gallery
from fastsnake.study.cases import Case
from fastsnake.study.report import Part, Report, Table, figure
from fastsnake.study.trials import FAILED, Function, Trial, evolution
from fastsnake.study.tuning import Setting

_LABELS = "Error rate", "Dice", "Hausdorff, px", "Mean distance, px", "Iterations", "Time, ms"
_DICE, _ITERATIONS, _TIME = 1, 4, 5
_RESAMPLES, _WORST, _MOST_NOTES = 2000, 6, 30
_FEWEST_OBJECTS = 5  # for an interval to mean much


class Outcome(NamedTuple):
    place: int  # among the cases
    name: str
    group: str
    identity: int  # of its object
    trials: list[Trial]


def interval(values: Floats, objects: Any, seed: int) -> tuple[float, float, float]:
    """The mean, and its 95 % interval by the percentile bootstrap. Values of one object are drawn together."""
    rng, owners = np.random.default_rng(seed), np.unique(objects, return_inverse=True)[1]
    sums, counts = np.bincount(owners, values), np.bincount(owners)
    draws = (rng.integers(len(sums), size=(100, len(sums))) for _ in range(_RESAMPLES // 100))
    low, high = np.percentile([sums[each].sum(1) / counts[each].sum(1) for each in draws], (2.5, 97.5))
    return float(values.mean()), float(low), float(high)


class Comparison:
    def __init__(
        self,
        functions: dict[str, Function],
        settings: dict[str, Setting],
        cases: Sequence[Case],
        outcomes: list[Outcome],
        seed: int,
    ) -> None:
        self._functions, self._settings, self._cases, self._outcomes, self._seed = (
            functions,
            settings,
            cases,
            outcomes,
            seed,
        )
        self._names = list(map(str, functions))
        # By method, measure and case. NaN where a method does not count iterations.
        self._values = np.array(
            [[(*each.scores, each.iterations, 1e3 * each.seconds) for each in outcome.trials] for outcome in outcomes],
            float,
        ).transpose(1, 2, 0)
        self._objects = np.array([outcome.identity for outcome in outcomes], np.uint64)
        self._failed = np.array([[each.status == FAILED for each in outcome.trials] for outcome in outcomes]).T
        groups = np.array([outcome.group for outcome in outcomes])
        self._groups = {group: groups == group for group in dict.fromkeys(groups.tolist())}

    def report(self, title: str, facts: dict[str, Any], notes: list[str], evolutions: Sequence[int]) -> Report:
        rows = [
            {"case": outcome.name, "group": outcome.group, "method": name, "status": trial.status}
            | trial.scores._asdict()
            | {"iterations": trial.iterations, "milliseconds": 1e3 * trial.seconds, "error": trial.error}
            for outcome in self._outcomes
            for name, trial in zip(self._names, outcome.trials, strict=True)
        ]
        for name, setting in self._settings.items():
            facts[f"Setting of {name}"] = ", ".join(f"{key} = {value:g}" for key, value in setting.items())
        notes = notes[:_MOST_NOTES] + [f"and {len(notes) - _MOST_NOTES} more such notes"] * (len(notes) > _MOST_NOTES)
        for method, name in enumerate(self._names):
            trials = [outcome.trials[method] for outcome in self._outcomes]
            if errors := [trial.error for trial in trials if trial.error]:
                notes.append(f"{name} failed on {len(errors)} of {len(trials)} cases; first with {errors[0][:200]}")
            if sum(trial.looks_transposed for trial in trials) > len(trials) / 3:
                notes.append(f"{name} would score far better transposed; points are (row, column), not (x, y)")
        return Report(title, rows, list(self._parts(evolutions)), facts, notes)

    def _parts(self, evolutions: Sequence[int]) -> Iterator[Part]:
        text = (
            f"Means over {len(self._outcomes)} cases, but the median time. "
            "The error rate is the share of points over 1.5 px from the truth. "
            "A method that raises an error or gives no outline has failed, "
            "and gets the worst scores: its distances are the image's diagonal."
        )
        yield Part("Summary", text, self._summary(), self._against_time)
        if len(self._names) > 1 and len(set(self._objects.tolist())) >= _FEWEST_OBJECTS:
            text = "With 95 % intervals over the objects; * marks a clear difference. Ratios are geometric means."
            yield Part(f"Paired differences from {self._names[0]}", text, self._differences(), self._difference_chart)
        if len(self._groups) > 1:
            yield Part(
                "By group", "The mean Dice; and below, with 95 % intervals.", self._by_group(), self._group_charts
            )
        if failures := self._failures():
            yield Part("Failures", "", Table(["Method", "Error", "Cases", "The first"], failures))
        for place in evolutions:
            yield self._evolution(place)
        for method, name in enumerate(self._names):
            yield Part(f"The worst of {name}", gallery.LEGEND, None, lambda method=method: self._worst(method))  # type: ignore[misc]

    def _summary(self) -> Table:
        rows = []
        for method, (name, values) in enumerate(zip(self._names, self._values, strict=True)):
            statuses, counts = (
                [each.trials[method].status for each in self._outcomes],
                values[_ITERATIONS][~np.isnan(values[_ITERATIONS])],
            )
            unfinished = sum(status not in ("", "converged", FAILED) for status in statuses)
            numbers = *values[:_ITERATIONS].mean(1), counts.mean() if counts.size else None, np.median(values[_TIME])
            rows.append([name, *map(figure, numbers), str(statuses.count(FAILED)), str(unfinished) * any(statuses)])
        return Table(["Method", *_LABELS, "Failed", "Not converged"], rows)

    def _paired(self, method: int, measure: int) -> tuple[float, ...] | None:
        ours, first = self._values[method, measure], self._values[0, measure]
        if measure < _ITERATIONS:
            return interval(ours - first, self._objects, self._seed)
        is_known = (ours > 0) & (first > 0) & ~self._failed[method] & ~self._failed[0]
        return (
            tuple(np.exp(interval(np.log(ours[is_known] / first[is_known]), self._objects[is_known], self._seed)))
            if is_known.sum() > 1
            else None
        )

    def _differences(self) -> Table:
        def cell(method: int, measure: int) -> str:
            if (found := self._paired(method, measure)) is None:
                return ""
            (mean, low, high), is_ratio = found, measure >= _ITERATIONS
            lead = "×\xa0" if is_ratio else "+" * (mean > 0)
            return f"{lead}{figure(mean)}{'*' * (not low <= is_ratio <= high)} ({figure(low)}\xa0to\xa0{figure(high)})"

        rows = [
            [name, *(cell(method, measure) for measure in range(len(_LABELS)))]
            for method, name in enumerate(self._names)
            if method
        ]
        return Table(["Method", *(label.removesuffix(", ms") for label in _LABELS)], rows)

    def _by_group(self) -> Table:
        rows = [[group, *map(figure, self._values[:, _DICE, chosen].mean(1))] for group, chosen in self._groups.items()]
        return Table(["Group", *self._names], rows)

    def _failures(self) -> list[list[str]]:
        cases: dict[tuple[str, str], list[str]] = {}
        for outcome in self._outcomes:
            for name, trial in zip(self._names, outcome.trials, strict=True):
                if trial.error:
                    cases.setdefault((name, trial.error[:200]), []).append(outcome.name)
        return [[*key, str(len(names)), names[0]] for key, names in cases.items()][:50]

    def _against_time(self) -> list[charts.Picture]:
        times = np.median(self._values[:, _TIME], axis=1)
        series = [
            {
                name: [(time, *interval(values[measure], self._objects, self._seed))]
                for name, time, values in zip(self._names, times, self._values, strict=True)
            }
            for measure in (_DICE, 0)
        ]
        return [
            charts.chart(each, "Median time, ms", label, log="x")
            for each, label in zip(series, ("Dice", "Error rate"), strict=True)
        ]

    def _difference_chart(self) -> list[charts.Picture]:
        def spans(measure: int) -> dict[str, Any]:
            return {name: self._paired(method, measure) for method, name in enumerate(self._names) if method}

        return [
            charts.forest(spans(measure), f"{_LABELS[measure]}, less that of {self._names[0]}")
            for measure in (_DICE, 0)
        ]

    def _group_charts(self) -> list[charts.Picture]:
        def series(measure: int) -> dict[str, Any]:
            known = {
                name: [(group, row, chosen & ~np.isnan(row)) for group, chosen in self._groups.items()]
                for name, row in zip(self._names, self._values[:, measure], strict=True)
            }
            return {
                name: [
                    (group, *interval(row[kept], self._objects[kept], self._seed))
                    for group, row, kept in pairs
                    if kept.any()
                ]
                for name, pairs in known.items()
            }

        return [
            charts.chart(series(measure), "", _LABELS[measure], log="y" * (measure == _ITERATIONS))
            for measure in (0, _DICE, _ITERATIONS)
        ]

    def _worst(self, method: int) -> list[charts.Picture]:
        """Each object at most once."""
        pictures, order = [], self._values[method, _DICE].argsort(kind="stable")
        for index in order[np.sort(np.unique(self._objects[order], return_index=True)[1])[:_WORST]]:
            outcome = self._outcomes[index]
            trial, case = outcome.trials[method], self._cases[outcome.place].prepared(self._seed)
            pictures.append(
                gallery.picture(case, trial.rings, [], f"{outcome.name}: Dice {trial.scores.dice:.2f} {trial.status}")
            )
        return pictures

    def _evolution(self, place: int) -> Part:
        outcome = next((each for each in self._outcomes if each.place == place), None)
        if outcome is None:
            raise ValueError(f"evolutions holds {place}, which is not the index of a case that was run")

        def pictures() -> list[charts.Picture]:
            case, entries = (
                self._cases[place].prepared(self._seed),
                zip(self._functions.items(), outcome.trials, strict=True),
            )
            return [
                gallery.picture(case, trial.rings, evolution(function, case), f"{name}: {trial.scores.dice:.2f}")
                for (name, function), trial in entries
            ]

        return Part(
            f"Evolution on {outcome.name}",
            f"{gallery.LEGEND} Steps on the way run from blue to yellow.",
            None,
            pictures,
        )
