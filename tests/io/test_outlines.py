import dataclasses
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
import roifile
import shapely
from PIL import Image

import fastsnake as fs
from tests.files import SAMPLES, imagej, needs_samples

SHAPE = 60, 90
RING = fs.Contour(fs.ellipse((25.3, 50.6), (14, 27), 20), SHAPE, fs.Status.CONVERGED, 7, confidence=0.5)
SMALL = fs.Contour(fs.circle((50, 10), 6.1)[::-1], SHAPE, fs.Status.ITERATION_LIMIT, 3, uncertainty=np.ones(100))
LINE = fs.Contour(fs.line((5, 3), (5, 40), 9), SHAPE, fs.Status.CONVERGED, 1, closed=False)
NOTHING = fs.Contour(np.empty((0, 2)), SHAPE, fs.Status.NO_OBJECT, 0)
IMAGE = RING.mask() * 100.0


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same_points(found, expected):
    assert min(np.abs(found - each).max() for each in (expected, expected[::-1])) < 1e-4


@pytest.mark.parametrize("name", ["a.csv", "a.JSON", "a.geojson", "a.zip", "a.roi"])
@pytest.mark.parametrize("contours", [[RING], [LINE], [RING, NOTHING, SMALL, LINE]], ids=["closed", "open", "several"])
def test_round_trips(name, contours):
    if name == "a.roi" and len(contours) > 1:
        with pytest.raises(ValueError, match=r"use \.zip"):
            fs.save(name, contours)
        return
    fs.save(name, contours, IMAGE)
    outlines = [each for each in fs.read_outlines(name) if len(each.points)]
    for outline, contour in zip(outlines, [each for each in contours if each is not NOTHING], strict=True):
        assert_same_points(outline.points, contour.points)
        assert outline.closed == (contour.closed or name == "a.csv")


def test_json_brings_back_the_whole_result():
    contour = fs.refine(IMAGE, RING, sigma=1.5, alpha=np.zeros(100), force=IMAGE)
    fs.save("a.json", contour)
    back = fs.read_outlines("a.json")[0].contour
    for field in dataclasses.fields(contour):
        np.testing.assert_array_equal(getattr(back, field.name), getattr(contour, field.name))
    assert back.settings == contour.settings
    assert [back.settings[key] for key in ("function", "sigma", "force")] == [
        "refine",
        1.5,
        "an array of shape (60, 90)",
    ]


def test_json_of_version_1_opens_and_a_later_one_is_refused():
    text = Path(__file__).with_name("version_1.json").read_text()
    Path("a.json").write_text(text)
    (outline,) = fs.read_outlines("a.json")
    assert (outline.label, outline.name, outline.frame, outline.contour.area) == (4, "left", {"T": 2, "Z": 0}, 6.25)
    Path("a.json").write_text(text.replace('"version": 1', '"version": 3'))
    with pytest.raises(ValueError, match="upgrade"):
        fs.read_outlines("a.json")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a_mask.png", {0, 255}),
        ("labels2.png", {0, 1, 2}),
        ("a.tif", {0, 1, 2}),
        ("masks.tiff", {0, 255}),
        ("a.npy", {0, 1, 2}),
    ],
)
def test_masks_and_labels(name, values):
    fs.save(name, [RING, SMALL])
    image = fs.read_image(name)
    assert set(image.ravel()) == values
    np.testing.assert_array_equal(image > 0, RING.mask() | SMALL.mask())
    for outline, contour in zip(fs.read_outlines(name), (RING, SMALL), strict=True):
        assert fs.measure(outline.contour)[:2] == pytest.approx(fs.measure(contour)[:2], rel=0.05)
        assert outline.points.mean(0) == pytest.approx(contour.points.mean(0), abs=0.15)


def test_a_label_image_keeps_the_pixel_size():
    fs.save("a.tif", RING, pixel_size="2x0.5um")
    assert fs.read_plane("a.tif").pixel_size == fs.PixelSize(2, 0.5, "um")


@pytest.mark.parametrize(
    "paint",
    [
        lambda mask: ~mask,
        lambda mask: np.dstack([mask, 0 * mask, 0 * mask]),
        lambda mask: np.dstack([0 * mask] * 3 + [mask]),
    ],
)
def test_masks_as_people_paint_them(paint):
    Image.fromarray(np.uint8(paint(RING.mask())) * 255).save("a.png")
    assert fs.read_outlines("a.png")[0].contour.area == pytest.approx(RING.area, rel=0.01)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.gif"])
def test_a_palettes_indices_are_the_labels(name):
    picture = Image.fromarray(np.uint8(17 * RING.mask() + 5 * SMALL.mask()))
    picture.putpalette(np.random.default_rng(0).bytes(768))
    picture.save(name, optimize=False)
    assert [each.label for each in fs.read_outlines(name)] == [5, 17]


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.geojson", "a.zip", "a.tif"])
def test_labels_come_back(name):
    fs.save(name, fs.Contours((RING, SMALL), (5, 300), SHAPE))
    outlines = fs.read_outlines(name)
    assert [each.label for each in outlines] == [5, 300]
    assert fs.measure(outlines[0].on(IMAGE), IMAGE).mean_intensity == pytest.approx(100, abs=1)


