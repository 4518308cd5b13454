"""The images, starts and checks that the tests of `refine` share."""

import numpy as np
import pytest
from scipy import ndimage

import fastsnake as fs
from fastsnake.kernels.loops import LINKS_PER_POINT, remove_loops
from fastsnake.methods import METHODS, Gaussian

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
