"""One scene, in every size, type and layout that the speed survey tries."""

from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

import fastsnake as fs
from fastsnake.study import shapes


class Scene(NamedTuple):
    image: np.ndarray
    outline: np.ndarray  # of its object, with points about 2 px apart

    @property
    def contour(self):
        return fs.Contour(self.outline, self.image.shape[:2], fs.Status.CONVERGED, 0)

    def start(self, count=100):
        middle = self.outline.mean(0)
        return shapes.resampled(middle + 1.1 * (self.outline - middle), count)


@lru_cache(1)
def _grey(height, width):
    angles = np.linspace(0, 2 * np.pi, max(min(height, width), 24), endpoint=False)
    rim = 0.3 * min(height, width) * (1 + 0.12 * np.cos(3 * angles + 1)) * np.exp(1j * angles)
    outline = np.column_stack([rim.real + 0.48 * height, 1.1 * rim.imag + 0.53 * width])
    image = cv2.GaussianBlur(
        shapes.filled(outline, (height, width)) * np.uint8(60), (0, 0), 1 + min(height, width) / 1500
    )
    return Scene(image + np.random.default_rng(1).integers(20, 45, (height, width), np.uint8), outline)


def scene(height, width=None, change=np.asarray):
    image, outline = _grey(height, width or height)
    return Scene(change(image), outline)


def _coloured(image):
    return np.dstack([image, image // 2, 120 - image])


SIDE = 1201
CHANGES = {
    **{
        name: partial(np.asarray, dtype=name)
        for name in ("uint16", "int32", "int64", "float16", "float32", "float64", ">u2")
    },
    "bool": lambda image: image > 62,
    "RGB": _coloured,
    "RGB float32": lambda image: np.float32(_coloured(image)),
    "BGR view": lambda image: _coloured(image)[..., ::-1],
    "Fortran": np.asfortranarray,
    "strided view": lambda image: image.repeat(2, 1)[::-1].copy()[::-1, ::2],
    "noise": lambda image: np.random.default_rng(2).integers(0, 256, image.shape, np.uint8),
    "blank": lambda image: np.full_like(image, 7),
}
INPUTS = {
    **{f"{side} px": partial(scene, side) for side in (32, 127, 512, 2048, 8000)},
    "60 x 8000": partial(scene, 60, 8000),
    "8000 x 60": partial(scene, 8000, 60),
    **{f"{SIDE} px {name}": partial(scene, SIDE, None, change) for name, change in CHANGES.items()},
}