def test_black_is_the_background_whatever_its_index():
    picture = Image.fromarray(np.uint8(np.indices(SHAPE)[1] >= 30))
    picture.putpalette([255, 0, 0, 0, 0, 0])
    picture.save("a.png")
    assert fs.read_outlines("a.png")[0].points[:, 1].max() < 31


def test_geojson_is_valid_and_counts_from_the_corner():
    fs.save("a.geojson", [RING, SMALL], IMAGE, pixel_size="2um")
    rows, columns = np.indices(SHAPE) + 0.5
    for feature in json.loads(Path("a.geojson").read_text())["features"]:
        polygon = shapely.from_geojson(json.dumps(feature))
        assert (polygon.is_valid, polygon.exterior.is_ccw) == (True, True)
        assert feature["properties"]["measurements"]["Area um^2"] == pytest.approx(4 * polygon.area, rel=1e-4)
    np.testing.assert_array_equal(
        shapely.contains_xy(shapely.from_geojson(Path("a.geojson").read_text()).geoms[0], columns, rows), RING.mask()
    )


def test_geojson_as_qupath_writes_it():
    square, hole = [[0, 0], [4, 0], [4, 2], [0, 2], [0, 0]], [[1, 1], [2, 1], [1, 1.5], [1, 1]]
    geometries = [
        {"type": "MultiPolygon", "coordinates": [[square, hole]], "plane": {"c": -1, "z": 3, "t": 0}},
        {"type": "MultiPoint", "coordinates": [[2.5, 0.5], [3.5, 1.5, 9]]},
        None,
    ]
    Path("a.json").write_text(
        json.dumps([{"type": "Feature", "geometry": each, "properties": {"name": "x"}} for each in geometries])
    )
    first, clicks = fs.read_outlines("a.json")
    assert (first.name, first.frame, sorted(first.points.tolist())) == (
        "x",
        {"Z": 3, "T": 0},
        sorted(fs.box(0, 0, 2, 4).tolist()),
    )
    assert (clicks.kind, clicks.points.tolist()) == ("points", [[0, 2], [1, 3]])


def test_svg_lies_on_its_pixels_and_names_stay_text():
    box = fs.Contour(fs.box(10, 20, 30, 70), SHAPE, fs.Status.CONVERGED, 0)
    fs.save("a.svg", box, fs.Plane(box.mask(), box.mask(), path=Path("<script>&\x01.png")))
    text = Path("a.svg").read_text()
    assert ElementTree.fromstring(text).findtext("{*}title") == "<script>&\ufffd.png"
    # Filled in black, the outline should hide the white box exactly.
    for fill, expected in ("none", box.mask()), ("black", False):
        svg = text.replace('fill="none"', f'fill="{fill}"').replace("stroke=", "data-was=")
        drawn = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg))))
        np.testing.assert_array_equal(np.asarray(drawn.convert("L")) > 20, expected)


def test_imagej_itself_agrees():
    framed = dataclasses.replace(
        RING, other_rings=(fs.circle((25, 50), 8.2), SMALL.points), name="né", classification="x"
    )
    for name, contour in ("ring", RING), ("line", LINE), ("framed", framed):
        fs.save(f"{name}.roi", contour)
    names = "ring", "line", "framed", "oval", "rounded", "holed", "spline"
    program = """
        RoiEncoder.save(new OvalRoi(10.5, 4.25, 31.0, 20.0), "oval.roi");
        RoiEncoder.save(new Roi(5, 6, 40, 30, 18), "rounded.roi");
        RoiEncoder.save(new ShapeRoi(new Roi(5, 6, 40, 30)).not(new ShapeRoi(new Roi(9, 9, 5, 5))), "holed.roi");
        var spline = new PolygonRoi(new float[] {10, 20, 75, 60, 15}, new float[] {10, 6, 20, 50, 40}, Roi.POLYGON);
        spline.fitSpline();
        RoiEncoder.save(spline, "spline.roi");
        for (String name : names) {
            for (var point : RoiDecoder.open(name + ".roi").getContainedPoints())
                System.out.print(point.y + " " + point.x + " ");
            System.out.println();
        }"""
    lines = imagej(program, *names)
    masks = dict(zip(names, np.zeros((len(names), *SHAPE), bool), strict=True))
    for name, line in zip(names, lines, strict=True):
        masks[name][tuple(np.int_(line.split()).reshape(-1, 2).T)] = True
    np.testing.assert_array_equal(masks["ring"], RING.mask())
    assert np.argwhere(masks["line"]).tolist() == [[5, column] for column in range(3, 41)]
    for name, unlike in (
        ("oval", 25),
        ("rounded", 8),
        ("holed", 0),
        ("spline", 8),
        ("framed", 0),
    ):  # ImageJ fills an oval by its whole bounds
        (outline,) = fs.read_outlines(f"{name}.roi")
        assert (outline.on(IMAGE).mask() != masks[name]).sum() <= unlike


