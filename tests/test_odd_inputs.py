"""Every public function, on odd shapes, types and values: it gives finite numbers, or a clear refusal."""

import contextlib
import dataclasses
import tempfile
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import tifffile
from hypothesis import event, given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

import fastsnake as fs
from fastsnake import names, native
from fastsnake.io.images import Contents
from fastsnake.io.saving import EXTENSIONS
from tests.files import write_dicom
from tests.strategies import DTYPES, generators, layouts

WILD = 0, -1, 1e-320, 1e-30, 1e-3, 1e9, 1e30, 1e300, -1e300, np.inf, np.nan


def mostly(usual, odd):
    return st.integers(0, 7).flatmap(lambda draw: odd if draw == 7 else usual)


def numbers(low, high):
    return mostly(st.floats(low, high), st.sampled_from(WILD))


@st.composite
def images(draw, channels=((), (), (1,), (2,), (3,), (4,))):
    shape = draw(
        mostly(st.tuples(*[st.integers(12, 70)] * 2), st.sampled_from([(0, 9), (1, 1), (3, 3), (3, 900), (700, 4)]))
    )
    rng, last = draw(generators), draw(mostly(st.sampled_from(channels), st.sampled_from([(0,), (5,), (2, 2)])))
    rows, columns = np.indices(shape)
    disk = np.hypot(rows - shape[0] / 2, columns - shape[1] / 2) < min(shape) / 3
    scenes = disk, disk + rng.normal(0, 0.3, shape), 0 * rows, rows, (rows + columns) % 2, rng.random(shape) < 0.01
    values = np.multiply.outer(draw(st.sampled_from(scenes)), np.ones(last))
    with np.errstate(all="ignore"):
        values = values * draw(numbers(1, 200)) + draw(mostly(st.just(0), st.sampled_from(WILD)))
        if values.size and draw(mostly(st.just(False), st.just(True))):
            values.flat[rng.integers(values.size)] = draw(st.sampled_from(WILD))
        return draw(layouts)(values.astype(draw(mostly(st.sampled_from(DTYPES), st.sampled_from(["c8", "U1"])))))


@st.composite
def curves(draw, shape):
    rng, count, size = draw(generators), draw(mostly(st.integers(5, 60), st.integers(0, 4))), np.array(shape[:2])
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    ring = size / 2 + min(size) * draw(st.floats(0.01, 0.8)) * np.c_[np.cos(angles), np.sin(angles)]
    points = draw(
        mostly(st.just(ring), st.sampled_from([rng.random((count, 2)) * size, 0 * ring + 2, ring[:, [0, 0]]]))
    )
    if count and draw(mostly(st.just(False), st.just(True))):
        points[0, 0] = draw(st.sampled_from(WILD))
    return points


def spots(image):
    return st.tuples(numbers(0, image.shape[0]), numbers(0, image.shape[1]))


def boxes(image):
    return st.tuples(numbers(-3, 5), numbers(-3, 5), *(numbers(side / 2, side + 3) for side in image.shape[:2]))


def some(draw, **options):
    return draw(st.fixed_dictionaries({}, optional=options))


def search_options(draw):
    return some(
        draw,
        feature=st.sampled_from(get_args(names.Feature)),
        prior=st.just("ellipse") | curves((9, 9)),
        denoise=st.sampled_from(["tv", "diffusion"]),
        effort=st.integers(1, 2),
        history=st.booleans(),
    )


def snake_options(draw):
    settings = st.builds(fs.methods.Gaussian, schedule=st.sampled_from(["flooding", "sweep", "residual"]))
    return {"max_iterations": 60} | some(
        draw,
        method=st.sampled_from(get_args(names.MethodName)) | settings,
        force=st.sampled_from(get_args(names.ForceName)),
        **dict.fromkeys(["sigma", "reach", "alpha", "beta", "spacing"], numbers(0.5, 9)),
    )


def segment(draw, image):
    return fs.segment(image, **some(draw, point=spots(image), box=boxes(image)), **search_options(draw))


def refine(draw, image):
    more = some(
        draw,
        closed=st.booleans(),
        pinned=st.lists(st.integers(-2, 5), max_size=3),
        balloon=mostly(st.just(0), numbers(-2, 2)),
    )
    return fs.refine(image, draw(curves(image.shape)), **snake_options(draw), **more)


def segmenter(draw, image):
    (reused := fs.Segmenter(**search_options(draw))).begin(image)
    reused.step(draw(st.integers(1, 9)))
    return reused.contour, reused(draw(images()))


