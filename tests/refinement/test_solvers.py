import numpy as np
import pytest

import fastsnake as fs
from fastsnake.methods import Numerical
from tests.refinement.cases import ANGLES, DISK, RADII, RING, every_method, radii


@every_method
def test_a_result_is_at_rest(method):
    first = fs.refine(DISK, RING, method=method)
    assert abs(radii(fs.refine(DISK, first, method=method)).mean() - radii(first).mean()) < 0.1


@pytest.mark.parametrize("method", ["gaussian", "euler-lagrange", "numerical", "dynamic"])
def test_the_energy_never_rises_and_all_solvers_share_its_minimum(method):
    options = {"force": "edge", "reach": 0, "resample": False, "alpha": 0.5, "beta": 50, "sigma": 3, "tolerance": 1e-4}
    start = fs.ellipse((50, 50), (27, 31), n_points=40)
    contour = fs.refine(DISK, start, method=method, history=True, **options)
    assert contour.status == "converged"
    assert np.diff([step.energy for step in contour.history]).max() < 1e-9
    assert contour.area == pytest.approx(fs.refine(DISK, start, **options).area, rel=1e-3)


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
