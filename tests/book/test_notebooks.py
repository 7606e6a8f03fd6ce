"""Each page's notebook, held against the page as the site shows it."""

import re

import nbformat
import pytest
from markdown_it import MarkdownIt

from bayescourse import published

pytestmark = pytest.mark.slow

RAW_MYST = re.compile(r"\{[\w:-]+\}`|^(```|:::)+\{|^:[\w-]*:? |^\(\S+\)=|\$\$ \(|^\+\+\+", re.M)


@pytest.fixture
def read_notebook(site):
    def read(name):
        notebook = nbformat.read(site / "notebooks" / f"{name}.ipynb", as_version=4)
        nbformat.validate(notebook)
        return notebook

    return read


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def words(text):
    return " ".join(text.split())


def test_a_page_with_code_has_a_button_and_a_clean_notebook(read_article, read_notebook, page_name):
    article = read_article(page_name)
    if not (shown := article.select("div.cell_input pre")):
        assert not article.select("h1 + .book-launch")
        return
    button = article.select_one("h1 + .book-launch a[download]")
    assert button["href"] == f"../notebooks/{page_name}.ipynb"
    notebook = read_notebook(page_name)
    install, *code = (text for text in sources(notebook, "code") if text != "# Your work")
    assert install == published.install_code(published.home())
    assert [text for text in code if "@title" in text] == []
    for on_page, in_notebook in zip(shown, code, strict=True):
        assert words(on_page.text) in words(in_notebook)
    assert [text for text in sources(notebook, "markdown") if RAW_MYST.search(text)] == []


def test_a_notebook_words_and_numbers_things_as_the_site_does(
    read_article, read_notebook, chapter_name
):
    article = read_article(chapter_name)
    prose = words("\n".join(sources(read_notebook(chapter_name), "markdown")))
    unlinked = re.sub(r"\[([^]]+)\]\(https[^)]+\)", r"\1", prose)

    def on_page(selector):
        return [words(element.find(string=True)) for element in article.select(selector)]

    assert re.findall(r"\*\*(Figure [\d.]+)\.\*\*", prose) == on_page("figcaption .caption-number")
    exercises = on_page("div.exercise .caption-number")
    assert re.findall(r"### (Exercise [\d.]+)", prose) == exercises
    assert re.findall(r"#### Solution to (Exercise [\d.]+)", prose) == exercises
    assert [f"({n})" for n in re.findall(r"\\tag\{([\d.]+)\}", prose)] == on_page(".eqno")
    for element in article.select("a.reference.internal, .bibtex-citation, span[data-held]"):
        if not element.select(".math") and not element.find_parent(class_="admonition-title"):
            assert words(element.text).replace("’", "'") in unlinked.replace("’", "'")


def test_solutions_are_folded_in_jupyterlab_and_colab(read_notebook, chapter_name):
    notebook = read_notebook(chapter_name)
    solutions = [cell for cell in notebook.cells if cell.source.startswith("#### Solution")]
    assert solutions
    assert all(cell.metadata["jp-MarkdownHeadingCollapsed"] for cell in solutions)
    assert notebook.metadata.colab.collapsed_sections == [cell.metadata.id for cell in solutions]
    # A heading inside a solution would end the fold early, and a missing one would hide a question.
    prose = "\n\n".join(sources(notebook, "markdown"))
    tokens = MarkdownIt().parse(prose[prose.index("### Exercise") :])
    levels = "".join(token.tag[1] for token in tokens if token.markup.startswith("#"))[::2]
    assert re.fullmatch("(34)+2?", levels)
