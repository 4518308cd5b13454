import csv
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

import fastsnake as fs
from fastsnake.cli import app
from tests.files import write_dicom

ROWS, COLUMNS = np.indices((80, 120))
STACK = np.uint8([40 + 150 * (np.hypot(ROWS - 40, COLUMNS - 30 - 5 * time) < 15) for time in range(12)])
PICTURES = [Image.fromarray(frame) for frame in STACK]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    for index, picture in enumerate(PICTURES):
        picture.copy().save(f"frames/t{index}.png")
    Image.fromarray(STACK[0] > 100).save("mask.png")


def run(*arguments):
    return CliRunner().invoke(app, ["track", *arguments], env={"COLUMNS": "300"})


def summary(name):
    return list(csv.DictReader(Path(f"{name}_measurements.csv").read_text().splitlines()))


def assert_followed(result, name, count=12):
    table = np.loadtxt(f"{name}.csv", delimiter=",", skiprows=1)
    assert np.abs(np.hypot(table[:, 1] - 40, table[:, 2] - 30 - 5 * table[:, 0]) - 15).max() < 1.2
    assert [round(float(row["centroid_col"])) for row in summary(name)] == list(range(30, 30 + 5 * count, 5))
    assert f"{count} converged" in result.stdout


def write_video(name, codec):
    with av.open(name, "w") as video:
        stream = video.add_stream(codec, rate=25, width=120, height=80, bit_rate=4_000_000)
        for frame in [*(av.VideoFrame.from_ndarray(each, "gray") for each in STACK), None]:
            video.mux(stream.encode(frame))


WRITERS = {
    "a.tif": lambda: PICTURES[0].save("a.tif", save_all=True, append_images=PICTURES[1:]),
    "a.gif": lambda: PICTURES[0].convert("RGB").save("a.gif", save_all=True, append_images=PICTURES[1:]),
    "a.npy": lambda: np.save("a.npy", STACK * 7.0),
    "a.MP4": lambda: write_video("a.MP4", "mpeg4"),
    "a.avi": lambda: write_video("a.avi", "ffv1"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_stacks_and_videos(name):
    WRITERS[name]()
    assert_followed(run(name, "--start", "mask.png"), "a_track")


@pytest.mark.parametrize("start", [[], ["--point", "40,30"], ["--box", "20,10,60,50"], ["--circle", "41,31,19"]])
def test_a_folder_with_each_kind_of_start(start):
    assert_followed(run("frames", *start), "frames_track")


def test_files_are_taken_by_their_numbers():
    assert_followed(
        run(*sorted(map(str, Path("frames").iterdir())), "-o", "out/b.csv", "--table", "out/b_measurements.csv"),
        "out/b",
    )


def test_masks_among_the_frames():
    for index in 0, 1:
        Image.fromarray(STACK[index] > 100).save(f"frames/t{index}_mask.png")
    assert "several series" in run("frames").stderr
    assert_followed(run("frames", "--start", "frames/t0_mask.png"), "frames_track")


@pytest.mark.parametrize(
    ("namer", "message"),
    [
        (lambda index: f"t_{index / 4}s.png", None),
        (lambda index: f"10-{(index + 55) // 60:02}-{(index + 55) % 60:02}.PNG", None),
        (lambda index: f"t{index // 2}_c{index % 2}.png", "count more than frames"),
        (lambda index: f"shot ({index}).png" if index else "shot.png", "several series"),
    ],
)
def test_names_give_the_right_order_or_are_refused(namer, message):
    for index in range(12):
        Path(f"frames/t{index}.png").rename(f"frames/{namer(index)}")
    result = run("frames")
    if message:
        assert message in result.stderr
    else:
        assert_followed(result, "frames_track")


def test_a_lost_frame_has_a_row_in_the_summary_alone():
    Image.fromarray(0 * STACK[0]).save("frames/t5.png")
    assert "11 converged, 1 lost" in run("frames").stdout
    assert [summary("frames_track")[5][key] for key in ("file", "frame", "status", "area")] == [
        "t5.png",
        "5",
        "lost",
        "",
    ]


def test_a_bad_frame_ends_the_track_and_the_rest_is_kept():
    Path("frames/t7.png").write_text("no picture")
    result = run("frames")
    assert (result.exit_code, "t7.png, after 7 frames" in result.stderr) == (1, True)
    assert_followed(result, "frames_track", 7)


def test_nothing_is_overwritten_unasked():
    assert [run("frames", *more).exit_code for more in ([], [], ["--overwrite"])] == [0, 2, 0]
    Path("start.csv").write_text("row,col\n20,10\n20,50\n60,50\n60,10\n")
    assert "is an input" in run("frames", "--start", "start.csv", "-o", "start.csv", "--overwrite").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.mp4"], "No such file"),
        (["text.mp4"], "cannot be read as video"),
        (["colour.npy"], "saved as colours"),
        (["channels.tif"], "6 time points (T), 2 channels (C)"),
        (["shaped.tif"], "6 along axis0, 2 along axis1"),
        (["frames", "-o", "a.svg"], "would hold one frame"),
        (["frames", "--point", "500,2"], "outside"),
        (["frames", "--circle", "1,2,3", "--point", "1,2"], "give one of"),
    ],
)
def test_bad_input_writes_nothing(arguments, message):
    Path("text.mp4").write_text("no video")
    np.save("colour.npy", np.dstack(STACK[:3]))
    tifffile.imwrite("channels.tif", STACK.reshape(6, 2, 80, 120), imagej=True, metadata={"axes": "TCYX"})
    tifffile.imwrite("shaped.tif", STACK.reshape(6, 2, 80, 120))
    result = run(*arguments)
    assert (result.exit_code > 0, message in result.stderr, list(Path().glob("*.csv"))) == (True, True, [])


