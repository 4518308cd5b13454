import numba
import numpy as np
import pytest

from fastsnake.kernels.vector import LANES, exp2, load, shift, store


def exponentiate(values, start):
    for index in range(start, values.size, LANES):
        store(values, index, exp2(load(values, index, LANES)))


def test_exp2_is_as_accurate_as_it_says():
    powers = np.linspace(-125, 125, 80_000, dtype=np.float32)
    result = powers.copy()
    numba.njit(exponentiate)(result, 0)
    np.testing.assert_allclose(result, np.exp2(powers.astype(float)), rtol=5e-6)


def test_shift_brings_in_zeros():
    values = np.arange(1, 9, dtype=np.float32)
    numba.njit(lambda out: store(out, 0, shift(load(out, 0, LANES), 2) + shift(load(out, 0, LANES), -7)))(values)
    assert values.tolist() == [8, 0, 1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("start", [1, -8])
def test_bounds_checking_covers_every_lane(start):
    with pytest.raises(IndexError):
        numba.njit(boundscheck=True)(exponentiate)(np.zeros(16, np.float32), start)
