"""Many objects in one image."""

import timeit
from functools import cache, partial

import numpy as np
from scipy import ndimage

import fastsnake as fs
from bench import cases, scenes
from fastsnake.study.metrics import dice
from fastsnake.study.report import Table, figure

PROMPTS = ("points", "boxes", "labels")


@cache
def crowd(side, pitch, seed=0):
    """An image and its labels: side x side ellipses about `pitch` radii apart. Below 2.3 they are pressed together."""
    rng = np.random.default_rng(seed)
    radius = rng.uniform(10, 16)
    shape = (int((side + 0.6) * pitch * radius),) * 2
    labels, nearest, image = np.zeros(shape, np.int32), np.ones(shape), np.zeros(shape)
    for label, cell in enumerate(np.ndindex(side, side), 1):
        centre = (np.add(cell, 0.8) + rng.uniform(-0.15, 0.15, 2)) * pitch * radius
        window = tuple(slice(max(int(at - 2 * radius), 0), int(at + 2 * radius)) for at in centre)
        rows, columns = (np.arange(shape[0])[part] - at for part, at in zip(window, centre, strict=True))
        offsets = (rows[:, None] + 1j * columns) * np.exp(1j * rng.uniform(0, 7))
        distances = np.hypot(offsets.real / rng.uniform(1, 1.25), offsets.imag / rng.uniform(0.7, 1)) / radius
        is_nearest = distances < nearest[window]
        nearest[window][is_nearest], labels[window][is_nearest] = distances[is_nearest], label
        image[window][is_nearest] = rng.uniform(0.6, 1) * (1 - 0.3 * distances[is_nearest] ** 4)
    image *= 1 + 0.1 * scenes.field(rng, (*shape, 1), 2)[..., 0]
    return (ndimage.gaussian_filter(image, 1) + rng.normal(0, 0.05, shape)).astype(np.float32), labels


def rough(labels, rng):
    """As a network might give them: off by a pixel or two."""
    bends = 1.2 * scenes.field(rng, (*labels.shape, 2), 5).transpose(2, 0, 1)
    return ndimage.map_coordinates(labels, np.indices(labels.shape) + bends, order=0, mode="nearest")


def prompts(kind, labels, count=None):
    """The arguments for the first `count` objects."""
    rng, kept = np.random.default_rng(1), np.where(labels <= (count or labels.max()), labels, 0)
    if kind == "labels":
        return {kind: rough(kept, rng)}
    found = []
    for label, window in enumerate(ndimage.find_objects(kept), 1):
        corner, mask = np.array([part.start for part in window]), kept[window] == label
        slack = rng.uniform(0, 0.2, (2, 2)) * mask.shape
        click = corner + cases.prompted("", "point", None, mask, rng).arguments["point"]
        found.append(click if kind == "points" else [*corner - slack[0], *corner + mask.shape + slack[1]])
    return {kind: np.array(found)}


def scores(found, labels):
    return np.array([dice(found == label, labels == label) for label in range(1, labels.max() + 1)])


def track_dice(kind):
    every = [crowd(5, pitch, seed) for seed, pitch in enumerate((1.7, 2, 2.3, 3))]
    return np.mean([scores(fs.segment_many(im, **prompts(kind, truth)).label_image(), truth) for im, truth in every])


track_dice.params, track_dice.unit = PROMPTS, "Dice"


def seconds_each(kind, count, side):
    image, labels = crowd(side, 2.3)
    call = partial(fs.segment_many, image, **prompts(kind, labels, count))
    return float(np.median(timeit.repeat(call, number=1, repeat=3 if count > 100 else 21))) / count


def figures():
    sizes, header = (
        ((1000, 32), (10, 32), (10, 4)),
        ["Among 1,000", "Among 10 in the same image", "Among 10 in a small one"],
    )
    times = [[kind, *(figure(1e3 * seconds_each(kind, *size)) for size in sizes)] for kind in PROMPTS]
    return {
        "many": Table(["From", "Mean Dice"], [[kind, f"{track_dice(kind):.3f}"] for kind in PROMPTS]),
        "many speed": Table(["`segment_many`, ms for each object", *header], times),
    }
