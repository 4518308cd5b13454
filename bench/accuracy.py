"""How right `segment` is. asv tracks the `track_` functions; `python -m bench.accuracy [SETS]` prints everything."""

import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree
from scipy.stats import mannwhitneyu

import fastsnake as fs
from bench import cases, invariance, peers, scenes
from fastsnake.study import shapes
from fastsnake.study.metrics import dice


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


def _print_tables(every):
    methods = {
        f"effort {n}": lambda image, n=n, **given: fs.segment(image, effort=n, **given).mask() for n in (1, 2, 3)
    }
    methods["GrabCut"] = peers.grabcut
    for prompt in cases.PROMPTS:
        chosen = [case for case in every if case.prompt == prompt]
        kinds = np.array([case.kind for case in chosen])
        for name, method in methods.items():
            seconds, scores = np.transpose([_timed(method, case) for case in chosen])
            means = {kind: scores[kinds == kind].mean() for kind in sorted(set(kinds))}
            print(
                f"{prompt:6}{name:9} Dice {np.mean(list(means.values())):.3f}, misses {np.mean(scores < 0.5):5.1%},",
                f"median {1e3 * np.median(seconds):5.1f} ms |",
                *(f"{kind} {mean:.2f}" for kind, mean in means.items()),
                flush=True,
            )


def _print_trust(every):
    contours = [fs.segment(case.image, **case.arguments) for case in every]
    masks, confidence = [each.mask() for each in contours], np.array([each.confidence for each in contours])
    is_right = np.array([dice(mask, case.truth) >= 0.7 for mask, case in zip(masks, every, strict=True)])
    prompts = np.array([case.prompt for case in every])
    for name, chosen in {"all": prompts != "", **{prompt: prompts == prompt for prompt in cases.PROMPTS}}.items():
        right, wrong = confidence[chosen & is_right], confidence[chosen & ~is_right]
        if len(wrong):
            area = mannwhitneyu(right, wrong)[0] / len(right) / len(wrong)
            print(f"confidence, {name}: AUC {area:.3f}, {len(wrong)} wrong")
    for name, change in invariance.CHANGES.items():
        pairs = zip(masks, (change(case.image, **case.arguments) for case in every), strict=True)
        same = [np.array_equal(*pair) or dice(*pair) >= 0.98 for pair in pairs]
        print(f"the same mask after {name}: {np.mean(same):.1%}", flush=True)


def main(root=cases.SETS):
    scores, (distances, areas) = outline_dice(100), ellipse_errors(100)
    print(f"damaged outlines: Dice {scores.mean():.3f}, least {scores.min():.3f}")
    print(f"ellipses: distance {distances.mean():.3f} px, most {distances.max():.3f}")
    print(f"ellipses: area {areas.mean():+.2%}, most {abs(areas).max():.2%}")
    _print_tables(cases.generated(100, seed=2028))
    if not Path(root).is_dir():
        print(f"skipping the real images: there is no {root}")
        return
    every = cases.for_scoring(root)
    _print_tables(every)
    _print_trust(every)


if __name__ == "__main__":
    main(*sys.argv[1:])
