"""All that is public: what it holds, and what it must not."""

import os
import re
import shutil
import tomllib

import nbformat
import pytest
from bs4 import BeautifulSoup

from autograder import cells
from autograder.prepare import release
from book import REPOSITORY
from publishing import assignments, leaks, tree

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("BOOK_SITE" in os.environ, reason="needs the whole book"),
]


@pytest.fixture(scope="module")
def public(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published") / "public"
    tree.assemble(site, folder)
    return folder


def test_it_holds_no_leak(public):
    assert leaks.find(public) == []


def test_its_only_python_is_the_students_library(public):
    files = {path.relative_to(public) for path in public.rglob("*.py")}
    assert files == {
        path.relative_to(REPOSITORY) for path in REPOSITORY.glob("bayescourse/**/*.py")
    }
    theirs, ours = (tomllib.loads((r / "pyproject.toml").read_text()) for r in (public, REPOSITORY))
    assert theirs["project"]["dependencies"] == ours["project"]["dependencies"]
    assert not {"scripts", "optional-dependencies"} & theirs["project"].keys()


def test_every_button_opens_a_file_that_it_holds(public):
    opened = set()
    for page in public.glob("book/*.html"):
        for bar in re.findall(r'<div class="book-launch".*?</div>', page.read_text("utf-8")):
            links = [a["href"].replace("%2F", "/") for a in BeautifulSoup(bar, "html.parser")("a")]
            (path,) = {link[link.index("notebooks/") :] for link in links}
            opened.add(public / path)
    assert opened == set(public.glob("notebooks/*"))
    assert {public / f"notebooks/{name}.ipynb" for name in assignments.names()} <= opened


@pytest.mark.parametrize("name", assignments.names())
def test_an_assignment_is_blank_and_installs_before_its_self_checks(public, name):
    notebook = nbformat.read(public / f"notebooks/{name}.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cells.name(cell) for cell in code[:2]] == ["install", "self-checks"]
    for answer in filter(cells.is_answer, notebook.cells):
        assert "YOUR CODE HERE" in answer.source or answer.source == "YOUR ANSWER HERE"


def test_each_kind_of_leak_is_found(public, tmp_path):
    source = assignments.source("a1")
    blank = nbformat.read(public / "notebooks/a1.ipynb", as_version=4)
    written = next(filter(cells.is_written, source.cells)).source
    (tmp_path / "notebooks").mkdir()
    nbformat.write(release.solved(blank, source), tmp_path / "notebooks/a1.ipynb")
    shutil.copy(assignments.text_file("a1"), tmp_path / "notes.txt")
    shutil.copy(assignments.key_file("a1"), tmp_path / "helpers.py")
    planted = {
        "page.html": "<p>" + cells.split_scheme(written)[1].replace(" the ", " <b>the</b> "),
        "settings.txt": 'secret = "0123abcd"',
        "numbers.json": '{"digest": "0", "hidden": [{"name": "rate_model"}]}',
        "checks.txt": 'SelfCheck("AAAA")',
        "gradebook.db": "",
    }
    for name, text in planted.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    found = leaks.find(tmp_path)
    named = {"notebooks/a1.ipynb", "notes.txt", "helpers.py", *planted}
    assert {sentence.split()[0] for sentence in found} == named
    answers = [sentence for sentence in found if sentence.startswith("notebooks/a1.ipynb")]
    assert len(answers) == sum(map(cells.is_answer, source.cells))
