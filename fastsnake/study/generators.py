"""Generated cases."""

from collections.abc import Sequence

import numpy as np

from fastsnake.starts import circle
from fastsnake.study import shapes
from fastsnake.study.cases import Case

NOISES = 0, 0.5, 1, 1.5, 2


def polygons(count: int, seed: int = 0, noises: Sequence[float] = NOISES) -> list[Case]:
    """`count` convex polygons for each level of noise, of contrast 1, inside a circle of 50 points."""
    rng, start, cases = np.random.default_rng(seed), circle((63.5, 63.5), 54, 50), list[Case]()
    for noise in np.repeat(noises, count):
        sides = rng.integers(3, 51)
        angles = 2 * np.pi * (np.arange(sides) + rng.uniform(-0.3, 0.3, sides)) / sides
        radii, turn, shift = rng.uniform(30, 44, 2), rng.uniform(0, 2 * np.pi), rng.uniform(-4, 4, 2)
        corners = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * np.exp(1j * turn)
        vertices = np.column_stack([corners.real, corners.imag]) + 63.5 + shift
        image = np.float32(shapes.coverage(vertices, (128, 128)) + rng.normal(0, noise, (128, 128)))
        cases.append(Case(f"polygon {len(cases) + 1}", np.asarray(image), vertices, start, f"noise {noise:g}"))
    return cases


def u_shapes(count: int, seed: int = 0) -> list[Case]:
    """A drawn U, and `count` with noise and four stray lines; each from a far, an inside and a crossing start."""
    rng, outline = np.random.default_rng(seed), shapes.u_outline()
    drawings = [("U", "U", shapes.draw(outline))]
    drawings += [
        ("corrupted U", f"corrupted U {index + 1}", shapes.draw(outline, rng=rng, lines=4, noise=0.2))
        for index in range(count)
    ]
    starts = {"far": circle((10, 10), 6), "inside": circle((107, 75), 10), "crossing": circle((70, 105), 38)}
    return [
        Case(f"{name}, {kind}", image, outline, start, f"{group}, {kind}")
        for group, name, image in drawings
        for kind, start in starts.items()
    ]


def blobs(count: int, seed: int = 0, start: str = "around") -> list[Case]:
    """Us, stars and blobs, `count` of each, dark or bright, on a mottled ground with noise."""
    rng, cases = np.random.default_rng(seed), list[Case]()
    for kind in shapes.KINDS * count:
        size = int(rng.integers(100, 300))
        outline, waves = (
            shapes.random_outline(kind, rng, size),
            np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)),
        )
        mottle = np.fft.irfft2(
            np.fft.rfft2(rng.normal(size=(size, size))) / (1 + (waves * rng.uniform(10, 80)) ** 3), (size, size)
        )
        image = (
            rng.choice([-1, 1]) * shapes.coverage(outline, (size, size)) + rng.uniform(0, 0.4) * mottle / mottle.std()
        )
        image += rng.normal(0, rng.uniform(0.05, 0.5), image.shape)
        cases.append(Case(f"{kind} {len(cases) + 1}", image.astype(np.float32), outline, start, kind))
    return cases
