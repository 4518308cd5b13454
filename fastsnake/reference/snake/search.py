"""The search along normals."""

from typing import Any

import numpy as np

from fastsnake.reference import Floats
from fastsnake.reference.snake.profiles import OFFSETS, REACH, fall_of


def score_places(
    channels: Floats, features: Floats, settings: Any, points: Floats, steps: Floats, state: Any
) -> Floats:
    heights = np.maximum(features.T - state["floors"], 0) * state["gains"]
    usual = (state["means"][2] - state["floors"][2]) * state["gains"][2]
    edge, termination, line = heights.T
    heights = np.array([np.sqrt(edge), np.sqrt(termination), np.maximum(line - usual, 0) / (1.001 - usual)])
    parts = [bits * height / (height + 0.4) for bits, height in zip((8, 8, 25), heights, strict=True)]

    tone = np.tensordot(state["tone"][: len(channels)], channels, 1) + state["bias"]
    for axis in range(2 * settings.closed):
        places = points[axis, :, None] + steps[axis, :, None] * OFFSETS
        beyond = np.maximum(settings.bounds[axis] - places, places - settings.bounds[2 + axis])
        tone += (-1 - tone) * np.clip(beyond / np.hypot(*steps)[:, None] + 0.5, 0, 1)
    fall, inside = fall_of(tone), tone / np.sqrt(tone**2 + 2) * (abs(OFFSETS) <= REACH)
    typical = np.abs(fall).max(1).mean() + 1e-3
    parts.append(3 * fall / (np.abs(fall) + 0.1 * typical) + 3 * state["split"] * (inside.cumsum(1) - inside / 2))
    return np.average(parts, 0, [*settings.weights, settings.region])


def mean_places(
    scores: Floats, pinned: Floats, closed: bool, apart: float, trust: float, pooling: float, prior: float
) -> Floats:
    bits = apart * (trust * (scores + pooling * scores.mean(0)) - prior * (OFFSETS / REACH) ** 2)
    allowed = abs(OFFSETS) <= np.where(pinned, 0, REACH)[:, None]
    odds = 2 ** np.clip(bits - np.where(allowed, bits, -np.inf).max(1, keepdims=True), -30, 0) * allowed
    slips = np.concatenate([[1], np.minimum(apart * np.array([0.1, 0.016, 0.008, 0.004]), 1), np.zeros(27)])
    transitions, beliefs, count = slips[abs(OFFSETS - OFFSETS[:, None])] + 1e-12, odds.copy(), len(odds)
    for order in np.arange(count), np.arange(count)[::-1]:
        message = np.ones(32)
        for index in range(-(count // 2) * closed, count):
            beliefs[order[index]] *= message if index >= 0 else 1
            message = message * odds[order[index]]
            message = transitions @ message / message.sum()
    return beliefs @ OFFSETS / beliefs.sum(1)
