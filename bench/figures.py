"""Measure everything again, and rewrite the docs' tables and pictures: `python -m bench.figures [PART...]`."""

import importlib
import re
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

import fastsnake as fs
from bench import cases
from fastsnake.study.report import surroundings

ROOT = Path(__file__).parents[1]
PARTS = (
    "ratios",
    "startup",
    "snake_speed",
    "survey",
    "accuracy",
    "refinement",
    "tracking",
    "crowds",
    "batches",
    "papers",
    "gallery",
    "api",
)
_NEED_SETS = "accuracy", "refinement", "tracking", "papers"


def rewrite(name, content):
    block = re.compile(rf"(<!-- figures: {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    pages = [page for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if block.search(page.read_text("utf-8"))]
    if not pages:
        raise LookupError(f"no page has a place for {name}")
    for page in pages:
        page.write_text(block.sub(lambda found: f"{found[1]}{content}\n{found[2]}", page.read_text("utf-8")), "utf-8")
    print(f"{name}:\n{content}\n", flush=True)


def main(parts):
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"there is no part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    fs.warmup()
    for part in parts or PARTS:
        if part in _NEED_SETS and not cases.SETS.is_dir():
            print(f"{part}: skipped, as there is no {cases.SETS}")
            continue
        module = importlib.import_module(f"bench.{part}")
        with threadpool_limits(1):
            for name, content in module.figures().items():
                rewrite(name, content)
        if part == "ratios":
            rewrite("machine", "{Hardware}. {Versions}.".format(**surroundings()))


if __name__ == "__main__":
    main(sys.argv[1:])
