"""Make the students' copy of an assignment, and the perfect student's."""

import copy
import re
from collections.abc import Callable, Sequence
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors

from autograder import cells
from autograder.course import Assignment
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.prepare import references
from bayescourse import published

_SELF_CHECKS = """\
# @title Self-checks: run this cell. It holds practice data, and there is no need to read it.
from bayescourse.checking import SelfCheck

self_check = SelfCheck("{packed}")"""
_DELIMITER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_CLEAR_ANSWERS = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.CheckCellMetadata,
    preprocessors.ComputeChecksums,
)
_CLEAR_MARKING = (preprocessors.ClearHiddenTests, preprocessors.ClearMarkScheme)


def release(assignment: Assignment, say: Callable[[str], Any], solutions: bool = False) -> None:
    """Write the released notebook, and enter the assignment in the gradebook."""
    from bayescourse.checking.self_check import pack

    source = read_source(assignment)
    practice = checked_references(assignment, source, say).practice
    register(assignment, source)
    notebook = students_copy(source, pack(practice))
    write_atomically(assignment.release, nbformat.writes(notebook))
    if published.home() is None:
        say("The course has no public repository, so this notebook cannot set itself up on Colab.")
    if solutions:
        write_atomically(assignment.solutions, nbformat.writes(solved(notebook, source)))


def students_copy(source: NotebookNode, packed_practice: str) -> NotebookNode:
    """Clear the solutions and put in the self-checks. This needs no course and no hidden data."""
    notebook = _processed(source, _CLEAR_ANSWERS + _CLEAR_MARKING, {}, "the assignment")
    for cell in notebook.cells:
        if cells.name(cell) == cells.SELF_CHECKS:
            cell.source = _SELF_CHECKS.format(packed=packed_practice)
            cell.metadata.update(cellView="form", jupyter={"source_hidden": True})
    return preprocessors.ComputeChecksums().preprocess(notebook, {})[0]


def read_source(assignment: Assignment) -> NotebookNode:
    try:
        source = nbformat.read(assignment.source, as_version=4)
    except (OSError, ValueError) as error:
        raise CourseError(f"{assignment.source} cannot be read: {error}") from error
    for cell in source.cells:
        # The course may have been given its public repository since this file was written.
        if cells.name(cell) == published.INSTALL_CELL_ID:
            cell.source = published.install_code(published.home())
    return source


def checked_references(
    assignment: Assignment, source: NotebookNode, say: Callable[[str], Any]
) -> references.References:
    """Return the references, if the key and the notebook ask the same questions."""
    found = references.obtain(assignment, say)
    in_key, in_notebook = {r.name for r in found.hidden}, set(cells.points(source, cells.is_check))
    if in_key != in_notebook:
        raise CourseError(
            f"The key and the notebook of {assignment.name} must have the same questions, and "
            f"only one of them has {', '.join(sorted(in_key ^ in_notebook))}."
        )
    return found


def register(assignment: Assignment, source: NotebookNode) -> NotebookNode:
    """Clear the solutions and record the cells, by the steps of nbgrader's generate_assignment."""
    with assignment.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(assignment.name)
    names = {"assignment": assignment.name, "notebook": assignment.name}
    resources = {"nbgrader": names | {"db_url": assignment.course.db_url}}
    steps = (*_CLEAR_ANSWERS, preprocessors.SaveCells, *_CLEAR_MARKING)
    return _processed(source, steps, resources, str(assignment.source))


def _processed(
    source: NotebookNode, steps: Sequence[type], resources: dict[str, Any], subject: str
) -> NotebookNode:
    notebook = copy.deepcopy(source)
    try:
        for step in steps:
            notebook, resources = step().preprocess(notebook, resources)
    except (RuntimeError, nbformat.ValidationError) as error:
        raise CourseError(f"nbgrader refuses {subject}: {error}") from error
    return notebook


def solved(blank: NotebookNode, source: NotebookNode) -> NotebookNode:
    """Fill a student's copy with the model answers."""
    answers = {cells.name(cell): cell.source for cell in source.cells if cells.is_answer(cell)}
    notebook = copy.deepcopy(blank)
    for cell in filter(cells.is_answer, notebook.cells):
        cell.source = _DELIMITER.sub("", cells.split_scheme(answers[cells.name(cell)])[0]).rstrip()
    return notebook