def test_a_roi_knows_its_place_in_a_stack():
    for frame, expected in ({"frame": 4}, (5, 0, 0)), ({"T": 1, "Z": 2}, (0, 2, 3)):
        fs.save("a.roi", RING, fs.Plane(IMAGE, IMAGE, frame=frame), overwrite=True)
        roi = roifile.roiread("a.roi")
        assert ((roi.position, roi.t_position, roi.z_position), fs.read_outlines("a.roi")[0].frame) == (expected, frame)


@needs_samples
def test_sample_rois():
    found = {path.stem: fs.read_outlines(path) for path in SAMPLES.glob("roi/*")}
    assert [each.kind for each in found.pop("RoiSet")] == ["points", "area", "line", "line", "area", "other", "points"]
    assert (found.pop("point")[0].points.tolist(), found.pop("polyline")[0].points[0].tolist()) == (
        [[77.25, 68]],
        [50, 61],
    )
    assert all([each.kind for each in outlines] == ["area"] for outlines in found.values())
    assert found["made_polygon_subpixel"][0].points.mean(0) == pytest.approx((60, 79.75))
    assert found["rectangle"][0].points.tolist() == fs.box(19, 43, 55, 86).tolist()
    assert np.ptp(found["oval"][0].points, axis=0) == pytest.approx((37, 34))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffRow;Col\r\n1,5;2\r\n;\r\n3;4\r\n",
        "My outline as x and y\n\n X , Y \n2, 1.5\n\n4, 3\n",
        'index\t"y (px)"\t"x (px)"\tnote\n1\t1.5\t2\ta\n2\t3\t4\t\n',
        'row,column\n"1.5",2,\n3,4,\n',
        'x,y\n2,"1,5"\n4,3\n',
        "# x   y\n2   1.5\n4   3",
        "sep=;\nx;y\n2;1,5\n4;3",
    ],
)
def test_tables_as_people_save_them(text):
    Path("start.CSV").write_bytes(text.encode())
    assert fs.read_outlines("start.CSV")[0].points.tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "1,2\n3,4\n", "no header says"),
        ("a.csv", "x (um),y (um)\n3,4\n", "in pixels"),
        ("a.csv", "row,col\n1,nan\n", "line 2 holds a number that is not finite"),
        ("a.csv", "row,col\n1,5,2,5\n", "line 2 has more cells"),
        ("a.csv", 'x,y\n2,"1,500"\n', "line 2 lacks a number"),
        ("a.csv", "row,col\n1,2\n3\n", "line 3 lacks a number"),
        pytest.param("a.csv", "x,y\n" + "1,2\n" * (2**20 + 1), "over 1,048,576 points", id="too long"),
        ("a.csv", " ,Area,X,Y\n1,0,2,3\n", "ImageJ's Results"),
        ("a.csv", "x,y,z\n1,2,0.5\n", "not the number of a frame"),
        ("a.json", '{"a": 1}', "neither GeoJSON"),
        ("a.json", '{"type": "Point", "coordinates": [1, NaN]}', "finite"),
        pytest.param("a.json", "[" * 100_000, "damaged", id="too deep"),
        ("a.roi", "text", "not an ImageJ ROI"),
        ("a.zip", "text", "damaged"),
    ],
)
def test_unclear_files_are_refused(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(ValueError, match=message):
        fs.read_outlines(name)


@pytest.mark.parametrize(
    "run", [lambda **more: fs.refine(IMAGE, fs.circle((25, 50), 22), **more), lambda **more: fs.segment(IMAGE, **more)]
)
def test_the_animation_ends_on_the_result(run):
    with pytest.raises(ValueError, match="history=True"):
        fs.save("a.gif", run(), IMAGE)
    fs.save("a.gif", contour := run(history=True), IMAGE)
    np.testing.assert_array_equal(contour.points, run().points)
    fs.save("a.png", contour, IMAGE)
    with Image.open("a.gif") as animation:
        assert animation.n_frames > 2
        animation.seek(animation.n_frames - 1)
        assert np.abs(np.asarray(animation.convert("RGB"), int) - fs.read_image("a.png")).max() < 5


def test_nothing_is_lost():
    fs.save("a.png", RING, IMAGE)
    fs.save("a.png", RING, IMAGE)
    with pytest.raises(FileExistsError, match="overwrite"):
        fs.save("a.png", SMALL, IMAGE)
    plane = fs.read_plane("a.png")
    with pytest.raises(ValueError, match="the image itself"):
        fs.save("./a.png", fs.segment(plane), plane, overwrite=True)
    with pytest.raises(ValueError, match="no empty ROI"):
        fs.save("a.roi", NOTHING)
    assert [path.name for path in Path().iterdir()] == ["a.png"]
