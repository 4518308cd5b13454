import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import classic, region_kernels, snake_kernels, snake_solvers, tracking_kernels
from bench.snake_solvers import GRAPHS, SCHEDULES, Frozen
from fastsnake._snake.flow import gradient_vector_flow
from fastsnake.kernels import pentadiagonal
from fastsnake.kernels.snake import chain, curve, model
from fastsnake.reference import multigrid as reference_multigrid
from fastsnake.reference.snake import solvers as reference
from tests.strategies import generators, maps, polygons

PAIRS = snake_kernels.PAIRS | snake_solvers.PAIRS | classic.PAIRS | tracking_kernels.PAIRS | region_kernels.PAIRS
every_scheduler = pytest.mark.parametrize(("schedule", "graph"), [(s, g) for s in SCHEDULES for g in GRAPHS])


@pytest.mark.parametrize("pair", PAIRS)
@given(generators)
def test_matches_reference(pair, rng):
    kernel, expected = pair(rng)
    np.testing.assert_allclose(kernel(), expected(), rtol=0, atol=PAIRS[pair])


@every_scheduler
@settings(max_examples=20)
@given(generators)
def test_each_round_matches_reference(schedule, graph, rng):
    kernel, expected = snake_solvers.scheduler(schedule, graph, rng)
    for _ in range(3):
        np.testing.assert_allclose(kernel(), expected(), rtol=1e-7, atol=1e-9)


@every_scheduler
@settings(max_examples=20)
@given(generators)
def test_every_schedule_converges_to_the_dense_solution(schedule, graph, rng):
    frozen = Frozen(rng)
    next_round = snake_solvers.loopy_rounds(frozen, schedule, graph, 0.5 * (schedule == "flooding"))
    free = (frozen.pinned == 0).repeat(2)
    matrix = reference.joint_precision(frozen.stiffness, frozen.precisions, frozen.gamma)[np.ix_(free, free)]
    force = -frozen.snake.residual.T.ravel()[free]
    if graph == "rows":
        matrix, force = matrix @ matrix + 0.1 * frozen.gamma**2 * np.eye(len(matrix)), matrix @ force
    exact = np.zeros(free.size)
    exact[free] = np.linalg.solve(matrix, force)
    assert any(np.abs(next_round().T.ravel() - exact).max() < 1e-8 for _ in range(3000))


def test_marginals_stay_exact_along_a_long_stiff_ring():
    frozen = Frozen(np.random.default_rng(0), 500, True)
    snake, out = frozen.snake, np.empty(500)
    snake.rigidity[:] = 1e5
    pentadiagonal.fill_stiffness(snake.tension, snake.rigidity, snake.bands)
    snake.load[model.PRECISION :] = frozen.precisions.clip(-1, 1)[[0, 1, 2] * 2] * [[1], [0], [1], [1], [0], [1]]
    chain.normal_deviations(snake, 1e-3, np.empty(500 * chain.ENTRIES_PER_POINT), out)
    expected = reference.normal_deviations(frozen.stiffness, frozen.precisions, 1e-3, snake.normals)
    np.testing.assert_allclose(out, expected, rtol=1e-5)


@given(maps(), st.floats(0.001, 1))
def test_the_flow_solves_its_equation(strength, smoothness):
    flow = gradient_vector_flow(strength, smoothness)
    assert reference_multigrid.flow_residual(strength.astype(float), smoothness, flow.astype(float)) < 2e-4


def test_the_flow_is_where_explicit_steps_end():
    strength = np.pad(np.ones((5, 8), np.float32), 6)
    expected = reference_multigrid.explicit_flow(strength.astype(float), 0.2, 3000)
    np.testing.assert_allclose(gradient_vector_flow(strength, 0.2), expected, atol=3e-4)


@pytest.mark.parametrize("closed", [True, False])
def test_untangling_keeps_each_points_weights(closed):
    rows = np.zeros((model.CURVE_ROWS, 7))
    rows[:2], rows[model.BETA] = [[0, 0, -2, -2, 9, 30, 30], [-30, 2, 2, 0, 0, 0, -30]], np.arange(7)
    scratch = np.empty(16 * 7)
    assert curve.untangle(rows, closed, 0.0, scratch) == 5
    assert scratch[:25].reshape(5, 5)[model.BETA].tolist() == [0, 3, 4, 5, 6]


@given(polygons(), generators, st.booleans(), st.sampled_from([-1.0, 1.0]))
def test_untangling_keeps_every_pin_in_order(points, rng, closed, winding):
    count = points.shape[1]
    rows, scratch = (
        np.vstack([points, np.tile(np.arange(count), (2, 1)), rng.random(count) < rng.choice([0.3, 1])]),
        np.empty(16 * count),
    )
    made = curve.untangle(rows, closed, winding, scratch)
    after = scratch[: 5 * made].reshape(5, -1) if made else rows
    kept = after[:, after[model.PINNED] == 1]
    assert made <= count
    np.testing.assert_array_equal(
        np.roll(kept, -kept[2].argmin() if kept.size else 0, 1), rows[:, rows[model.PINNED] == 1]
    )
