import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import fastsnake as fs
from bench import polygons, scenes
from bench.shapes import dice
from fastsnake import names
from fastsnake._snake import approach, outlines
from fastsnake._snake.run import Run
from fastsnake.forces import FORCES
from fastsnake.kernels.loops import LINKS_PER_POINT, remove_loops
from fastsnake.methods import METHODS, Gaussian, Numerical
from tests.strategies import DTYPES, generators, layouts

ROWS, COLUMNS = np.indices((100, 100)) - 50.0
RADII, ANGLES = np.hypot(ROWS, COLUMNS), np.arctan2(ROWS, COLUMNS)
DISK = ndimage.gaussian_filter(np.clip(25.5 - RADII, 0, 1), 2)
RING = fs.circle((50, 50), 35, 80)
NOISE = np.random.default_rng(0).random((100, 100))
LOOPY = [Gaussian(schedule=s, graph=g) for s in ("flooding", "sweep", "residual") for g in ("energy", "rows")]

every_method = pytest.mark.parametrize("method", METHODS)


def radii(contour, centre=50):
    return np.hypot(*(contour.points - centre).T)


def assert_on_the_disk(contour, centre=50, within=0.5):
    assert contour.status == "converged"
    assert np.abs(radii(contour, centre) - 25).max() < within


def is_simple(contour):
    count = len(contour.points)
    scratch = np.empty((3, count + 1)), np.empty(LINKS_PER_POINT * count, np.int32)
    return remove_loops(contour.points.T.copy(), True, 0.0, *scratch) == (0, count)


def sine(columns):
    return 50 + 15 * np.sin((columns - 5) / 45 * np.pi)


RIDGE = 1 - np.exp(-((ROWS + 50 - sine(COLUMNS + 50)) ** 2) / 8)


def test_every_name_is_registered():
    for literal, registry in (names.MethodName, METHODS), (names.ForceName, FORCES), (names.Ends, outlines.ENDS):
        assert get_args(literal) == tuple(registry)


@pytest.mark.parametrize("method", [*METHODS, *LOOPY])
def test_the_number_of_points_does_not_matter(method):
    contours = [fs.refine(DISK, fs.circle((50, 50), 35, count), method=method) for count in (20, 80, 320, 1600)]
    for contour in contours:
        assert_on_the_disk(contour)
    assert np.ptp([radii(contour).mean() for contour in contours]) < 0.05


@every_method
def test_a_result_is_at_rest(method):
    first = fs.refine(DISK, RING, method=method)
    assert abs(radii(fs.refine(DISK, first, method=method)).mean() - radii(first).mean()) < 0.1


@every_method
def test_dtype_scale_offset_and_colour_do_not_matter(method):
    values = np.rint(255 * DISK)
    expected = fs.refine(values, RING, method=method).points
    others = [values.astype(dtype) for dtype in ("u1", "u2", "i8", "f4")]
    for image in *others, np.dstack([values] * 3), values * 1e-30, values * 1e30, values + 1e9, -values:
        np.testing.assert_allclose(fs.refine(image, RING, method=method).points, expected, atol=0.01)


@given(st.sampled_from(DTYPES[1:]), layouts, st.sampled_from([(), (1,), (3,)]))
def test_storage_does_not_matter(dtype, layout, channels):
    image = np.multiply.outer(np.rint(100 * DISK), np.ones(channels))
    np.testing.assert_allclose(
        fs.refine(layout(image.astype(dtype)), RING).points, fs.refine(image, RING).points, atol=0.01
    )


@every_method
def test_a_start_may_be_integers_or_a_list_and_wind_either_way(method):
    whole = np.rint(RING)
    expected = fs.refine(DISK, whole, method=method)
    for start in whole.astype(int), whole.astype(np.uint8), whole.tolist():
        np.testing.assert_array_equal(fs.refine(DISK, start, method=method).points, expected.points)
    assert fs.refine(DISK, whole[::-1], method=method).area == pytest.approx(expected.area, rel=2e-3)


@every_method
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("radius", "balloon"), [(10, 1), (2, 1), (48, -1)])
def test_a_balloon_stops_at_the_boundary(method, direction, radius, balloon):
    assert_on_the_disk(fs.refine(DISK, fs.circle((50, 50), radius)[::direction], method=method, balloon=balloon))


