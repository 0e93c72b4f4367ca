"""Every example in the README, the manual and the docstrings runs."""

import doctest
import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import streament as se

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGE = Path(se.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(source.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for source in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in source.read_text(encoding="utf-8")
]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, example_log, tmp_path):
    shutil.copy(example_log, tmp_path)
    (tmp_path / "page.py").write_text(
        'if __name__ == "__main__":\n    exec(open("blocks.py", encoding="utf-8").read())\n'
    )
    (tmp_path / "blocks.py").write_text("\n".join(python_blocks(page)), encoding="utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_docstring_examples(name):
    assert doctest.testmod(importlib.import_module(name), extraglobs={"se": se}).failed == 0


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    members = [name for kind in (se.Histogram, se.Profile) for name in dir(kind) if not name.startswith("_")]
    assert [name for name in [*se.__all__, *members] if not re.search(rf"[`.]{name}\b", reference)] == []
