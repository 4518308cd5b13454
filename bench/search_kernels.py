"""The kernels of `segment`, each as two calls on the same random input: the kernel's, and its reference's.

The benchmarks time these calls, and the property tests compare what they return.
"""

import numpy as np

from fastsnake import _planes
from fastsnake._annealer import allocate_workspace
from fastsnake._inputs import as_pixels
from fastsnake._search import regions, starts, walks
from fastsnake._search.aligner import POINTS, Aligner, evenly, quick_settings
from fastsnake._search.cues import Cues
from fastsnake.kernels import anneal, fields, normals, oriented, pixels, planes, scan, traits, walk
from fastsnake.reference import anneal as reference_anneal
from fastsnake.reference import curves as reference_curves
from fastsnake.reference import diffusion as reference_diffusion
from fastsnake.reference import fields as reference_fields
from fastsnake.reference import normals as reference_normals
from fastsnake.reference import oriented as reference_oriented
from fastsnake.reference import planes as reference_planes
from fastsnake.reference import scan as reference_scan
from fastsnake.reference import shrink as reference_shrink
from fastsnake.reference import trace as reference_trace
from fastsnake.reference import traits as reference_traits
from fastsnake.reference import votes as reference_votes
from fastsnake.reference import walk as reference_walk
from fastsnake.study import shapes


def _grid(rng):
    return tuple((8 * rng.integers(2, 14, 2)).tolist())


def _smooth(rng, shape):
    return reference_planes.blur(rng.normal(size=shape), 2, 3).astype(np.float32) * 8


def _outline(rng, shape, count):
    """(2, count) points that may stray a little past the grid."""
    points = (shapes.random_outline(rng.choice(shapes.KINDS), rng, 100) - 50) * rng.uniform(0.5, 1.3) + 50
    return reference_curves.resample(regions.wound(np.ascontiguousarray((points * shape / 100).T)), count)


def _fields(rng):
    """Random fields, and the levels of each as the reference holds them."""
    shape = _grid(rng)
    cues, levels, half = Cues(shape), [], rng.uniform(0.5, 2, shape).astype(np.float32)
    for field in range(fields.FIELDS):
        down, across = _smooth(rng, shape), _smooth(rng, shape)
        cues.vectors[field] = down.ravel(), across.ravel()
        fields.finish_field(cues.fields, field, half.ravel())
        levels.append(reference_fields.finish_field(down + 1j * across, half))
    return cues, levels


def shrinking(rng):
    image = rng.random((*rng.integers(3, 300, 2), rng.integers(1, 5)))
    bands = [(rng.random(), (size - 2) / count, count) for size, count in zip(image.shape, _grid(rng), strict=False)]

    def reference():
        rows = [reference_shrink.shrink_rows(plane, *bands[0]) for plane in image.transpose(2, 0, 1)]
        return np.array([reference_shrink.shrink_rows(plane.T, *bands[1]).T for plane in rows])

    stored = rng.choice(
        [np.array, np.asfortranarray, lambda a: a[..., ::-1].copy()[..., ::-1], lambda a: a.repeat(2, 1)[:, ::2]]
    )(image)
    return lambda: _planes.shrink(stored, bands, 0.0, 1.0), reference


def blurring(rng):
    plane, sigma = rng.random(_grid(rng), np.float32), rng.uniform(0.3, 9)
    return lambda: _planes.blur(plane, sigma), lambda: reference_planes.blur(plane, sigma, 2.5)


def quantising(rng):
    plane, bins, levels = (
        rng.normal(size=9000).astype(np.float32),
        rng.integers(0, 9, 9000, np.int32),
        int(rng.integers(1, 20)),
    )

    def kernel():
        planes.quantise(plane, -1.5, 2.0, levels, out := bins.copy())
        return out

    return kernel, lambda: reference_planes.quantise(plane, -1.5, 2.0, levels, bins)


def finishing_a_field(rng):
    shape = _grid(rng)
    cues, vectors, half = Cues(shape), rng.normal(size=(2, *shape)).astype(np.float32), rng.random(shape, np.float32)
    end = fields.level_start(*shape, 3) + shape[0] * shape[1] // 64

    def kernel():
        cues.vectors[1] = vectors.reshape(2, -1)
        fields.finish_field(cues.fields, 1, half.ravel())
        return cues.fields.cells.reshape(fields.FIELDS, 2, -1)[1, :, fields.MARGIN : end]

    def reference():
        return starts.as_points(np.concatenate(reference_fields.finish_field(vectors[0] + 1j * vectors[1], half), None))

    return kernel, reference