@every_method
def test_a_balloon_with_nothing_to_stop_it(method):
    assert fs.refine(0 * DISK, RING, method=method, balloon=-1).status == "collapsed"
    filled = fs.refine(0 * DISK, RING, method=method, balloon=1)
    assert filled.status == "no_object"
    assert filled.area > 9500


@pytest.mark.parametrize(("radius", "balloon"), [(100, 1), (40, 0.1), (400, 1)])
def test_a_small_seed_grows_however_far_the_boundary_or_faint_the_balloon(radius, balloon):
    image = np.hypot(*np.indices((900, 900)) - 450) < radius
    contour = fs.refine(image, fs.circle((450, 450), 4), balloon=balloon)
    assert contour.area == pytest.approx(image.sum(), rel=0.01)


def test_a_curve_on_the_frame_has_found_nothing():
    outwards = np.dstack([ROWS, COLUMNS]) / (1 + RADII[..., None])
    assert fs.refine(DISK, RING, force=outwards).status == "no_object"


@pytest.mark.parametrize("radius", [20, 36, 42])
@pytest.mark.parametrize("balloon", [0, 1])
def test_pins_far_from_the_boundary_make_spikes_and_no_tangle(radius, balloon):
    contour = fs.refine(RADII < 30, fs.circle((50, 50), radius), pinned=[0, 25], balloon=balloon * np.sign(30 - radius))
    assert is_simple(contour)
    assert dice(contour.mask(), RADII < 30) > 0.9


@pytest.mark.parametrize(("grown", "least"), [(0, 0.98), (15, 0.9)])
def test_a_thin_process_does_not_turn_the_curve_inside_out(grown, least):
    rows, columns = np.indices((700, 1500)) - np.reshape([350, 750], (2, 1, 1))
    cell, start = (
        (np.hypot(rows, columns) < 200 + by) | ((abs(rows) < 3 + by) & (abs(columns) < 700)) for by in (0, grown)
    )
    assert dice(fs.refine(cell, start).mask(), cell) > least


@pytest.mark.parametrize("offset", [0, 2, -6])
def test_a_long_open_curve_keeps_to_its_own_line(offset):
    rows = np.indices((300, 1000))[0]
    lines = sum(np.exp(-((rows - row) ** 2) / 4) for row in (100, 130))
    contour = fs.refine(lines, fs.line((100 + offset, 0), (100 + offset, 999)), closed=False, force="bright-line")
    assert abs(np.median(contour.points[:, 0]) - 100) < 0.3


@every_method
def test_what_is_not_finite_is_named(method):
    image, start = DISK.copy(), RING.copy()
    image[2, 3] = start[7, 1] = np.nan
    with pytest.raises(ValueError, match=r"image holds nan at \(2, 3\)"):
        fs.refine(image, RING, method=method)
    with pytest.raises(ValueError, match=r"start holds nan at \(7, 1\)"):
        fs.refine(DISK, start, method=method)
    large = np.pad(DISK, (0, 600))
    large[51, 76] = np.inf
    with pytest.raises(ValueError, match=r"image holds inf at \(51, 76\)"):
        fs.refine(large, RING, method=method)


@every_method
@pytest.mark.parametrize("force", ["auto", "bright-line"])
@pytest.mark.parametrize("image", [0 * DISK, COLUMNS, ROWS + 2 * COLUMNS, NOISE, ndimage.gaussian_filter(NOISE, 0.6)])
def test_a_blank_a_ramp_and_noise_do_not_converge(method, force, image):
    contour = fs.refine(image, RING, method=method, force=force)
    assert contour.status != "converged"
    assert np.abs(contour.points - 49.5).max() <= 50


@every_method
def test_a_start_in_x_and_y_is_refused(method):
    with pytest.raises(ValueError, match="outside the 80 x 160 image, and looks transposed"):
        fs.refine(np.zeros((80, 160)), fs.circle((110, 30), 20), method=method)


@every_method
def test_points_are_added_until_lobes_are_followed(method):
    truth = 28 + 9 * np.cos(5 * ANGLES) > RADII
    contour = fs.refine(ndimage.gaussian_filter(truth * 1.0, 1), fs.circle((50, 50), 42, 12), method=method)
    assert len(contour.points) > 80
    assert dice(contour.mask(), truth) > 0.975


