from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import fastsnake as fs
from fastsnake.cli import app

RADII = np.hypot(*(np.indices((80, 120)).T - (30, 70)).T)
DISK = np.uint8(RADII < 20) * 200
SQUARE = "row,col\n6,46\n6,94.5\n54,94.5\n54,46\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(DISK).save("disk.png")
    Image.fromarray(RADII < 24).save("mask.png")
    Image.fromarray(np.dstack([0 * DISK] * 3 + [np.uint8(RADII < 24) * 255])).save("layer.png")
    Image.fromarray(DISK).save("mask.jpg")
    Path("square.csv").write_text(SQUARE)


def run(arguments):
    return CliRunner().invoke(app, ["refine", "disk.png", *arguments.split()], env={"COLUMNS": "300"})


def written():
    return np.loadtxt("disk_refined.csv", delimiter=",", skiprows=1)


@pytest.mark.parametrize(
    "arguments",
    [
        "--circle 31,68,26",
        "--ellipse 30,70,23,27,45",
        "--box 7,47,54,94",
        "--start square.csv",
        "--start mask.png --method GVF",
        "--start layer.png",
        "--circle 30,70,5 --balloon 1",
    ],
)
def test_every_kind_of_start(arguments):
    result = run(arguments)
    assert (result.exit_code, "status converged" in result.stdout) == (0, True)
    assert np.abs(np.linalg.norm(written() - (30, 70), axis=1) - 20).max() < 0.6
    assert Path("disk_refined_overlay.png").exists()


def test_options_reach_the_library():
    result = run(
        "--line 9,60,9,80 --ends fixed-free --method dynamic --force edge --sigma 2 --reach 5 --alpha 0.1 --beta 9"
    )
    options = {
        "ends": "fixed-free",
        "method": "dynamic",
        "force": "edge",
        "sigma": 2,
        "reach": 5,
        "alpha": 0.1,
        "beta": 9,
    }
    expected = fs.refine(DISK, fs.line((9, 60), (9, 80)), closed=False, **options)
    np.testing.assert_allclose(written(), expected.points, atol=1e-4)
    assert f"length {expected.perimeter:.1f} px" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("", 2, "give one start"),
        ("--circle 1,2,3 --start mask.png", 2, "give one start"),
        ("--circle 1,2", 2, "not 3 numbers"),
        ("--circle 1,2,-3", 2, "radius must be"),
        ("--start absent.csv", 2, "absent.csv: No such file"),
        ("--start square.csv -o square.csv --overwrite", 2, "is an input"),
        ("--circle 110,30,9", 1, "looks transposed"),
        ("--line 1,1,9,9 --balloon 1", 2, "needs a closed curve"),
        ("--circle 30,70,25 --spacing 0", 2, "spacing must be"),
        ("--circle 30,70,25 --ends free", 2, "--ends for that"),
        ("--start mask.jpg", 2, "mask.jpg: it has soft edges"),
    ],
)
def test_faults_are_named_and_nothing_is_written(arguments, code, message):
    result = run(arguments)
    assert (result.exit_code, message in result.output) == (code, True)
    assert not Path("disk_refined.csv").exists()
    assert Path("square.csv").read_text() == SQUARE
