import csv
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from PIL import Image
from typer.testing import CliRunner

import fastsnake as fs
from fastsnake import study
from fastsnake.cli import app
from fastsnake.study import baselines, shapes
from fastsnake.study.comparison import interval
from tests.strategies import outlines

CASES = study.blobs(2, start="near")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, ["study", *arguments])


def column(report, method, name):
    return np.array([row[name] for row in report.rows if row["method"] == method])


def write_folder(root, count, image="{}.png", mask="{}_mask.png"):
    for index, case in enumerate(study.blobs(count)[:count]):
        for pattern, values in (
            (image, 128 + 30 * case.image),
            (mask, 255 * shapes.filled(case.truth, case.image.shape)),
        ):
            (path := Path(root, pattern.format(index))).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(path)


@given(outlines(), outlines())
def test_distances_agree_with_shapely(first, second):
    rings = shapely.LinearRing(first), shapely.LinearRing(second)
    samples = [shapely.line_interpolate_point(ring, np.linspace(0, 1, 1500), normalized=True) for ring in rings]
    away, back = shapely.distance(samples[0], rings[1]), shapely.distance(samples[1], rings[0])
    scores = study.score(first, second, (150, 150))
    assert scores.hausdorff == pytest.approx(max(away.max(), back.max()), abs=0.6)
    assert scores.mean_distance == pytest.approx((away.mean() + back.mean()) / 2, abs=0.05)


def test_scores_do_not_depend_on_how_a_result_is_given():
    truth, triangle = fs.box(20, 30, 60, 90), fs.box(20, 30, 60, 90)[:3]
    mask = shapes.filled(triangle)
    by_points, by_mask = (study.score(each, truth, mask.shape) for each in (triangle, mask * np.uint8(255)))
    assert list(by_points) == pytest.approx(list(by_mask), rel=0.2)
    assert by_points.dice == by_mask.dice
    with pytest.raises(ValueError, match="0 and one other value"):
        study.score(1 + mask, truth, mask.shape)


def test_intervals_hold_the_mean_95_times_in_100_though_objects_repeat():
    samples = np.random.default_rng(0).normal(3, 1, (200, 60))
    assert (
        180
        <= sum(
            low < 3 < high for _, low, high in (interval(each.repeat(3), np.arange(180) // 3, 0) for each in samples)
        )
        <= 197
    )


def test_methods_share_their_starts_and_a_failure_is_counted():
    seen = []

    def vandal(image, start):
        seen.append(start.copy())
        image[:], start[:] = 0, 0
        raise KeyError("oh")

    def witness(image, start):
        assert (image.any(), start.tolist()) == (True, seen[-1].tolist())
        return shapes.filled(start, image.shape)

    odd = {
        "nan": lambda _, start: start * np.nan,
        "empty": lambda image, _: 0 * image,
        "none": lambda *_: None,
        "exit": lambda *_: sys.exit(),
    }
    report = study.run({"refine": fs.refine, "vandal": vandal, "witness": witness} | odd, CASES)
    assert column(report, "refine", "dice").mean() > column(report, "witness", "dice").mean() > 0.7
    for name in "vandal", *odd:
        assert (column(report, name, "status").tolist(), column(report, name, "dice").max()) == (["failed"] * 6, 0)
    assert "vandal failed on 6 of 6 cases; first with KeyError" in str(report)
    assert "transposed" in str(study.run({"xy": lambda _, start: start[:, ::-1]}, CASES))


def test_tuning_is_equal_and_never_sees_the_scored_cases():
    calls = {"a": [], "b": []}

    def scaled(name):
        def method(image, start, factor):
            calls[name].append(image.shape)
            return start.mean(0) + factor * (start - start.mean(0))

        return method

    square = study.Case("square", np.zeros((50, 50)), fs.box(15, 15, 35, 35), fs.box(5, 5, 45, 45))
    methods = {"a": study.Tunable(scaled("a"), factor=(0.1, 1.0)), "b": study.Tunable(scaled("b"), factor=(0.3, 9.0))}
    report = study.run(methods, CASES, tuning_cases=[square], trials=30)
    assert all(each[:30] == [(50, 50)] * 30 and (50, 50) not in each[30:] for each in calls.values())
    assert [float(report.facts[f"Setting of {name}"].split()[-1]) for name in methods] == pytest.approx(
        [0.5, 0.5], abs=0.06
    )
    with pytest.raises(ValueError, match="needs tuning_cases"):
        study.run(methods, CASES)
    with pytest.raises(ValueError, match="among the tuning cases"):
        study.run(methods, CASES[:1], tuning_cases=CASES[:1], trials=1)


@pytest.mark.parametrize("crew", [{"workers": 3}, {"workers": 2, "processes": True}])
def test_workers_give_the_same_scores(crew):
    reports = [
        study.built_in("compare", methods={"fgmam": study.METHODS["fgmam"]}, size=1, trials=2, **each)
        for each in ({}, crew)
    ]
    np.testing.assert_allclose(*(column(report, "fgmam", "mean_distance") for report in reports), rtol=1e-6)


@pytest.mark.parametrize("kind", study.STARTS)
def test_starts_lie_as_they_are_named(kind):
    truth = shapes.filled(fs.ellipse((60, 90), (20, 35)), (150, 150))
    share = truth[tuple(study.Case("a", truth, truth, kind).prepared(0).start.round().astype(int).T)].mean()
    assert {"inside": share == 1, "crossing": 0 < share < 1, "far": share == 0}.get(kind, share < 0.4)


def test_the_page_holds_everything_and_names_stay_text():
    name = '=<script>alert("$x^$")</script>'
    cases = [study.Case(name, case.image, case.truth, "near", name + case.group) for case in CASES]
    study.run({"refine": fs.refine, name: baselines.unmoved}, cases, title=name, evolutions=[0]).save("a")
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes).get("src", "data:")[:5]))
    parser.feed(page := Path("a.html").read_text("utf-8"))
    assert ({source for _, source in tags}, {"script", "link"} & {tag for tag, _ in tags}) == ({"data:"}, set())
    assert all(
        word in page
        for word in ("Paired differences from refine", "The worst of", "Evolution", "numba", "Seed", "cores")
    )
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert (len(rows), rows[1]["method"]) == (12, "'" + name)


