"""`Tracker`'s accuracy and speed."""

import collections
import itertools
import time
import tracemalloc
from functools import cache, partial

import numpy as np
from scipy import ndimage

import fastsnake as fs
from bench import cases, peers, sequences
from fastsnake.study import shapes
from fastsnake.study.metrics import dice
from fastsnake.study.report import Table

REAL = ("car_shadow", "hela_nucleus")


def dice_of(sequence, end=None):
    """The mean over the frames after the first that show the object. One in which it is lost scores 0."""
    frames = iter(sequence)
    tracker = fs.Tracker(*next(frames))
    results = [(tracker.update(frame).mask(), mask) for frame, mask in frames]
    return float(np.mean([dice(*pair) for pair in results[end and end - 40 : end] if pair[1].any()]))


def scores(kind, count):
    rng = np.random.default_rng(2027)
    if kind in sequences.HAZARDS:
        return [dice_of(sequences.generated(kind, rng)) for _ in range(count)]
    if kind in REAL:
        return [dice_of(sequences.real(kind))]
    pictures = [each[1:] for each in cases.labelled(cases.SETS) if kind == "bent" or each[0] not in cases.CROWDED]
    return [dice_of(sequences.animated(*each, rng, kind == "pasted")) for each in pictures[3 :: len(pictures) // count]]


def track_dice(kind):
    return np.mean(scores(kind, 2))


def _require_data(kind):
    if kind in REAL and not sequences.REAL.exists():
        raise NotImplementedError("the real sequences are not here")  # which in a set-up asv takes for a skip


track_dice.params, track_dice.unit, track_dice.setup = (*sequences.HAZARDS, *REAL), "Dice", _require_data


@cache
def orbit(shape, count):
    """Frames in which a noisy disk of radius 25 goes once round a circle of radius 30, and the first mask."""
    rng, offsets = np.random.default_rng(0), np.tensordot((1, 1j), np.indices((200, 200)) - 100, 1)
    masks = [np.abs(offsets - 30 * np.exp(2j * np.pi * index / count)) < 25 for index in range(count)]
    pads = [((side - 200) // 2, (side - 199) // 2) for side in shape]
    frames = [(ndimage.gaussian_filter(150.0 * mask, 1.5) + rng.normal(50, 8, mask.shape)) for mask in masks]
    return [np.pad(frame.clip(0, 255).astype(np.uint8), pads, "edge") for frame in frames], np.pad(masks[0], pads)


def _follower(frames, mask):
    tracker = fs.Tracker(frames[0], mask)
    return lambda: [tracker.update(frame) for frame in frames[1:] + frames[:1]]


def against_scikit_image():
    frames, mask = orbit((255, 255), 90)
    start = fs.Tracker(frames[0], mask).contour.points
    return _follower(frames, mask), lambda: list(peers.scikit_loop(frames, start))


def large_against_small():
    return _follower(*orbit((1080, 1920), 90)), _follower(*orbit((256, 256), 90))


CASES = {
    "track 90 frames / scikit-image": against_scikit_image,
    "track in 1920 x 1080 / in 256 x 256": large_against_small,
}


def latencies(count):
    frames, mask = orbit((256, 256), 90)
    tracker, seconds = fs.Tracker(frames[-1], mask), np.empty(count)
    for index, frame in zip(range(count), itertools.cycle(frames)):
        started = time.perf_counter()
        tracker.update(frame)
        seconds[index] = time.perf_counter() - started
    return seconds


def track_tail_latency():
    return np.divide(*np.percentile(latencies(10_000), (99, 50)))


track_tail_latency.unit = "99th percentile over median"


def memory_growth(count):
    """The bytes held after `count` frames, less those held after a tenth of them."""
    frames, mask = orbit((256, 256), 90)
    tracemalloc.start()
    updates, held = map(fs.Tracker(frames[-1], mask).update, itertools.cycle(frames)), []
    for length in count // 10, count - count // 10:
        collections.deque(itertools.islice(updates, length), 0)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    return held[1] - held[0]


def _seconds(call):
    started = time.perf_counter()
    return call(), time.perf_counter() - started


def _beside_the_peer(name):
    frames, masks = zip(*sequences.real(name), strict=True)
    trackers = [fs.Tracker(frames[0], masks[0]) for _ in range(7)]
    outlines, theirs = _seconds(partial(list, peers.scikit_loop(frames[1:], trackers[0].contour.points)))
    ours = min(_seconds(partial(list, map(each.update, frames[1:])))[1] for each in trackers)
    overlap = np.mean([dice(shapes.filled(p, m.shape), m) for p, m in zip(outlines, masks[1:], strict=True)])
    return [name, f"{1e6 * ours / len(outlines):.0f}", f"{theirs / ours:.0f}", f"{overlap:.2f}"]


def figures():
    every = {kind: scores(kind, 30) for kind in (*REAL, *sequences.HAZARDS, "bent", "pasted")}
    rows = [[kind, f"{np.mean(each):.3f}", f"{min(each):.3f}" * (len(each) > 1)] for kind, each in every.items()]
    for name in REAL:
        frames = list(sequences.real(name))
        late = dice_of(frames[:1] + (frames[1:] + frames[-2::-1]) * 35, 2000)
        rows.append([f"{name} to and fro: the last 40 of 2,000 frames", f"{late:.3f}", ""])
    steady = f"{track_tail_latency():.2f} times the median, and the memory held grows by {memory_growth(10_000)} bytes"
    return {
        "tracking": Table(["Sequences", "Mean", "The worst"], rows),
        "tracking speed": Table(
            ["`Tracker.update`", "µs", "Speed-up", "The peer's Dice"], list(map(_beside_the_peer, REAL))
        ),
        "tracking tail": f"Over 10,000 frames the 99th percentile is {steady}.",
    }