def refiner(draw, image):
    (reused := fs.Refiner(**snake_options(draw))).begin(image, draw(curves(image.shape)))
    reused.step()
    return reused.contour, reused(other := draw(images()), draw(curves(other.shape)))


def align(draw, image):
    kinds = st.sampled_from([fs.FastSchedule, fs.PaperSchedule])
    schedule = draw(kinds)(iterations=2, rate=0.5, **some(draw, last_sigma=numbers(0.5, 5)))
    options = some(draw, start=curves(image.shape), e_step=st.sampled_from(["exact", "fgt"]), solver=st.just("cg"))
    return fs.align(image[..., 0] if image.ndim == 3 and image.size else image, schedule=schedule, **options)


def segment_many(draw, image):
    labels = draw(generators).integers(0, 4, (9, 9)).repeat(100, 0).repeat(9, 1)[::10][: len(image), : image.shape[1]]
    prompts = {
        "points": st.lists(spots(image), max_size=3),
        "boxes": st.lists(boxes(image), max_size=3),
        "labels": st.just(labels),
    }
    name = draw(st.sampled_from(list(prompts)))
    contours = fs.segment_many(image, **{name: draw(prompts[name])})
    return tuple(contours), contours.label_image()


def tracker(draw, image):
    following = fs.Tracker(image, draw(contours(image)))
    later = st.sampled_from([image, np.roll(image, 5, 0), np.zeros_like(image), image[::-1]])
    return [following.update(draw(later)) for _ in range(4)]


def contours(image):
    return curves(image.shape).flatmap(
        lambda points: mostly(st.just(True), st.just(False)).map(
            lambda closed: fs.Contour(points, image.shape[:2], fs.Status.CONVERGED, 0, closed=closed)
        )
    )


def case(draw, image):
    start = st.sampled_from(fs.study.STARTS) | curves(image.shape)
    return fs.study.Case("a", image, draw(curves(image.shape)), draw(start))


def save(draw, image):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a" + draw(st.sampled_from(EXTENSIONS)))
        fs.save(
            path,
            draw(st.lists(contours(image), min_size=1, max_size=2)),
            image,
            **some(draw, pixel_size=numbers(0.1, 9)),
        )
        assert path.suffix not in (".csv", ".json", ".geojson", ".svg") or b"nan," not in path.read_bytes().lower()
        return [each.points for each in fs.read_outlines(path)]


def plot(draw, image):
    contour = draw(contours(image))
    contour.plot(image, Figure().subplots())
    return len(contour._repr_mimebundle_())


def damaged(draw, path):
    content = bytearray(path.read_bytes())
    for place, value in draw(
        st.lists(st.tuples(st.integers(0, 700), st.sampled_from([0, 1, 3, 127, 255])), max_size=4)
    ):
        content[place % len(content)] = value
    return bytes(content)


def read_damaged_image(draw, _):
    pixels = draw(generators).integers(0, 255, (2, 9, 11), np.uint8)
    writers = {
        "a.tif": lambda path: tifffile.imwrite(
            path, pixels, compression=draw(st.sampled_from([None, "lzw"])), imagej=draw(st.booleans())
        ),
        "a.npy": lambda path: np.save(path, pixels),
        "a.dcm": lambda path: write_dicom(path, pixels, PixelSpacing=[1, 2], SOPInstanceUID="1.2"),
        **dict.fromkeys(["a.png", "a.jpg", "a.gif", "a.bmp"], Image.fromarray(pixels[0]).save),
    }
    with tempfile.TemporaryDirectory() as folder:
        writers[name := draw(st.sampled_from(list(writers)))](Path(folder, name))
        source = Contents(name, damaged(draw, Path(folder, name)))
    return (
        fs.read_plane(source, frame=0).pixels.shape,
        next(fs.read_frames(source)).pixels.shape,
        fs.read_image(source).shape,
    )


def read_damaged_outlines(draw, _):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, draw(st.sampled_from(["a.roi", "a.zip", "a.csv", "a.json", "a.geojson"])))
        fs.save(path, fs.Contour(fs.circle((9, 9), 5, 4), (20, 20), fs.Status.CONVERGED, 0))
        path.write_bytes(damaged(draw, path))
        return [each.points for each in fs.read_outlines(path)]


def linalg(draw, _):
    count, cyclic = draw(st.integers(0, 12)), draw(st.booleans())
    bands = fs.linalg.snake_bands(draw(numbers(0, 2)), draw(numbers(0, 2)), count, cyclic, draw(numbers(-1, 1)))
    sides = np.full(count, draw(numbers(-9, 9)))
    return fs.linalg.solve_pentadiagonal(bands, sides, cyclic), fs.linalg.PentadiagonalSolver(bands, cyclic).solve(
        sides
    )


