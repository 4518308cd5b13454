import contextlib
import itertools
import os
import socket
import subprocess
import sys
import time
from functools import partial

import dask
import distributed
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import fastsnake as fs
from fastsnake import _workers
from fastsnake.cli import app
from fastsnake.io.files import whole_file
from tests.files import contents

COUNT = 120


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for index in range(COUNT):
        disk = np.hypot(*np.indices((60, 70)) - 30) < 8 + index / 8
        Image.fromarray(np.uint8(150 * disk + rng.uniform(0, 60, disk.shape))).save(folder / f"{index:03}.png")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def serial(pictures):
    return [fs.segment(fs.read_image(path)).points for path in pictures]


def command(paths, output, *options):
    return CliRunner().invoke(app, ["segment", *map(str, paths), "-o", str(output), *options], env={"COLUMNS": "300"})


def assert_as_serial(outcomes, pictures, serial):
    assert [(outcome.source, outcome.error) for outcome in outcomes] == [(path, None) for path in pictures]
    assert all(np.array_equal(outcome.value.points, points) for outcome, points in zip(outcomes, serial, strict=True))


@pytest.mark.parametrize("crew", [{}, {"workers": 5}, {"workers": 2, "processes": True}])
def test_results_are_those_of_a_loop(pictures, serial, crew):
    assert_as_serial(list(fs.batch(pictures[:30], **crew)), pictures[:30], serial[:30])


def test_a_bad_image_is_reported_and_the_rest_finish(pictures):
    outcomes = list(fs.batch([__file__, "missing.png", np.ones(3), None, pictures[0]], partial(fs.segment, effort=1)))
    kinds = ValueError, FileNotFoundError, ValueError, TypeError, type(None)
    assert all(isinstance(each.error, kind) for each, kind in zip(outcomes, kinds, strict=True))
    assert outcomes[-1].value.status == "converged"


def test_an_endless_source_is_read_only_a_little_ahead_and_may_reuse_its_array():
    buffer, counter = np.zeros(1), itertools.count()
    frames = (buffer.fill(index) or buffer for index in counter)
    assert [each.value for each in itertools.islice(fs.batch(frames, sum, workers=2), 50)] == list(range(50))
    assert next(counter) < 60


def test_the_progress_bar(capsys):
    assert len(list(fs.batch([[1], [2], [3]], sum, progress=True))) == 3
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"images": "a.png"}, "one path"), ({"workers": 0}, "workers"), ({"workers": 2, "scheduler": "a"}, "of its own")],
)
def test_bad_arguments_are_refused_at_once(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fs.batch(**{"images": []} | arguments)


def test_a_killed_batch_leaves_whole_files_and_a_rerun_goes_on(pictures, tmp_path):
    command(pictures, tmp_path / "serial", "--workers", "1")
    expected, output = contents(tmp_path / "serial"), tmp_path / "out"
    output.mkdir()
    for files in 7, 40, 91:
        arguments = [sys.executable, "-m", "fastsnake", "segment", *pictures, "-o", output]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            while len(list(output.iterdir())) < files and process.poll() is None:
                time.sleep(0.001)
            process.kill()
        assert contents(output).items() < expected.items()
    done, result = len(list(output.glob("*.png"))), command(pictures, output)
    assert result.stdout.count("  kept") == COUNT - result.stdout.count("  wrote") in (done, done + 1)
    assert contents(output) == expected


def test_a_rerun_passes_over_its_own_overlays(pictures, tmp_path):
    (tmp_path / "a.png").write_bytes(pictures[0].read_bytes())
    first, second = (command(sorted(tmp_path.glob("*.png")), tmp_path) for _ in range(2))
    assert (first.stdout.count("  wrote"), second.stdout.count("  kept"), second.exit_code) == (1, 1, 0)


def test_a_rerun_keeps_only_what_is_still_right(pictures, tmp_path):
    image, output = tmp_path / "a.png", tmp_path / "out"
    image.write_bytes(pictures[0].read_bytes())
    changes = [
        lambda: image.write_bytes(pictures[1].read_bytes()),
        lambda: (output / "a_contour.csv").write_text("edited"),
        lambda: os.truncate(output / "a_overlay.png", 2000),
        (output / "a_contour.csv").unlink,
    ]
    command([image], output)
    for change in changes:
        assert "kept" in command([image], output, "--overwrite").stdout
        change()
        assert "wrote" in command([image], output, "--overwrite").stdout
    assert "--overwrite" in command([image], output, "--effort", "1").stderr


def test_a_write_that_fails_leaves_the_old_file_alone(tmp_path):
    for text in b"first", b"second", None:
        with contextlib.suppress(TypeError), whole_file(tmp_path / "a") as file:
            file.write(b"the ")
            file.write(text)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"the second"}


@contextlib.contextmanager
def cluster(workers, tmp_path):
    """As the docs start one, on loopback. Yields its address, the scheduler's process and the workers'."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, loopback = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    commands = [["scheduler", "--port", str(port)]] + [["worker", address, "--nthreads", "1", "--no-nanny"]] * workers
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *each, *loopback], cwd=tmp_path, stderr=subprocess.DEVNULL)
        for each in commands
    ]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, 120)
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_finishes_though_a_worker_is_killed(pictures, serial, tmp_path):
    with cluster(2, tmp_path) as (address, _, victim, _):
        running = fs.batch(pictures, scheduler=address)
        outcomes = list(itertools.islice(running, 30))
        victim.kill()
        assert_as_serial([*outcomes, *running], pictures, serial)

        result = command([__file__, *pictures[:9]], tmp_path / "remote", "--scheduler", address)
        command([__file__, *pictures[:9]], tmp_path / "local")
        assert (result.exit_code, "not a picture" in result.stderr) == (1, True)
        assert contents(tmp_path / "remote") == contents(tmp_path / "local")


def test_only_the_image_that_kills_a_worker_is_blamed():
    def fatal_at_one(image):
        return os._exit(1) if image == [1] else sum(image)

    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
    }
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**options) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        outcomes = list(fs.batch([[0], [1], [2], [3]], fatal_at_one, scheduler=client))
    assert [(each.value, "died" in str(each.error)) for each in outcomes] == [
        (0, False),
        (None, True),
        (2, False),
        (3, False),
    ]


def test_a_cluster_that_cannot_work_is_an_error_and_no_hang(pictures, tmp_path, monkeypatch):
    monkeypatch.setattr(_workers, "WORKERLESS_SECONDS", 0.5)
    monkeypatch.setattr(_workers, "CONNECT_SECONDS", 2)
    with cluster(0, tmp_path) as (address, _), pytest.raises(ConnectionError, match="no workers"):
        list(fs.batch(pictures, scheduler=address))
    result = command(pictures, tmp_path, "--scheduler", address)
    assert (result.exit_code, "no Dask scheduler answers" in result.stderr) == (1, True)
