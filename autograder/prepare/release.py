"""Make the students' copy of an assignment, and the perfect student's."""

import copy
import re

import nbformat
from nbformat import NotebookNode

from autograder import cells
from autograder.course import Assignment
from autograder.edition import Edition
from autograder.errors import CourseError, Say
from autograder.files import file_digest, write_atomically
from autograder.prepare import references
from bayescourse import published

_SELF_CHECKS = """\
# Self-checks: run this cell. It holds practice data, and there is no need to read it.
from bayescourse.checking import SelfCheck

self_check = SelfCheck("{packed}")"""
_DELIMITER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_CLEARING = (
    *("LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata", "ComputeChecksums"),
    *("ClearHiddenTests", "ClearMarkScheme"),
)


def release(assignment: Assignment, say: Say, solutions: bool = False) -> None:
    """Write the released notebook."""
    source = read_source(assignment)
    spare = assignment.references.with_suffix(".practice.json")
    notebook = students_copy(source, references.practice(assignment.key, spare, say))
    write_atomically(assignment.release, nbformat.writes(notebook))
    if published.home() is None:
        say("The course has no public repository, so this notebook cannot set itself up on Colab.")
    if solutions:
        write_atomically(assignment.solutions, nbformat.writes(solved(notebook, source)))


def students_copy(source: NotebookNode, packed_practice: str) -> NotebookNode:
    """Clear the solutions and put in the self-checks. This needs no course and no hidden data."""
    from nbgrader import preprocessors

    notebook = _cleared(source, "the assignment")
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


def edition(assignment: Assignment) -> Edition:
    """Read what the students' copy now is."""
    digest = file_digest(assignment.source)
    blank = _cleared(read_source(assignment), str(assignment.source))
    return Edition(digest, list(map(cells.as_given, blank.cells)))


def model_answers(source: NotebookNode) -> dict[str, str]:
    """Return each answer's cell by name, with the mark scheme where it has one."""
    answers = filter(cells.is_answer, source.cells)
    return {str(cells.name(cell)): _DELIMITER.sub("", cell.source).rstrip() for cell in answers}


def _cleared(source: NotebookNode, subject: str) -> NotebookNode:
    """Follow the steps of nbgrader's generate_assignment, which takes a second to import."""
    from nbgrader import preprocessors

    notebook = copy.deepcopy(source)
    try:
        for step in _CLEARING:
            notebook, _ = getattr(preprocessors, step)().preprocess(notebook, {})
    except (RuntimeError, nbformat.ValidationError) as error:
        raise CourseError(f"nbgrader refuses {subject}: {error}") from error
    return notebook


def solved(blank: NotebookNode, source: NotebookNode) -> NotebookNode:
    """Fill a student's copy with the model answers."""
    answers, notebook = model_answers(source), copy.deepcopy(blank)
    for cell in filter(cells.is_answer, notebook.cells):
        cell.source = cells.split_scheme(answers[str(cells.name(cell))])[0]
    return notebook