def test_the_exact_chain_needs_far_fewer_iterations_for_the_same_errors():
    report = study.built_in("polygons", size=3, trials=8)
    plain, exact = "euler-lagrange", "gaussian messages, exact"
    assert column(report, plain, "iterations").mean() > 4 * column(report, exact, "iterations").mean()
    assert column(report, exact, "dice").mean() > 0.95 > column(report, f"{plain}, unfiltered", "dice").mean()


def test_only_global_methods_find_the_u_from_afar():
    report = study.built_in("initialisation", size=1, trials=0)
    far = {row["method"]: row["dice"] for row in report.rows if row["case"] == "U, far"}
    assert min(far["paper"], far["segment"]) > 0.97 > 0.1 > far["snake"]


def test_fgmam_finds_a_noisy_region_from_any_start():
    truth = shapes.filled(shapes.u_outline())
    image = np.random.default_rng(0).normal(1.0 * ~truth, 0.5)
    assert all(
        study.score(baselines.fgmam(image, fs.circle(centre, 4), 30), truth, truth.shape).dice > 0.97
        for centre in [(6, 6), (110, 75)]
    )


def test_kernels():
    errors = {
        (row["condition"], row["method"], row["setting"]): row["error"]
        for row in study.built_in("kernels", size=1).rows
    }
    by_k = [errors["σ = 3", "nearest pixels", f"k = {k}"] for k in (9, 144, 4096)]
    assert by_k[0] > by_k[1] > 1e-6 > errors["σ = 30", "fast Gauss transform", ""] > by_k[2]
    assert errors["n = 100, α = β = 1", "direct", ""] < 1e-12
    assert errors["the energy graph", "sweep", "1000 rounds"] < 0.5 < errors["the energy graph", "sweep", "10 rounds"]


def test_peers_work_and_a_missing_one_is_named(monkeypatch):
    report = study.built_in("peers", size=1, trials=0)
    assert all(
        column(report, name, "dice").mean() > column(report, "start", "dice").mean()
        for name in ("grabcut", "skimage-snake", "skimage-chan-vese", "skimage-geodesic")
    )
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert "grabcut" in study.built_in("peers", size=1, trials=0).notes[0]


def test_a_folder_and_a_method_of_ones_own(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    write_folder("data/one", 2)
    write_folder("data/two", 2, "images/{}.tif", "masks/{}.png")
    Path("data/one/lone.png").touch()
    Path("data/two/images/1.tif").write_text("broken")
    Path("own_method.py").write_text("def smaller(image, start):\n    return (9 * start + start.mean(0)) / 10\n")
    arguments = (
        "compare",
        "--folder",
        "data",
        "--method",
        "Refine",
        "--method",
        "own_method.py:smaller",
        "-o",
        "out/a.html",
    )
    result = run(*arguments)
    assert (result.exit_code, "could not be used" in result.stdout, "lone.png" in result.stdout) == (0, True, True)
    assert [row["group"] for row in csv.DictReader(Path("out/a.csv").read_text().splitlines())] == ["one"] * 4 + [
        "two"
    ] * 2
    assert "exists" in run(*arguments).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --method nothing", "or one of start,"),
        ("compare --method absent.py:f", "No such file"),
        ("compare --folder .", "no image with a mask"),
        ("peers --start beside", "must be one of"),
        ("polygons --folder .", "its own cases"),
        ("polygons --size 0", "size must be"),
        ("kernels -o a.pdf", "NAME.html"),
    ],
)
def test_bad_arguments(arguments, message):
    result = run(*arguments.split())
    assert (result.exit_code, message in result.stderr, list(Path().iterdir())) == (2, True, [])
