"""The parts that cells play in an assignment, as nbgrader's metadata records them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from autograder.edition import Given, Role

if TYPE_CHECKING:
    from nbformat import NotebookNode

SELF_CHECKS, HAND_IN = "self-checks", "hand-in"
ANSWER_SUFFIX = "-answer"
PLACEHOLDER = "YOUR ANSWER HERE"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
BEGIN_SCHEME, END_SCHEME = "=== BEGIN MARK SCHEME ===", "=== END MARK SCHEME ==="


def marks(cell: NotebookNode) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def name(cell: NotebookNode) -> str | None:
    return marks(cell).get("grade_id")


def is_answer(cell: NotebookNode) -> bool:
    return bool(marks(cell).get("solution"))


def is_written(cell: NotebookNode) -> bool:
    """Whether a person marks this cell."""
    return is_answer(cell) and bool(marks(cell).get("grade"))


def is_check(cell: NotebookNode) -> bool:
    """Whether this cell carries the points of the autograded question that it is named after."""
    return bool(marks(cell).get("grade")) and not is_answer(cell)


def as_given(cell: NotebookNode) -> Given:
    role: Role = "check" if is_check(cell) else "given"
    if is_answer(cell):
        role = "written" if is_written(cell) else "answer"
    source = "" if name(cell) == SELF_CHECKS else "".join(cell["source"])
    points, checksum = float(marks(cell).get("points", 0)), marks(cell).get("checksum", "")
    return Given(name(cell) or "", role, cell["cell_type"] == "code", source, points, checksum)


def tagged(cell: NotebookNode, name: str, **given: Any) -> NotebookNode:
    """Give a cell its nbgrader metadata."""
    defaults = {"grade": False, "solution": False, "task": False, "schema_version": 3}
    locked = not given.get("solution")
    cell.metadata["nbgrader"] = {**defaults, "grade_id": name, "locked": locked, **given}
    return cell


def split_scheme(source: str) -> tuple[str, str]:
    """Separate a written model answer from its mark scheme."""
    answer, _, rest = source.partition(BEGIN_SCHEME)
    return answer.strip(), rest.partition(END_SCHEME)[0].strip()
