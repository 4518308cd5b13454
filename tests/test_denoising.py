import numpy as np
import pytest

import fastsnake as fs

CLEAN = np.hypot(*(np.indices((70, 93)) - 35)) < 22
NOISY = CLEAN + np.random.default_rng(0).normal(0, 0.2, CLEAN.shape)
pytestmark = pytest.mark.parametrize("method", ["tv", "diffusion"])


def test_tiles_leave_no_seams(method, monkeypatch):
    image = np.random.default_rng(0).random((150, 190))
    whole = fs.denoise(image, method)
    monkeypatch.setattr("fastsnake._planes._TILE", 70)
    np.testing.assert_array_equal(fs.denoise(image, method), whole)


def test_removes_noise_and_keeps_the_edge_and_the_mean(method):
    out = fs.denoise(NOISY, method)
    assert np.std(out - CLEAN) < 0.07
    assert np.mean((out > 0.5) == CLEAN) > 0.998
    assert out.mean() == pytest.approx(NOISY.mean(), abs=1e-5)


def test_keeps_the_images_units_and_channels(method):
    out = fs.denoise(np.dstack([NOISY * 1000 + 5, NOISY * 500]), method)
    np.testing.assert_allclose((out - (5, 0)) / (1000, 500), np.dstack([fs.denoise(NOISY, method)] * 2), atol=1e-4)


def test_without_noise_nothing_changes(method):
    np.testing.assert_allclose(fs.denoise(NOISY, method, noise=0), NOISY, atol=1e-6)
    np.testing.assert_array_equal(fs.denoise(np.full((3, 4), 7), method), 7)


def test_bad_input_is_named(method):
    with pytest.raises(ValueError, match="image holds nan"):
        fs.denoise(NOISY * np.nan, method)
    with pytest.raises(ValueError, match="too much for float32"):
        fs.denoise(NOISY * 1e100, method)
    with pytest.raises(ValueError, match="noise must be"):
        fs.denoise(NOISY, method, noise=-1)
