"""Make the students' copy of an assignment, and the perfect student's."""

import copy
import re
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from autograder import cells
from autograder.course import Assignment
from autograder.edition import Edition
from autograder.errors import CourseError, Say
from autograder.files import write_atomically
from autograder.prepare import images, references, shipping
from bayescourse import published

_SELF_CHECKS = """\
# Self-checks: run this cell. It holds practice data, and there is no need to read it.
from bayescourse.checking import SelfCheck

self_check = SelfCheck("{packed}")"""
_DELIMITER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_ANY_DELIMITER = re.compile(r"(?im)^\W*(begin|end)[ _-]*(solution|mark(ing)?[ _-]*scheme)s?\W*$")
_CLEARING = (
    *("LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata", "ComputeChecksums"),
    *("ClearHiddenTests", "ClearMarkScheme"),
)


def release(assignment: Assignment, say: Say, solutions: bool = False) -> None:
    """Write the released notebook."""
    source = read_source(assignment)
    spare, packed = assignment.references.with_suffix(".practice.json"), ""
    if cells.has(source, cells.SELF_CHECKS):
        packed = references.practice(assignment.key, spare, say)
    notebook = students_copy(source, packed, shipping.of(assignment, source))
    write_atomically(assignment.release, nbformat.writes(notebook))
    if published.home() is None:
        say("The course has no public repository, so this notebook cannot set itself up on Colab.")
    if solutions:
        write_atomically(assignment.solutions, nbformat.writes(solved(notebook, source)))


def rehearse(assignment: Assignment) -> None:
    """Refuse now, before any long work, a notebook that could not be released."""
    source = read_source(assignment)
    students_copy(source, "", shipping.of(assignment, source))


def students_copy(
    source: NotebookNode, packed_practice: str, files: Mapping[str, Path] | None = None
) -> NotebookNode:
    """Clear the solutions, and put in the self-checks and the files. This needs no course."""
    from nbgrader import preprocessors

    notebook = _cleared(source, "the assignment")
    _refuse_loose_delimiters(source, notebook)
    images.refuse_missing(notebook.cells)
    # An editor may have saved the state of widgets there, which is output.
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cells.name(cell) == cells.SELF_CHECKS:
            cell.source = _SELF_CHECKS.format(packed=packed_practice)
        elif cells.name(cell) == cells.FILES:
            cell.source += f"\n\n\n{shipping.unpacking_call(files or {})}"
        else:
            continue
        cell.metadata.update(cellView="form", jupyter={"source_hidden": True})
    return preprocessors.ComputeChecksums().preprocess(notebook, {})[0]


def _refuse_loose_delimiters(source: NotebookNode, cleared: NotebookNode) -> None:
    """nbgrader passes over a misspelt or lone delimiter, and so would release the solution."""
    for cell, blank in zip(source.cells, cleared.cells, strict=True):
        has_lone_end = any(
            cell.source.count(f"END {part}") > cell.source.count(f"BEGIN {part}")
            for part in ("SOLUTION", "MARK SCHEME")
        )
        if has_lone_end or _ANY_DELIMITER.search(blank.source):
            opening = cell.source.strip().partition("\n")[0][:60]
            raise CourseError(
                f"In the cell that starts “{opening}”, BEGIN and END of a SOLUTION or a MARK "
                "SCHEME do not pair up. Write each in capitals, on a line of its own."
            )


def read_source(assignment: Assignment) -> NotebookNode:
    try:
        source = nbformat.read(assignment.source, as_version=4)
    except (OSError, ValueError) as error:
        raise CourseError(f"{assignment.source} cannot be read: {error}") from error
    for cell in source.cells:
        # The course may have been given its public repository since this file was written.
        if cells.name(cell) == published.INSTALL_CELL_ID:
            cell.source = published.install_code(published.home())
    images.embed(source.cells, shipping.of(assignment, source))
    return source


def edition(assignment: Assignment) -> Edition:
    """Read what the students' copy now is."""
    digest = shipping.wording_digest(assignment)
    return as_edition(_cleared(read_source(assignment), str(assignment.source)), digest)


def as_edition(blank: NotebookNode, digest: str = "") -> Edition:
    return Edition(digest, list(map(cells.as_given, blank.cells)))


def model_answers(source: NotebookNode) -> dict[str, str]:
    """Return each answer's cell by name, with the mark scheme where it has one."""
    answers = filter(cells.is_answer, source.cells)
    return {str(cells.name(cell)): _DELIMITER.sub("", cell.source).rstrip() for cell in answers}


def mark_schemes(source: NotebookNode) -> dict[str, tuple[str, str]]:
    """Return the model answer and the scheme of each question that a person marks, as Markdown."""
    found, answers = {}, model_answers(source)
    for cell in filter(cells.is_written, source.cells):
        answer, scheme = cells.split_scheme(answers[name := str(cells.name(cell))])
        if cell.cell_type == "code":
            answer, scheme = f"~~~~python\n{answer}\n~~~~", re.sub(r"(?m)^ *#+ ?", "", scheme)
        found[name] = answer, scheme
    return found


def _cleared(source: NotebookNode, subject: str) -> NotebookNode:
    """Follow the steps of nbgrader's generate_assignment, which takes a second to import."""
    from nbgrader import preprocessors

    notebook = copy.deepcopy(source)
    # nbgrader allows a mark scheme only inside a solution or a task.
    for cell in filter(cells.is_answer, notebook.cells):
        if cells.SCHEME.search(cell.source):
            cell.source = cells.split_scheme(cell.source)[0]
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
