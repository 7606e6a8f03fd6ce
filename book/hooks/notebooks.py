"""Write each page that has code as a notebook for Jupyter, Colab and Binder."""

import shutil
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath
from textwrap import indent

import nbformat
from markdown_it import MarkdownIt
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sphinx.application import Sphinx
from sphinx.util import logging

from bayescourse import published
from book.hooks.links import Links
from book.hooks.page import caption, code_cells, figure_name, read_page, tags
from book.hooks.plain import SOLUTION_HEADING, NoPlainFormError, plain_markdown

logger = logging.getLogger(__name__)

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_CAUGHT = """\
# This code is meant to fail. The error is caught so that "Run all" can go on.
try:
{code}
except Exception as error:
    print(f"{{type(error).__name__}}: {{error}}")"""


def connect(app: Sphinx) -> None:
    app.connect("build-finished", _write_notebooks)


def _write_notebooks(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    folder = Path(app.outdir) / published.NOTEBOOKS
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for docname in sorted(app.env.found_docs):
        page = read_page(Path(app.env.doc2path(docname)).read_text(encoding="utf-8"))
        if not code_cells(page):
            continue
        try:
            notebook = _notebook(page, Links(app, docname))
        except NoPlainFormError as markup:
            app.statuscode = 1
            message = "%s has no form for notebooks; add one to book/hooks/plain.py"
            logger.warning(message, markup, location=docname)
        else:
            path = published.notebook_path(PurePosixPath(docname).name)
            nbformat.write(notebook, Path(app.outdir) / path)


def _notebook(page: NotebookNode, links: Links) -> NotebookNode:
    cells = [new for cell in page.cells for new in _converted(cell, links)]
    if works := links.works_cited():
        cells.append(new_markdown_cell("\n\n".join(["## References", *works])))
    title, _, opening = cells[0].source.partition("\n")
    source = (
        f"[*Bayesian Modelling*]({links.page_url})" if links.page_url else "*Bayesian Modelling*"
    )
    install = new_code_cell(published.install_code(published.home()))
    cells[:1] = [new_markdown_cell(f"{title}\n\nFrom {source}."), install, *_prose(opening)]
    for number, cell in enumerate(cells):
        cell.id = published.INSTALL_CELL_ID if cell is install else f"cell-{number}"
        # Colab knows a cell by this id, and folds the sections that the notebook lists.
        cell.metadata["id"] = cell.id
    folded = [cell.id for cell in cells if cell.source.startswith(SOLUTION_HEADING)]
    metadata = {"kernelspec": _KERNEL, "colab": {"collapsed_sections": folded}}
    return new_notebook(cells=cells, metadata=metadata)


def _converted(cell: NotebookNode, links: Links) -> Iterator[NotebookNode]:
    if cell.cell_type != "code":
        yield from _prose(plain_markdown(cell.source, links))
        return
    yield _code(cell)
    if text := caption(cell):
        name = figure_name(cell)
        number = f"**{links.text('numref', name)}.** " if name else ""
        yield new_markdown_cell(number + plain_markdown(text, links))


def _code(cell: NotebookNode) -> NotebookNode:
    code, metadata = cell.source, {}
    if "raises-exception" in tags(cell):
        code = _CAUGHT.format(code=indent(code, "    "))
    if "hide-input" in tags(cell):
        # JupyterLab shows the first line of a folded cell.
        code = f"# {'Draw the figure' if caption(cell) else 'Folded code'}\n{code}"
        metadata = {"cellView": "form", "jupyter": {"source_hidden": True}}
    kept = [tag for tag in tags(cell) if tag == "shows-warning"]
    return new_code_cell(code, metadata={**metadata, "tags": kept})


def _prose(markdown: str) -> Iterator[NotebookNode]:
    """Begin a cell at each heading, which is how notebooks know what to fold under it."""
    lines = markdown.splitlines()
    tokens = MarkdownIt().parse(markdown)
    starts = [t.map[0] for t in tokens if t.map and t.type == "heading_open" and "#" in t.markup]
    for start, end in pairwise([0, *starts, len(lines)]):
        text = "\n".join(lines[start:end]).strip()
        if text.startswith(SOLUTION_HEADING):
            heading, _, text = text.partition("\n")
            yield new_code_cell("# Your work")
            yield new_markdown_cell(heading, metadata={"jp-MarkdownHeadingCollapsed": True})
        if text.strip():
            yield new_markdown_cell(text.strip())
