"""Images with masks, and prompts drawn at random for them."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import fastsnake as fs
from bench import scenes
from fastsnake.study.metrics import dice

SETS = Path(__file__).parents[2] / "shared/data/sets"
PROMPTS = ("none", "point", "box")
# Their frames hold several objects, so without a prompt only crops have a right answer.
CROWDED = {"breast_us", "cardiac", "lung"}
GENERATED = "generated"


class Case(NamedTuple):
    kind: str
    prompt: str
    image: np.ndarray
    truth: np.ndarray
    arguments: dict


def _loose_box(truth, rng, least, most):
    inside = np.argwhere(truth)
    low, high = inside.min(0), inside.max(0) + 1
    before, after = np.rint(rng.uniform(least, most, (2, 2)) * (high - low)).astype(int)
    return *np.maximum(low - before, 0).tolist(), *np.minimum(high + after, truth.shape).tolist()


def prompted(kind, prompt, image, truth, rng, careless=False):
    """A click in the object's inner half, or a box up to 20 % loose per side; if careless, three quarters and 50 %."""
    if prompt == "point":
        depth = ndimage.distance_transform_edt(np.pad(truth, 1))[1:-1, 1:-1]
        arguments = {"point": tuple(rng.choice(np.argwhere(depth >= depth.max() / (4 if careless else 2))).tolist())}
    else:
        arguments = {"box": _loose_box(truth, rng, 0, 0.5 if careless else 0.2)} if prompt == "box" else {}
    return Case(kind, prompt, image, truth, arguments)


def labelled(root):
    """The kind, image and mask of each KIND/NAME.png that has a NAME_mask.png."""
    for path in sorted(Path(root).glob("*/*_mask.png")):
        image = fs.read_image(path.with_name(path.name.replace("_mask", "")))
        yield path.parent.name, image, fs.read_image(path) > 127


def for_fitting(root):
    """Two points, two boxes and a crop of each image, a sixth of the prompts careless; and the image itself, twice."""
    rng, cases = np.random.default_rng(1), []
    for index, (kind, image, truth) in enumerate(labelled(root)):
        top, left, bottom, right = _loose_box(truth, rng, 0.1, 0.8)
        cases.append(Case(kind, "none", image[top:bottom, left:right], truth[top:bottom, left:right], {}))
        cases += [Case(kind, "none", image, truth, {})] * (0 if kind in CROWDED else 2)
        for prompt in PROMPTS[1:]:
            cases += [prompted(kind, prompt, image, truth, rng, careless) for careless in (False, index % 3 == 0)]
    return cases


def for_scoring(root):
    """Each image with each prompt, drawn afresh."""
    rng = np.random.default_rng(2027)
    every = [prompted(kind, prompt, *pair, rng) for kind, *pair in labelled(root) for prompt in PROMPTS]
    return [case for case in every if case.prompt != "none" or case.kind not in CROWDED]


def mean_dice(cases, **options):
    """The mean over kinds of their means."""
    scores = defaultdict(list)
    for case in cases:
        scores[case.kind].append(dice(fs.segment(case.image, **case.arguments, **options).mask(), case.truth))
    return float(np.mean([np.mean(each) for each in scores.values()]))


def generated(count, seed):
    """`count` cases for each prompt."""
    rng = np.random.default_rng(seed)
    return [
        prompted(GENERATED, prompt, *scenes.random_scene(rng, prompt != "none" and index % 2), rng, index % 3 == 0)
        for prompt in PROMPTS
        for index in range(count)
    ]


def missed_clicks(count, seed):
    """Generated scenes with a point on the background, where no outline is right."""
    rng = np.random.default_rng(seed)
    pairs = [scenes.random_scene(rng) for _ in range(count)]
    return [prompted(GENERATED, "point", image, ~truth, rng, True)._replace(truth=truth) for image, truth in pairs]
