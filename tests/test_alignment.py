import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsnake as fs
from bench import measures
from fastsnake import _annealer
from fastsnake.study import shapes
from fastsnake.study.metrics import dice
from tests.strategies import DTYPES, generators, layouts, maps, outlines

U, U_MASK = shapes.draw(shapes.u_outline()), shapes.filled(shapes.u_outline())
ROWS, COLUMNS = np.indices((100, 100))
CORNER = [(3, 3), (3, 13), (13, 13), (13, 3)]


def distance(first, second):
    """The farthest that a point of either polygon is from the other's sides."""

    def farthest(points, polygon):
        side = np.roll(polygon, -1) - polygon
        offset = points[:, None] - polygon
        return np.abs(offset - (offset / side).real.clip(0, 1) * side).min(axis=1).max()

    return max(farthest(first @ (1, 1j), second @ (1, 1j)), farthest(second @ (1, 1j), first @ (1, 1j)))


@pytest.mark.parametrize("e_step", ["nearest", "exact", "fgt"])
@pytest.mark.parametrize("solver", ["direct", "cg"])
def test_finds_the_u(e_step, solver):
    contour = fs.align(U, e_step=e_step, solver=solver)
    assert contour.status == "converged"
    assert dice(contour.mask(), U_MASK) >= 0.99


@pytest.mark.parametrize("schedule", ["paper", fs.FastSchedule(first_sigma=75)])
def test_a_wide_first_sigma_finds_the_u_from_a_far_corner(schedule):
    assert dice(fs.align(U, CORNER, schedule=schedule).mask(), U_MASK) >= 0.97


def test_a_map_that_sums_to_one_collapses_the_papers_contour():
    assert fs.align(U, schedule=fs.PaperSchedule(peak=U.max() / U.sum())).area < 0.01 * U_MASK.sum()


@given(outlines())
def test_finds_clean_outlines_of_any_size_place_and_rotation(outline):
    contour = fs.align(shapes.draw(outline))
    assert contour.status == "converged"
    assert dice(contour.mask(), shapes.filled(outline)) >= 0.97


def test_bridges_gaps_in_noise():
    assert measures.mean_dice(seed=7, per_kind=10, gaps=3, noise=0.2) >= 0.97


@pytest.mark.parametrize(("size", "radius", "width"), [(40, 6, 1), (1500, 12, 1), (300, 100, 15), (1200, 500, 3)])
def test_a_ring_is_found_to_a_fraction_of_a_pixel(size, radius, width):
    centre = np.array([0.45, 0.55]) * size + 0.3
    density = np.exp(-(((np.hypot(*(np.indices((size, size)).T - centre).T) - radius) / width) ** 2))
    contour = fs.align(density)
    assert contour.status == "converged"
    assert np.abs(np.linalg.norm(contour.points - centre, axis=1) - radius).max() < 0.1 + 0.05 * width


@pytest.mark.parametrize(
    ("e_step", "solver", "slack"), [("exact", "direct", 1e-12), ("fgt", "cg", 1e-6), ("nearest", "direct", 1e-4)]
)
@settings(max_examples=15)
@given(outlines(80), generators, st.sampled_from(["fast", fs.PaperSchedule(rate=0.6, iterations=6)]))
def test_energy_never_rises_at_fixed_sigma(e_step, solver, slack, outline, rng, schedule):
    density = shapes.draw(outline, 80, rng, gaps=2, lines=2, noise=0.1)
    history = fs.align(density, schedule=schedule, e_step=e_step, solver=solver, history=True).history
    changes = [
        after.energy - before.energy for before, after in itertools.pairwise(history) if before.sigma == after.sigma
    ]
    assert max(changes) <= slack
    assert min(changes) < -1e-3


def test_history_records_every_iteration_and_changes_nothing():
    plain, recorded = fs.align(U), fs.align(U, history=True)
    np.testing.assert_allclose(recorded.points, plain.points, atol=1e-4)
    assert (plain.history, len(recorded.history)) == ((), plain.iterations)
    sigmas = [step.sigma for step in recorded.history]
    assert sigmas == sorted(sigmas, reverse=True)
    assert distance(recorded.history[-1].points, plain.points) < 0.1


@given(outlines(), st.sampled_from([1e-300, 1e-20, 1 / 3, 255, 1e20, 1e300]))
def test_scaling_the_map_changes_nothing(outline, factor):
    density = shapes.draw(outline).astype(float)
    assert distance(fs.align(density * factor).points, fs.align(density).points) < 0.02


@given(outlines(), st.integers(150, 153), st.booleans(), st.booleans(), st.booleans())
def test_follows_flips_and_transposes(outline, width, down, across, transpose):
    density = np.pad(shapes.draw(outline), ((0, 0), (0, width - 150)))
    expected, moved = fs.align(density).points, density
    for axis in np.flatnonzero([down, across]):
        moved, expected[:, axis] = np.flip(moved, axis), density.shape[axis] - 1 - expected[:, axis]
    if transpose:
        moved, expected = moved.T, expected[:, ::-1]
    # On a shape with rotational symmetry, the points may sample the same curve at other places.
    assert distance(fs.align(moved.copy()).points, expected) < 0.2


@given(st.sampled_from(DTYPES), layouts)
def test_dtype_and_layout_do_not_matter(dtype, layout):
    drawing = U[5:, :140] > 0.4
    contour = fs.align(layout(drawing.astype(dtype)))
    assert contour.shape == drawing.shape
    assert distance(contour.points, fs.align(drawing).points) < 0.02