@every_method
def test_the_flow_reaches_the_bottom_of_a_notch(method):
    square = (abs(ROWS + 0.5) < 25) & (abs(COLUMNS + 0.5) < 25) & ~((ROWS < 10) & (abs(COLUMNS + 0.5) < 8))
    contour = fs.refine(square, fs.circle((50, 50), 42), method=method, force="auto" if method == "gvf" else "gvf")
    assert contour.status == "converged"
    assert np.hypot(*(contour.points - (59.5, 49.5)).T).min() < 1
    assert dice(contour.mask(), square) > 0.98


@every_method
@pytest.mark.parametrize(("image", "force"), [(RIDGE, "dark-line"), (-RIDGE, "bright-line")])
def test_an_open_curve_follows_a_ridge_between_fixed_ends(method, image, force):
    contour = fs.refine(image, [(50, 5), (50, 95)], method=method, closed=False, force=force)
    assert contour.status == "converged"
    assert contour.points[[0, -1]].tolist() == [[50, 5], [50, 95]]
    assert np.abs(contour.points[:, 0] - sine(contour.points[:, 1])).max() < 0.7


@every_method
@pytest.mark.parametrize("ends", outlines.ENDS)
def test_each_end_is_fixed_or_free(method, ends):
    contour = fs.refine(ROWS > 0, fs.line((45, 20), (45, 80)), method=method, closed=False, ends=ends)
    expected = [45 if end == "fixed" else 50.5 for end in (ends.split("-") * 2)[:2]]
    np.testing.assert_allclose(contour.points[[0, -1], 0], expected, atol=0.5)
    assert contour.perimeter > 57


def test_an_open_result_stays_open_and_has_no_inside():
    first = fs.refine(RIDGE, fs.line((50, 5), (50, 95)), closed=False, force="dark-line")
    again = fs.refine(RIDGE, first, force="dark-line")
    assert (again.closed, again.area) == (False, 0)
    assert again.perimeter == pytest.approx(np.hypot(*np.diff(again.points, axis=0).T).sum())
    with pytest.raises(ValueError, match="open curve has no inside"):
        again.mask()


def test_loops_are_removed_unless_an_open_start_has_them():
    turns = np.linspace(-1.6, 1.6, 200)
    looped = np.column_stack([25 * turns**2 + 20, 15 * (turns**3 - turns) + 50])
    assert fs.refine(0 * DISK, looped, closed=False).points[:, 0].min() < 22
    curly = RING + 6 * np.roll(fs.circle((0, 0), 1, 8), 1, 0)[np.arange(80) % 8]
    contour = fs.refine(DISK, curly)
    assert is_simple(contour)
    assert dice(contour.mask(), RADII < 25) > 0.97


@pytest.mark.parametrize("method", [*METHODS, *LOOPY[:2]])
@pytest.mark.parametrize("pinned", [[3, -30], np.isin(np.arange(80), [3, 50])])
def test_pinned_points_stay_exactly_put(method, pinned):
    contour = fs.refine(DISK, RING, method=method, pinned=pinned)
    assert all(pin in contour.points.tolist() for pin in RING[[3, 50]].tolist())
    assert abs(np.median(radii(contour)) - 25) < 0.5


@every_method
@pytest.mark.parametrize("stored", [bool, np.uint8, float])
def test_a_mask_for_a_start_and_a_map_for_a_force(method, stored):
    mask = (RADII < 29) | (np.hypot(ROWS + 45, COLUMNS + 45) < 3)
    assert_on_the_disk(fs.refine(0 * DISK, (7 * mask).astype(stored), method=method, force=fs.edge_map(DISK)))


@every_method
def test_a_field_for_a_force(method):
    field = np.dstack([ROWS, COLUMNS]) * ((25 - RADII) / (RADII + 1e-9))[..., None]
    assert_on_the_disk(fs.refine(0 * DISK, RING, method=method, force=1e-9 * field))
    assert fs.refine(DISK, RING, method=method, force=0 * field).status == "no_object"


@pytest.mark.parametrize("reach", [None, 0])
def test_the_region_force_needs_no_edge(reach):
    hazy = ndimage.gaussian_filter(DISK, 4) + np.random.default_rng(0).normal(0, 0.1, DISK.shape)
    contour = fs.refine(hazy, fs.circle((50, 50), 31), force="region", reach=reach)
    assert dice(contour.mask(), RADII < 25) > 0.96


def test_colours_of_one_brightness_have_an_edge():
    assert_on_the_disk(fs.refine(np.dstack([DISK, 1 - DISK, 0 * DISK]), RING, force="edge"))


