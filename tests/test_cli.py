import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from fastsnake.cli import app
from tests.files import names_in

CENTRE = (30, 70)
DISK = Image.fromarray(np.uint8(np.hypot(*(np.indices((80, 120)).T - CENTRE).T) < 20) * 200)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DISK.save("disk.png")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, ["segment", *arguments], env={"COLUMNS": "300"})


def centre_of(path):
    return np.loadtxt(path, delimiter=",", skiprows=1).mean(axis=0)


def test_prints_the_measures_and_writes_contour_and_overlay(folder):
    result = run("disk.png")
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("area 12", "perimeter 12", "status converged", " ms"))
    assert (folder / "disk_contour.csv").read_text().startswith("row,col\n")
    assert centre_of("disk_contour.csv") == pytest.approx(CENTRE, abs=0.1)
    with Image.open("disk_overlay.png") as picture:
        overlay, zoom = np.asarray(picture.convert("RGB")), picture.width / 120
    drawn = (np.argwhere(overlay[..., 0] != overlay[..., 1]) + 0.5) / zoom - 0.5
    contour = np.loadtxt("disk_contour.csv", delimiter=",", skiprows=1)
    assert np.abs(np.linalg.norm(contour - CENTRE, axis=1) - 20).max() < 0.7
    assert np.linalg.norm(drawn[:, None] - contour, axis=2).min(1).max() < 0.8  # points are 1.3 px apart


@pytest.mark.parametrize(
    ("mode", "name"),
    [("P", "a.gif"), ("1", "a.png"), ("I;16", "a.png"), ("F", "a.tif"), ("CMYK", "a.jpg"), ("LA", "a.png")],
)
def test_reads_common_modes(mode, name):
    DISK.convert(mode, dither=Image.Dither.NONE).save(name)
    assert run(name, "-o", "out/a.csv").exit_code == 0
    assert centre_of("out/a.csv") == pytest.approx(CENTRE, abs=0.5)


def test_coordinates_follow_a_photographs_orientation_tag():
    exif = Image.Exif()
    exif[0x0112] = 6
    DISK.transpose(Image.Transpose.ROTATE_90).save("turned.jpg", exif=exif)
    run("turned.jpg")
    assert centre_of("turned_contour.csv") == pytest.approx(CENTRE, abs=0.5)


def test_each_bad_file_is_reported_and_the_rest_finish(folder):
    (folder / "text.png").write_text("not a picture")
    (folder / "cut.png").write_bytes((folder / "disk.png").read_bytes()[:100])
    Image.new("L", (1, 1)).save("dot.png")
    DISK.save("stack.tif", save_all=True, append_images=[DISK])
    result = run("missing.png", "text.png", "cut.png", "dot.png", "stack.tif", "disk.png", "-o", "out")
    assert result.exit_code == 1
    causes = ["No such file", "not a picture", "cut short", "1 x 1", "2 frames"]
    errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert all(cause in line for cause, line in zip(causes, errors, strict=True))
    assert names_in("out") == [
        "disk_contour.csv",
        "disk_overlay.png",
        "measurements.csv",
    ]


def test_a_different_earlier_result_is_replaced_only_on_request(folder):
    assert [run("disk.png").exit_code for _ in range(2)] == [0, 0]
    (folder / "disk_contour.csv").write_text("edited")
    assert "--overwrite" in run("disk.png").stderr
    assert (folder / "disk_contour.csv").read_text() == "edited"
    assert run("disk.png", "--overwrite").exit_code == 0
    assert centre_of("disk_contour.csv") == pytest.approx(CENTRE, abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["disk.png", "disk_overlay.png", "--overwrite"], "an input"),
        (["disk.png", "-o", "disk.png", "--overwrite"], "an input"),
        (["disk.png", "-o", "a.csv", "--table", "A.csv"], "asked for twice"),
        (["disk.png", "-o", "disk.png/out"], "in the way"),
        (["disk.png", "-f", "pdf"], "--format must be one of"),
        (["disk.png", "-f", "mask", "-o", "a.csv"], "cannot hold"),
        (["disk.png", "--frame", "last"], "frame must be"),
        (["disk.png", "--pixel-size", "0,5um"], "decimal comma"),
        (["disk.png", "b.png", "-o", "one.csv"], "give a folder"),
        (["disk.png", "-o", "out.pdf"], "no known extension"),
    ],
)
def test_clashing_outputs_are_refused_before_anything_is_written(folder, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.name for path in folder.iterdir()] == ["disk.png"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import fastsnake.cli", "numba"),
        (
            "from fastsnake import segment, linalg",
            "PIL typer tifffile imagecodecs pydicom roifile matplotlib rich fastsnake.reference",
        ),
    ],
)
def test_imports_stay_light(code, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not set(absent.split()) & set(loaded.split())


@pytest.mark.parametrize(
    "arguments",
    [
        ["--point", "60,20"],
        ["--point", "(60.5, 20)", "--effort", "1", "--denoise", "TV"],
        ["--box", "45,5,78,38", "--prior", "ellipse"],
        ["--box", "45,5,78,38", "--feature", "lines"],
    ],
)
def test_prompts_pick_the_object(arguments):
    Image.fromarray(np.asarray(DISK) + np.uint8(np.hypot(*(np.indices((80, 120)).T - (60, 20)).T) < 12) * 90).save(
        "a.png"
    )
    result = run("a.png", *arguments)
    assert "confidence" in result.stdout
    assert centre_of("a_contour.csv") == pytest.approx((60, 20), abs=0.3)


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        (["--point", "3"], 2, "not 2 numbers"),
        (["--box", "a,b,c,d"], 2, "not 4 numbers"),
        (["--point", "100,30"], 1, "outside the 80 x 120 image"),
    ],
)
def test_a_bad_prompt_writes_nothing(folder, arguments, exit_code, message):
    result = run("disk.png", *arguments)
    assert (result.exit_code, message in result.output) == (exit_code, True)
    assert [path.name for path in folder.iterdir()] == ["disk.png"]