@pytest.mark.parametrize("pedestal", [1, 50, 1e9])
def test_a_pedestal_is_ignored(pedestal):
    assert dice(fs.align(U.astype(float) + pedestal).mask(), U_MASK) >= 0.99


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_a_start_picks_the_object(layout):
    density = layout(np.hstack([U, U[::-1]]))
    square = np.array([(25, 175), (25, 275), (125, 275), (125, 175)])
    first = fs.align(density, square)
    for start in square[::-1].tolist(), first:
        assert dice(fs.align(density, start).mask()[::-1, 150:], U_MASK) >= 0.99


def test_slices_and_threads_change_nothing(monkeypatch):
    expected = fs.align(U).points
    monkeypatch.setattr(_annealer, "WORK_PER_CALL", 100)
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(contour.points, expected) for contour in pool.map(fs.align, [U] * 8))


@pytest.mark.parametrize("size", [256, 1024])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_extra_memory_stays_under_two_float32_copies(size, dtype):
    density = (255 * shapes.draw(shapes.u_outline(size), size)).astype(dtype)
    assert measures.extra_memory(density) <= 2


@pytest.mark.parametrize(
    ("density", "options", "status"),
    [
        ((ROWS == 30) & (COLUMNS == 40), {}, "collapsed"),
        (ROWS == COLUMNS, {}, "collapsed"),
        (np.random.default_rng(0).random((200, 200)), {}, "no_object"),
        (np.random.default_rng(0).exponential(size=(200, 200)), {}, "no_object"),
        ((ROWS + COLUMNS) % 2, {}, "no_object"),
        (U, {"start": CORNER}, "no_object"),
        (U, {"schedule": fs.FastSchedule(final_iterations=1)}, "iteration_limit"),
    ],
)
def test_honest_statuses(density, options, status):
    assert fs.align(density, **options).status == status


extreme_schedules = st.builds(
    fs.FastSchedule,
    first_sigma=st.sampled_from([None, 3, 1e6]),
    last_sigma=st.sampled_from([0.5, 3]),
    rate=st.sampled_from([0.1, 0.8]),
    stiffness=st.sampled_from([0, 1.5, 1e6]),
    spacing=st.sampled_from([0.25, 1.5, 10]),
) | st.builds(
    fs.PaperSchedule,
    first_sigma=st.sampled_from([None, 0.5, 1e6]),
    rate=st.just(0.5),
    alpha=st.sampled_from([0, 1e6]),
    beta=st.sampled_from([0, 1e6]),
    peak=st.sampled_from([1e-6, 1e12]),
    outlier_weight=st.sampled_from([0.001, 0.999]),
)


@settings(max_examples=200)
@given(maps(), extreme_schedules, st.sampled_from([None, [(1, 1)] * 3, [(0, 0), (2, 2), (1, 1e9)]]))
def test_any_map_gives_finite_points_inside_it(density, schedule, start):
    points = fs.align(density, start, schedule=schedule).points
    assert ((points >= -0.5) & (points <= np.subtract(density.shape, 0.5))).all()


def with_pixel(value):
    density = U.copy()
    density[149, 149] = value
    return density


@pytest.mark.parametrize(
    ("density", "options", "error", "message"),
    [
        (with_pixel(np.nan), {}, ValueError, r"holds nan at \(149, 149\)"),
        (with_pixel(np.inf), {}, ValueError, r"holds inf at \(149, 149\)"),
        (with_pixel(-0.5), {}, ValueError, "must not be negative"),
        (np.zeros((9, 9)), {}, ValueError, "is 0 everywhere"),
        (np.full((9, 9), 7), {}, ValueError, "is 7 everywhere"),
        (np.ones((1, 1)), {}, ValueError, "at least 3 x 3"),
        (np.ones((0, 9)), {}, ValueError, "at least 3 x 3"),
        (np.ones((9, 9, 3)), {}, ValueError, r"has shape \(9, 9, 3\)"),
        (np.broadcast_to(1, (10**5, 10**5)), {}, ValueError, "the limits are"),
        (U * 1j, {}, TypeError, "real numbers"),
        ("map.png", {}, TypeError, "not str"),
        (np.ma.masked_less(U, 0.5), {}, TypeError, "masked"),
        (U, {"start": [(1, 1), (2, 2)]}, ValueError, "start has shape"),
        (U, {"start": [(1, 1), (2, 2), (3, np.nan)]}, ValueError, "start holds nan"),
        (U[:60], {"start": [(100, 10), (120, 10), (110, 30)]}, ValueError, r"not \(x, y\)"),
        (U, {"schedule": "slow"}, ValueError, "'fast', 'paper'"),
        (U, {"schedule": fs.FastSchedule}, TypeError, r"FastSchedule\(\.\.\.\)"),
        (U, {"e_step": "knn"}, ValueError, "'nearest', 'exact', 'fgt'"),
        (U, {"solver": None}, ValueError, "'direct', 'cg'"),
    ],
)
def test_bad_input(density, options, error, message):
    with pytest.raises(error, match=message):
        fs.align(density, **options)


@pytest.mark.parametrize(
    "options", [{"rate": 1}, {"last_sigma": np.nan}, {"first_sigma": 0.1}, {"iterations": 2.5}, {"stiffness": -1}]
)
def test_bad_schedules_name_the_setting(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        fs.FastSchedule(**options)