def test_the_termination_force_finds_the_end_of_a_line():
    bar = (abs(ROWS) < 2) & (COLUMNS < 0)
    contour = fs.refine(bar, fs.line((30, 53), (70, 53)), closed=False, force="termination", sigma=2)
    assert abs(np.interp(50, *contour.points.T) - 48.5) < 1.5


@pytest.mark.parametrize("method", [*METHODS, LOOPY[0]])
@pytest.mark.parametrize("options", [{}, {"balloon": -1}, {"resample": False}])
def test_watching_changes_nothing(method, options):
    seen = []
    plain = fs.refine(DISK, RING, method=method, **options)
    watched = fs.refine(DISK, RING, method=method, history=True, callback=seen.append, **options)
    np.testing.assert_array_equal(watched.points, plain.points)
    assert len(seen) == len(watched.history) == plain.iterations
    assert not plain.history


@every_method
def test_a_large_image_is_read_only_near_the_curve(method):
    image = np.full((4000, 4000), np.nan, np.float32)
    image[1800:2300, 1800:2300] = np.pad(DISK, 200)
    fs.refine(DISK, RING, method=method)
    tracemalloc.start()
    contour = fs.refine(image, RING + 2000, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_on_the_disk(contour, 2050)
    assert peak < image.nbytes / 8


def test_too_little_memory_changes_nothing(monkeypatch):
    image, seed = np.pad(np.ones((260, 260), np.uint8), 20), fs.circle((150, 150), 90)
    roomy = fs.refine(image, seed, balloon=1, sigma=1)
    monkeypatch.setattr(Run, "_patches_along", lambda *_: 1)
    np.testing.assert_array_equal(fs.refine(image, seed, balloon=1, sigma=1).points, roomy.points)
    assert roomy.area == pytest.approx(260**2, rel=0.002)


@pytest.mark.parametrize("radius", [6, 40, 300])
def test_clean_ellipses_come_out_to_a_fraction_of_a_pixel(radius):
    centre, size = (1.7 * radius + 4.3,) * 2, int(3.4 * radius + 9)
    image = scenes.coverage(scenes.ellipse(centre, (radius, 0.7 * radius), 0.5), (size, size))
    contour = fs.refine(image, fs.circle(centre, 1.1 * radius))
    assert abs(contour.area - image.sum()) / contour.perimeter < 0.1
    assert dice(contour.mask(), image > 0.5) > 1 - 0.4 / radius


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_loose_start_on_a_bare_background_looks_further_unless_given_a_reach(noise):
    image, ring = np.pad(DISK, 50) + np.random.default_rng(1).normal(0, noise, (200, 200)), fs.circle((100, 100), 90)
    assert_on_the_disk(fs.refine(image, ring), 100, 1.5)
    assert fs.refine(image, ring, reach=10).status == "no_object"


@pytest.mark.parametrize("method", ["gaussian", "euler-lagrange"])
def test_weights_mean_the_same_at_any_spacing(method):
    options = {"method": method, "force": "edge", "reach": 0, "alpha": 4, "beta": 100, "sigma": 2}
    kept = [fs.refine(DISK, fs.circle((50, 50), 24, count), resample=False, **options) for count in (40, 160)]
    spaced = [fs.refine(DISK, fs.circle((50, 50), 24), spacing=spacing, **options) for spacing in (1, 4)]
    assert [len(contour.points) for contour in kept] == [40, 160]
    assert [contour.perimeter / len(contour.points) for contour in spaced] == pytest.approx([1, 4], rel=0.05)
    means = [radii(contour).mean() for contour in kept + spaced]
    assert np.ptp(means) < 0.1
    assert max(means) < 24.2


@every_method
def test_weights_may_differ_from_point_to_point(method):
    wavy, is_lower = 25 + 2 * np.cos(10 * ANGLES) > RADII, RING[:, 0] > 50
    contour = fs.refine(wavy, RING, method=method, beta=np.where(is_lower, 300, 0))
    rows, distances = contour.points[:, 0], radii(contour)
    assert distances[rows > 60].std() < 0.5 * distances[rows < 40].std()


@pytest.mark.parametrize("method", ["gaussian", "euler-lagrange", "numerical", "dynamic"])
def test_the_energy_never_rises_and_all_solvers_share_its_minimum(method):
    options = {"force": "edge", "reach": 0, "resample": False, "alpha": 0.5, "beta": 50, "sigma": 3, "tolerance": 1e-4}
    start = fs.ellipse((50, 50), (27, 31), n_points=40)
    contour = fs.refine(DISK, start, method=method, history=True, **options)
    assert contour.status == "converged"
    assert np.diff([step.energy for step in contour.history]).max() < 1e-9
    assert contour.area == pytest.approx(fs.refine(DISK, start, **options).area, rel=1e-3)


def test_gaussian_takes_far_fewer_iterations_on_polygons():
    slow, fast = (
        np.mean([polygons.score(case, name, polygons.TUNED[name]) for case in polygons.cases(6, 3)], 0)
        for name in polygons.SOLVERS
    )
    assert slow[2] > 8 * fast[2]
    assert fast[1] > 0.96


@pytest.mark.parametrize("options", [{}, {"reach": 0, "resample": False}])
def test_the_plain_mean_reports_that_it_diverges(options):
    contour = fs.refine(DISK, RING, method=Numerical(equalizer="mean"), **options)
    assert contour.status == "diverged"
    assert np.isfinite(contour.points).all()


def test_running_out_of_iterations_is_reported():
    contour = fs.refine(DISK, RING, method="euler-lagrange", balloon=-1, max_iterations=7)
    assert (contour.status, contour.iterations) == ("iteration_limit", 7)


def test_uncertainty_is_high_in_a_gap():
    ring = np.exp(-((RADII - 25) ** 2) / 4) * (abs(ANGLES) > 0.5)
    contour = fs.refine(ring, fs.circle((50, 50), 28), force="bright-line")
    angles = np.abs(np.arctan2(*(contour.points - 50).T))
    assert contour.uncertainty[angles < 0.35].min() > 1.5 * contour.uncertainty[angles > 0.7].max()
    assert fs.refine(DISK, RING, method="dynamic").uncertainty is None


def test_threads_agree_and_inputs_are_untouched():
    image, start = DISK.copy(), RING.copy()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: fs.refine(image, start).points, range(16)))
    assert all(np.array_equal(each, results[0]) for each in results)
    assert np.array_equal(image, DISK)
    assert np.array_equal(start, RING)


