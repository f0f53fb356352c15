"""Every example in the manual runs, and every link in it leads somewhere."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

from tests.easy_task import QUICK

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCES = sorted(path for path in (ROOT / "src").rglob("*.py") if ">>> " in path.read_text("utf-8"))
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_of_a_page_run(page, monkeypatch):
    monkeypatch.setattr("actparse.training.default.Settings", lambda: QUICK)
    text, namespace = page.read_text("utf-8"), {"__name__": "example"}
    if "import torch" in text:
        pytest.importorskip("torch")
    for block in BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], str(page), "exec"), namespace)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_the_examples_in_docstrings_hold(source):
    name = ".".join(source.relative_to(ROOT / "src").with_suffix("").parts)
    if name.startswith("actparse.nn"):
        pytest.importorskip("torch")
    module = importlib.import_module(name.removesuffix(".__init__"))
    assert any(found.examples for found in doctest.DocTestFinder().find(module))
    assert not doctest.testmod(module).failed


def test_links_lead_to_files():
    broken = [
        f"{page.name}: {target}"
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken
