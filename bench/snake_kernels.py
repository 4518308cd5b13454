"""The other kernels of `refine`, each as two calls on the same random input: the kernel's, and its reference's."""

import numpy as np

from fastsnake import methods
from fastsnake._inputs import as_picture
from fastsnake._reuse import Pool
from fastsnake._snake import flow, outlines
from fastsnake._snake.run import Run, Source
from fastsnake.kernels import multigrid
from fastsnake.kernels.snake import curve, forces, model, outcome, outset, patches, profiles, search
from fastsnake.reference import curves as reference_curves
from fastsnake.reference import loops as reference_loops
from fastsnake.reference import multigrid as reference_multigrid
from fastsnake.reference.snake import curve as reference_curve
from fastsnake.reference.snake import forces as reference_forces
from fastsnake.reference.snake import outcome as reference_outcome
from fastsnake.reference.snake import outset as reference_outset
from fastsnake.reference.snake import patches as reference_patches
from fastsnake.reference.snake import profiles as reference_profiles
from fastsnake.reference.snake import search as reference_search
from fastsnake.study import shapes


class Setting:
    """A random image with all three features, a curve that strays past its frame, and a random calibration."""

    def __init__(self, rng):
        shape, sigma, count = (*rng.integers(3, 200, 2), rng.integers(1, 5)), rng.uniform(0.6, 5), 40
        image, mix = rng.random(shape), rng.normal(size=4)
        stored = rng.choice([np.array, np.asfortranarray, lambda a: a[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1]])(
            image
        )
        self.points = (
            reference_curves.resample(shapes.random_outline("blob", rng, 100).T, count).T * shape[:2] / 80 - 4
        ).T.copy()
        weights, spacing = (rng.random() + 0.1, 0.5, 1.0), rng.choice([np.nan, 0.0])
        method = methods.Gaussian()
        choices = outset.Choices(
            bool(rng.integers(2)), 1, method._stepping, weights, 1.0, sigma=sigma, reach=0.0, spacing=float(spacing)
        )
        self.settings = outset.settings_for(choices, self.points, *image.shape[:2], False)[0]
        source = Source(stored, 0.0, 1.0, (True,) * 3, tuple(mix.tolist()))
        self.run = Run(source, self.settings, method, outlines.curve_of(self.points, 0, 0, (), []), Pool())
        self.state, self.channels, self.corner = self.run.state, shape[2], rng.uniform(-9, 60, 2).tolist()
        self.planes = lambda: reference_patches.fill_patches(image, sigma, mix[: shape[2]])
        self.normals = reference_curve.find_normals(self.points, True, 1)
        self.steps = self.normals * rng.uniform(0.3, 3)
        for name, size in ("gains", 3), ("floors", 3), ("means", 3), ("tone", 4), ("bias", None), ("split", None):
            self.state[name] = rng.uniform(0.1, 0.6, size)
        self.state["anchor"], self.state["pressure"] = rng.random(2)

    def rays(self, samples):
        """From no patches."""
        run, out = self.run, np.empty((self.channels + 3, self.points.shape[1], samples), np.float32)
        patches.lay_grid(run._scene, self.state, self.settings.sigma, *self.corner)
        run._with_patches(patches.sample_rays, self.state, self.points, self.steps, out)
        return out


def features_on_rays(rng):
    setting = Setting(rng)
    return lambda: setting.rays(32), lambda: reference_patches.sample_rays(
        setting.planes(), setting.points, setting.steps, 32
    )


def exerting(rng):
    setting = Setting(rng)
    points, planes, state, settings = setting.points, setting.planes(), setting.state, setting.settings
    if setting.channels > 1 and rng.integers(2):
        settings = settings._replace(region=0.0, field=0.7)
    setting.rays(32)
    homes, load, row = points + rng.normal(size=points.shape), np.empty((model.LOAD_ROWS, points.shape[1])), points[0]
    snake = model.Snake(points, points, homes, setting.normals, row, row, row, points, points, points, load)
    return (
        lambda: (forces.exert(setting.run._scene, settings, snake, state, points, load), load)[1],
        lambda: reference_forces.exert(planes, settings, state, points, homes, setting.normals),
    )


def gauging(rng):
    layers = rng.normal(size=(2, rng.integers(1, 40), 32 * rng.integers(1, 4))).astype(np.float32)
    return lambda: profiles.gauge(layers.ravel(), *layers.shape[1:], 1), lambda: reference_profiles.gauge(layers[1])


def fitting_regions(rng):
    count, rays, samples = int(rng.integers(1, 5)), int(rng.integers(8, 40)), 32 * int(rng.integers(1, 4))
    inside = np.arange(samples) < samples // 2 + rng.integers(-2, 3, (rays, 1))
    channels = (inside * rng.uniform(1, 2, (count, 1, 1)) + rng.normal(1, 0.15, (count, rays, samples))).astype(
        np.float32
    )
    state, reach = np.zeros(1, model.STATE)[0], rng.uniform(4, 14)

    def kernel():
        profiles.fit_regions(channels.ravel(), rays, samples, count, reach, np.empty(48, np.float32), state)
        return np.hstack([state["tone"][:count], state["bias"], state["split"]])

    return kernel, lambda: np.hstack(reference_profiles.fit_regions(channels, reach))


