from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import fastsnake as fs
from bench import accuracy, cases, invariance, scenes
from fastsnake.io.images import read_image
from fastsnake.study import shapes
from fastsnake.study.metrics import dice
from tests.strategies import DTYPES, generators, layouts, outlines


def disk(shape, centre, radius):
    return np.hypot(*(np.indices(shape).T - centre).T) < radius


def noisy(image, deviation, seed=0):
    return image + np.random.default_rng(seed).normal(0, deviation, image.shape)


def dice_with(prompt, image, truth, rng, **options):
    arguments = cases.prompted("", prompt, image, truth, rng).arguments
    return dice(fs.segment(image, **arguments, **options).mask(), truth)


def crosses_itself(points):
    starts = points @ (1, 1j)
    ends = np.roll(starts, -1)
    sides = [((each - starts[:, None]) * (ends - starts)[:, None].conj()).imag for each in (starts, ends)]
    straddles = sides[0] * sides[1] < -1e-18
    return (straddles & straddles.T).any()


prompts = st.sampled_from(cases.PROMPTS)
DISK = disk((90, 130), (40.3, 80.6), 25)


def test_outlines_the_example_cell():
    image = read_image(Path(__file__).parents[1] / "examples/cell.png")
    contour = fs.segment(image)
    assert contour.status == "converged"
    assert dice(contour.mask(), image > 110) > 0.96


@given(outlines(), generators, st.sampled_from([1, -1]), prompts, st.integers(1, 3))
def test_outlines_bright_and_dark_shapes_in_noise(outline, rng, sign, prompt, effort):
    mask = shapes.filled(outline)
    assert dice_with(prompt, sign * mask + rng.normal(0, 0.1, mask.shape), mask, rng, effort=effort) > 0.95


@given(st.integers(70, 400), st.sampled_from([0.04, 0.15]))
def test_an_object_that_crowds_the_frame_is_not_taken_for_background(size, margin):
    rows, columns = np.indices((size, size)) / size
    mask = (np.maximum(abs(rows - 0.5), abs(columns - 0.5)) < 0.5 - margin) & (
        (abs(columns - 0.5) > 0.1) | (rows > 0.65)
    )
    contour = fs.segment(mask)
    assert contour.status != "no_object"
    assert dice(contour.mask(), mask) > 0.97


def test_a_palette_picture_is_refused():
    with pytest.raises(TypeError, match="palette"):
        fs.segment(Image.new("P", (9, 9)))


@given(st.sampled_from(DTYPES), layouts, st.integers(0, 4))
def test_dtype_layout_and_channels_do_not_matter(dtype, layout, channels):
    image = np.dstack([DISK] * channels) if channels else DISK
    np.testing.assert_allclose(fs.edge_map(layout(image.astype(dtype))), fs.edge_map(DISK), atol=1e-5)
    assert dice(fs.segment(layout(image.astype(dtype))).mask(), DISK) > 0.995


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1e-12, 0), (1, 1e12), (-255, 7)])
def test_brightness_scale_and_offset_do_not_matter(scale, offset):
    assert dice(fs.segment(DISK * float(scale) + offset).mask(), fs.segment(DISK).mask()) > 0.999


def test_an_edge_of_hue_alone_is_seen():
    assert dice(fs.segment(np.dstack([DISK, ~DISK, DISK & False])).mask(), DISK) > 0.99


@pytest.mark.parametrize("image", [np.zeros((20, 30)), np.full((20, 30, 3), (255, 0, 7), np.uint8)])
def test_a_blank_image_has_no_object(image):
    contour = fs.segment(image)
    assert (contour.status, contour.area, contour.perimeter) == ("no_object", 0, 0)
    np.testing.assert_array_equal(contour.mask(), np.zeros((20, 30), bool), strict=True)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("where", [(0, 0), (89, 129), (40, 7)])
def test_a_pixel_that_is_not_finite_is_passed_over_but_named_in_a_map(value, where):
    image = DISK.astype(float)
    image[where] = value
    np.testing.assert_array_equal(fs.segment(image).mask(), fs.segment(DISK).mask())
    with pytest.raises(ValueError, match=rf"feature holds {value} at \({where[0]}, {where[1]}\)"):
        fs.segment(DISK, feature=image)