def oriented_e_step(rng):
    (cues, levels), cue, sigma, moments = _fields(rng), int(rng.integers(-1, 5)), rng.uniform(1, 15), np.empty((3, 32))
    points, sums, scratch = (
        _outline(rng, cues.shape, 32),
        np.zeros(np.prod(cues.shape), np.float32),
        np.empty(2000, np.float32),
    )

    def kernel():
        for _ in range(2):  # the second finds whatever the first left in `sums`
            oriented.oriented_moments(cues.fields, cue, points, sigma, 0.2, sums, scratch, moments)
        return moments

    return kernel, lambda: reference_oriented.oriented_moments(levels[max(cue, 0)], cue, points, sigma, 0.2)


def annealing_a_start(rng):
    (cues, levels), cue, settings = _fields(rng), int(rng.integers(-1, 5)), quick_settings(32, rng.uniform(1, 8))
    start, aligner = (
        (starts.as_points(starts.ellipse(1.2, rng.uniform(0, 7))) * 0.3 + 0.5) * np.array(cues.shape)[:, None],
        Aligner(),
    )

    def e_step(_, points, sigma, outlier):
        return reference_oriented.oriented_moments(levels[max(cue, 0)], cue, points, sigma, outlier), 0

    def reference():
        sigma = max(0.2 * np.sqrt(reference_curves.measure(start)[1] / np.pi), settings.last_sigma)
        return reference_curves.resample(
            reference_anneal.anneal(levels[0][0], start, sigma, settings, e_step)[0], POINTS
        )

    return lambda: aligner.run(cues.fields, anneal.frame_bounds(*cues.shape), start[None], [cue], 0.2, settings)[
        0
    ], reference


def scanning(rng):
    (cues, levels), level, corner = _fields(rng), int(rng.integers(4)), rng.integers(-12, 14, 2).tolist()
    forms, every = starts.ellipses(int(rng.integers(4, 40)), 1.0).shapes, np.arange(-1, 5)

    def kernel():
        scan.scan_shapes(
            cues.fields, every, level, forms, *corner, (out := np.zeros((6, len(forms), 8, 8), np.float32)).ravel()
        )
        return out

    return kernel, lambda: np.array(
        [reference_scan.scan_shapes(levels[max(cue, 0)], cue, level, forms, *corner) for cue in every]
    )


def flowing(rng):
    (height, width), diffuse, steps = rng.integers(3, 110, 2).tolist(), bool(rng.integers(2)), int(rng.integers(1, 30))
    source, down, across = (
        rng.normal(size=(height, width)),
        rng.random((height - 1, width)),
        rng.random((height, width - 1)),
    )
    return (
        lambda: _planes.Flow(source.shape, down, across).run(source, steps, diffuse),
        lambda: reference_diffusion.flow_steps(source, down, across, diffuse, steps),
    )


def tracing(rng):
    plane, innermost = _smooth(rng, rng.integers(12, 60, 2)) + np.float32(rng.uniform(0, 1.5)), bool(rng.integers(2))
    seed = tuple(rng.integers(2, np.array(plane.shape) - 2).tolist())
    plane[seed[0] - 1 : seed[0] + 2, seed[1] - 1 : seed[1] + 2] = 1

    def in_order(points):
        return points[np.lexsort(np.floor(points.T + 1e-9) + (points.T % 1 > 0) / 2)]

    return (
        lambda: in_order(regions.outline_around(plane, seed, innermost).T),
        lambda: in_order(reference_trace.trace(plane, *seed, innermost)),
    )


def voting(rng):
    shape, weights = _grid(rng), rng.random(8)
    outlines = np.array([_outline(rng, shape, POINTS) for _ in weights])
    return lambda: regions.votes_of(outlines, weights, shape), lambda: reference_votes.add_votes(
        outlines, weights, shape
    )


