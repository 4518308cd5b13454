"""`refine` from rough starts. `python -m bench.refinement` searches a grid for scikit-image's best single setting."""

import itertools
import time
from collections import defaultdict
from functools import partial

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

import fastsnake as fs
from bench import cases, peers, scenes
from fastsnake.reference.curves import resample
from fastsnake.study.metrics import dice
from fastsnake.study.report import Table, figure

# sigma, alpha, beta, gamma and the most steps.
GRID = list(itertools.product((1, 1.5, 2, 3), (0.015, 0.03, 0.06), (0.03, 0.3), (0.05, 0.1, 0.2), (200,)))
BEST = (3, 0.015, 0.03, 0.1, 200)


def _outline(mask):
    return max(find_contours(np.pad(mask, 1), 0.5), key=len)[:-1] - 1


def _grown(truth, share, size):
    depth = ndimage.distance_transform_edt(truth) - ndimage.distance_transform_edt(~truth)
    return _outline(depth >= min(-share * size, depth.max() / 2))


def _ellipse(truth, size, rng):
    pixels = np.argwhere(truth)
    variances, axes = np.linalg.eigh(np.cov(pixels.T))
    radii = 2 * np.sqrt(variances) * rng.uniform(0.95, 1.25)
    return fs.ellipse((0, 0), radii) @ axes.T + pixels.mean(0) + rng.normal(0, 0.03 * size, 2)


# Each takes the mask, the square root of its area, and a generator.
STARTS = {
    "dilated": lambda truth, size, rng: _grown(truth, 0.1, size),
    "dilated by its length": lambda truth, size, rng: _grown(truth, 0.1, np.ptp(np.argwhere(truth), axis=0).max() + 1),
    "eroded": lambda truth, size, rng: _grown(truth, -0.07, size),
    "shifted": lambda truth, size, rng: _outline(truth) + rng.choice(fs.circle((0, 0), 0.1 * size)),
    "ellipse": _ellipse,
    "nine clicks": lambda truth, size, rng: resample(_outline(truth).T, 9).T + rng.normal(0, 0.04 * size, (9, 2)),
}


def with_starts(labelled, name):
    rng = np.random.default_rng(2027)
    return [(kind, image, truth, STARTS[name](truth, np.sqrt(truth.sum()), rng)) for kind, image, truth in labelled]


def generated(count):
    rng = np.random.default_rng(2027)
    return [(cases.GENERATED, *scenes.random_scene(rng, index % 2)) for index in range(count)]


def scores(outliner, jobs):
    """The mean Dice of each kind, and the median seconds."""
    overlaps, seconds = defaultdict(list), []
    for kind, image, truth, start in jobs:
        started = time.perf_counter()
        mask = outliner(image, start)
        seconds.append(time.perf_counter() - started)
        overlaps[kind].append(dice(mask, truth))
    return np.array([np.mean(each) for each in overlaps.values()]), float(np.median(seconds))


def unmoved(image, start):
    return fs.Contour(start, image.shape[:2], fs.Status.UNPOLISHED, 0).mask()


def refined(image, start, **options):
    return fs.refine(image, start, **options).mask()


def track_dice_of_refine(start, method):
    return float(scores(partial(refined, method=method), with_starts(generated(40), start))[0].mean())


track_dice_of_refine.params = ["dilated", "ellipse"], ["gaussian", "gvf", "alignment"]
track_dice_of_refine.unit, track_dice_of_refine.timeout = "Dice", 180


def _scikit(setting):
    return lambda image, start: peers.scikit_snake(image, start, *setting)


def _cell(outliner, jobs):
    kinds, seconds = scores(outliner, jobs)
    return f"{kinds.mean():.3f}" + f" in {figure(1e3 * seconds)} ms" * (outliner is not unmoved)


def figures():
    labelled, methods = list(cases.labelled(cases.SETS)), list(fs.methods.METHODS)
    jobs = {name: with_starts(labelled, name) for name in STARTS}
    rows = [[name, *(_cell(each, jobs[name]) for each in (unmoved, _scikit(BEST), refined))] for name in STARTS]
    return {
        "refine": Table(["Start", "The start itself", "scikit-image", "`refine`"], rows),
        "refine methods": Table(methods, [[_cell(partial(refined, method=name), jobs["dilated"]) for name in methods]]),
    }


def _ranked(settings, jobs):
    return sorted(settings, key=lambda setting: -scores(_scikit(setting), jobs)[0].mean())


if __name__ == "__main__":
    dilated = with_starts(list(cases.labelled(cases.SETS)), "dilated")
    print(_ranked(_ranked(GRID, dilated[::6])[:6], dilated)[0])
