"""Turn an assignment written in MyST or in Jupyter into an nbgrader source notebook."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode, v4

from autograder import cells
from autograder.errors import CourseError, Say
from autograder.prepare import images, markers, shipping
from autograder.prepare.markers import Asked
from autograder.prepare.references import stored
from bayescourse import published

_HAND_IN = """\
## Before you hand in

Restart the kernel (in Colab: the session) and run all cells from the top. {checks}\
Hand in the notebook as an `.ipynb` file (in Colab: *File > Download > Download .ipynb*)."""
_CHECKS = """\
The cell below then checks every coded answer once more. \
Grading runs the same checks on other, hidden data. """
_SET_UP = """\
# Run this cell. It lets "Run all" go past the questions that you have not answered yet.
from bayescourse.checking.unfinished import skip_cells_that_need_a_stub

skip_cells_that_need_a_stub()"""
_UNCHECKED = "# {name} is graded after you hand in, on data that you have not seen."
# Editors keep traces of a cell's outputs in the rest.
_KEPT_METADATA = ("answer", "points", "marked", "nbgrader", "tags", "jupyter", "cellView")


def source_notebook(path: Path, is_exam: bool = False, say: Say = print) -> NotebookNode:
    """Give each question its nbgrader cells, and add those that every assignment has."""
    written = list(markers.questions(_read(path), say))
    if not (asked := [question for _, question in written if question]):
        raise CourseError(
            f"{path} has no question. Start an answer's cell with “# answer: NAME, points: 5”, or "
            "give it `answer` and `points` in its metadata."
        )
    has_checks = not is_exam and not all(question.is_by_hand for question in asked)
    body = [
        new
        for number, (cell, question) in enumerate(written)
        for new in _expand(cell, question, f"{path.stem}-{number}", has_checks)
    ]
    _embed_private_images(body, path.parent)
    if not has_checks:
        _mind_talk_of_checks(body, say)
    first_code = next((at for at, c in enumerate(body) if c.cell_type == "code"), len(body))
    body[first_code:first_code] = _opening(path.parent, is_exam, has_checks)
    closing = _HAND_IN.format(checks=_CHECKS if has_checks else "")
    body.append(_marked(v4.new_markdown_cell(closing), cells.HAND_IN_TEXT))
    if has_checks:
        body.append(_marked(v4.new_code_cell("self_check.hand_in()"), cells.HAND_IN))
    for name, count in Counter(map(cells.name, body)).items():
        if count > 1:
            raise CourseError(f"{path} has {count} answers called {name}.")
    return v4.new_notebook(cells=body, metadata={"kernelspec": cells.KERNEL})


def _read(path: Path) -> list[NotebookNode]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".md":
            return jupytext.reads(text, fmt="md:myst").cells
        saved = nbformat.reads(text, as_version=4).cells
        saved = [c for c in saved if c.source.strip() or cells.is_answer(c) or cells.is_check(c)]
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} cannot be read as a notebook: {error}") from error
    for cell in saved:
        cell.metadata = {name: x for name, x in cell.metadata.items() if name in _KEPT_METADATA}
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    # It may be a copy of a course's source notebook.
    return [cell for cell in saved if cells.name(cell) not in cells.ADDED]


def _opening(folder: Path, is_exam: bool, has_checks: bool) -> Iterator[NotebookNode]:
    install = v4.new_code_cell(published.install_code(published.home()))
    yield _marked(install, published.INSTALL_CELL_ID)
    if shipping.in_folder(folder):
        yield _marked(v4.new_code_cell(shipping.UNPACKING), cells.FILES)
    if has_checks:
        placeholder = "# `autograder release` puts the self-checks here."
        yield _marked(v4.new_code_cell(placeholder), cells.SELF_CHECKS)
    else:
        yield _marked(v4.new_code_cell(_SET_UP), cells.EXAM_SET_UP if is_exam else cells.SET_UP)


def _expand(
    cell: NotebookNode, question: Asked | None, default_name: str, has_checks: bool
) -> Iterator[NotebookNode]:
    if question is None:
        yield _marked(cell, default_name)
        return
    name, points = question.name, question.points
    if cell.cell_type == "raw" or not re.fullmatch(r"[\w-]{1,57}", name):
        raise CourseError(
            f"The answer {name!r} must be a code or text cell, and its name at most 57 letters, "
            "digits, - and _."
        )
    if question.is_by_hand:
        yield _marked(cell, name, solution=True, grade=True, points=points)
    else:
        yield _marked(cell, name + cells.ANSWER_SUFFIX, solution=True)
        check = f'self_check("{name}")' if has_checks else _UNCHECKED.format(name=name)
        yield _marked(v4.new_code_cell(check), name, grade=True, points=points)


def _embed_private_images(body: Sequence[NotebookNode], folder: Path) -> None:
    """Those in files/ stay links until the release, so that they can be changed in the course."""
    public, answers = shipping.in_folder(folder), list(filter(cells.is_answer, body))
    beside = {path.as_posix(): folder / path for path in stored.companions(folder)}
    images.embed(answers, {name: path for name, path in beside.items() if name not in public})
    images.embed(body, {})
    given = images.linked(cell for cell in body if not cells.is_answer(cell))
    if exposed := [name for name in images.linked(answers) if name in public.keys() - given]:
        raise CourseError(
            f"Only a model answer shows {', '.join(exposed)}, but students get all that is in "
            f"{shipping.FOLDER}/. Move it out of that folder."
        )


def _mind_talk_of_checks(body: Sequence[NotebookNode], say: Say) -> None:
    for line in (line for cell in body for line in cell.source.splitlines()):
        if re.search(r"\bself_check[(.]", line):
            raise CourseError(f"This assignment has no self-checks, so remove “{line.strip()}”.")
        if re.search(r"(?i)\bself-check", line):
            say(f"This assignment has no self-checks, and its text says: {line.strip()}")


def _marked(cell: NotebookNode, name: str, **marks: Any) -> NotebookNode:
    cell["id"] = name
    return cells.tagged(cell, name, **marks)
