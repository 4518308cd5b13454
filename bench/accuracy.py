"""How right `segment` is."""

import time
from functools import cache

import numpy as np
from scipy.spatial import cKDTree
from scipy.stats import mannwhitneyu

import fastsnake as fs
from bench import cases, invariance, peers, scenes
from fastsnake.study import shapes
from fastsnake.study.metrics import dice
from fastsnake.study.report import Table

_TITLES = "No prompt", "A click", "A box"


def outline_dice(count, seed=2028):
    """With feature="lines", on outlines that have three 6 px gaps, four stray lines and noise."""
    rng, scores = np.random.default_rng(seed), []
    for index in range(count):
        outline = shapes.random_outline(shapes.KINDS[index % 3], rng)
        drawing = shapes.draw(outline, rng=rng, gaps=3, lines=4, noise=0.2)
        scores.append(dice(fs.segment(drawing, feature="lines").mask(), shapes.filled(outline)))
    return np.array(scores)


def ellipse_errors(count, seed=2028):
    """Per anti-aliased ellipse with 5 % noise: the contour's mean distance from it in pixels, and its area's error."""
    rng, errors = np.random.default_rng(seed), []
    for _ in range(count):
        radii = np.exp(rng.uniform(np.log(10), np.log(90))) * np.array([1, rng.uniform(0.5, 1)])
        shape = (int(radii[0] * rng.uniform(2.6, 4)),) * 2
        outline = scenes.ellipse(shape[0] / 2 + rng.uniform(-0.2, 0.2, 2) * radii[0], radii, rng.uniform(0, 7), 16_000)
        contour = fs.segment(shapes.coverage(outline[::32], shape, 8) + rng.normal(0, 0.05, shape))
        errors.append((cKDTree(outline).query(contour.points)[0].mean(), contour.area / (np.pi * radii.prod()) - 1))
    return np.transpose(errors)


@cache
def _cases(source):
    if source == "generated":
        return cases.generated(40, seed=2028)
    if not cases.SETS.is_dir():
        raise NotImplementedError(f"skipped: there is no {cases.SETS}")
    return cases.for_scoring(cases.SETS)


class Segment:
    params, param_names = (("generated", "sets"), cases.PROMPTS), ("source", "prompt")
    unit, timeout = "Dice", 180

    def setup(self, source, prompt):
        self.cases = [case for case in _cases(source) if case.prompt == prompt]

    def track_dice(self, source, prompt):
        return cases.mean_dice(self.cases)


def track_dice_on_drawings():
    return float(outline_dice(100).mean())


def track_distance_to_ellipses():
    return float(ellipse_errors(40)[0].mean())


track_dice_on_drawings.unit, track_distance_to_ellipses.unit = "Dice", "px"


def _timed(method, case):
    started = time.perf_counter()
    mask = method(case.image, **case.arguments)
    return time.perf_counter() - started, dice(mask, case.truth)


def _tables(every):
    methods = {
        f"`effort={n}`": lambda image, n=n, **given: fs.segment(image, effort=n, **given).mask() for n in (1, 2, 3)
    }
    methods["GrabCut"] = peers.grabcut
    kinds, cells, by_kind = sorted({case.kind for case in every}), {name: [] for name in methods}, []
    for prompt, title in zip(cases.PROMPTS, _TITLES, strict=True):
        chosen = [case for case in every if case.prompt == prompt]
        results = np.array([[_timed(method, case) for method in methods.values()] for case in chosen])
        for name, (seconds, scores) in zip(methods, results.transpose(1, 2, 0), strict=True):
            means = {
                kind: scores[[case.kind == kind for case in chosen]].mean() for kind in {case.kind for case in chosen}
            }
            cells[name].append(
                f"{np.mean([*means.values()]):.3f}, {np.mean(scores < 0.5):.1%}, {1e3 * np.median(seconds):.1f} ms"
            )
            by_kind += [[title, *(f"{means[kind]:.2f}" if kind in means else "" for kind in kinds)]] * (
                name == "`effort=2`"
            )
    header = ["Dice, misses, time", *_TITLES]
    return {
        "segment": Table(header, [[name, *row] for name, row in cells.items()]),
        "headline": Table(header, [["`segment`", *cells["`effort=2`"]], ["OpenCV's GrabCut", *cells["GrabCut"]]]),
        "segment by kind": Table(["Dice at `effort=2`", *kinds], by_kind),
    }


def _trust(every):
    contours = [fs.segment(case.image, **case.arguments) for case in every]
    masks, confidence = [each.mask() for each in contours], np.array([each.confidence for each in contours])
    is_right = np.array([dice(mask, case.truth) >= 0.7 for mask, case in zip(masks, every, strict=True)])
    prompts = np.array([case.prompt for case in every])
    for name, chosen in {"all": prompts != "", **{prompt: prompts == prompt for prompt in cases.PROMPTS}}.items():
        right, wrong = confidence[chosen & is_right], confidence[chosen & ~is_right]
        if len(wrong):
            area = mannwhitneyu(right, wrong)[0] / len(right) / len(wrong)
            yield [f"AUC of `confidence` for a Dice under 0.7; prompt: {name}", f"{area:.2f}, with {len(wrong)} wrong"]
    for name, change in invariance.CHANGES.items():
        pairs = zip(masks, (change(case.image, **case.arguments) for case in every), strict=True)
        same = [np.array_equal(*pair) or dice(*pair) >= 0.98 for pair in pairs]
        yield [f"The same mask (Dice ≥ 0.98) after {name}", f"{np.mean(same):.1%} of calls"]


def figures():
    every, scores, (distances, areas) = cases.for_scoring(cases.SETS), outline_dice(100), ellipse_errors(100)
    others = [
        *_trust(every),
        ["Dice on damaged drawings", f"{scores.mean():.3f}; the worst {scores.min():.2f}"],
        ["Distance from ellipses", f"{distances.mean():.3f} px; the worst {distances.max():.3f}"],
        ["Error in their area", f"{areas.mean():+.2%}; the worst {abs(areas).max():.2%}"],
    ]
    return _tables(every) | {"segment others": Table(["Other measures", ""], others)}