@pytest.mark.parametrize("shape", [(1, 1), (50,), (3, 50, 50), (50, 50, 0), (2, 50, 50, 3)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"image (has shape|is 1 x 1)"):
        fs.segment(np.ones(shape))


@settings(max_examples=30)
@given(st.integers(64, 2000), generators, prompts)
def test_finds_a_10_px_object_anywhere(size, rng, prompt):
    truth = disk((size, size), rng.uniform(7, size - 8, 2), 5)
    assert dice_with(prompt, truth + rng.normal(0, 0.08, truth.shape), truth, rng) > 0.93


@given(generators, prompts)
def test_follows_the_frame_where_it_cuts_the_object(rng, prompt):
    truth = disk((140, 160), (rng.uniform(0, 20), rng.uniform(0, 160)), rng.uniform(25, 70))
    assert dice_with(prompt, truth + rng.normal(0, 0.1, truth.shape), truth, rng) > 0.98


@given(generators, prompts, st.sampled_from([1, -1]), st.sampled_from(["auto", "ridges", "lines"]))
def test_follows_the_middle_of_a_ring(rng, prompt, sign, feature):
    radius = rng.uniform(15, 60)
    distance = np.hypot(*(np.indices((160, 160)).T - rng.uniform(radius + 5, 155 - radius, 2)).T)
    image = sign * np.exp(-((distance - radius) ** 2) / 4) + rng.normal(0, 0.1, distance.shape)
    assert dice_with(prompt, image, distance < radius, rng, feature=feature) > 0.97


def test_the_feature_chooses_between_a_step_and_a_rim():
    distance = np.hypot(*(np.indices((150, 150)) - 74.5))
    image = noisy((distance < 28) + 0.6 * np.exp(-((distance - 52) ** 2) / 8), 0.03)
    assert dice(fs.segment(image, feature="ridges").mask(), distance < 52) > 0.97
    assert dice(fs.segment(image, feature="edges").mask(), distance < 28) > 0.97


def test_regions_tell_textures_of_one_brightness_apart():
    truth = disk((200, 200), (95, 110), 55)
    image = noisy(np.zeros(truth.shape), 1) * np.where(truth, 1, 0.2)
    assert dice(fs.segment(image, feature="regions").mask(), truth) > 0.9


TWO = disk((120, 200), (60, 80), 35), disk((120, 200), (85, 165), 20)


@pytest.mark.parametrize(
    "prompt", [{"point": (90, 170)}, {"box": (50, 130, 130.5, 999)}, {"point": [85, 165], "box": (0, 30, 120, 200)}]
)
def test_a_prompt_picks_the_lesser_object(prompt):
    assert dice(fs.segment(noisy(TWO[0] + 0.5 * TWO[1], 0.05), **prompt).mask(), TWO[1]) > 0.98


def test_the_runners_up_hold_the_other_reading():
    nucleus, cell = disk((120, 120), (56, 62), 18), disk((120, 120), (60, 60), 42)
    contour = fs.segment(noisy(nucleus + 0.6 * cell, 0.05), point=(56, 62))
    masks = [each.mask() for each in (contour, *contour.runners_up)]
    assert all(max(dice(mask, truth) for mask in masks) > 0.9 for truth in (nucleus, cell))
    assert {each.status for each in contour.runners_up} == {"unpolished"}
    confidences = [each.confidence for each in (contour, *contour.runners_up)]
    assert confidences == sorted(confidences, reverse=True)


def test_confidence_is_lower_where_there_is_nothing_definite():
    clouds = [ndimage.gaussian_filter(noisy(np.zeros((150, 150)), 1, seed), 7) for seed in range(10)]
    assert np.median([fs.segment(each, point=(70, 80)).confidence for each in clouds]) < 0.85
    assert fs.segment(DISK, point=(40, 80)).confidence > 0.95


def test_a_box_is_all_that_is_read():
    image = np.pad(noisy(DISK, 0.1), 100)
    expected = fs.segment(image, box=(110, 150, 170, 210)).points
    image[:85] = image[:, :125] = np.nan
    np.testing.assert_array_equal(fs.segment(image, box=(110, 150, 170, 210)).points, expected)


@given(st.integers(32, 300), generators, prompts, st.sampled_from(["auto", "lines"]), st.integers(0, 3))
def test_noise_has_no_object(size, rng, prompt, feature, kind):
    shape = size, size + 20
    image = rng.random((*shape, 3)) if kind == 0 else rng.poisson(0.5, shape) if kind == 1 else rng.normal(size=shape)
    image = image + np.arange(shape[1]) / 30 if kind == 3 else image
    arguments = cases.prompted("", prompt, image, disk(shape, (size / 2, size / 2), size / 4), rng).arguments
    contour = fs.segment(image, feature=feature, **arguments)
    assert (contour.status, len(contour.points), contour.confidence) == ("no_object", 0, 0)


def test_a_faint_object_in_heavy_noise_is_still_one():
    assert dice(fs.segment(noisy(DISK, 1.5)).mask(), DISK) > 0.9


def test_ellipses_are_outlined_to_a_tenth_of_a_pixel():
    distances, areas = accuracy.ellipse_errors(20, seed=1)
    assert distances.max() < 0.1
    assert abs(areas.mean()) < 0.005


def test_damaged_drawings():
    assert accuracy.outline_dice(30, seed=1).mean() > 0.96


@pytest.mark.parametrize("name", ["U64", "U_solid", "pacman", "pacman60", "room"])
def test_the_classic_drawings(name):
    path = cases.SETS.parent / f"drawings/{name}.png"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    truth = read_image(path.with_stem(f"{name}_mask")) > 0
    assert dice(fs.segment(read_image(path), feature="lines").mask(), truth) > 0.95


def test_a_small_drawing_on_a_large_page():
    outline = shapes.u_outline(60)
    page = np.pad(1 - shapes.draw(outline, 60), ((900, 500), (100, 1000)), constant_values=1)
    assert dice(fs.segment(page, feature="lines").mask()[900:960, 100:160], shapes.filled(outline, (60, 60))) > 0.95


def test_a_point_in_the_users_own_mesh_gets_its_cell():
    rows, columns = np.indices((160, 160))
    mesh = ndimage.gaussian_filter(((rows % 40 == 20) | (columns % 32 == 10)) * 1.0, 1)
    contour = fs.segment(np.zeros((160, 160, 3)), feature=mesh, point=(75, 85))
    assert dice(contour.mask(), (abs(rows - 80) <= 20) & (abs(columns - 90) <= 16)) > 0.93


@settings(max_examples=20)
@given(generators, prompts)
def test_the_ellipse_prior_restores_a_bite(rng, prompt):
    outline = scenes.ellipse((75, 75), (50, 32), rng.uniform(0, 7))
    truth = shapes.filled(outline)
    image = (truth & ~disk(truth.shape, rng.choice(outline), 18)) + rng.normal(0, 0.15, truth.shape)
    assert dice_with(prompt, image, truth, rng, prior="ellipse") > 0.98


@settings(max_examples=20)
@given(outlines(), generators, prompts, st.sampled_from([1, -1]))
def test_a_template_is_found_at_any_pose(outline, rng, prompt, winding):
    template = (outline @ (1, 1j) * rng.uniform(0.01, 9) * np.exp(1j * rng.uniform(0, 7)))[::winding]
    truth, prior = shapes.filled(outline), np.column_stack([template.real, template.imag])
    assert dice_with(prompt, truth + rng.normal(0, 0.6, truth.shape), truth, rng, prior=prior) > 0.95


def test_a_template_picks_its_own_object():
    truth = np.pad(shapes.filled(shapes.u_outline(110), (110, 110)), ((10, 10), (0, 110)))
    contour = fs.segment(noisy(truth | disk(truth.shape, (65, 150), 40), 0.1), prior=shapes.u_outline())
    assert dice(contour.mask(), truth) > 0.97


@pytest.mark.parametrize("method", ["tv", "diffusion"])
def test_denoising_changes_the_search_and_keeps_the_object(method):
    plain, denoised = fs.segment(noisy(DISK, 1)), fs.segment(noisy(DISK, 1), denoise=method)
    assert dice(denoised.mask(), DISK) > 0.95
    assert denoised.area != plain.area


@settings(max_examples=25)
@given(generators, prompts)
def test_mirrors_and_brightness_change_nothing(rng, prompt):
    case = cases.prompted("", prompt, *scenes.random_scene(rng, prompt != "none"), rng)
    mask = fs.segment(case.image, **case.arguments).mask()
    for change in invariance.flipped, invariance.transposed, invariance.rescaled:
        assert np.count_nonzero(change(case.image, **case.arguments) != mask) <= 0.02 * mask.sum()


@st.composite
def odd_calls(draw):
    rng, shape = draw(generators), (draw(st.integers(3, 120)), draw(st.integers(3, 120)))
    rows, columns = np.indices(shape)
    noise = rng.normal(size=shape)
    patterns = noise, noise > 2.5, ndimage.gaussian_filter(noise, 4) > 0, (rows // 5 + columns // 7) % 2, rows == 1
    corner = rng.integers(0, np.subtract(shape, 2))
    box = draw(st.sampled_from([None, (*corner, *rng.integers(corner + 3, np.add(shape, 1)))]))
    return patterns[draw(st.integers(0, 4))], {
        "box": box,
        "point": draw(st.sampled_from([None, tuple(rng.integers(*np.reshape(box or (0, 0, *shape), (2, 2))))])),
        "feature": draw(st.sampled_from(["auto", "edges", "ridges", "regions", "lines"])),
        "prior": draw(st.sampled_from([None, None, None, "ellipse", [(0, 0), (1, 0), (0, 3)]])),
        "denoise": draw(st.sampled_from([None, None, "tv", "diffusion"])),
        "effort": draw(st.integers(1, 3)),
    }


@settings(max_examples=200)
@given(odd_calls())
def test_any_outline_is_simple_and_obeys_its_prompts(call):
    image, arguments = call
    contour = fs.segment(image, **arguments)
    assert 0 <= contour.confidence <= 1
    assert (contour.status == "no_object") == (len(contour.points) == 0)
    top, left, bottom, right = arguments["box"] or (0, 0, *image.shape)
    assert ((np.add((top, left), -0.5) <= contour.points) & (contour.points <= np.add((bottom, right), -0.5))).all()
    assert not crosses_itself(contour.points)
    assert arguments["point"] is None or contour.status == "no_object" or contour.mask()[arguments["point"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"point": (120, 40)}, r"point \(120, 40\) lies outside the 90 x 130 image.*not \(x, y\)"),
        ({"point": (5, 5), "box": (20, 20, 60, 60)}, "outside the box"),
        ({"point": (1, 2, 3)}, r"must be \(row, column\)"),
        ({"point": (np.nan, 2)}, "point holds nan"),
        ({"point": "1,2"}, "point must be"),
        ({"box": (40, 80, 30, 30)}, "is empty"),
        ({"box": (100, 10, 120, 40)}, "covers under 3 x 3"),
        ({"feature": "colour"}, "feature must be one of"),
        ({"feature": np.ones((9, 9))}, "must have the image's shape"),
        ({"feature": np.full((90, 130), np.nan)}, "feature holds nan"),
        ({"prior": "circle"}, "prior must be one of"),
        ({"prior": [(0, 0), (1, 1), (2, 2)]}, "prior encloses next to nothing"),
        ({"denoise": True}, "denoise must be one of"),
        ({"effort": 4}, "effort must be from 1 to 3"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fs.segment(DISK, **arguments)


@given(generators, prompts)
def test_a_thin_rod_is_outlined_and_not_traced(rng, prompt):
    truth = shapes.filled(scenes.ellipse((100, 100), (80, rng.uniform(4, 12)), rng.uniform(0, 7)), (200, 200))
    assert dice_with(prompt, truth + rng.normal(0, 0.1, truth.shape), truth, rng) > 0.9


@given(generators, st.integers(1, 30), prompts)
def test_hot_pixels_do_not_hide_the_object(rng, count, prompt):
    image = (500 + 200 * DISK + rng.normal(0, 10, DISK.shape)).astype(np.uint16)
    image.flat[7 * rng.choice(image.size // 7, count)] = 65535
    assert dice_with(prompt, image, DISK, rng) > 0.97


def test_vignetting_is_no_object_and_hides_none():
    lighting = noisy(1 - np.square(np.indices((200, 300)).T - (100, 150)).sum(2).T / 65_000, 0.01)
    speck = disk(lighting.shape, (60, 220), 6)
    assert fs.segment(lighting).status == "no_object"
    assert dice(fs.segment(lighting + 0.3 * speck).mask(), speck) > 0.95


def test_an_object_in_a_long_strip():
    truth = disk((20, 8000), (10, 4000), 7)
    assert dice(fs.segment(truth).mask(), truth) > 0.95
