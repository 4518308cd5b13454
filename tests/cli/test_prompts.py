"""Prompts reach only their own image, slice and channel."""

import json
from pathlib import Path

import numpy as np
import pytest
import roifile
import tifffile
from PIL import Image

import fastsnake as fs
from tests.files import run, table

ROWS, COLUMNS = np.indices((80, 150))
# A click on the first or the last finds that disk. With no prompt, the middle one is found.
CELLS = np.uint8(
    sum(200 * (np.hypot(ROWS - 40, COLUMNS - column) < radius) for column, radius in ((20, 8), (75, 25), (130, 12)))
)
LEFT, UNPROMPTED, RIGHT = 20, 75, 130


@pytest.fixture(autouse=True)
def images(here):
    for path in map(Path, ("p1/a.png", "p2/a.png", "p2/b.png")):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(CELLS).save(path)


def found(result):
    return [row["centroid_col"] and round(row["centroid_col"]) for row in json.loads(result.stdout)]


@pytest.mark.parametrize(
    ("heading", "rows", "expected"),
    [
        ("file", {"p1/a.png": LEFT}, [LEFT, UNPROMPTED, UNPROMPTED]),
        ("file", {"p1/a.png": LEFT, "p2\\a.png": RIGHT}, [LEFT, RIGHT, UNPROMPTED]),
        ("Image", {"./p1/A.PNG": LEFT, "p2/a": RIGHT, "b.tif": LEFT}, [LEFT, RIGHT, UNPROMPTED]),
        ("filename", {"b.png": LEFT}, [UNPROMPTED, UNPROMPTED, LEFT]),
        ("Bild", {"b.png": LEFT}, [UNPROMPTED, UNPROMPTED, LEFT]),
        ("path", {"C:\\scans\\p2\\a.png": LEFT}, [UNPROMPTED, LEFT, UNPROMPTED]),
        ("sample,folder", {"a,p2": LEFT, "c,p2": RIGHT}, [UNPROMPTED, LEFT, UNPROMPTED]),
        ("Label", {"b.png:0001-0070": LEFT}, [UNPROMPTED, UNPROMPTED, LEFT]),
        ("folder,file", {"p1,a.png": LEFT, "p2,a.png": RIGHT}, [LEFT, RIGHT, UNPROMPTED]),
        ("file", {"/mnt/p3/a.png": RIGHT, "/mnt/p1/a.png": LEFT}, [LEFT, UNPROMPTED, UNPROMPTED]),
        ("file", {"p3/a.png": LEFT}, [UNPROMPTED] * 3),
    ],
)
def test_a_table_gives_each_image_its_own_rows_in_any_batch(heading, rows, expected):
    Path("clicks.csv").write_text(
        f"{heading},row,col\n" + "".join(f"{name},40,{column}\n" for name, column in rows.items())
    )
    result = run("segment p1 p2 -o out --point clicks.csv --json")
    assert (found(result), result.exit_code) == (expected, 0)
    for row, column in zip(table("out/measurements.csv"), expected, strict=True):
        assert (
            (f"{row['file']}: clicks.csv has no row" in result.stderr)
            == ("no row" in row["note"])
            == (column == UNPROMPTED)
        )
        assert found(
            run("segment", row["file"], "-o", "alone.csv", "--overwrite", "--point", "clicks.csv", "--json")
        ) == [column]


def test_a_name_that_fits_two_images_is_settled_by_an_option_or_by_where_the_table_lies():
    for folder in Path(), Path("p1"):
        (folder / "clicks.csv").write_text("file,row,col\na.png,40,20\n")
    result = run("segment p1/a.png p2/a.png -o first --point clicks.csv")
    assert (result.exit_code, result.stderr.count("--table-root")) == (1, 2)
    assert found(run("segment p1/a.png p2/a.png -o second --point clicks.csv --table-root p2 --json")) == [
        UNPROMPTED,
        LEFT,
    ]
    assert found(run("segment p1/a.png p2/a.png -o third --point p1/clicks.csv --json")) == [LEFT, UNPROMPTED]
    assert "--table-root" in run("segment p2/a.png -o fourth --point p1/clicks.csv").stderr


def test_refine_has_no_start_for_an_image_without_rows():
    Path("starts.csv").write_text("file,row,col\n" + "".join(f"b.png,{y},{x}\n" for y, x in fs.circle((40, 20), 10)))
    result = run("refine p2 --start starts.csv --json")
    assert (found(result), "a.png: starts.csv has no row" in result.stderr) == ([None, LEFT], True)


