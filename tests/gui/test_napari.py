"""In a real window, with real mouse events. On Linux without a screen, run these under xvfb-run."""

import csv
import os
import sys
import time

import numpy as np
import pytest
import tifffile

import fastsnake as fs
from tests.files import write_dicom

if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    pytest.skip("there is no screen", allow_module_level=True)
# napari and Qt warn about each other.
pytestmark = pytest.mark.filterwarnings("ignore")

ROWS, COLUMNS = np.indices((120, 200))
NOISE = np.random.default_rng(0).normal(60, 8, (7, 120, 200))
STACK = NOISE + [
    100 * (np.hypot(ROWS - 50, COLUMNS - 40 - 4 * index) < 22) + 70 * (np.hypot(ROWS - 80, COLUMNS - 150) < 15)
    for index in range(7)
]


class Window:
    def __init__(self, viewer):
        self.viewer = viewer
        self.panel = viewer.window.add_plugin_dock_widget("fastsnake")[1]

    def settle(self):
        from qtpy.QtWidgets import QApplication

        deadline = time.monotonic() + 300
        while QApplication.processEvents() or self.panel.is_busy:
            assert time.monotonic() < deadline
            time.sleep(0.002)
        return self.panel["message"].value

    def press(self, button):
        self.panel[button].native.click()
        return self.settle()

    def drag(self, *pixels):
        """From the image's (row, column) to the next."""
        from qtpy.QtCore import QPoint, Qt
        from qtpy.QtTest import QTest

        canvas, camera, image = (
            self.viewer.window._qt_viewer.canvas.native,
            self.viewer.scene.camera,
            self.viewer.layers[0],
        )
        offsets = (np.array(pixels) * image.scale[-2:] + image.translate[-2:] - camera.center[-2:]) * camera.zoom
        spots = [QPoint(round(canvas.width() / 2 + x), round(canvas.height() / 2 + y)) for y, x in offsets]
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=spots[0])
        for spot in spots[1:]:
            QTest.mouseMove(canvas, spot)
            QTest.qWait(50)
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=spots[-1])
        return self.settle()

    @property
    def outlines(self):
        return self.viewer.layers["cells outlines"]

    def save(self, button, path, monkeypatch):
        monkeypatch.setattr("magicgui.widgets.show_file_dialog", lambda *_, **__: str(path))
        return self.press(button)


@pytest.fixture
def empty(tmp_path, monkeypatch):
    """A window for each test: on Mesa, napari can crash when it draws shapes after a layer of them has been removed."""
    monkeypatch.setenv("NAPARI_CONFIG", str(tmp_path / "settings.yaml"))
    viewer = pytest.importorskip("napari").Viewer()
    viewer.window.resize(1300, 750)
    yield Window(viewer)
    viewer.close()


@pytest.fixture
def window(empty):
    empty.viewer.add_image(STACK, name="cells", scale=(1, 0.5, 0.25), translate=(0, 7, -3), units=("pixel", "um", "um"))
    empty.viewer.dims.set_current_step(0, 2)
    empty.settle()
    return empty


def assert_circle(corners, centre, radius):
    assert np.abs(np.linalg.norm(corners - centre, axis=1) - radius).max() < 1


def test_a_click_and_a_box_each_give_a_shape(window):
    window.press("prompt")
    assert "um², confidence" in window.drag((55, 45))
    window.drag((58, 128), (80, 150), (102, 172))
    assert_circle(window.outlines.data[0], (2, 50, 48), 22)
    assert_circle(window.outlines.data[1], (2, 80, 150), 15)
    assert (window.outlines.shape_type, window.outlines.editable) == (["polygon"] * 2, True)
    kept = fs.Contour(window.outlines.data[0][:, 1:], (120, 200), "converged", 0)
    assert len(kept.points) < 50
    assert kept.area == pytest.approx(fs.segment(STACK[2], point=(55, 45)).area, rel=0.002)
    assert window.viewer.layers[-1].nshapes == 0
    canvas = window.viewer.screenshot(canvas_only=True, flash=False).astype(int)
    assert (canvas[..., 0] - canvas[..., 2] > 80).sum() > 300  # the red outline


@pytest.mark.parametrize("kind", ["ellipse", "rectangle", "polygon"])
def test_a_shape_drawn_in_a_layer_of_its_own_is_refined(window, kind):
    corners = fs.circle((80, 150), 19, 7) if kind == "polygon" else fs.box(63, 133, 98, 168)
    drawn = window.viewer.add_shapes(corners * (0.5, 0.25) + (7, -3), shape_type=kind)
    assert "Converged" in window.press("refine")
    assert_circle(window.outlines.data[0], (2, 80, 150), 15)
    assert drawn.nshapes == 1


