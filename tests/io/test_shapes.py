"""Holes, pieces, names and classes, through every format; and masks as people paint them."""

import dataclasses
import io
import json
from pathlib import Path

import numpy as np
import pytest
import resvg_py
import roifile
from PIL import Image
from scipy import ndimage

import fastsnake as fs
from fastsnake.contour import as_drawn
from tests.files import run, table

pytestmark = pytest.mark.usefixtures("here")
ROWS, COLUMNS = np.indices(SHAPE := (120, 160))
RADII = np.hypot(ROWS - 60, COLUMNS - 60)
RING = (RADII >= 40) & (RADII < 50)
RINGS = [fs.circle((60, 60), 50.2), fs.circle((60, 60), 40.2), fs.circle((60, 60), 9.2), fs.circle((30, 135), 12.2)]
WHOLE = dataclasses.replace(as_drawn(RINGS, SHAPE), name='=é, "5%"', classification="Tumor: Positive")


def areas(path, **options):
    return {each.label: round(each.on(RING).area) for each in fs.read_outlines(path, **options)}


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.geojson", "a.roi", "a.zip"])
def test_a_shape_comes_back_whole(name):
    fs.save(name, WHOLE)
    (outline,) = fs.read_outlines(name)
    back = outline.on(RING)
    assert (len(back.rings), back.name, back.classification) == (4, WHOLE.name, WHOLE.classification)
    np.testing.assert_array_equal(back.mask(), WHOLE.mask())
    assert b",=" not in Path(name).read_bytes().replace(b'"', b"") or name != "a.csv"


def test_masks_and_pictures_show_every_ring():
    for name in "a.tif", "mask.png", "a.npy":
        fs.save(name, WHOLE)
        np.testing.assert_array_equal(fs.read_image(name) > 0, WHOLE.mask())
    fs.save("a.svg", WHOLE)
    svg = Path("a.svg").read_text().replace('fill="none"', 'fill="black"').replace("stroke=", "data-was=")
    drawn = np.asarray(Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg)))))[..., 3] > 127
    assert (drawn != WHOLE.mask()).sum() < 0.1 * WHOLE.perimeter
    fs.save("a.png", WHOLE, 0 * RING)
    assert ndimage.label(fs.read_image("a.png")[..., 0] > 0, np.ones((3, 3)))[1] == 4


def test_a_ring_mask_is_measured_as_it_is_by_every_route():
    Image.fromarray(image := np.uint8(200 * RING)).save("ring.png")
    sizes = fs.measure(fs.read_outlines("ring.png")[0].on(image), image)
    assert (sizes.area, sizes.mean_intensity) == (pytest.approx(RING.sum()), 200)
    for command in "segment ring.png --labels ring.png --json", "refine ring.png --start ring.png --json":
        (row,) = json.loads(run(command).stdout)
        assert (row["area"], row["mean_intensity"]) == pytest.approx((RING.sum(), 200), rel=0.005)


def square(low, high):
    return [[low, low], [high, low], [high, high], [low, high], [low, low]]


def test_geojson_holes_and_parts_that_overlap():
    Path("a.json").write_text(json.dumps({"type": "Polygon", "coordinates": [square(10, 90), square(30, 70)]}))
    assert areas("a.json") == {None: 4800}
    Path("a.json").write_text(json.dumps({"type": "MultiPolygon", "coordinates": [[square(0, 20)], [square(10, 30)]]}))
    assert areas("a.json") == {None: 700}


@pytest.mark.parametrize("classification", [{"name": "Tumor"}, {"names": ["Tumor", "Positive"]}])
def test_a_qupath_annotation_keeps_its_name_and_class(classification):
    np.save("a.npy", [RADII < 40] * 2)
    geometry = {"type": "Polygon", "coordinates": [(fs.circle((60, 60), 43) + 0.5).tolist()]}
    properties = {"objectType": "annotation", "name": "left", "classification": classification | {"color": [1, 2, 3]}}
    Path("a.geojson").write_text(json.dumps({"type": "Feature", "geometry": geometry, "properties": properties}))
    for command in "refine a.npy --frame 0 --start", "segment a.npy --frame 0 --box", "track a.npy --start":
        run(f"{command} a.geojson -o b.geojson --table {command[0]}.csv --overwrite")
        written = json.loads(Path("b.geojson").read_text())["features"][-1]["properties"]
        assert (written["name"], written["classification"]) == ("left", classification)
        assert [table(f"{command[0]}.csv")[-1][key][:5] for key in ("name", "class")] == ["left", "Tumor"]


