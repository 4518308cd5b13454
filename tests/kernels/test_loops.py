import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsnake.kernels.loops import LINKS_PER_POINT, remove_loops
from fastsnake.reference import loops as reference
from fastsnake.reference.curves import measure
from tests.strategies import generators, polygons


def untangled(points):
    count = points.shape[1]
    path = np.empty((3, count + 1))
    first, end = remove_loops(points.copy(), True, 0.0, path, np.empty(LINKS_PER_POINT * count, np.int32))
    return path[:2, first:end]


def crosses_itself(points):
    start = points[0] + 1j * points[1]
    side = np.roll(start, -1) - start
    turns = [(side.conjugate()[:, None] * (end - start[:, None])).imag for end in (start, start + side)]
    straddles = (turns[0] * turns[1] < 0) & (np.minimum(*np.abs(turns)) > 1e-9)
    return (straddles & straddles.T).any()


@st.composite
def curly_rings(draw):
    rng, angle = draw(generators), np.linspace(0, 2 * np.pi, draw(st.integers(30, 300)), endpoint=False)
    ring = sum(size * np.exp(1j * (rng.integers(-k, k) * angle + rng.uniform(0, 7))) for size, k in [(9, 7), (3, 25)])
    ring += 30 * np.exp(1j * angle) + rng.normal(0, 0.01, angle.size)
    return np.array([ring.real, ring.imag])


@given(polygons() | curly_rings())
def test_matches_reference_and_leaves_no_crossing(points):
    result = untangled(points)
    np.testing.assert_allclose(result, reference.remove_loops(points), atol=1e-7)
    assert not crosses_itself(result)
    assert crosses_itself(points) or np.array_equal(result, points)


@given(generators, st.integers(1, 40))
def test_touching_and_overlapping_sides_are_survived(rng, count):
    result = untangled(rng.integers(0, 4, (2, count)).astype(float))
    assert 1 <= result.shape[1] <= count
    assert ((result >= 0) & (result <= 3)).all()


@given(st.integers(0, 3), st.sampled_from([1, -1]))
def test_a_figure_of_eight_keeps_its_larger_lobe(first, direction):
    bow_tie = np.array([[-1.0, 3, -3, 1], [-1, 3, 3, -1]])
    assert np.isclose(abs(measure(untangled(np.roll(bow_tie, first, axis=1)[:, ::direction]))[1]), 9)