def test_an_edited_outline_is_refined_in_place(window):
    window.press("prompt")
    window.drag((80, 150))
    window.outlines.data = [window.outlines.data[0] + (0, 3, 2)]
    window.press("refine")
    assert list(window.outlines.features["object"]) == [1]
    assert_circle(window.outlines.data[0], (2, 80, 150), 15)


def test_an_outline_is_carried_both_ways_and_saved(window, tmp_path, monkeypatch):
    window.press("prompt")
    window.drag((50, 48))
    assert [window.press("carry") for _ in range(2)] == ["Added 6 outlines.", "Nothing was found."]
    assert sorted(corners[0, 0] for corners in window.outlines.data) == list(range(7))
    for corners in window.outlines.data:
        assert_circle(corners, (corners[0, 0], 50, 40 + 4 * corners[0, 0]), 22)

    window.viewer.layers["cells"].scale = (1, 1, 0.5)  # calibrated afterwards
    window.save("measure", tmp_path / "table.csv", monkeypatch)
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [(row["frame"], row["unit"]) for row in rows] == [(str(index), "um") for index in range(7)]
    assert float(rows[3]["area"]) == pytest.approx(np.pi * 22**2 / 2, rel=0.02)
    window.save("save", tmp_path / "set.zip", monkeypatch)
    assert [each.frame for each in fs.read_outlines(tmp_path / "set.zip")] == [{"frame": index} for index in range(7)]
    window.save("save", tmp_path / "masks.tif", monkeypatch)
    assert tifffile.imread(tmp_path / "masks.tif").shape == STACK.shape
    assert "would hold one frame" in window.save("save", tmp_path / "a.svg", monkeypatch)


def test_a_shape_keeps_its_hole_its_name_and_its_class(empty, tmp_path, monkeypatch):
    radii = np.hypot(ROWS - 60, COLUMNS - 100)
    empty.viewer.add_image(200.0 * ((radii > 20) & (radii < 40)), name="cells")
    outer, inner = fs.circle((60, 100), 42, 30), fs.circle((60, 100), 18, 20)
    path = np.concatenate([outer, outer[:1], inner, inner[:1]])
    empty.viewer.add_shapes(path, shape_type="polygon", features={"name": ["wall"], "class": ["heart"]})
    assert "Converged" in empty.press("refine")
    empty.save("save", tmp_path / "a.geojson", monkeypatch)
    (outline,) = fs.read_outlines(tmp_path / "a.geojson")
    assert (outline.name, outline.classification, len(outline.rings)) == ("wall", "heart", 2)
    assert outline.on(radii).area == pytest.approx(np.pi * (40**2 - 20**2), rel=0.01)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ({"scale": (500, 0.5), "units": ("nm", "um")}, (0.5, 0.5, "um")),
        ({"affine": [[0, 2, 5], [2, 0, 1], [0, 0, 1]], "scale": (1, 0.25), "units": "mm"}, (2, 0.5, "mm")),
        ({"rotate": 30, "scale": (3, 2), "units": "angstrom"}, (3, 2, "angstrom")),
        ({"shear": [0.5], "units": "mm"}, (1, 1, "px")),
    ],
)
def test_a_layers_pixel_size(transform, expected):
    from fastsnake.napari.slices import Slice

    layer = pytest.importorskip("napari").layers.Image(STACK[0], **transform)
    assert Slice(layer, (0, 1), ()).pixel_size == fs.PixelSize(*expected)


def test_a_click_lands_right_among_layers_of_different_units(empty):
    empty.viewer.add_image(STACK[0], name="other", scale=(500, 500), units="nm")
    empty.panel["image"].value = empty.viewer.add_image(STACK[0], name="cells", scale=(0.5, 0.5), units="um")
    empty.settle()
    empty.press("prompt")
    assert "um²" in empty.drag((80, 150))
    assert_circle(empty.outlines.data[0], (80, 150), 15)


def test_mistakes_are_explained_in_the_panel(window):
    assert "select a shape" in window.press("refine")
    window.press("prompt")
    assert "outside" in window.drag((-3, 20))


def test_dicom_opens_with_its_scale(empty, tmp_path):
    assert "Open an image" in empty.press("carry")
    write_dicom(tmp_path / "a.dcm", np.int16(STACK[0]), PixelSpacing=[0.5, 0.25], RescaleSlope=1, RescaleIntercept=-9)
    (layer,) = empty.viewer.open(tmp_path / "a.dcm", plugin="fastsnake")
    assert (layer.scale.tolist(), str(layer.units[0])) == ([0.5, 0.25], "millimeter")
    np.testing.assert_array_equal(layer.data, np.int16(STACK[0]) - 9)
