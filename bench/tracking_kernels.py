"""The kernels of `Tracker` and `segment_many`, each as two calls on one random input: its own, and its reference's."""

import numpy as np

from bench import scenes
from fastsnake._inputs import as_picture
from fastsnake._tracking.follower import allocate
from fastsnake.kernels import distance
from fastsnake.kernels.snake.tracking import boundary, model, motion, sight
from fastsnake.reference import distance as reference_distance
from fastsnake.reference.snake.tracking import boundary as reference_boundary
from fastsnake.reference.snake.tracking import motion as reference_motion
from fastsnake.reference.snake.tracking import sight as reference_sight
from fastsnake.study import shapes


class Sight:
    """Of a smooth random image. It reaches past the frame unless it is `inner`."""

    def __init__(self, rng, inner=False):
        self.cell, channels = int(rng.integers(1, 3 if inner else 7)), int(rng.integers(1, 5))
        self.image = scenes.field(rng, (*rng.integers(170 if inner else 3, 200, 2), channels), 4)
        corner = rng.uniform(0, 9, 2) if inner else rng.uniform(-150, 150, 2)
        self.bounds = (*corner.tolist(), *(corner + rng.uniform(60, 75, 2) * self.cell).tolist())
        self.picture = as_picture(rng.choice([np.array, np.asfortranarray])(self.image))
        self.memory, self.state = allocate(24, channels, self.image.shape[1]), np.zeros(1, model.STATE)[0]
        self.state["radius"], self.planes = 15.0 * self.cell, self.look().astype(float)

    def look(self):
        assert sight.look(self.picture, self.bounds, self.cell, self.state, self.memory.lines, self.memory.planes)
        shape = self.image.shape[2], self.state["height"], self.state["width"]
        return self.memory.planes[: np.prod(shape)].reshape(shape)

    def in_pixels(self, places):
        return (places + 0.5) * self.cell - 0.5 + [[self.state["top"]], [self.state["left"]]]

    def marks(self, rng, shift):
        """In cells and in pixels: what will be found so many cells away."""
        places = rng.uniform(18, 42, (2, 72))
        values = reference_sight.value_at(self.planes, places * rng.uniform(0.98, 1.02) + shift[:, None])[0]
        values = values * rng.uniform(0.5, 2) + rng.normal(0.3, 0.03, values.shape)
        return np.vstack([places, values]), np.ascontiguousarray(np.vstack([self.in_pixels(places), values]))


def looking(rng):
    view = Sight(rng)
    layout = [view.state[name] for name in ("top", "left", "cell", "height", "width")]
    return view.look, lambda: reference_sight.look(view.image, *layout)


def sampling_profiles(rng):
    view, points, steps, reach = (
        Sight(rng),
        rng.uniform(-5, 80, (2, 24)),
        rng.normal(size=(2, 24)),
        int(rng.integers(15)),
    )
    out = np.empty((len(view.planes), 24, 32), np.float32)
    arguments = view.memory.planes, view.state, view.in_pixels(points), steps * view.cell, reach, out.ravel()
    return (
        lambda: (sight.sample_profiles(*arguments), out)[1],
        lambda: reference_sight.sample_profiles(view.planes, points, steps, reach),
    )


def scanning_shifts(rng):
    view, is_strict, reach = Sight(rng, True), bool(rng.integers(2)), int(rng.choice([8, 16]))
    cells, pixels = view.marks(rng, rng.uniform(-7, 7, 2))
    arguments = view.memory.planes, view.state, pixels, (0.0, 0.0), reach, is_strict, view.memory.links
    return (
        lambda: np.divide(motion.scan(*arguments), (view.cell, view.cell, 1)),
        lambda: reference_motion.scan(view.planes, cells, reach, 15, is_strict),
    )


def fitting_motion(rng):
    view, centre, frame = Sight(rng, True), np.full(2, 30.0), np.array([[0, rng.uniform(36, 50)], [0, 99.0]])
    (cells, pixels), bounds = view.marks(rng, rng.uniform(-1, 1, 2)), tuple(view.in_pixels(frame).T.ravel().tolist())

    def kernel():
        found = np.zeros((3, 3))
        found[2, :2] = view.in_pixels(centre[:, None])[:, 0]
        correlation = motion.fit_motion(view.memory.planes, view.state, pixels, bounds, view.memory.spare, found)
        return np.append(found[:2] * (1 / view.cell, 15, 15), correlation)

    return kernel, lambda: np.append(*reference_motion.fit_motion(view.planes, cells, frame.T.ravel(), centre, 15))


def matching_profiles(rng):
    old = np.cumsum(rng.normal(size=(rng.integers(1, 5), rng.integers(24, 60), 32)), 2).astype(np.float32)
    new = (np.roll(old, rng.integers(-3, 4), 2) * rng.uniform(0.2, 3) + rng.normal(1, 0.5, old.shape)).astype(
        np.float32
    )
    padded, scratch = np.pad(new.ravel(), 32), np.empty(old.shape[1] * boundary.SCRATCH_PER_POINT, np.float32)

    def kernel():
        scores = np.zeros(old.shape[1:], np.float32)
        boundary.add_matches(old.ravel(), padded, (3.0, 2.0), scratch, scores.ravel())
        return scores

    return kernel, lambda: reference_boundary.add_matches(old.astype(float), new.astype(float), (3, 2))


def blending_profiles(rng):
    source, noise = rng.normal(size=(2, rng.integers(1, 5), 24, 32)).astype(np.float32)
    target, scratch = 2 * source + noise * np.float32(rng.uniform(1, 5)), np.empty(source.size + 32, np.float32)

    def kernel():
        boundary.blend(source.ravel(), (out := target.copy()).ravel(), len(source), 0.3, 0.5, scratch)
        return out

    return kernel, lambda: reference_boundary.blend(source.astype(float), target.astype(float), 0.3, 0.5)


def distances(rng):
    points = shapes.random_outline(rng.choice(shapes.KINDS), rng, 60).T.copy() / 2

    def kernel():
        distance.mark_distances(points, out := np.full((30, 33), np.inf, np.float32))
        distance.spread_distances(out)
        return out

    return kernel, lambda: reference_distance.fill_distances(points, (30, 33))


# With the largest difference allowed.
PAIRS = {
    looking: 1e-5,
    sampling_profiles: 2e-3,
    scanning_shifts: 1e-4,
    fitting_motion: 1e-3,
    matching_profiles: 1e-3,
    blending_profiles: 1e-4,
    distances: 1e-4,
}
