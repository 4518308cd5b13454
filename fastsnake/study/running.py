"""Run methods on cases."""

import pickle
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fastsnake._inputs import whole_number
from fastsnake._workers import Crew, Done, Here, Task, pool_for, with_progress
from fastsnake.study import tuning
from fastsnake.study.cases import Case, Prepared
from fastsnake.study.comparison import Comparison, Outcome
from fastsnake.study.report import Report
from fastsnake.study.trials import Function, attempt_all
from fastsnake.study.tuning import Tunable

_Item = TypeVar("_Item")


def run(
    methods: Mapping[str, Function | Tunable],
    cases: Iterable[Case],
    *,
    tuning_cases: Iterable[Case] = (),
    trials: int = 20,
    seed: int = 0,
    title: str = "Comparison",
    evolutions: Sequence[int] = (),
    workers: int | None = None,
    processes: bool = False,
    scheduler: Any = None,
    progress: bool | None = None,
) -> Report:
    """Run every method on every case, from the same start.

    Parameters
    ----------
    methods : dict by name
        A function takes an image and a start of (row, column) points, and returns a Contour, such points or a mask.
        The others are compared with the first.
    cases, tuning_cases : iterables of Case
    trials : int
        The settings that each `Tunable` may try on `tuning_cases`. With 0 it takes the middle of its ranges.
    seed : int
        For the starts, the tuning and the confidence intervals.
    title : str
    evolutions : indices of cases
        For which to draw the evolution of each method that takes `history`.
    workers, processes, scheduler, progress
        As for `batch`; but by default one thread, as threads slow each other and so spoil the times.

    Examples
    --------
    >>> from fastsnake import refine
    >>> from fastsnake.study import polygons
    >>> report = run({"refine": refine, "nothing": lambda image, start: start}, polygons(1, noises=[0]))
    >>> [(row["method"], row["error_rate"]) for row in report.rows]
    [('refine', 0.0), ('nothing', 1.0)]
    """
    if not (
        isinstance(methods, Mapping)
        and methods
        and all(callable(each) or isinstance(each, Tunable) for each in methods.values())
    ):
        raise TypeError("methods must be a dict of functions by name, each of an image and a start")
    trials, seed = whole_number(trials, "trials", 0, 100_000), whole_number(seed, "seed", 0)
    cases = cases if isinstance(cases, Sequence) else list(cases)
    crew = Crew(workers, processes, scheduler).checked()
    if processes:
        try:
            pickle.dumps(dict(methods))
        except (pickle.PicklingError, AttributeError) as error:
            raise TypeError(f"processes need functions defined at the top of a module, not lambdas: {error}") from None
    is_shown = sys.stderr.isatty() if progress is None else progress
    tunable = {name: each for name, each in methods.items() if isinstance(each, Tunable)}
    training = [case.prepared(seed) for case in tuning_cases] if tunable and trials else []
    if tunable and trials and not training:
        raise ValueError(
            f"tuning {next(iter(tunable))} needs tuning_cases, other than those that are scored; or pass trials=0"
        )

    def shown(items: Iterable[_Item], total: int, label: str) -> Iterable[_Item]:
        return with_progress(items, total, label) if is_shown else items

    with Here() if crew in (Crew(), Crew(1)) else pool_for(crew) as pool:

        def mean_loss(function: Function) -> float:
            tasks = ((None, partial(tuning.loss_of, function, case)) for case in training)
            return float(np.mean([_value(*pair) for _, *pair in pool.in_order(tasks)]))

        settings = {name: each.setting_at([0.5] * len(each.ranges)) for name, each in tunable.items()}
        steps = (
            (name, best) for name, each in tunable.items() for best in tuning.search(each, mean_loss, trials, seed)
        )
        settings.update(shown(steps, trials * len(tunable), "Tuning") if training else ())
        functions = {
            name: partial(each.function, **settings[name]) if isinstance(each, Tunable) else each
            for name, each in methods.items()
        }
        notes, taught = list(getattr(cases, "notes", ())), {case.identity for case in training}
        done = shown(pool.in_order(_tasks(cases, functions, seed, taught, notes)), len(cases), "Cases")
        outcomes = [Outcome._make((*tag, _value(*pair))) for tag, *pair in done if tag]
    if not outcomes:
        raise ValueError("there are no cases" + "".join(f" to score. {note}" for note in notes[-1:]))
    facts = {
        "Seed": seed,
        "Workers": f"{pool.size}, {'on Dask' if scheduler else 'in processes' if processes else 'in threads'}",
    }
    facts["Tuning"] = f"{trials} trials a method, on {len(training)} other cases" if training else "none"
    return Comparison(functions, settings, cases, outcomes, seed).report(title, facts, notes, evolutions)


def _tasks(
    cases: Sequence[Case], functions: dict[str, Function], seed: int, taught: set[int], notes: list[str]
) -> Iterator[tuple[Any, Task]]:
    token = uuid.uuid4().hex
    for index in range(len(cases)):
        name = ""
        try:
            if not isinstance(case := cases[index], Case):
                raise TypeError(f"cases must be of the class Case, not {type(case).__name__}")
            name = f"{case.name}: "
            prepared: Prepared = case.prepared(seed)
            if (identity := prepared.identity) in taught:
                raise ValueError("it is among the tuning cases too")
        except ValueError as error:
            notes.append(f"A case could not be used: {name}{error}")
            yield None, Done()
        else:
            if len(prepared.truth.rings) > 1:
                notes.append(
                    f"The truth of {case.name} has {len(prepared.truth.rings)} pieces and holes, which all count"
                )
            yield (index, case.name, case.group, identity), partial(attempt_all, functions, prepared, token)


def _value(value: Any, error: Exception | None) -> Any:
    """A method's own errors are in its trials; this one is the workers'."""
    if error is not None:
        raise error
    return value