def test_a_spline_and_a_composite_of_curves():
    roi = roifile.ImagejRoi.frompoints(fs.circle((60, 60), 40, 6))
    roi.roitype, roi.options = roifile.ROI_TYPE.POLYGON, roi.options | roifile.ROI_OPTIONS.SPLINE_FIT
    roi.tofile("spline.roi")
    assert fs.read_outlines("spline.roi")[0].on(RING).area == pytest.approx(5005, rel=0.003)
    roi.roitype = roifile.ROI_TYPE.POLYLINE
    roi.tofile("line.roi")
    points = fs.read_outlines("line.roi")[0].points
    np.testing.assert_allclose(points[::32], fs.circle((60, 60), 40, 6)[:, ::-1], atol=1e-4)
    assert np.abs(np.hypot(*(points[32:-32] - 60).T) - 40).max() < 0.7
    # A parabola's segment has two thirds of its triangle.
    path = np.float32([0, 10, 10, 2, 40, 70, 70, 10, 4])
    roifile.ImagejRoi(roitype=roifile.ROI_TYPE.RECT, multi_coordinates=path, shape_roi_size=len(path)).tofile(
        "bent.roi"
    )
    assert fs.read_outlines("bent.roi")[0].on(RING).area == pytest.approx(1200, rel=0.002)


@pytest.mark.parametrize("heading", ["label", "Label", "object", "id", "polygon_id", "ROI", "name"])
def test_a_column_parts_polygons(heading):
    rows = [
        f"{label},{row},{column}"
        for label, corner in ((3, 0), (8, 50))
        for row, column in square(corner, corner + label)
    ]
    Path("a.csv").write_text("\n".join([f"{heading},row,col", *rows]))
    assert [each.on(RING).area for each in fs.read_outlines("a.csv")] == [9, 64]
    Path("a.csv").write_text("id,row,col\n1,0,0\n2,0,4\n3,4,4\n")
    assert areas("a.csv") == {None: 8}


def test_a_name_may_be_given_once_and_a_total_is_no_point():
    Path("a.csv").write_text("name;label;x;y\nLeft;1;0;0\n;1;4;0\nLEFT;1;4;4\nTotal;3;8;4\n")
    assert [(each.name, each.on(RING).area) for each in fs.read_outlines("a.csv")] == [("Left", 8)]


def test_napari_and_cellpose():
    Path("points.csv").write_text("index,axis-0,axis-1,axis-2\n0.0,2.0,10.5,20.0\n1.0,2.0,30.0,40.0\n2.0,4.0,5.0,6.0\n")
    assert [(each.kind, each.frame, each.points.tolist()) for each in fs.read_outlines("points.csv")] == [
        ("points", {"frame": 2}, [[10.5, 20], [30, 40]]),
        ("points", {"frame": 4}, [[5, 6]]),
    ]
    shapes = {
        "rectangle": square(0, 10)[:4],
        "ellipse": square(0, 20)[:4],
        "path": square(0, 5)[:3],
        "polygon": square(0, 9) + square(3, 6),
    }
    rows = [
        f"{index},{kind},{at},{y},{x}" for index, kind in enumerate(shapes) for at, (y, x) in enumerate(shapes[kind])
    ]
    Path("shapes.csv").write_text("\n".join(["index,shape-type,vertex-index,axis-0,axis-1", *rows]))
    assert [round(each.on(RING).area) for each in fs.read_outlines("shapes.csv")] == [100, 314, 0, 72]
    Path("a_cp_outlines.txt").write_text("1,2,11,2,11,7,1,7\n\n20,20,30,20,30,30\n")
    assert (areas("a_cp_outlines.txt"), fs.read_outlines("a_cp_outlines.txt")[0].points[1].tolist()) == (
        {1: 50, 3: 50},
        [2, 11],
    )