def test_kernels_get_the_same_types_whatever_the_arguments(monkeypatch):
    kinds = set()

    class Spy(Run):
        def finish(self, *arguments):
            kinds.add((numba.typeof(self.settings), numba.typeof(self._scene)))
            super().finish(*arguments)

    monkeypatch.setattr(approach, "Run", Spy)
    whole = {"sigma": 2, "reach": 9, "anchor": 1, "spacing": 2, "tolerance": 1, "closed": np.True_}
    for options in {}, whole, {"balloon": 1}, {"force": fs.Forces(edge=1, gvf=1)}, {"method": Gaussian(gamma=1)}:
        fs.refine(DISK, RING, **options)
    assert len(kinds) == 1


COUNT_ALLOCATIONS = """
import tracemalloc, numba, numpy as np, fastsnake as fs
from numba.core.runtime import rtsys

def cost(call):
    call()
    before = rtsys.get_allocation_stats().alloc
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return rtsys.get_allocation_stats().alloc - before, peak

@numba.njit
def control(steps):
    return sum([np.ones(step).sum() for step in range(steps)])

assert cost(lambda: control(300))[0] > cost(lambda: control(10))[0] + 200
image = np.random.default_rng(0).random((60, 60))
for method in *fs.methods.METHODS, fs.methods.Gaussian(schedule="residual"):
    def run(limit):
        options = {"reach": 0, "force": "edge", "anchor": 1, "tolerance": 0, "max_iterations": limit}
        contour = fs.refine(image, fs.circle((30, 30), 15, 40), method=method, **options)
        assert contour.iterations == limit, method
    few, many = cost(lambda: run(10)), cost(lambda: run(500))
    assert many[0] <= few[0] and many[1] < few[1] + 1000, (method, few, many)
"""


