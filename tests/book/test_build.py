"""The build's cache and checks, on a one-page book with a stand-in library."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from book import REPOSITORY
from book.hooks.cache import Inputs
from book.hooks.kernel import Run


def cell(code, *tags):
    return f"```{{code-cell}} ipython3\n:tags: [{', '.join(tags)}]\n{code}\n```\n"


@pytest.fixture
def repository(tmp_path):
    shutil.copy(REPOSITORY / "_config.yml", tmp_path)
    for folder in ("hooks", "static", "templates", "references"):
        shutil.copytree(REPOSITORY / "book" / folder, tmp_path / "book" / folder)
    shutil.copy(REPOSITORY / "book" / "__init__.py", tmp_path / "book")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/page\n")
    (tmp_path / "uv.lock").write_text("locked")
    (tmp_path / "bayescourse").mkdir()
    for name in ("files.py", "published.py"):
        shutil.copy(REPOSITORY / "bayescourse" / name, tmp_path / "bayescourse")
    for name, text in [("__init__.py", "RATE = 0.25"), ("unused.py", ""), ("data.csv", "1")]:
        (tmp_path / "bayescourse" / name).write_text(text)
    return tmp_path


def build(repository, *blocks):
    if blocks:
        (repository / "book" / "page.md").write_text("\n\n".join(["# Page", *blocks]))
    program = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-B", "-c", program, "build", "."]
    return subprocess.run(command, cwd=repository, capture_output=True, text=True)


def shown(repository):
    html = Path(repository, "_build/html/book/page.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser").article.text


@pytest.mark.slow
def test_a_held_number_notices_the_prose_and_the_library_changing(repository):
    code = cell("from bayescourse import RATE\nprint('rate', RATE)")
    first = build(repository, code, "It is {held}`25% <- RATE`.")
    assert first.returncode == 0, first.stderr
    assert "It is 25%." in shown(repository)

    reworded = build(repository, code, "It is {held}`35% <- RATE`.")
    assert reworded.returncode == 1
    assert "says '35%', but `RATE` gives [0.25]" in reworded.stderr
    assert "ran book/page" in first.stdout
    assert "ran book/page" not in reworded.stdout

    (repository / "bayescourse" / "__init__.py").write_text("RATE = 0.35")
    assert build(repository).returncode == 0

    (repository / "bayescourse" / "__init__.py").write_text("RATE = 0.45")
    assert "says '35%', but `RATE` gives [0.45]" in build(repository).stderr
    assert "rate 0.45" in shown(repository)


@pytest.mark.slow
def test_each_fault_is_reported_on_every_build(repository):
    build(
        repository,
        cell("import warnings; warnings.warn('careless')"),
        cell("import os; print(os.getcwd())"),
        cell("object()"),
        cell("1", "raises-exception"),
        cell("2", "shows-warning"),
        cell("import matplotlib.pyplot as plt; plt.subplots(figsize=(12, 3));"),
        "A {sub}`role` that notebooks lack.",
        "A loose 0.37, and {held}`3 <- undefined`.",
    )
    again = build(repository)
    assert again.returncode == 1
    for fault in (
        "writes to stderr",
        "local path",
        "<object at 0x",
        "raises none",
        "gives none",
        "no caption",
        "no alt text",
        "too wide",
        "0.37 in",
        "NameError",
        "{sub} has no form for notebooks",
    ):
        assert fault in again.stderr


@pytest.mark.slow
def test_an_unexpected_error_fails_the_build(repository):
    result = build(repository, cell("1 / 0"))
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stderr


@pytest.mark.slow
def test_warnings_and_errors_that_are_the_lesson_show_no_path(repository):
    result = build(
        repository,
        cell("import warnings; warnings.warn('take ' + 'care')", "shows-warning"),
        cell("import os; open(os.path.abspath('absent.csv'))", "raises-exception"),
        "A quoted {given}`0.37`.",
    )
    assert result.returncode == 0, result.stderr
    assert "UserWarning: take care" in shown(repository)
    assert "FileNotFoundError: [Errno 2] No such file or directory: 'absent.csv'" in shown(
        repository
    )
    assert "/" not in shown(repository)


@pytest.mark.slow
def test_buttons_links_and_the_install_cell_follow_the_one_setting(repository, monkeypatch):
    monkeypatch.delenv("BAYESCOURSE_REPOSITORY", raising=False)

    def built_with(setting, *blocks):
        file = repository / "bayescourse" / "published.py"
        file.write_text(
            re.sub(r"(?m)^REPOSITORY = .*", f"REPOSITORY = {setting!r}", file.read_text())
        )
        result = build(repository, *blocks)
        assert result.returncode == 0, result.stderr
        site = repository / "_build" / "html"
        page = BeautifulSoup((site / "book/page.html").read_text(encoding="utf-8"), "html.parser")
        notebook = nbformat.read(site / "notebooks/page.ipynb", as_version=4)
        return page, [link["href"] for link in page.select(".book-launch a")], notebook.cells

    page, buttons, cells = built_with("", cell("1"))
    assert buttons == ["../notebooks/page.ipynb"]
    assert "github" not in str([cells, page.select(".book-footer")])

    page, buttons, cells = built_with("Ada/bayes")
    assert buttons == [
        "https://colab.research.google.com/github/Ada/bayes/blob/gh-pages/notebooks/page.ipynb",
        "https://mybinder.org/v2/gh/Ada/bayes/gh-pages?urlpath=lab%2Ftree%2Fnotebooks%2Fpage.ipynb",
        "../notebooks/page.ipynb",
    ]
    address = "https://ada.github.io/bayes/book/page.html"
    assert page.select_one("link[rel=canonical]")["href"] == address
    assert page.select_one(".book-footer a")["href"] == "https://github.com/Ada/bayes/tree/gh-pages"
    assert f"({address})" in cells[0].source
    assert '"git+https://github.com/Ada/bayes@gh-pages"' in cells[1].source


@pytest.mark.parametrize(
    ("changed", "is_current"),
    [
        ("bayescourse/__init__.py", False),
        ("bayescourse/data.csv", False),
        ("bayescourse/new.csv", False),
        ("uv.lock", False),
        ("bayescourse/unused.py", True),
    ],
)
def test_a_run_lasts_until_something_it_used_changes(repository, changed, is_current):
    file = repository / "run.json"
    imported = [str(repository / "bayescourse" / "__init__.py")]
    Inputs(repository).save(file, Run([], [], imported, failure="", seconds=1))
    (repository / changed).write_text("changed")
    assert Inputs(repository).is_current(file) == is_current
