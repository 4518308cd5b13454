import numpy as np

from fastsnake.reference import Floats


def window_around(points: Floats, margin: float, height: int, width: int) -> list[int]:
    low, high = np.floor(points.min(1) - margin), np.ceil(points.max(1) + margin) + 1
    return np.concatenate([np.maximum(low, 0), np.minimum(high, (height, width))]).astype(int).tolist()


def sampled_span(image: Floats, window: list[int], samples: int) -> float:
    crop = image[window[0] : window[2], window[1] : window[3]]
    return float(np.ptp(crop[:: crop.shape[0] // samples + 1, :: crop.shape[1] // samples + 1]))