def test_iterations_allocate_nothing(monkeypatch):
    monkeypatch.setenv("NUMBA_NRT_STATS", "1")
    result = subprocess.run([sys.executable, "-c", COUNT_ALLOCATIONS], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@settings(max_examples=200)
@given(generators, st.sampled_from([*METHODS, *LOOPY]), st.data())
def test_odd_input_gives_finite_points_in_the_frame(rng, method, data):
    shape, count = tuple(rng.integers(3, 70, 2)), rng.integers(6, 30)
    choices = {
        "closed": [False], "resample": [False], "pinned": [[0, 2]], "sigma": [0, 40], "reach": [0, 1e-3, 1e4],
        "alpha": [1e-200, 1e12], "beta": [0, 1e12], "anchor": [0, 1e6], "force": ["termination", "dark-line", "gvf"],
    }  # fmt: skip
    options = data.draw(
        st.fixed_dictionaries({}, optional={name: st.sampled_from(each) for name, each in choices.items()})
    )
    image = rng.random(shape) < rng.choice([0, 0.01, 0.5])
    contour = fs.refine(image, rng.random((count, 2)) * shape - 0.5, method=method, max_iterations=60, **options)
    assert ((contour.points >= -0.5) & (contour.points <= np.subtract(shape, 0.5))).all()
    assert contour.uncertainty is None or np.isfinite(contour.uncertainty).all()
    assert image.any() or contour.status != "converged"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "newton"}, "method must be one of 'gaussian'"),
        ({"force": "lines"}, "force must be one of"),
        ({"force": np.ones((100, 99))}, "a map must be"),
        ({"force": "region", "method": "gvf"}, "cannot spread the region force"),
        ({"alpha": -0.1}, "alpha must be from 0"),
        ({"beta": -np.ones(80)}, "beta must be from 0"),
        ({"beta": np.ones(7)}, "one for each of the 80 points"),
        ({"alpha": np.nan}, "alpha must be from 0"),
        ({"sigma": -1}, "sigma must be from 0"),
        ({"balloon": np.inf}, "balloon must be from"),
        ({"balloon": 1, "closed": False}, "balloon needs a closed curve"),
        ({"ends": "free"}, "pass closed=False"),
        ({"pinned": [80]}, "start has 80 points"),
        ({"pinned": [(50.0, 15.0)]}, "pinned must be indices"),
        ({"max_iterations": 0}, "max_iterations must be from 1"),
        ({"callback": 3}, "callback must be a function"),
        ({"start": RING[:2]}, "too few for a closed curve"),
        ({"start": RING[:1], "closed": False}, "must be 2 to"),
        ({"start": RING[:5], "resample": False}, "at least 6 points"),
        ({"start": RING.T}, r"start has shape \(2, 80\)"),
        ({"start": fs.line((9, 9), (80, 70))}, "encloses nothing.*closed=False"),
        ({"force": np.ones((2, 100, 100))}, r"a field \(100, 100, 2\)"),
        ({"start": np.ones((5, 2))}, "no length"),
        ({"start": np.ones((50, 50), bool)}, "a mask of the image's shape"),
        ({"start": RADII < 0}, "empty mask"),
        ({"start": DISK}, "several values"),
        ({"start": fs.Contour(np.empty((0, 2)), (9, 9), fs.Status.NO_OBJECT, 0)}, "no points"),
        ({"start": np.tile([(0, 0), (99, 99)], (10_000, 1)), "spacing": 1, "closed": False}, "would need over"),
        ({"method": Numerical(equalizer="mean"), "beta": 0}, "divides by beta"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fs.refine(DISK, **{"start": RING} | options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fs.Forces(edge=-1), "edge must be from 0"),
        (fs.Forces, "no force has any weight"),
        (lambda: fs.Forces(dark_line=1, bright_line=1), "cancel"),
        (lambda: Gaussian(schedule="random"), "schedule must be one of"),
        (lambda: Gaussian(graph="rows"), "loopy schedules"),
        (lambda: Gaussian(schedule="sweep", damping=1), "damping must be from"),
        (lambda: Numerical(relaxation=2), "relaxation must be from"),
        (lambda: fs.circle((1, 2), -3), "radius must be from"),
        (lambda: fs.ellipse((1, 2), 3), r"\(down, across\)"),
        (lambda: fs.box(5, 5, 3, 9), "is empty"),
        (lambda: fs.line((0, np.nan), (1, 1)), "first holds nan"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_simple_starts():
    assert fs.Contour(fs.box(2, 3, 7, 9), (10, 10), None, 0).mask()[2:7, 3:9].sum() == 30
    np.testing.assert_allclose(fs.ellipse((10, 20), (4, 2), 90, 4), [(10, 24), (8, 20), (10, 16), (12, 20)])
    assert fs.line((0, 1), (4, 3), 3).tolist() == [[0, 1], [2, 2], [4, 3]]