def active_contour(draw, image):
    options = some(
        draw, **dict.fromkeys(["alpha", "beta", "w_line", "w_edge", "gamma", "max_px_move"], numbers(0.01, 2))
    )
    ends = draw(st.sampled_from(["periodic", "free", "fixed-free"]))
    return fs.compat.active_contour(
        image, draw(curves(image.shape)), max_num_iter=30, boundary_condition=ends, **options
    )


def c_refine(draw, image):
    image, start, out = np.atleast_3d(fs.denoise(image)), draw(curves(image.shape)), np.empty((500, 2))
    block, made = native.workspace(image.shape), np.zeros(1, np.int64)
    picture = image.ctypes.data, native.DTYPES.index(image.dtype), *image.shape, *image.strides
    curve = start.ctypes.data, len(start), draw(st.integers(0, 1)), draw(numbers(-1, 5)), draw(numbers(-1, 9)), 50
    status = native.c_refine.ctypes(
        block.ctypes.data, block.size, *picture, *curve, out.ctypes.data, len(out), made.ctypes.data
    )
    return out[: made[0] * (status > 0)]


def starts(draw, image):
    first, second = draw(spots(image)), draw(spots(image))
    makers = (
        lambda: fs.circle(first, second[0]),
        lambda: fs.ellipse(first, second, draw(numbers(0, 9))),
        lambda: fs.line(first, second),
        lambda: fs.box(*draw(boxes(image))),
    )
    return draw(st.sampled_from(makers))()


CALLS = {
    "segment": segment,
    "Segmenter": segmenter,
    "refine": refine,
    "Refiner": refiner,
    "align": align,
    "segment_many": segment_many,
    "Tracker": tracker,
    "batch": lambda _, image: [each.value for each in fs.batch([image], workers=1)],
    "denoise": lambda draw, image: fs.denoise(
        image, draw(st.sampled_from(["tv", "diffusion"])), draw(st.none() | numbers(0, 9))
    ),
    "edge_map": lambda draw, image: fs.edge_map(image, draw(numbers(0, 9))),
    "measure": lambda draw, image: fs.measure(draw(contours(image)), image, draw(numbers(0.1, 9))),
    "study": lambda draw, image: [
        list(row.values())
        for row in fs.study.run({"a": fs.refine, "b": lambda _, start: start}, [case(draw, image)]).rows
    ],
    "save": save,
    "plot": plot,
    "read_image read_plane read_frames": read_damaged_image,
    "read_outlines": read_damaged_outlines,
    "linalg": linalg,
    "compat": active_contour,
    "native": c_refine,
    "circle ellipse line box": starts,
}


def assert_finite(result):
    if isinstance(result, fs.Contour):
        assert_finite([getattr(result, field.name) for field in dataclasses.fields(result)])
        assert_finite([result.area, result.perimeter, result.closed and result.mask(), fs.measure(result)])
    elif isinstance(result, list | tuple):
        for each in result:
            assert_finite(each)
    elif not isinstance(result, str | None):
        assert np.isfinite(result).all()


@pytest.mark.filterwarnings("ignore:::PIL", "ignore:::pydicom", "ignore:::tifffile")
@pytest.mark.parametrize("name", CALLS)
@given(data=st.data(), image=images())
def test_finite_or_refused(name, data, image):
    try:
        result = CALLS[name](data.draw, image)
    except (ValueError, TypeError) as error:
        result = error
    event("refused" if isinstance(result, Exception) else "done")
    if isinstance(result, Exception):
        # Ours are raised on purpose; NumPy's would come from the middle of a sum.
        place = pytest.ExceptionInfo.from_exception(result).traceback[-1]
        assert ("fastsnake" in place.path.parts, "raise " in str(place.statement)) == (True, True), result
    else:
        assert_finite(result)


def test_a_pixel_near_overflow_anywhere():
    for place in np.ndindex(13, 36):
        image = np.float32(np.indices((13, 36)).sum(0) % 2)
        image[place] = 1e20
        with contextlib.suppress(ValueError):
            assert_finite(fs.refine(image, fs.circle((6.5, 18), 5, 20)))


def test_no_function_is_left_out():
    driven = " ".join(CALLS).split()
    assert {name for name in fs.__all__ if name.islower()} - {*driven} == {"methods", "warmup"}
