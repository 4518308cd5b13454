import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/guide.md",
        "docs/segment.md",
        "docs/refine.md",
        "docs/solvers.md",
        "docs/alignment.md",
        "docs/linalg.md",
        "docs/migration.md",
        "docs/tracking.md",
        "docs/many.md",
        "docs/embedding.md",
        "docs/batches.md",
        "docs/formats.md",
    ],
)
def test_examples_run(page, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
