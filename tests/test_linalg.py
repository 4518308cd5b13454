import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastsnake.linalg import LinAlgError, PentadiagonalSolver, snake_bands, solve_pentadiagonal
from fastsnake.reference.pentadiagonal import solve, to_dense
from tests.strategies import generators, layouts


def solve_factored(bands, rhs, cyclic=False):
    return PentadiagonalSolver(bands, cyclic).solve(rhs)


solvers = pytest.mark.parametrize("solver", [solve_pentadiagonal, solve_factored])


@solvers
@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("sides", [(), (0,), (1,), (3,)])
def test_every_small_size_and_shape_of_rhs(solver, cyclic, sides):
    rng = np.random.default_rng(0)
    for n in range(1, 14):
        bands, rhs = rng.normal(size=(5, n)), rng.normal(size=(n, *sides))
        np.testing.assert_allclose(solver(bands, rhs, cyclic), solve(bands, cyclic, rhs), rtol=1e-9, strict=True)


@solvers
@settings(max_examples=400)
@given(generators, st.integers(1, 25), st.booleans(), st.sampled_from([0, 1e-17, 1e-9, 1]))
def test_a_right_answer_or_a_clear_error(solver, rng, n, cyclic, diagonal):
    """Small whole numbers make zero pivots and singular matrices common."""
    bands, rhs = rng.integers(-1, 3, (5, n)).astype(float), rng.normal(size=n)
    bands[2] *= diagonal
    matrix = to_dense(bands, cyclic)
    smallest = np.linalg.svd(matrix, compute_uv=False)[-1]
    try:
        x = solver(bands, rhs, cyclic)
    except LinAlgError:
        assert smallest < 1e-9
    else:
        assert (np.abs(matrix @ x - rhs) <= 2e-3 * np.abs(rhs).max() + 2e-12 * np.abs(matrix) @ np.abs(x)).all()
        assert smallest < 1e-6 or np.allclose(x, np.linalg.solve(matrix, rhs), rtol=0, atol=1e-7 * np.abs(x).max())


@solvers
@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 100, 5000])
@pytest.mark.parametrize("weights", [(0.1, 0.3), (1, 0), (0, 0.7)])
def test_a_bare_stiffness_matrix_is_singular(solver, cyclic, n, weights):
    with pytest.raises(LinAlgError, match="singular"):
        solver(snake_bands(*weights, n, cyclic), np.ones(n), cyclic)


@solvers
@given(generators, st.integers(1, 40), st.booleans())
def test_rows_may_differ_hugely_in_scale(solver, rng, n, cyclic):
    bands, rhs, scale = rng.normal(size=(5, n)), rng.normal(size=n), 10.0 ** rng.integers(-140, 140, n)
    scaled = bands * [np.roll(scale, -offset) for offset in range(-2, 3)]
    expected = solve(bands, cyclic, rhs)
    np.testing.assert_allclose(solver(scaled, rhs * scale, cyclic), expected, atol=1e-8 * np.abs(expected).max())


@solvers
@given(generators, st.integers(5, 40), st.booleans(), st.booleans())
def test_a_sound_matrix_is_solved_whatever_its_units(solver, rng, n, cyclic, by_row):
    bands, rhs, scale = snake_bands(1, 1, n, cyclic, diagonal=4), rng.normal(size=n), 10.0 ** rng.integers(-8, 8, n)
    if by_row:
        x = solver(bands * [np.roll(scale, -offset) for offset in range(-2, 3)], rhs, cyclic)
        rhs = rhs / scale
    else:
        x = solver(bands * scale, rhs, cyclic) * scale
    np.testing.assert_allclose(x, solve(bands, cyclic, rhs), atol=1e-6 * np.abs(x).max())


@given(generators, st.integers(1, 30), st.booleans())
def test_snake_bands_are_the_hessian_of_the_snake_energy(rng, n, cyclic):
    alpha, beta, y = rng.random((3, n))
    stretch, bend = alpha * (np.roll(y, -1) - y) ** 2, beta * (np.roll(y, 1) - 2 * y + np.roll(y, -1)) ** 2
    energy = stretch.sum() + bend.sum() if cyclic else stretch[:-1].sum() + bend[1:-1].sum()
    matrix = to_dense(snake_bands(alpha, beta, n, cyclic), cyclic)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-14)
    assert y @ matrix @ y == pytest.approx(energy)


@given(generators, st.integers(1, 30), st.booleans())
def test_three_bands_stand_for_a_symmetric_matrix(rng, n, cyclic):
    bands, rhs = snake_bands(rng.random(n), rng.random(n), n, cyclic, diagonal=1), rng.normal(size=n)
    np.testing.assert_allclose(solve_pentadiagonal(bands[:3], rhs, cyclic), solve(bands, cyclic, rhs), atol=1e-12)


@given(layouts, st.sampled_from(["i4", "f4", ">f8", "f8"]))
def test_inputs_of_any_layout_are_read_and_left_alone(layout, dtype):
    bands, rhs = snake_bands(1, 2, 9, diagonal=3), np.arange(18).reshape(9, 2)
    given_bands, given_rhs = layout(bands.astype(dtype)), layout(rhs.astype(dtype))
    np.testing.assert_allclose(solve_pentadiagonal(given_bands, given_rhs), solve(bands, False, rhs))
    assert np.array_equal(given_bands, bands)
    assert np.array_equal(given_rhs, rhs)


def test_slots_outside_an_open_matrix_are_ignored():
    bands = snake_bands(1, 2, 9, diagonal=3)
    np.testing.assert_allclose(solve_pentadiagonal(np.where(bands == 0, np.nan, bands), np.full(9, 3)), 1)


def test_a_solver_keeps_its_own_matrix():
    bands = snake_bands(1, 2, 9, diagonal=3)
    solver = PentadiagonalSolver(bands)
    bands[:] = 0
    np.testing.assert_allclose(solver.solve(np.full(9, 3)), 1)


GOOD = snake_bands(1, 1, 8, diagonal=1)


@solvers
@pytest.mark.parametrize(
    ("bands", "rhs", "error", "message"),
    [
        (GOOD[:4], np.ones(8), ValueError, r"bands has shape \(4, 8\)"),
        (GOOD[:, :0], [], ValueError, "n >= 1"),
        (GOOD, np.ones(7), ValueError, r"rhs has shape \(7,\)"),
        (GOOD, 1.0, ValueError, "rhs has shape"),
        (GOOD, [[1], [1, 2]], ValueError, "rhs is not a rectangular"),
        (GOOD * 1j, np.ones(8), TypeError, "bands must be an array of real numbers"),
        (np.where(np.arange(8) == 3, np.inf, GOOD), np.ones(8), ValueError, r"bands holds inf at \(0, 3\)"),
        (GOOD, [1, 1, np.nan, 1, 1, 1, 1, 1], ValueError, r"rhs holds nan at \(2,\)"),
        (GOOD * 1e-200, np.full(8, 1e200), LinAlgError, "overflows"),
    ],
)
def test_bad_input(solver, bands, rhs, error, message):
    with pytest.raises(error, match=message):
        solver(bands, rhs)
