"""Every public call, at three sizes. Each function takes a scene or a count, and returns our call and its peer's."""

import tempfile
import time
import tracemalloc
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import pentapy
import roifile
import tifffile
from skimage.restoration import denoise_tv_chambolle
from skimage.segmentation import active_contour

import fastsnake as fs
from bench import peers
from bench.inputs import scene
from fastsnake.study import shapes

_MOST_FOR_SCIKIT = 1 << 21  # pixels; beyond this it takes many seconds
_SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(_SCRATCH.name)


def _for_opencv(image):
    """It takes fewer types, and the conversion is part of its time."""
    return (
        image
        if image.dtype.name in ("uint8", "uint16", "float32", "float64") and image.dtype.isnative
        else np.float32(image)
    )


def segment(scene, prompt=None):
    low, high = scene.start().min(0), scene.start().max(0)
    given = {"point": {"point": tuple(scene.outline.mean(0))}, "box": {"box": np.int_([*low, *high + 1]).tolist()}}.get(
        prompt, {}
    )
    return lambda: fs.segment(scene.image, **given).mask(), lambda: peers.grabcut(_for_opencv(scene.image), **given)


def segmenter(scene):
    reused = fs.Segmenter()
    return lambda: reused(scene.image).mask(), segment(scene)[1]


def refine(scene, call=fs.refine):
    start = scene.start()
    return partial(call, scene.image, start), partial(
        peers.tuned_snake, np.atleast_3d(scene.image)[..., 0], start, scale=1 / 255
    )


