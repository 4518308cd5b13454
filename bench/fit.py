"""Fit the weights that rank `segment`'s candidates, and those of its confidence.

    python -m bench.fit [SETS]             rewrite fastsnake/_search/weights.py
    python -m bench.fit --hold-out [SETS]  score each kind with weights fitted without it; write nothing

SETS holds KIND/NAME.png beside NAME_mask.png. Generated scenes are always added. The terms are those that
weights.py names, so to try a new one, add it there with any value.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

import fastsnake as fs
from bench import cases
from fastsnake._search import certainty, objects, ranking, weights
from fastsnake._search.aligner import Aligner
from fastsnake._search.finding import finished
from fastsnake._search.plan import Request, effort_for
from fastsnake.study.metrics import dice

TERMS = [(way, trait) for way, terms in weights.WEIGHTS.items() for trait in terms]
PLACES = tuple(np.transpose([(ranking.TRAITS.index(trait), list(weights.WEIGHTS).index(way)) for way, trait in TERMS]))
RIDGE = 1e-3
# A candidate this much worse in Dice than the best counts 1 / e as much.
TOLERANCE = {"none": 0.05, "point": 0.05, "box": 0.03}


class Example(NamedTuple):
    kind: str
    traits: np.ndarray  # (candidates, traits)
    merits: np.ndarray


def _gather(case):
    request = Request(**case.arguments, effort=effort_for(2, **case.arguments))
    return request, finished(objects.gather(np.atleast_3d(case.image), request, Aligner()))


def _overlap(points, truth):
    return dice(fs.Contour(points.T, truth.shape, fs.Status.UNPOLISHED, 0).mask(), truth)


def examples(every):
    for case in every:
        if (found := _gather(case)[1]) is not None:
            overlaps = np.array([_overlap(outline, case.truth) for outline in found.outlines])
            yield Example(case.kind, found.traits, np.exp((overlaps - overlaps.max()) / TOLERANCE[case.prompt]) + 1e-4)


def fit_ranking(found):
    """The weight matrix under which a candidate drawn by its belief has the most merit. Every kind counts alike."""
    sizes = Counter(example.kind for example in found)
    shares = np.array([(1.5 if example.kind == cases.GENERATED else 1) / sizes[example.kind] for example in found])
    counts = [len(example.merits) for example in found]
    firsts, shares = np.cumsum([0, *counts[:-1]]), shares / shares.sum()
    table, merits = np.concatenate([each.traits for each in found]), np.concatenate([each.merits for each in found])
    spreads = np.array([np.std(column[column != 0]) or 1.0 for column in table.T])[PLACES[0]]
    is_bias = np.array([trait == "bias" for _, trait in TERMS])

    def matrix_of(values):
        matrix = np.zeros_like(ranking.MATRIX)
        matrix[PLACES] = values / spreads
        return matrix

    def loss(values):
        terms = table @ matrix_of(values)
        scores = terms[:, 0] + logsumexp(terms[:, 1:], 1)
        beliefs = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(counts))
        beliefs /= np.add.reduceat(beliefs, firsts).repeat(counts)
        gains = np.add.reduceat(beliefs * merits, firsts)
        slopes = beliefs * (1 - merits / gains.repeat(counts)) * shares.repeat(counts)
        gradient = table.T @ (np.column_stack([np.ones(len(table)), softmax(terms[:, 1:], 1)]) * slopes[:, None])
        shrunk = values * ~is_bias
        return RIDGE * shrunk @ shrunk - shares @ np.log(gains), gradient[PLACES] / spreads + 2 * RIDGE * shrunk

    # Starting from zero keeps what the present weights have learnt out of a held-out fit.
    return matrix_of(minimize(loss, np.zeros(len(TERMS)), jac=True, method="L-BFGS-B").x)


def fit_confidence(every):
    """A logistic regression for Dice of at least 0.7."""
    rows, is_right = [], []
    for case in every:
        request, found = _gather(case)
        if found is not None:
            verdict = objects.vote(found, request)
            inside, traits = objects.describe(verdict)
            signs = certainty.signs(inside, verdict.votes, traits, case.prompt == "box")
            rows.append([signs[name] for name in weights.CONFIDENCE])
            is_right.append(_overlap(verdict.scene.view.to_pixels(verdict.outline), case.truth) >= 0.7)
    signed = np.array(rows) * np.where(is_right, 1, -1)[:, None]
    return minimize(lambda x: RIDGE * x @ x / 10 - np.log(expit(signed @ x)).mean(), np.zeros(len(rows[0]))).x


def rewrite(every):
    # The revision of a verdict depends on the weights, so the candidates are gathered again with the new ones.
    for _ in range(2):
        ranking.MATRIX = fit_ranking(list(examples(every))).round(2)
    lines = ['"""Written by `python -m bench.fit`. docs/segment.md says what each term measures."""', "", "WEIGHTS = {"]
    for way in weights.WEIGHTS:
        terms = zip(TERMS, ranking.MATRIX[PLACES].tolist(), strict=True)
        lines += [
            f'    "{way}": {{',
            *(f'        "{term[1]}": {value},' for term, value in terms if term[0] == way),
            "    },",
        ]
    confidence = zip(
        weights.CONFIDENCE, fit_confidence(every + cases.missed_clicks(100, seed=1)).round(2).tolist(), strict=True
    )
    lines += ["}", "CONFIDENCE = {", *(f'    "{name}": {value},' for name, value in confidence), "}", ""]
    Path(weights.__file__).write_text("\n".join(lines))


def held_out_matrices(every):
    found = list(examples(every))
    kinds = sorted({case.kind for case in every} - {cases.GENERATED})
    return {kind: fit_ranking([example for example in found if example.kind != kind]) for kind in kinds}


def hold_out(every, tests):
    matrices = held_out_matrices(every)
    for prompt in cases.PROMPTS:
        means = []
        for kind, matrix in matrices.items():
            if chosen := [case for case in tests if (case.kind, case.prompt) == (kind, prompt)]:
                with mock.patch.object(ranking, "MATRIX", matrix):
                    without = cases.mean_dice(chosen)
                means.append((cases.mean_dice(chosen), without))
        print("{:6} fitted on all kinds {:.3f}, on the others {:.3f}".format(prompt, *np.mean(means, 0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="?", default=cases.SETS)
    parser.add_argument("--hold-out", action="store_true")
    options = parser.parse_args()
    training = cases.for_fitting(options.sets) + cases.generated(300, seed=1)
    if options.hold_out:
        hold_out(training, cases.for_scoring(options.sets))
    else:
        rewrite(training)
