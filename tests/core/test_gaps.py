"""Pixels that are not image form no edge, win no prompt and enter no mean."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import fastsnake as fs
from fastsnake.study.metrics import dice
from tests.files import write_dicom

ROWS, COLUMNS = np.indices((160, 180))
DISK = np.hypot(ROWS - 100, COLUMNS - 60) < 15
NOISE = np.random.default_rng(0).normal(60, 5, DISK.shape).round()
IMAGE = NOISE + 100 * DISK
GAPS = {
    "corner": (ROWS < 30) & (COLUMNS > 140),
    "field of view": np.hypot(ROWS - 80, COLUMNS - 90) > 78,
    "large disk": np.hypot(ROWS - 60, COLUMNS - 120) < 45,
    "margin": (np.abs(ROWS - 80) > 60) | (np.abs(COLUMNS - 90) > 70),
    "dead pixels": np.random.default_rng(1).random(DISK.shape) < 0.03,
    "stripes": ROWS % 20 < 2,
}


def from_file(name, write):
    write(name)
    return fs.read_plane(name)


def with_alpha(gaps):
    return np.uint8(np.dstack([np.where(gaps, 255, IMAGE)] * 3 + [255 * ~gaps]))


def with_mask_page(name, gaps):
    with tifffile.TiffWriter(name) as tiff:
        tiff.write(np.uint8(IMAGE * ~gaps), metadata=None)
        tiff.write(~gaps, photometric="mask", subfiletype=4, metadata=None)


MARKINGS = {
    **{
        str(value): lambda gaps, value=value: np.float32(np.where(gaps, value, IMAGE))
        for value in (np.nan, -np.inf, -3.4e38, 1e20, -9999)
    },
    "float64's limit": lambda gaps: np.where(gaps, np.finfo(float).min, IMAGE),
    "masked": lambda gaps: np.ma.array(np.uint8(np.where(gaps, 255, IMAGE)), mask=gaps),
    "Pillow": lambda gaps: Image.fromarray(with_alpha(gaps)),
    "PNG": lambda gaps: from_file("a.png", Image.fromarray(with_alpha(gaps)).save),
    "PNG's pixels": lambda gaps: from_file("a.png", Image.fromarray(with_alpha(gaps)[..., 2:]).save).pixels,
    "PNG's clear colour": lambda gaps: from_file(
        "a.png", lambda name: Image.fromarray(with_alpha(gaps)[..., 0]).save(name, transparency=255)
    ),
    "TIFF": lambda gaps: from_file("a.tif", Image.fromarray(with_alpha(gaps)).save),
    "GDAL": lambda gaps: from_file(
        "a.tif",
        lambda name: tifffile.imwrite(
            name, np.int16(np.where(gaps, -32768, IMAGE)), extratags=[(42113, "s", 0, "-32768")]
        ),
    ),
    "GDAL's mask": lambda gaps: from_file("a.tif", lambda name: with_mask_page(name, gaps)),
    "CT without the tag": lambda gaps: from_file(
        "a.dcm",
        lambda name: write_dicom(
            name, np.int16(np.where(gaps, -3024, IMAGE)), **({} if gaps[0, 0] else {"PixelPaddingValue": -3024})
        ),
    ),
    "DICOM": lambda gaps: from_file(
        "a.dcm",
        lambda name: write_dicom(
            name,
            np.int16(np.where(gaps, -2000, IMAGE + 1024)),
            PixelPaddingValue=-2000,
            RescaleIntercept=-1024,
            RescaleSlope=1,
        ),
    ),
    "DICOM's range": lambda gaps: from_file(
        "a.dcm",
        lambda name: write_dicom(
            name,
            np.uint16(np.where(gaps, 4000 + ROWS % 9, IMAGE)),
            "MONOCHROME1",
            PixelPaddingValue=4008,
            PixelPaddingRangeLimit=4000,
        ),
    ),
}


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("marking", MARKINGS)
@pytest.mark.parametrize("gaps", GAPS.values(), ids=GAPS)
def test_the_object_is_found_and_measured(marking, gaps):
    image = MARKINGS[marking](gaps)
    for contour in (
        fs.segment(image),
        fs.segment(image, box=(70, 30, 130, 95)),
        fs.segment_many(image, points=[(100, 60)])[0],
        fs.refine(image, fs.circle((101, 61), 19)),
        fs.Tracker(image, DISK).update(image),
    ):
        assert (contour.status, dice(contour.mask(), DISK) > 0.95) == ("converged", True)
    everything = fs.Contour(fs.box(0, 0, *DISK.shape), DISK.shape, fs.Status.UNPOLISHED, 0)
    assert fs.measure(everything, image).mean_intensity == pytest.approx(IMAGE[~gaps].mean())
    across = fs.Contour(fs.line((25, 0), (25, 179)), DISK.shape, fs.Status.UNPOLISHED, 0, closed=False)
    assert fs.measure(across, image).mean_intensity == pytest.approx(IMAGE[25][~gaps[25]].mean())
    fs.save("overlay.png", everything, image)
    assert np.ptp(fs.read_image("overlay.png")[20:-20, 20:-20]) > 200


@pytest.mark.parametrize("gaps", GAPS.values(), ids=GAPS)
@pytest.mark.parametrize("ground", [NOISE, 0 * NOISE + 7], ids=["noise", "blank"])
def test_gaps_alone_are_no_object(gaps, ground):
    image = np.where(gaps, np.nan, ground)
    assert fs.segment(image).status == fs.segment(image, point=np.argwhere(gaps)[gaps.sum() // 2]).status == "no_object"


def test_a_margin_changes_nothing():
    expected = fs.segment(IMAGE)
    np.testing.assert_allclose(fs.segment(np.pad(IMAGE, (70, 9), constant_values=np.nan)).points, expected.points + 70)


def test_an_object_ends_at_a_gap_as_at_the_frame():
    gaps = ROWS + COLUMNS < 160
    contour = fs.segment(np.where(gaps, np.nan, IMAGE))
    assert (dice(contour.mask(), DISK & ~gaps) > 0.97, (contour.mask() & gaps).any()) == (True, False)


def test_a_gap_that_a_snake_or_a_tracker_meets_late():
    large = np.pad(IMAGE, (0, 600), mode="wrap")
    large[100, 76] = np.nan
    assert dice(fs.refine(large, fs.circle((100, 60), 4), balloon=1, reach=1).mask()[:160, :180], DISK) > 0.95
    tracker = fs.Tracker(IMAGE, DISK)
    assert dice(tracker.update(np.where(GAPS["stripes"], np.nan, IMAGE)).mask(), DISK) > 0.95
    assert [tracker.update(frame).status for frame in (IMAGE * np.nan, IMAGE)] == ["lost", "converged"]


def test_maps_and_denoising():
    image = np.where(gaps := GAPS["large disk"], np.nan, IMAGE)
    edges, smooth = fs.edge_map(image), fs.denoise(image)
    assert (edges.max(), edges[gaps].max(), edges[:75].max() < 0.05) == (1, 0, True)
    np.testing.assert_array_equal(smooth.mask, gaps)
    assert np.abs(smooth - fs.denoise(IMAGE)).mean() < 0.5


def test_large_values_are_data_if_the_whole_image_has_them():
    contour = fs.segment(DISK)
    for image in DISK * 1e30, IMAGE * 1e25, IMAGE - 9999 - IMAGE.min():
        assert fs.measure(contour, image).mean_intensity == pytest.approx(image[contour.mask()].mean())
        assert dice(fs.segment(image).mask(), DISK) > 0.98


@pytest.mark.parametrize("values", [(10.0, 190.0), (1, 2, 3, 250), tuple(range(9))])
def test_every_channel_of_an_array_counts(values):
    sizes = fs.measure(fs.segment(DISK), np.full((*DISK.shape, len(values)), values))
    assert (sizes.mean_intensity, sizes.channel_means) == (np.mean(values), values)


def test_a_channel_may_lack_what_another_has():
    image = np.dstack([IMAGE * np.nan, IMAGE])
    contour = fs.segment(image)
    assert fs.measure(contour, image).channel_means == (None, pytest.approx(160, abs=1))


def test_an_icon_of_one_colour_is_its_alpha(here):
    Image.fromarray(np.uint8(np.dstack([0 * DISK + 9] * 3 + [255 * DISK]))).save("a.png")
    contour = fs.segment(plane := fs.read_plane("a.png"))
    assert (dice(contour.mask(), DISK) > 0.98, fs.measure(contour, plane).mean_intensity) == (True, 9)