def refine_a_mask(scene):
    mask = shapes.filled(scene.start(), scene.image.shape)

    def theirs():
        ring = max(cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[
            :, 0, ::-1
        ]
        return peers.tuned_snake(np.atleast_3d(scene.image)[..., 0], ring[:: len(ring) // 100 + 1], scale=1 / 255)

    return partial(fs.refine, scene.image, mask), theirs


def compat(scene, count=100):
    given = scene.image, scene.start(count), 0.015, 10, 0, 1, 0.001, 1, 200
    return partial(fs.compat.active_contour, *given), scene.image.size < _MOST_FOR_SCIKIT and count <= 1000 and partial(
        active_contour, *given
    )


def align(scene):
    return partial(fs.align, fs.edge_map(scene.image, 1 + min(scene.image.shape[:2]) / 500)), None


def edge_map(scene):
    return partial(fs.edge_map, scene.image, 2), partial(peers.opencv_edges, scene.image, 2)


def denoise(scene):
    """Its weight suits values from 0 to 1; on larger ones it stops at once, with nothing done."""
    unit = np.float32(scene.image) / np.float32(scene.image.max())
    theirs = partial(denoise_tv_chambolle, unit, channel_axis=2 if scene.image.ndim == 3 else None)
    return partial(fs.denoise, scene.image), scene.image.size < _MOST_FOR_SCIKIT and theirs


def track(scene):
    tracker = fs.Tracker(scene.image, scene.contour)
    return partial(tracker.update, scene.image), partial(
        peers.tuned_snake, np.atleast_3d(scene.image)[..., 0], shapes.resampled(scene.outline, 100), scale=1 / 255
    )


def _filled(contour, dtype=np.uint8):
    return cv2.fillPoly(np.zeros(contour.shape, dtype), [np.int32(contour.points[:, ::-1] * 16)], 1, shift=4)


def mask(scene):
    return scene.contour.mask, partial(_filled, scene.contour)


def label_image(scene):
    return fs.Contours((scene.contour,), (1,), scene.contour.shape).label_image, partial(
        _filled, scene.contour, np.int32
    )


def measure(scene):
    contour = scene.contour

    def theirs():
        corners = np.float32(contour.points)
        left, top, width, height = cv2.boundingRect(corners[:, ::-1])
        inside = _filled(fs.Contour(contour.points - (top, left), (height, width), contour.status, 0))
        return (
            cv2.moments(corners),
            cv2.arcLength(corners, True),
            cv2.mean(_for_opencv(scene.image[top : top + height, left : left + width]), inside),
        )

    return partial(fs.measure, contour, scene.image), theirs


def _saving(name, *arguments):
    return partial(fs.save, FOLDER / name, *arguments, overwrite=True)


def save_a_mask(scene):
    return _saving("mask.png", scene.contour), lambda: cv2.imwrite(FOLDER / "theirs.png", 255 * _filled(scene.contour))


def save_an_overlay(scene):
    def theirs():
        skip = -(-max(scene.image.shape) // 2048)
        picture = cv2.normalize(_for_opencv(scene.image[::skip, ::skip]), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        zoom = -(-512 // max(picture.shape[:2]))
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
        picture = picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        cv2.imwrite(
            FOLDER / "theirs.png",
            cv2.polylines(picture, [np.int32(scene.outline[:, ::-1] * zoom / skip)], True, (0, 0, 255), 2),
        )

    return _saving("overlay.png", scene.contour, scene.image), theirs


def read(scene, name):
    is_tiff, path = name.endswith("tif"), FOLDER / f"{scene.image.shape}{scene.image.dtype.name}{name}"
    if not (is_tiff or scene.image.dtype == np.uint8):
        return None, None
    (tifffile.imwrite if is_tiff else cv2.imwrite)(path, scene.image)
    return partial(fs.read_image, path), partial(tifffile.imread, path) if is_tiff else partial(
        cv2.imread, path, cv2.IMREAD_UNCHANGED
    )


ON_IMAGES = {
    "segment": segment,
    "segment, click": partial(segment, prompt="point"),
    "segment, box": partial(segment, prompt="box"),
    "Segmenter": segmenter,
    "refine": refine,
    "refine a mask": refine_a_mask,
    "Refiner": lambda scene: refine(scene, fs.Refiner()),
    "compat.active_contour": compat,
    "align": align,
    "edge_map": edge_map,
    "denoise": denoise,
    "Tracker": lambda scene: (partial(fs.Tracker, scene.image, scene.contour), None),
    "Tracker.update": track,
    "segment_many, labels": lambda scene: (partial(fs.segment_many, scene.image, labels=scene.contour.mask()), None),
    "batch of 4": lambda scene: (lambda: list(fs.batch([scene.image] * 4, workers=1, progress=False)), None),
    "mask": mask,
    "label_image": label_image,
    "measure": measure,
    "save a mask": save_a_mask,
    "save an overlay": save_an_overlay,
    "read_image, PNG": partial(read, name=".png"),
    "read_image, TIFF": partial(read, name=".tif"),
}


def _with_points(count):
    base = scene(301)
    return base._replace(outline=shapes.resampled(base.outline, count))


def _solve(count):
    rng = np.random.default_rng(0)
    bands, sides = rng.random((5, count)) + np.array([[0], [0], [5], [0], [0]]), rng.random(count)
    # Row-wise bands are the faster of pentapy's two layouts.
    return partial(fs.linalg.solve_pentadiagonal, bands, sides), partial(pentapy.solve, bands, sides, is_flat=True)


def _refine_points(count):
    image, start = scene(301).image, scene(301).start(count)
    return partial(fs.refine, image, start), count <= 1000 and partial(peers.tuned_snake, image, start, scale=1 / 255)


def _save_points(count, suffix):
    contour, path = _with_points(count).contour, FOLDER / f"theirs{suffix}"
    theirs = {
        ".csv": partial(np.savetxt, path, contour.points, "%.4f", ","),
        ".roi": lambda: roifile.roiwrite(path, roifile.ImagejRoi.frompoints(contour.points, name="a")),
    }
    return _saving(f"a{suffix}", contour), theirs.get(suffix)


def _read_points(count, suffix):
    _saving(name := f"{count}{suffix}", _with_points(count).contour)()
    theirs = partial(np.loadtxt, FOLDER / name, delimiter=",", skiprows=1)
    return partial(fs.read_outlines, FOLDER / name), suffix == ".csv" and theirs


ON_POINTS = {
    "refine points": _refine_points,
    "compat on points": lambda count: compat(scene(301), count),
    "mask of points": lambda count: mask(_with_points(count)),
    "measure points": lambda count: measure(_with_points(count)),
    "solve_pentadiagonal": _solve,
    **{f"save {suffix}": partial(_save_points, suffix=suffix) for suffix in (".csv", ".json", ".roi")},
    **{f"read_outlines {suffix}": partial(_read_points, suffix=suffix) for suffix in (".csv", ".json")},
    "study.score": lambda count: (
        partial(fs.study.score, _with_points(min(count, 10_000)).outline, scene(301).outline, (301, 301)),
        None,
    ),
}
SIZES = {"small": (64, 16), "medium": (400, 500), "large": (1500, 20_000)}  # a side, and a count of points
CASES = {
    **{name: lambda size, make=make: make(scene(SIZES[size][0])) for name, make in ON_IMAGES.items()},
    **{name: lambda size, make=make: make(SIZES[size][1]) for name, make in ON_POINTS.items()},
}


@cache
def warmed(name, size):
    cv2.setNumThreads(1)
    (call := CASES[name](size)[0])()
    return call


class Calls:
    params, param_names, timeout = (list(CASES), list(SIZES)), ("call", "size"), 180

    def setup(self, name, size):
        self.call = warmed(name, size)

    def time_call(self, name, size):
        self.call()


def track_workspace_bytes(name, size):
    """The peak of what a call allocates, its result included."""
    call = warmed(name, size)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def track_tail_latency(name):
    call, seconds = warmed(name, "medium"), []
    for _ in range(200):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return float(np.percentile(seconds, 99))


track_workspace_bytes.params = ["segment", "refine", "Refiner", "align", "Tracker", "denoise"], ["medium", "large"]
track_tail_latency.params = ["Segmenter", "Refiner", "Tracker.update"]
track_workspace_bytes.unit, track_tail_latency.unit = "bytes", "seconds"
track_workspace_bytes.timeout = track_tail_latency.timeout = 180
