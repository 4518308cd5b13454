"""The built-in methods and studies."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastsnake import methods as solvers
from fastsnake._extras import extra
from fastsnake._inputs import one_of, whole_number
from fastsnake.io.shapes.masks import Background
from fastsnake.names import STUDIES
from fastsnake.refinement import refine
from fastsnake.study import baselines, generators, kernels
from fastsnake.study.cases import Case, from_folder
from fastsnake.study.peers import PEERS
from fastsnake.study.report import Report
from fastsnake.study.running import run
from fastsnake.study.trials import Function
from fastsnake.study.tuning import Tunable

Methods = dict[str, Function | Tunable]


def _descent(solver: Any, **fixed: Any) -> Tunable:
    ranges = {"alpha": (0.03, 3.0), "beta": (1.0, 1e4), "gamma": (1e-3, 3.0), "sigma": (2.0, 5.0)}
    return Tunable(
        partial(baselines.descent, solver=solver, **fixed),
        **{name: each for name, each in ranges.items() if name not in fixed},
    )


def _against_alignment(is_drawing: bool) -> Methods:
    blur: dict[str, Any] = {} if is_drawing else {"blur": (0.7, 4.0)}
    snake: dict[str, Any] = {"sigma": (1.0, 6.0), "beta": (1.0, 1000.0)}
    return {
        "paper": Tunable(
            partial(baselines.as_in_the_paper, is_drawing=is_drawing), beta=(0.3, 30.0), peak=(3.0, 1000.0), **blur
        ),
        "align": Tunable(baselines.aligned, **blur) if blur else partial(baselines.aligned, is_drawing=True),
        "align-wide": Tunable(partial(baselines.aligned, is_drawing=is_drawing), reach=(0.1, 0.6), **blur),
        "segment": partial(baselines.unprompted, is_drawing=is_drawing),
        "snake": Tunable(partial(baselines.local_snake, is_gvf=False, is_drawing=is_drawing), **snake),
        "gvf-snake": Tunable(partial(baselines.local_snake, is_gvf=True, is_drawing=is_drawing), **snake),
        "fgmam": Tunable(baselines.fgmam, fidelity=(0.3, 100.0), edge_weight=(0.3, 100.0)),
    }


_ON_POLYGONS: Methods = {
    "euler-lagrange": _descent(solvers.EulerLagrange),
    "euler-lagrange, unfiltered": _descent(solvers.EulerLagrange, sigma=0),
    "numerical messages": _descent(solvers.Numerical),
    "gaussian messages, flooding": _descent(partial(solvers.Gaussian, schedule="flooding", graph="rows")),
    "gaussian messages, exact": _descent(solvers.Gaussian),
    "refine, untuned": refine,
}
METHODS: Mapping[str, Function | Tunable] = {
    "start": baselines.unmoved,
    "segment-box": baselines.boxed,
    "segment-click": baselines.clicked,
    "refine": refine,
    **{name: partial(refine, method=method) for name, method in solvers.METHODS.items()},
    **_against_alignment(False),
    **{name: method for name, (_, method) in PEERS.items()},
}
"""By the names that the command line takes."""


class _Defaults(NamedTuple):
    size: int
    trials: int
    starts: tuple[str, ...]


_DEFAULTS = dict(
    zip(
        STUDIES,
        [
            _Defaults(100, 60, ("around",)),
            _Defaults(10, 12, ("far", "inside", "crossing")),
            _Defaults(10, 0, ()),
            _Defaults(20, 12, ("around",)),
            _Defaults(0, 12, ("around",)),
        ],
        strict=True,
    )
)


def built_in(
    name: str,
    *,
    folders: Sequence[str | os.PathLike[str]] = (),
    methods: Mapping[str, Function | Tunable] | None = None,
    starts: Sequence[str] = (),
    size: int | None = None,
    trials: int | None = None,
    seed: int = 0,
    background: Background = None,
    **options: Any,
) -> Report:
    """Run a study as `fastsnake study` does.

    Parameters
    ----------
    name : "polygons", "initialisation", "kernels", "peers" or "compare"
    folders : paths, optional
        Of images and masks, in place of the generated cases.
    methods : dict, optional
        In addition to the study's own, or in place of those of the same name; for "compare", in place of all.
    starts : some of `STARTS`, optional
    size : int, optional
        The images of each group. In folders, that includes any for tuning.
    background : optional
        Of the masks in folders, as for `read_outlines`.
    trials, seed, **options
        As for `run`.
    """
    defaults, seed = _DEFAULTS[one_of(name, "name", STUDIES)], whole_number(seed, "seed", 0, 2**31 - 2)
    size = defaults.size if size is None else whole_number(size, "size", 1, 10_000)
    trials, folders = (
        defaults.trials if trials is None else trials,
        [folders] if isinstance(folders, str | os.PathLike) else folders,
    )
    if name == "kernels":
        if folders or methods or starts:
            raise ValueError("the study kernels takes no folders, methods or starts")
        return kernels.study(size, seed)
    if (name == "polygons" and folders) or (name in ("polygons", "initialisation") and starts and not folders):
        raise ValueError(f"the study {name} has its own cases and starts; use compare for others")
    own, notes = _methods_of(name, bool(folders), bool(methods))
    every = own | dict(methods or {})
    for module, peer in PEERS.values():
        if peer in every.values():
            extra(module, "that method")
    is_tuned = bool(trials) and any(isinstance(each, Tunable) for each in every.values())
    kinds = list(dict.fromkeys(starts or defaults.starts))
    cases, training = (
        _from_folders(folders, kinds, size, is_tuned, background)
        if folders
        else _generated(name, kinds, size or 20, seed)
    )
    evolutions = range(min(6, len(cases))) if name == "initialisation" else ()
    report = run(
        every,
        cases,
        tuning_cases=training,
        trials=trials,
        seed=seed,
        title=name.capitalize(),
        evolutions=evolutions,
        **options,
    )
    report.notes += notes
    report.facts |= {"Cases": ", ".join(map(str, folders)) or "generated", "Size": size or "all"}
    report.facts |= {"Starts": ", ".join(kinds)} if folders or name != "polygons" else {}
    return report


def _methods_of(name: str, has_folders: bool, has_others: bool) -> tuple[Methods, list[str]]:
    if name == "polygons":
        return _ON_POLYGONS, []
    if name == "initialisation":
        return _against_alignment(not has_folders), []
    ours = {each: METHODS[each] for each in ("segment-box", "refine", "start")}
    if name == "compare":
        return {} if has_others else ours, []
    missing = [peer for peer, (module, _) in PEERS.items() if importlib.util.find_spec(module) is None]
    notes = [
        f"Left out: {', '.join(missing)}. Install them with: pip install scikit-image opencv-python-headless"
    ] * bool(missing)
    return ours | {peer: METHODS[peer] for peer in PEERS if peer not in missing}, notes


def _generated(name: str, starts: Sequence[str], size: int, seed: int) -> tuple[Sequence[Case], Sequence[Case]]:
    """The cases to score, and others to tune on."""
    if name == "polygons":
        return generators.polygons(size, seed), generators.polygons(4, seed + 1)
    if name == "initialisation":
        return generators.u_shapes(size, seed), generators.u_shapes(3, seed + 1)[3:]
    scored, training = (
        [case for start in starts for case in generators.blobs(*each, start)] for each in ((size, seed), (3, seed + 1))
    )
    return scored, training


def _from_folders(
    folders: Sequence[Any], starts: Sequence[str], size: int, is_tuned: bool, background: Background
) -> tuple[Sequence[Case], Sequence[Case]]:
    """For tuning, a fifth of the images are held out, but at most ten, each with one of its starts."""
    every, count = from_folder(*folders, starts=starts, most=size or None, background=background), len(starts)
    images = len(every) // count
    if not is_tuned:
        return every, ()
    if images < 2:
        raise ValueError("one image cannot serve both to tune and to score; give more, a larger size, or no trials")
    held = np.linspace(0, images, min(-(-images // 5), 10), endpoint=False).astype(int).tolist()
    scored = every.only([index for index in range(len(every)) if index // count not in held])
    return scored, every.only([image * count + turn % count for turn, image in enumerate(held)])