def measuring_traits(rng):
    cues, levels = _fields(rng)
    shape, frame, spot = (
        cues.shape,
        anneal.frame_bounds(*cues.shape),
        tuple((rng.uniform(0.3, 0.7, 2) * cues.shape).tolist()),
    )
    colours, strength = np.dstack([_smooth(rng, shape) for _ in range(4)]), np.abs(_smooth(rng, shape))
    bins = np.digitize(colours[..., 0], np.linspace(-2, 2, 30)).astype(np.int32)
    counts, outlines = (
        np.bincount(bins.ravel()).astype(np.float32),
        evenly([_outline(rng, shape, 90) for _ in range(4)]),
    )
    evidence = traits.Evidence(
        colours.ravel(), strength.ravel(), bins.ravel(), counts, float(strength.mean()), float((strength**2).sum())
    )
    scratch = np.zeros(bins.size, np.uint8), np.zeros((3, len(counts)), np.float32)

    def kernel():
        traits.measure_traits(
            cues.fields, evidence, frame, spot, outlines, *scratch, out := np.empty((4, len(traits.TRAITS)))
        )
        return out

    def reference():
        inputs = np.array([each[0] for each in levels]), colours, strength, bins, frame, spot
        measured = [reference_traits.measure_traits(*inputs, outline) for outline in outlines]
        return np.array([[each[name] for name in traits.TRAITS] for each in measured])

    return kernel, reference


def sampling_normals(rng):
    image = rng.integers(0, 100, (*rng.integers(3, 60, 2), rng.integers(1, 5))).astype(rng.choice(pixels.DTYPES))[::-1]
    points, steps = _outline(rng, image.shape[:2], 100), rng.normal(size=(2, 100))

    def kernel():
        out = np.empty((image.shape[2], 100, 17), np.float32)
        normals.sample_normals(as_pixels(image, 3.0, 0.01), image.strides[2], points, steps, out)
        return out

    return kernel, lambda: reference_normals.sample_normals((image.astype(float) - 3) * 0.01, points, steps, 17)


def annealing_on_normals(rng):
    start = starts.as_points(starts.ellipse(1.3, rng.uniform(0, 7), 200)) * 30 + 50
    origins, profiles, anchor = (
        reference_curves.resample(start, 100),
        rng.random((100, normals.SAMPLES), np.float32),
        rng.random(),
    )
    steps = 0.5 * starts.as_points(reference_fields.normals(origins))
    settings = quick_settings(100, rng.uniform(0.5, 30))._replace(last_sigma=0.9, final_limit=8.0, tolerance=0.0)
    work, state = allocate_workspace(100), np.zeros(1, anneal.STATE)[0]

    def kernel():
        work.points[:], state["count"], state["sigma"], state["status"], state["stage_iterations"] = (
            origins.ravel(),
            100,
            0.9,
            0,
            0,
        )
        normals.anneal_normals(
            profiles.ravel(), origins, steps, anchor, anneal.frame_bounds(100, 100), settings, work, state
        )
        return work.points.reshape(2, -1)

    def e_step(_, points, sigma, __):
        return reference_normals.normal_moments(profiles, origins, steps, anchor, points, sigma), 0

    return kernel, lambda: reference_anneal.anneal(np.empty((100, 100)), start, 0.9, settings, e_step)[0]


def walking(rng):
    outline = shapes.random_outline(rng.choice(shapes.KINDS), rng)
    ink = np.pad(2 * reference_planes.blur(shapes.draw(outline, rng=rng, gaps=2, lines=2), 0.8, 3), 16)
    ink, goal = (
        (0.95 * ink.clip(max=1) + 0.05 * rng.random(ink.shape)).astype(np.float32),
        rng.random(ink.shape) < 0.003,
    )
    gait, (row, column), heading = (
        walks.gaits(182)[rng.integers(4)],
        (outline[0] + 16).astype(int).tolist(),
        int(rng.integers(48)),
    )

    def kernel():
        visits, path = np.zeros(ink.size, np.int32), np.empty((2000, 3))
        end, length = walk.walk(
            ink.ravel(), goal.view(np.uint8).ravel(), 182, gait, row * 182 + column, heading, visits, path
        )
        return np.append(path[:length], end)

    def reference():
        end, path = reference_walk.walk(ink.astype(float), goal, gait.rays.shape[1], *gait[1:], (row, column), heading)
        return np.append(path, end)

    return kernel, reference


# Each with the largest difference that float32 explains.
PAIRS = {
    shrinking: 1e-5,
    blurring: 1e-5,
    quantising: 0,
    finishing_a_field: 1e-5,
    oriented_e_step: 2e-3,
    annealing_a_start: 0.01,
    scanning: 3e-3,
    flowing: 1e-4,
    tracing: 1e-5,
    voting: 1e-5,
    measuring_traits: 1e-3,
    sampling_normals: 1e-5,
    annealing_on_normals: 1e-3,
    walking: 1e-9,
}