def write_stack(axes, *sizes):
    tifffile.imwrite(
        "stack.tif", np.broadcast_to(CELLS, (*sizes, *CELLS.shape)), imagej=True, metadata={"axes": axes + "YX"}
    )


def on_stack(command, *choices):
    return [found(run(f"{command} stack.tif {choice} --json --overwrite")) for choice in choices]


def test_qupath_leaves_out_the_first_plane():
    write_stack("Z", 5)
    features = [
        {
            "type": "Feature",
            "properties": {"objectType": "annotation"},
            "geometry": {"type": "Point", "coordinates": [x, 40]} | plane,
        }
        for x, plane in ((LEFT, {}), (RIGHT, {"plane": {"c": -1, "z": 3, "t": 0}}))
    ]
    Path("both.json").write_text(json.dumps(features))
    Path("first.json").write_text(json.dumps(features[:1]))
    assert on_stack("segment --point both.json", "--frame 0", "--frame 3", "--frame 1") == [[LEFT], [RIGHT], [None]]
    assert on_stack("segment --point first.json --frame 3", "", "--anywhere") == [[None], [LEFT]]
    assert (
        "with --frame 0, or use them here with --anywhere"
        in run("segment stack.tif --point first.json --frame 3").stderr
    )


def test_each_point_of_a_roi_has_its_slice():
    write_stack("ZC", 3, 2)
    roi = roifile.ImagejRoi.frompoints([(LEFT, 40), (RIGHT, 40)])
    roi.roitype, roi.counters, roi.counter_positions = roifile.ROI_TYPE.POINT, np.uint8([0, 0]), np.uint32([2, 5])
    roi.tofile("a.roi")
    choices = "--frame 0 --channel 1", "--frame 2 --channel 0", "--frame 2 --channel 1"
    assert on_stack("segment --point a.roi", *choices) == [[LEFT], [RIGHT], [None]]


@pytest.mark.parametrize("field", ["position", "c_position"])
def test_rois_keep_to_their_channels(field):
    write_stack("C", 2)
    rois = [
        roifile.ImagejRoi.frompoints(fs.circle((column, 40), radius), name=f"n{column}")
        for column, radius in ((LEFT, 10), (RIGHT, 14))
    ]
    roifile.roiwrite("set.zip", [setattr(roi, field, number) or roi for number, roi in enumerate(rois, 1)])
    assert on_stack("refine --start set.zip", "--channel 0", "--channel 1", "--channel all") == [
        [LEFT],
        [RIGHT],
        [LEFT, RIGHT],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "index,axis-0,axis-1,axis-2,axis-3,axis-4\n0,1,2,1,40,20\n1,1,2,0,40,130",
        "index,axis-0,axis-1,axis-2,axis-3\n0,1,2,40,20\n1,0,2,40,130",
        "frame,slice,x,y\n1,3,20,40\n1,2,130,40",
        "timepoint,Z plane,c,x,y,mask\n1,2,1,20,40,a_mask.png\n1,2,0,130,40,a_mask.png",
        "t,z,channel,x,y\n1,2,DAPI,20,40\n0,0,DAPI,,",
    ],
)
def test_the_places_in_a_table(text):
    write_stack("TZC", 2, 3, 2)
    Path("a.csv").write_text(text)
    assert on_stack("segment --point a.csv --channel 1", "--frame T=1,Z=2", "--frame T=1,Z=0") == [[LEFT], [None]]


def test_the_shapes_of_several_frames_do_not_go_to_a_single_picture():
    Path("a.csv").write_text("frame,x,y\n0,20,40\n1,130,40")
    assert found(run("segment p2 --point a.csv --json")) == [None, None]


def test_a_label_for_each_corner_is_one_polygon():
    Path("a.csv").write_text("label,x,y\ntop,20,29\nright,31,40\nbottom,20,51\nleft,9,40")
    assert found(run("refine p1 --start a.csv --json")) == [LEFT]


def test_our_own_roi_lands_on_the_slice_that_it_came_from():
    write_stack("TC", 3, 2)
    run("segment stack.tif --frame 2 --channel all -o a.roi")
    assert on_stack("refine --start a.roi --channel 1", "--frame 2", "--frame 1") == [[UNPROMPTED], [None]]
