"""The parts that cells play in an assignment, as nbgrader's metadata records them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from autograder import pictures
from autograder.edition import Given, Role

if TYPE_CHECKING:
    from nbformat import NotebookNode

SELF_CHECKS, HAND_IN, HAND_IN_TEXT = "self-checks", "hand-in", "hand-in-text"
# A source notebook with the first ships files, and one with the second is an exam.
FILES, EXAM_SET_UP, SET_UP = "shipped-files", "exam-set-up", "plain-set-up"
# The cells that `add` puts around the author's own.
ADDED = ("install", FILES, SELF_CHECKS, EXAM_SET_UP, SET_UP, HAND_IN_TEXT, HAND_IN)
UNPACK = "_unpack_files"  # the function that the cell FILES calls
ANSWER_SUFFIX = "-answer"
PLACEHOLDER = "YOUR ANSWER HERE"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
SCHEME = re.compile(r"(?m)^.*BEGIN MARK SCHEME.*\n((?s:.*?))(?:^.*END MARK SCHEME.*\n?|\Z)")


def marks(cell: NotebookNode) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def name(cell: NotebookNode) -> str | None:
    return marks(cell).get("grade_id")


def has(notebook: NotebookNode, wanted: str) -> bool:
    return wanted in map(name, notebook.cells)


def is_answer(cell: NotebookNode) -> bool:
    return bool(marks(cell).get("solution"))


def is_written(cell: NotebookNode) -> bool:
    """Whether a person marks this cell, be it text or code."""
    return is_answer(cell) and bool(marks(cell).get("grade"))


def is_check(cell: NotebookNode) -> bool:
    """Whether this cell carries the points of the autograded question that it is named after."""
    return bool(marks(cell).get("grade")) and not is_answer(cell)


def as_given(cell: NotebookNode) -> Given:
    role: Role = "check" if is_check(cell) else "given"
    if is_answer(cell):
        role = "written" if is_written(cell) else "answer"
    source = "" if name(cell) == SELF_CHECKS else "".join(cell["source"])
    if cell["cell_type"] != "code":
        source = pictures.named(source)
    points, checksum = float(marks(cell).get("points", 0)), marks(cell).get("checksum", "")
    return Given(name(cell) or "", role, cell["cell_type"] == "code", source, points, checksum)


def tagged(cell: NotebookNode, name: str, **given: Any) -> NotebookNode:
    """Give a cell its nbgrader metadata."""
    defaults = {"grade": False, "solution": False, "task": False, "schema_version": 3}
    locked = not given.get("solution")
    cell.metadata["nbgrader"] = {**defaults, "grade_id": name, "locked": locked, **given}
    return cell


def split_scheme(source: str) -> tuple[str, str]:
    """Separate a model answer from its mark scheme."""
    return SCHEME.sub("", source).strip(), "\n".join(SCHEME.findall(source)).strip()