def test_one_slice_and_channel_of_a_hyperstack():
    both = np.zeros((12, 2, 2, 80, 120), np.uint8)
    both[:, 1, 0] = STACK
    tifffile.imwrite("a.tif", both, imagej=True, resolution=(2, 2), metadata={"axes": "TZCYX", "unit": "micron"})
    assert "12 converged" in run("a.tif", "--frame", "z=1", "--channel", "0").stdout
    outline = fs.read_outlines("a_framez1_channel0_track.csv")[3]
    assert (outline.frame, outline.points.mean(0).round().tolist()) == ({"T": 3, "Z": 1}, [40, 45])
    row = summary("a_framez1_channel0_track")[3]
    assert (row["frame"], row["unit"], float(row["major_axis"])) == ("T=3,Z=1", "um", pytest.approx(15, abs=0.3))


def test_a_dicom_series_goes_by_its_numbers_not_its_names():
    Path("series").mkdir()
    for index, frame in enumerate(STACK):
        write_dicom(f"series/IM{index * 5 % 12}", frame, InstanceNumber=index + 1, SeriesInstanceUID="1.2")
    assert_followed(run("series"), "series_track")
    write_dicom("series/scout", STACK[0], SeriesInstanceUID="1.3")
    assert "2 DICOM series" in run("series").stderr


def test_several_objects_in_every_format():
    np.save("a.npy", np.hstack([STACK, STACK[::-1]]))
    np.save("start.npy", np.vstack([3 * (STACK[0] > 100), 7 * (STACK[-1] > 100)]))
    assert run("a.npy", "--start", "start.npy", "-f", "csv,json,geojson,zip,gif,labels,mask").exit_code == 0
    for name in "a_track.csv", "a_track.json", "a_track.geojson", "a_track_RoiSet.zip":
        last = [each for each in fs.read_outlines(name) if sum(each.frame.values()) == 11]
        np.testing.assert_allclose([each.points.mean(0) for each in last], [(40, 85), (120, 30)], atol=0.4)
    assert tifffile.imread("a_track_labels.tif")[11, [40, 120], [85, 30]].tolist() == [3, 7]
    with Image.open("a_track.gif") as animation:
        assert animation.n_frames == 12


def test_a_start_from_a_later_frame():
    WRITERS["a.tif"]()
    plane = fs.read_plane("a.tif", frame=4)
    fs.save("late.roi", fs.segment(plane), plane)
    assert "--frame 4" in run("a.tif", "--start", "late.roi").stderr
    assert "8 converged" in run("a.tif", "--start", "late.roi", "--frame", "4", "-o", "b.csv", "-o", "b.tif").stdout
    assert tifffile.imread("b.tif").any((1, 2)).tolist() == [False] * 4 + [True] * 8
    assert "8 converged" in run("frames", "--start", "b.tif", "--frame", "4").stdout
    assert fs.read_outlines("b.csv")[0].frame == {"frame": 4}


def test_warmup():
    assert "compat: ready" in CliRunner().invoke(app, ["warmup", "Compat"]).stdout
    assert CliRunner().invoke(app, ["warmup", "everything"]).exit_code == 2
