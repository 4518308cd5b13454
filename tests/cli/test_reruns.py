"""Results are records, and the table is derived from them."""

import contextlib
import functools
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tifffile
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from PIL import Image

from tests.files import contents, names_in, run, table

IMAGES = "p1/a.png", "p1/b.png", "p2/a.png"
PROMPTS = "--point 24,20", "--point 24,55", "--point 24,20 --point 24,55", "--point {folder}/{stem}.csv"
FORMATS = "csv", "overlay", "mask", "geojson"
RELEASED = Path(__file__).with_name("released")


def draw(folder):
    rows, columns = np.indices((48, 80))
    for number, name in enumerate(IMAGES):
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        disks = (np.hypot(rows - 24, columns - 20) < 8 + number) | (np.hypot(rows - 24, columns - 55) < 13 + number)
        Image.fromarray(np.uint8(200 * disks)).save(path)
        path.with_suffix(".csv").write_text("row,col\n24,55\n24,20\n")


@pytest.fixture(autouse=True)
def images(here):
    draw(here)


def segment(*words):
    return run("segment " + " ".join(map(str, words)) + " --effort 1 --workers 1")


def areas(path="out/measurements.csv"):
    return [(row["file"], round(np.sqrt(float(row["area"] or 0) / np.pi))) for row in table(path)]


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(changes):
    """From then on nothing can change the disk, clean-ups included. A file that is being written is left half done."""
    counter, write_bytes = itertools.count(), Path.write_bytes

    def guarded(function):
        def call(*arguments, **options):
            if (count := next(counter)) < changes:
                return function(*arguments, **options)
            if function is write_bytes and count == changes:
                function(arguments[0], arguments[1][: len(arguments[1]) // 2])
            raise Killed

        return call

    with contextlib.ExitStack() as patches, contextlib.suppress(Killed):
        for owner, names in (os, ("mkdir",)), (Path, ("write_bytes", "replace", "rename", "unlink", "rmdir")):
            for name in names:
                patches.enter_context(mock.patch.object(owner, name, guarded(getattr(owner, name))))
        yield


def test_any_runs_redos_and_kills_end_as_a_fresh_run_would(here):
    @functools.cache
    def fresh(image, prompt):
        """Its rows, and its file in each format."""
        with contextlib.chdir(here):
            folder = Path(tempfile.mkdtemp(dir=here))
            segment(image, prompt, "-o", folder, "-f", ",".join([*FORMATS, "table"]))
        files = {form: next(folder.glob(f"[ab]_*{form}*")).read_bytes() for form in FORMATS}
        return [row | {"file": ""} for row in table(folder / "measurements.csv")], files

    class Folder(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            os.chdir(tempfile.mkdtemp(dir=here))
            draw(".")
            Path("link").symlink_to(".")
            # For each image, the states that it may be in: None, or its prompt and formats.
            self.states = {image: {None} for image in IMAGES}

        @rule(
            chosen=st.lists(st.sampled_from(IMAGES), min_size=1, unique=True),
            spelling=st.sampled_from(["{}", "./p2/../{}", "link/{}", "{root}/{}"]),
            prompt=st.sampled_from(PROMPTS),
            formats=st.frozensets(st.sampled_from(FORMATS), min_size=1),
            overwrite=st.booleans(),
            kill=st.none() | st.integers(0, 45),
        )
        def command(self, chosen, spelling, prompt, formats, overwrite, kill):
            paths = [spelling.format(image, root=Path.cwd()) for image in chosen]
            with contextlib.nullcontext() if kill is None else killed_after(kill):
                segment(*paths, prompt, "-o out -f", ",".join([*sorted(formats), "table"]), "--overwrite" * overwrite)
            for image in chosen:
                after = {
                    (prompt, formats | (state[1] if state else formats))
                    if overwrite or not state or state[0] == prompt
                    else state
                    for state in self.states[image]
                }
                self.states[image] = after if kill is None else after | self.states[image]
            if kill is None:
                self.check()

        def check(self):
            """Every image has the rows and the files of one state, and there is nothing else."""
            rows, files = table("out/measurements.csv"), contents("out")
            del files["measurements.csv"]
            own = {image: [row | {"file": ""} for row in rows if Path(row["file"]).samefile(image)] for image in IMAGES}
            own = {image: [{key: row[key] for key in row if key != "note"} for row in own[image]] for image in IMAGES}
            fitting = [
                states
                for states in itertools.product(*self.states.values())
                if all(
                    own[image] == (fresh(image, state[0])[0] if state else [])
                    for image, state in zip(IMAGES, states, strict=True)
                )
                and sorted(files.values())
                == sorted(
                    fresh(image, state[0])[1][form]
                    for image, state in zip(IMAGES, states, strict=True)
                    if state
                    for form in state[1]
                )
            ]
            assert fitting, (rows, [*files])
            self.states = dict(zip(IMAGES, map(set, zip(*fitting, strict=True)), strict=True))

        def teardown(self):
            for folder in "out", "fresh":
                assert segment("p1 p2", PROMPTS[2], "-o", folder, "-f", ",".join(FORMATS), "--overwrite").exit_code == 0
            assert contents("out") == contents("fresh")
            assert not [*Path("out").rglob("*.partial"), *Path("out").rglob("*.ready")]

    run_state_machine_as_test(
        Folder, settings=settings(max_examples=settings().max_examples * 2 // 3, stateful_step_count=8)
    )


@pytest.mark.parametrize("spelling", ["p1/a.png", "{}/p1/a.png", "p2/../p1/a.png", "alias.png"])
def test_a_redo_renews_exactly_that_images_rows_and_files(here, spelling):
    Path("alias.png").symlink_to("p1/a.png")
    segment("p1 p2 -o out -f csv,mask", PROMPTS[2])
    before = contents("out")
    assert segment(spelling.format(here), "-o out -f csv --overwrite", PROMPTS[1]).exit_code == 0
    assert areas() == [("p1/a.png", 13), ("p1/b.png", 9), ("p1/b.png", 14), ("p2/a.png", 10), ("p2/a.png", 15)]
    assert {name for name, _ in contents("out").items() ^ before.items()} == {
        "measurements.csv",
        "p1_a_contour.csv",
        "p1_a_mask.png",
    }


def test_a_redo_from_another_folder_and_with_prompts_by_name(monkeypatch):
    for name in "p1_a", "b", "p2_a":
        Path(f"{name}.csv").write_text("row,col\n24,20\n")
    segment("p1 p2 -o out --point {name}.csv")
    Path("p2_a.csv").write_text("row,col\n24,55\n")
    monkeypatch.chdir("p2")
    segment("a.png -o ../out --point ../{name}.csv --overwrite")
    assert areas("../out/measurements.csv") == [("p1/a.png", 8), ("p1/b.png", 9), ("p2/a.png", 15)]


def test_two_images_that_are_typed_alike_stay_apart(here):
    for folder in "p1", "p2":
        with contextlib.chdir(folder):
            segment("a.png -o ../out --overwrite", PROMPTS[0])
    assert areas() == [("a.png", 8), (str(here / "p2/a.png"), 10)]


@pytest.mark.parametrize(("source", "target"), [("out", "p1/deep"), ("p1", "renamed")])
def test_the_results_or_the_images_may_be_moved(source, target):
    segment("p1 -o out")
    Path(source).rename(target)
    images, out = ("p1", target) if source == "out" else (target, "out")
    assert segment(images, "-o", out).stdout.count("  kept") == 2
    assert [file for file, _ in areas(f"{out}/measurements.csv")] == [f"{images}/a.png", f"{images}/b.png"]


def test_a_folder_of_the_first_release_keeps_its_rows():
    """It was written by `segment p1 p2 -o out -f csv,overlay,mask`, with two points."""
    shutil.copytree(RELEASED, "out")
    Image.fromarray(np.zeros((9, 9), np.uint8)).save(own := Path("out/p1_a_labels.tif"))
    before, rows = contents("out"), table("out/measurements.csv")
    assert segment("p2/a.png -o out", PROMPTS[2]).exit_code == 0
    assert segment("p1/b.png -o out", PROMPTS[1]).exit_code == 1
    assert segment(Path("p1/a.png").absolute(), "-o out --overwrite", PROMPTS[1]).exit_code == 0
    assert areas() == [("p1/a.png", 13), ("p1/b.png", 9), ("p1/b.png", 14), ("p2/a.png", 10), ("p2/a.png", 15)]
    assert table("out/measurements.csv")[1:3] == rows[2:4]
    changed = {name for name, _ in contents("out").items() ^ before.items()} - {"p2_a_overlay.png"}
    assert changed == {"measurements.csv", "p1_a_contour.csv", "p1_a_mask.png", "p1_a_overlay.png"}
    assert own.name not in changed


def test_the_table_is_rebuilt_from_the_records_and_the_records_need_not_be_there():
    segment("p1 p2 -o out")
    expected = contents("out")
    for lose in Path("out/measurements.csv").unlink, lambda: shutil.rmtree("out/.fastsnake"):
        lose()
        assert (segment("p2 -o out").exit_code, contents("out")) == (0, expected)


def test_an_emptied_folder_starts_afresh():
    segment("p1 p2 -o out")
    for name in names_in("out"):
        Path("out", name).unlink()
    segment("p2 -o out")
    assert names_in("out") == ["a_contour.csv", "a_overlay.png"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("error\n", "error,mine\n"),
        lambda text: text.replace("converged", "wrong"),
        lambda _: "mine",
    ],
)
def test_a_table_that_has_been_edited_is_not_replaced_unasked(edit):
    segment("p1 -o out")
    path = Path("out/measurements.csv")
    path.write_text(text := edit(path.read_text()))
    os.utime(path, (path.stat().st_mtime + 1,) * 2)
    segment("p2 -o out")
    assert (path.read_text(), len(areas("out/measurements_2.csv"))) == (text, 3)
    assert segment("p2 -o out --table", path).exit_code == 2


def test_named_tables_keep_their_own_images_and_are_renewed():
    segment("p1 -o out --table first.csv", PROMPTS[0])
    segment("p2 -o out --table second.csv", PROMPTS[0])
    segment("p1/b.png -o out --overwrite", PROMPTS[1])
    assert (areas("first.csv"), areas("second.csv")) == ([("p1/a.png", 8), ("p1/b.png", 14)], [("p2/a.png", 10)])
    segment("p1/a.png -o a.roi --table first.csv --overwrite", PROMPTS[1])
    assert areas("first.csv") == [("p1/a.png", 13), ("p1/b.png", 14)]


def test_other_measurements_replace_earlier_ones_only_on_request():
    segment("p1 -o out")
    assert "--overwrite" in segment("p1 -o out --pixel-size 2um").stderr
    assert {row["unit"] for row in table("out/measurements.csv")} == {"px"}
    segment("p1 -o out --pixel-size 2um --overwrite")
    assert {row["unit"] for row in table("out/measurements.csv")} == {"um"}


def test_a_failure_has_a_row_until_it_is_mended_and_never_costs_a_result():
    good = Path("p1/b.png").read_bytes()
    Path("p1/b.png").write_text("broken")
    assert segment("p1 missing.png -o out").exit_code == 1
    assert [row["status"] for row in table("out/measurements.csv")] == ["converged", "error", "error"]
    Path("p1/b.png").write_bytes(good)
    segment("p1/b.png -o out")
    expected = areas()
    Path("p1/b.png").write_text("broken")
    segment("p1/b.png -o out --overwrite")
    assert (areas(), ["failed" in row["note"] for row in table("out/measurements.csv")]) == (expected, [False, True])


def test_commands_that_run_at_once_lose_no_row():
    folders = [shutil.copytree("p1", f"q{number}") for number in range(4)]
    command = [sys.executable, "-m", "fastsnake", "segment", "-o", "out"]
    running = [subprocess.Popen([*command, folder], stdout=subprocess.DEVNULL) for folder in folders]
    assert [each.wait() for each in running] == [0] * 4
    assert [file for file, _ in areas()] == [f"{folder}/{name}.png" for folder in folders for name in "ab"]
    assert len(names_in("out")) == 17


def test_a_start_by_name_is_the_images_own_whichever_others_are_run():
    segment("p1/a.png -o out", PROMPTS[0])
    segment("p2 -o out", PROMPTS[1])
    for images, expected in ("p2", [15]), ("p1/a.png p2", [8, 15]):
        run(f"refine {images} --start out/{{name}}_contour.csv -o again{len(expected)} -f table")
        assert [radius for _, radius in areas(f"again{len(expected)}/refined_measurements.csv")] == expected
    shutil.copytree("p2", "p3")
    assert run("refine p3 --start out/{name}_contour.csv -o third").exit_code == 1


def test_another_spelling_of_a_frame_is_the_same_frame():
    tifffile.imwrite("a.tif", np.array([np.asarray(Image.open("p1/a.png"))] * 2), imagej=True, metadata={"axes": "TYX"})
    segment("a.tif --frame 1 -o out -f csv,table", PROMPTS[0])
    segment("a.tif --frame T=1 -o out -f table --overwrite", PROMPTS[1])
    assert (areas(), names_in("out")) == ([("a.tif", 13)], ["a_frameT1_contour.csv", "measurements.csv"])


def test_a_redo_that_names_the_images_own_file_renews_the_rest():
    segment("p1 -o out", PROMPTS[0])
    segment("p1/a.png -o out/a_contour.csv --overwrite", PROMPTS[1])
    assert areas() == [("p1/a.png", 13), ("p1/b.png", 9)]


def test_a_copy_of_a_folder_leaves_the_originals_table_alone():
    segment("p1 -o out --table all.csv", PROMPTS[0])
    shutil.copytree("out", "trial")
    segment("p1/a.png -o trial --overwrite", PROMPTS[1])
    assert areas("all.csv") == [("p1/a.png", 8), ("p1/b.png", 9)]


def test_an_image_may_be_renamed_or_taken_out():
    segment("p1 -o out -f csv", PROMPTS[0])
    Path("p1/a.png").rename("p1/c.png")
    segment("p1 -o out -f csv", PROMPTS[0])
    assert areas() == [("p1/b.png", 9), ("p1/c.png", 8)]
    Path("out/b_contour.csv").unlink()
    header, _, last = Path("out/measurements.csv").read_text().splitlines(keepends=True)
    Path("out/measurements.csv").write_text(header + last)
    segment("p1/c.png -o out -f csv", PROMPTS[0])
    assert (areas(), names_in("out")) == ([("p1/c.png", 8)], ["c_contour.csv", "measurements.csv"])


@pytest.mark.parametrize(
    "edit", [lambda number, line: f"{number or ''},{line}", lambda _, line: line.rpartition(",")[0]]
)
def test_an_edited_table_of_the_first_release_loses_neither_rows_nor_edits(edit):
    path = shutil.copytree(RELEASED, Path("out")) / "measurements.csv"
    path.write_text(edited := "\n".join(itertools.starmap(edit, enumerate(path.read_text().splitlines()))))
    Path("p1").rename("moved")
    assert segment("p2 -o out", PROMPTS[2]).exit_code == 0
    segment("moved/b.png -o out --overwrite", PROMPTS[1])
    expected = [("moved/b.png", 14), ("p1/a.png", 8), ("p1/a.png", 13), ("p2/a.png", 10), ("p2/a.png", 15)]
    assert areas() == areas("out/measurements_2.csv") == expected
    assert Path("out/measurements_edited.csv").read_text() == edited


def test_a_track_that_is_redone_renews_its_other_files():
    np.save("a.npy", [np.asarray(Image.open("p1/a.png"))] * 3)
    run(f"track a.npy -o out -f csv,mask,table {PROMPTS[0]}")
    before = contents("out")
    run(f"track a.npy -o out -f csv --overwrite {PROMPTS[1]}")
    assert (names_in("out"), contents("out").items() & before.items()) == ([*before], set())