CORNER = (ROWS < 60) & (COLUMNS < 70)  # which holds a quarter of the border


@pytest.mark.parametrize(
    ("inside", "outside", "name"), [(1, 2, "2"), (0, 255, "255"), ((200, 0, 0), (255, 255, 255), "white")]
)
def test_a_mask_asks_which_value_is_the_background(inside, outside, name):
    for mask in RADII < 30, CORNER:
        Image.fromarray(np.uint8([outside, inside])[mask * 1]).save("a.png")
        assert [*areas("a.png", background=name).values()] == [mask.sum()]
        if mask is not CORNER:
            assert [*areas("a.png").values()] == [mask.sum()]
    result = run("segment a.png --labels a.png")
    assert (result.exit_code, "--background" in result.stderr) == (2, True)
    (row,) = json.loads(run(f"segment a.png --labels a.png --background {name} --json").stdout)
    assert row["area"] == pytest.approx(CORNER.sum(), rel=0.01)


def test_white_on_black_needs_no_option_and_a_lone_label_keeps_its_value():
    for value, label in (255, None), (7, 7):
        Image.fromarray(np.uint8(value * CORNER)).save("a.png")
        assert areas("a.png") == {label: CORNER.sum()}


@pytest.mark.parametrize("blur", [0, 0.7])
def test_paints_that_touch_on_a_clear_layer_are_two_objects(blur):
    red, green = (RADII < 30) & (COLUMNS < 60), (RADII < 30) & (COLUMNS >= 60)
    layer = ndimage.gaussian_filter(
        np.dstack([255.0 * red, 255.0 * green, 0 * red, 255.0 * (red | green)]), (blur, blur, 0)
    )
    layer[..., :3] *= 255 / layer[..., 3:].clip(1e-9)
    Image.fromarray(np.uint8(layer.round().clip(0, 255))).save("a.png")
    assert sorted(areas("a.png").values()) == pytest.approx([red.sum(), green.sum()], rel=0.01)


@pytest.mark.parametrize("ground", [0, 255])
def test_a_mask_with_clear_margins_or_with_its_object_erased(ground):
    grey, alpha = np.where(RADII < 30, 255 - ground, ground), 255 * (COLUMNS < 140)
    Image.fromarray(np.uint8(np.dstack([grey, alpha]))).save("a.png")
    Image.fromarray(np.uint8(np.dstack([grey, 255 * (RADII >= 30)]))).save("b.png")
    for found in areas("a.png"), areas("a.png", background=ground), areas("b.png"):
        assert [*found.values()] == [(RADII < 30).sum()]


def test_no_data_in_a_mask_is_background():
    np.save("a.npy", np.where(RING, 3, np.where(ROWS < 60, np.nan, -9999)))
    assert areas("a.npy") == {3: RING.sum()}
    assert len(fs.refine(RING, np.where(RING, 1, np.nan)).rings) == 2


@pytest.mark.parametrize("has_palette", [True, False])
def test_the_rims_of_a_pascal_voc_mask_are_no_objects(has_palette):
    labels = np.uint8((RADII < 30) + 2 * (np.hypot(ROWS - 60, COLUMNS - 125) < 20))
    picture = Image.fromarray(
        np.where(ndimage.binary_dilation(labels, iterations=4) & (labels == 0), np.uint8(255), labels)
    )
    if has_palette:
        picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [9] * 3 * 252 + [224, 224, 192])
    picture.save("a.png")
    assert areas("a.png") == {1: (labels == 1).sum(), 2: (labels == 2).sum()}
    Image.fromarray(np.uint8(255 * (RADII < 50) - 254 * (RADII < 15))).save("b.png")
    assert [*areas("b.png")] == [1, 255]