def judging_crests(rng):
    setting = Setting(rng)
    layers, count, state = (
        rng.normal(size=(setting.channels + 3, 20, 32)).astype(np.float32),
        setting.channels,
        setting.state,
    )
    layers[rng.integers(len(layers)), :, 12:16] += 2
    tone = np.tensordot(state["tone"][:count], layers[:count], 1)
    return (
        lambda: profiles.distinctness(layers.ravel(), 20, setting.run._scene, True, state),
        lambda: reference_profiles.distinctness(layers[count:], tone),
    )


def scoring_places(rng):
    setting = Setting(rng)
    layers, arguments = setting.rays(32), (setting.settings, setting.points, setting.steps, setting.state)
    scores = np.empty(layers.shape[1:], np.float32)
    return (
        lambda: (search.score_places(layers.ravel(), setting.run._scene, *arguments, scores.ravel()), scores)[1],
        lambda: reference_search.score_places(layers[:-3], layers[-3:], *arguments),
    )


def averaging_places(rng):
    count = rng.integers(6, 120)
    scores, out = rng.normal(0, 2, (count, 32)).astype(np.float32), np.empty(count)
    arguments = (rng.random(count) < 0.03) * 1.0, bool(rng.integers(2)), *rng.uniform(0.2, [3, 2, 1, 9]).tolist()
    return (
        lambda: (search.mean_places(scores.flatten(), *arguments, np.empty(scores.size, np.float32), out), out)[1],
        lambda: reference_search.mean_places(scores, *arguments),
    )


def _curve(rng):
    count = rng.integers(6, 40)
    return np.vstack([rng.uniform(0, 60, (4, count)), rng.random(count) < 0.1]), bool(rng.integers(2))


def respacing(rng):
    (rows, closed), spacing = _curve(rng), rng.uniform(1, 30)

    def kernel():
        out = np.empty((model.CURVE_ROWS, curve.respace(rows, closed, spacing, rows[:0])))
        curve.respace(rows, closed, spacing, out)
        return out

    return kernel, lambda: reference_curve.respace(rows, closed, spacing)


def untangling(rng):
    rows, closed = _curve(rng)
    rows[model.PINNED], scratch, winding = 0, np.empty(16 * rows.shape[1]), rng.choice([-1.0, 0, 1])

    def kernel():
        count = curve.untangle(rows, closed, winding, scratch)
        return scratch[: 2 * count].reshape(2, -1) if count else rows[:2]

    return kernel, lambda: reference_loops.remove_loops(rows[:2], closed, winding)


def finding_normals(rng):
    (rows, closed), span = _curve(rng), int(rng.integers(1, 3))
    out = np.empty(rows[:2].shape)
    return (
        lambda: (curve.find_normals(rows[:2], closed, span, out), out)[1],
        lambda: reference_curve.find_normals(rows[:2], closed, span),
    )


def undoing_shrinkage(rng):
    rows, *arguments = *_curve(rng), *rng.uniform(0.5, [3, 9]).tolist()

    def kernel():
        curve.undo_shrinkage(moved := rows.copy(), *arguments, np.empty(rows[:2].shape))
        return moved[:2]

    return kernel, lambda: reference_curve.undo_shrinkage(rows, *arguments)


def multigrid_cycle(rng):
    holds, rhs = rng.random((2, *rng.integers(3, 90, 2)), np.float32)
    holds, rhs = 9 * holds**30 + np.float32(0.01), rhs - np.float32(0.5)
    grids = flow.Grids(holds)
    finest = grids._levels[0][:, 1:-1, 1:-1]
    finest[multigrid.RHS] = rhs
    return lambda: (grids._cycle(), finest[multigrid.GUESS])[1], lambda: reference_multigrid.cycle(holds, rhs)


def _noise_on_waves(rng):
    image = rng.random((*rng.integers(3, 150, 2), rng.integers(1, 5)))
    image += np.sin(np.indices(image.shape).sum(0) / 5) * rng.uniform(0, 2)
    return image, (rng.random((rng.integers(3, 120), 2)) * rng.random() * np.subtract(image.shape[:2], 1)).T.copy()


def sampling_the_span(rng):
    (image, points), margin = _noise_on_waves(rng), rng.uniform(0, 30)
    picture, size = as_picture(image), image.shape[:2]
    return (
        lambda: outset.sampled_span(picture, outset.window_around(points, margin, *size), 32),
        lambda: reference_outset.sampled_span(image, reference_outset.window_around(points, margin, *size), 32),
    )


def seeking_structure(rng):
    (image, points), unit = _noise_on_waves(rng), rng.uniform(1, 3)
    picture = as_picture(image)
    return (
        lambda: int(outcome.has_structure(picture, points, unit)),
        lambda: int(reference_outcome.has_structure(image, points, unit)),
    )


# Each with the largest difference that float32 explains.
PAIRS = {
    features_on_rays: 1e-4,
    exerting: 1e-4,
    gauging: 1e-5,
    fitting_regions: 1e-3,
    judging_crests: 1e-4,
    scoring_places: 1e-3,
    averaging_places: 2e-3,
    respacing: 1e-8,
    untangling: 1e-7,
    finding_normals: 1e-12,
    undoing_shrinkage: 1e-12,
    multigrid_cycle: 1e-4,
    sampling_the_span: 0,
    seeking_structure: 0,
}
