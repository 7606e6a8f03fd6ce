"""Turn an assignment written in MyST into an nbgrader source notebook."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode, v4

from autograder import cells
from autograder.errors import CourseError
from bayescourse import published

_HAND_IN = """\
## Before you hand in

Restart the kernel (in Colab: the session) and run all cells from the top. The cell below then \
checks every coded answer once more. Grading runs the same checks on other, hidden data. \
Hand in the notebook as an `.ipynb` file (in Colab: *File > Download > Download .ipynb*)."""


def source_notebook(path: Path) -> NotebookNode:
    """Give each cell marked with ``answer`` and ``points`` its nbgrader cells."""
    written = jupytext.reads(path.read_text(encoding="utf-8-sig"), fmt="md:myst").cells
    if not any("answer" in cell.metadata for cell in written):
        raise CourseError(f"{path} has no cell with `answer` and `points` in its metadata.")
    expanded: list[NotebookNode] = []
    for number, cell in enumerate(written):
        first_code = cell.cell_type == "code" and all(c.cell_type != "code" for c in expanded)
        if first_code:
            install = v4.new_code_cell(published.install_code(published.home()))
            expanded.append(_marked(install, published.INSTALL_CELL_ID))
            placeholder = "# `autograder release` puts the self-checks here."
            expanded.append(_marked(v4.new_code_cell(placeholder), cells.SELF_CHECKS))
        expanded += _expand(cell, f"{path.stem}-{number}", path)
    expanded.append(_marked(v4.new_markdown_cell(_HAND_IN), "hand-in-text"))
    expanded.append(_marked(v4.new_code_cell("self_check.hand_in()"), cells.HAND_IN))
    for name, count in Counter(map(cells.name, expanded)).items():
        if count > 1:
            raise CourseError(f"{path} has {count} answers called {name}.")
    return v4.new_notebook(cells=expanded, metadata={"kernelspec": cells.KERNEL})


def _expand(cell: NotebookNode, default_name: str, path: Path) -> Iterator[NotebookNode]:
    name, points = cell.metadata.pop("answer", None), cell.metadata.pop("points", None)
    if name is None:
        yield _marked(cell, default_name)
    elif not (str(name).isidentifier() and isinstance(points, int | float) and points >= 0):
        raise CourseError(
            f"In {path}, answer {name!r} needs a Python name, and points of 0 or more."
        )
    elif cell.cell_type == "markdown":
        yield _marked(cell, name, solution=True, grade=True, points=points)
    else:
        yield _marked(cell, name + cells.ANSWER_SUFFIX, solution=True)
        yield _marked(v4.new_code_cell(f'self_check("{name}")'), name, grade=True, points=points)


def _marked(cell: NotebookNode, name: str, **marks: Any) -> NotebookNode:
    cell["id"] = name
    return cells.tagged(cell, name, **marks)
