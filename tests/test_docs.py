import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

import fastsnake as fs
from bench import api
from fastsnake.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text("utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    """Those for a cluster have tests of their own."""
    lines = [
        shlex.split(line.removeprefix("uv run "), comments=True)
        for block in blocks(page, "sh")
        for line in block.splitlines()
    ]
    return [words[1:] for words in lines if words[0] == "fastsnake" and "--scheduler" not in words]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_examples_run(page):
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_commands_run(page):
    cell = fs.read_image("examples/cell.png")
    tifffile.imwrite("stack.tif", [cell, np.roll(cell, 3, 0)])
    pictures = dict.fromkeys(["cell", "images/a", "images/b", "frames/1", "frames/2", "cells/a"], cell)
    pictures["cells/b"] = cell // 2
    for name, pixels in (pictures | dict.fromkeys(["cells/a_mask", "cells/b_mask"], cell > 120)).items():
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(f"{name}.png", compress_level=0)
    Path("mine.py").write_text("def outline(image, start):\n    return start\n")
    for words in commands(page):
        result = CliRunner().invoke(app, words + ["--size", "2", "--trials", "1"] * (words[0] == "study"))
        assert result.exit_code == 0, (words, result.output)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (ROOT / ("" if page == "README.md" else "docs") / target).exists()
        headings = re.findall(r"^#+ (.*)", PAGES.get(Path(target).name or page, ""), re.MULTILINE)
        assert not heading or heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_reference_is_up_to_date():
    assert api.reference() in PAGES["api.md"], "run: python -m bench.figures api"
