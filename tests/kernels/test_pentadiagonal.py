import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake.kernels import pentadiagonal, pivoted
from fastsnake.kernels.conjugate import conjugate_gradients
from fastsnake.linalg import snake_bands
from fastsnake.reference import conjugate
from fastsnake.reference import pentadiagonal as reference
from tests.strategies import generators

sizes = st.integers(pentadiagonal.MIN_SIZE, 60)


def dominant_bands(rng, n):
    bands = rng.uniform(-1, 1, (5, n))
    bands[2] += rng.choice([-6, 6], n)
    return bands


@given(generators, sizes, st.booleans())
def test_solve_matches_reference_with_fresh_and_reused_factors(rng, n, cyclic):
    bands, factors, x = dominant_bands(rng, n), np.empty(5 * n), np.empty(n)
    for fresh in True, False:
        rhs = rng.normal(size=n)
        pentadiagonal.solve(bands.ravel(), cyclic, factors, fresh, rhs, x)
        np.testing.assert_allclose(x, reference.solve(bands, cyclic, rhs), atol=1e-14)
        assert pentadiagonal.solve_checked(bands.ravel(), cyclic, factors, fresh, rhs, x)


@given(generators, st.integers(2, 60), st.booleans())
def test_multiply_matches_reference(rng, n, cyclic):
    bands, x, out = rng.normal(size=(5, n)), rng.normal(size=n), np.empty(n)
    pentadiagonal.multiply(bands.ravel(), cyclic, x, out)
    np.testing.assert_allclose(out, reference.multiply(bands, cyclic, x), atol=1e-13)


@given(generators, sizes, st.booleans(), st.sampled_from([0, 1e-11, np.nan]))
def test_is_solution_notices_one_wrong_entry(rng, n, cyclic, error):
    bands, x = dominant_bands(rng, n), rng.normal(size=n)
    rhs = reference.multiply(bands, cyclic, x)
    x[rng.integers(n)] += error
    verdict = pentadiagonal.is_solution(bands.ravel(), cyclic, rhs, x)
    assert verdict == reference.is_solution(bands, cyclic, rhs, x) == (error == 0)


@given(generators, st.integers(1, 40), st.sampled_from([2, 4]))
def test_pivoted_kernels_leave_a_residual_at_rounding_level(rng, n, reach):
    matrix = np.triu(np.tril(rng.normal(size=(n, n)), reach), -reach)
    matrix[np.diag_indices(n)] *= 1e-9
    rows = np.array([np.pad(row, (reach, 2 * reach))[i:][: 3 * reach + 1] for i, row in enumerate(matrix)])
    rhs, swaps = rng.normal(size=(2, n)), np.empty(n, np.int32)
    x = rhs.copy()
    pivoted.factor_pivoted(rows, swaps)
    pivoted.solve_pivoted(rows, swaps, x)
    assert np.abs(x @ matrix.T - rhs).max() <= 1e-13 * np.abs(x).max()


@given(generators, sizes, st.integers(1, 4))
def test_conjugate_gradients_follow_reference_and_reach_the_solution(rng, n, steps):
    bands = snake_bands(rng.random(n), rng.random(n), n, cyclic=True, diagonal=0.5)
    rhs, start = rng.normal(size=(2, n))
    x = start.copy()
    assert conjugate_gradients(bands.ravel(), rhs, x, np.empty(3 * n), 0.0, steps) == steps
    np.testing.assert_allclose(x, conjugate.conjugate_gradients(bands, rhs, start, steps), atol=1e-10)
    assert conjugate_gradients(bands.ravel(), rhs, x, np.empty(3 * n), 1e-12, 1000) < 1000
    np.testing.assert_allclose(x, reference.solve(bands, True, rhs), atol=1e-9)
