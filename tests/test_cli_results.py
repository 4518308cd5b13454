"""From people's files to tables and outlines."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import roifile
import tifffile
from PIL import Image
from typer.testing import CliRunner

import fastsnake as fs
from fastsnake.cli import app
from fastsnake.io.saving import FORMATS
from fastsnake.names import FORMAT_NAMES
from tests.files import PERSON, names_in, run, table, write_dicom

CENTRES = (30, 30), (45, 85)
LABELS = sum(
    label * (np.hypot(*(np.indices((80, 120)).T - centre).T) < radius)
    for label, centre, radius in zip((3, 8), CENTRES, (12, 20), strict=True)
).astype(np.uint8)
CELLS = 20 * LABELS + 10


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(CELLS).save("cells.png")


def test_dicom_to_every_format_with_its_unit_and_without_its_patient():
    write_dicom("IM1", np.int16(CELLS), PixelSpacing=[0.5, 0.25], RescaleSlope=2, RescaleIntercept=-1024)
    result = run("segment", "IM1", "-o", "out", "-f", ",".join(FORMAT_NAMES), "--json", "--effort", "1")
    (row,) = json.loads(result.stdout)
    assert (row["area"], row["major_axis"], row["minor_axis"]) == pytest.approx((50 * np.pi, 20, 10), rel=0.02)
    assert (row["unit"], row["mean_intensity"]) == ("mm", pytest.approx(2 * 170 - 1024, abs=5))
    assert float(table("out/measurements.csv")[0]["area"]) == pytest.approx(row["area"])
    assert json.loads(Path("out/IM1_contour.json").read_text())["settings"]["effort"] == 1
    assert len(names_in("out")) == len(FORMATS) == len(row["outputs"]) + 1
    everything = (
        b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file()) + result.output.encode()
    )
    assert not any(secret.encode(code) in everything for secret in PERSON.values() for code in ("ascii", "utf-16-be"))
    (row,) = json.loads(run("segment", "IM1", "--pixel-size", "10um", "-o", "a.svg", "--json").stdout)
    assert (row["minor_axis"], row["unit"]) == (pytest.approx(400, rel=0.02), "um")


def test_a_blank_image_in_every_format():
    Image.fromarray(0 * CELLS).save("blank.png")
    result = run("segment", "blank.png", "-o", "out", "-f", ",".join(FORMAT_NAMES))
    assert (result.exit_code, len(names_in("out")), "no ROI" in result.stderr) == (0, len(FORMATS) - 1, True)
    assert table("out/measurements.csv")[0]["status"] == "no_object"


def test_a_stack_needs_a_choice():
    tifffile.imwrite("a.ome.tif", np.array([[0 * CELLS, CELLS]] * 3), metadata={"axes": "ZCYX"})
    result = run("segment", "a.ome.tif")
    assert (result.exit_code, "3 slices (Z), 2 channels (C)" in result.stderr) == (1, True)
    assert "converged" in run("segment", "a.ome.tif", "--frame", "2", "--channel", "1").stdout
    assert Path("a_frame2_channel1_contour.csv").exists()
    blank = "segment", "a.ome.tif", "--frame", "2", "--channel", "0", "-o", "a.roi"
    assert ([run(*blank, *more).exit_code for more in ([], ["--strict"])], Path("a.roi").exists()) == ([0, 3], False)


@pytest.mark.parametrize(
    ("arguments", "objects"),
    [
        ("segment --point 30,30 --point 45,85", ["1", "2"]),
        ("segment --point clicks.csv", ["1", "2"]),
        ("segment --point mixed.zip", ["1", "2"]),
        ("segment --box boxes.csv --point clicks.csv", ["1", "2"]),
        ("segment --box mixed.zip", ["1", "2"]),
        ("segment --labels {name}_labels.tif", ["3", "8"]),
        ("refine --start mixed.zip", ["1", "2"]),
        ("refine --start cells_labels.tif", ["3", "8"]),
    ],
)
def test_several_objects(arguments, objects):
    Path("clicks.csv").write_text("X;Y\n30;30\n85;45\n")
    Path("boxes.csv").write_text("top,left,bottom,right\n14,14,46,46\n21,61,69,109\n")
    tifffile.imwrite("cells_labels.tif", LABELS)
    rois = [
        roifile.ImagejRoi.frompoints(fs.circle(centre[::-1], radius), name=f"={radius}")
        for centre, radius in zip(CENTRES, (14, 23), strict=True)
    ]
    clicks = roifile.ImagejRoi.frompoints(np.fliplr(CENTRES), name="clicks")
    clicks.roitype = roifile.ROI_TYPE.POINT
    roifile.roiwrite("mixed.zip", [*rois, clicks])
    result = run(*arguments.split(), "cells.png")
    assert (result.exit_code, "passed over" in result.stderr) == (0, "mixed" in arguments)
    rows = table(next(Path().glob("*measurements.csv")))
    assert [row["object"] for row in rows] == objects
    assert [float(row["major_axis"]) for row in rows] == pytest.approx([24, 40], abs=0.7)
    if "mixed" in arguments and "--point" not in arguments:
        assert [row["name"] for row in rows] == ["'=14", "'=23"]


def test_a_table_of_points_may_name_images_and_slices():
    np.save("a.npy", [CELLS, CELLS])
    np.save("b.npy", [CELLS, CELLS])
    Path("clicks.csv").write_text(
        "file,x,y,Slice,name\na.npy,5,5,1,no\na.npy,30,30,2,small\nC:\\data\\b,85,45,2,large\n"
    )
    run("segment", "a.npy", "b.npy", "--frame", "1", "--point", "clicks.csv")
    assert [(row["name"], round(float(row["major_axis"]))) for row in table()] == [("small", 24), ("large", 40)]


def test_a_file_that_cannot_serve_is_refused_with_the_reason():
    Path("click.geojson").write_text('{"type": "Point", "coordinates": [30, 30]}')
    result = run("refine", "cells.png", "--start", "click.geojson")
    assert (result.exit_code, "it holds only points, and --start needs closed outlines or lines" in result.stderr) == (
        2,
        True,
    )
    np.save("small.npy", LABELS[:70])
    assert "(70, 120)" in run("refine", "cells.png", "--start", "small.npy").stderr


def test_inputs_of_one_name_do_not_collide():
    paths = "a/cell.png", "a/CELL.tif", "b/cell.png", "b_cell.png", "1.2.3", "1.2.4"
    for path in map(Path, paths):
        path.parent.mkdir(exist_ok=True)
        shutil.copy("cells.png", path)
    assert run("segment", *paths, paths[0], "-o", "out", "-f", "roi").exit_code == 0
    stems = "1.2.3", "1.2.4", "a_CELL_tif", "a_cell_png", "b_cell-2", "b_cell"
    assert names_in("out") == [*(f"{stem}_contour.roi" for stem in stems), "measurements.csv"]
    assert [Path(row["file"]) for row in table("out/measurements.csv")] == list(map(Path, paths))
    assert run("refine", *paths, "--start", "out/{name}_contour.roi", "-o", "again").exit_code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_stay_text():
    names = '=1+1,"x".png', "@é\n.png", os.fsdecode(b"\xff.png")
    for name in names:
        shutil.copy("cells.png", name)
    subprocess.run(
        [sys.executable, "-m", "fastsnake", "segment", *names, "-f", "svg,json"], check=True, capture_output=True
    )
    assert [row["file"] for row in table()] == ["'" + names[0], "'@é\ufffd.png", "\ufffd.png"]


def test_reruns_that_add_a_format_or_redo_one_image():
    shutil.copy("cells.png", "other.png")
    assert [run("segment", "cells.png", "other.png", *more).exit_code for more in ([], ["-f", "csv,overlay,roi"])] == [
        0,
        0,
    ]
    run("segment", "cells.png", "--point", "30,30", "--overwrite")
    assert [round(float(row["major_axis"])) for row in table()] == [24, 40]


def test_a_folder_may_hold_its_own_results():
    first, second = (run("segment", ".", "-f", "overlay,mask,labels,gif") for _ in range(2))
    assert (first.stdout.count("  wrote"), second.stdout.count("  kept"), second.exit_code) == (1, 1, 0)


def test_help_version_and_completion():
    for command in [], ["segment"], ["refine"], ["track"]:
        assert "\n   fastsnake " in run(*command, "--help").stdout.partition("Examples:")[2]
    assert run("--version").stdout.startswith("fastsnake 0.")
    asking = {"_FASTSNAKE_COMPLETE": "complete_bash", "COMP_WORDS": "fastsnake segment --pix", "COMP_CWORD": "2"}
    assert CliRunner().invoke(app, [], env=asking, prog_name="fastsnake").stdout.strip() == "--pixel-size"


def test_help_does_not_load_numba():
    timings = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fastsnake", "segment", "--help"], capture_output=True, text=True
    )
    assert ("--pixel-size" in timings.stdout, "typer" in timings.stderr, "numba" in timings.stderr) == (
        True,
        True,
        False,
    )
