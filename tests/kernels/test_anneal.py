import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastsnake import FastSchedule, PaperSchedule
from fastsnake._annealer import Annealer
from fastsnake._pyramid import build_pyramid
from fastsnake.reference.anneal import anneal
from fastsnake.reference.curves import resample
from fastsnake.reference.exact import exact_moments
from fastsnake.reference.nearest import nearest_moments
from fastsnake.study import shapes
from tests.strategies import outlines

SCHEDULES = [
    FastSchedule(first_sigma=4, iterations=3, final_iterations=3, tolerance=0),
    FastSchedule(first_sigma=2),
    PaperSchedule(first_sigma=4, rate=0.6, iterations=4, n_points=40),
]


@pytest.mark.parametrize(("e_step", "reference_e_step"), [("nearest", nearest_moments), ("exact", exact_moments)])
@settings(max_examples=15)
@given(outlines(64), st.sampled_from(SCHEDULES))
def test_a_whole_run_matches_reference(e_step, reference_e_step, outline, schedule):
    density, start = shapes.draw(outline, 64), resample(outline.T, 40) + 0.7
    sigma, plan = schedule._plan(density.shape, radius=40)
    # A length of zero starts with too little memory, so that growing it is tested too.
    run = Annealer(build_pyramid(density, sigma, "map")[0], 0.0, 1.0, plan, start, sigma, length=0)
    if e_step == "nearest":
        run.run()
    else:
        run.run_stepwise(e_step, "direct", None)
    points, iterations = anneal(density, start, sigma, plan, reference_e_step)
    assert run.iterations == iterations
    np.testing.assert_allclose(run.points, points, atol=0.01 if e_step == "nearest" else 1e-6)
