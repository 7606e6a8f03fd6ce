"""Make up a class from an assignment's model answer and its samples.toml."""

import tomllib
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from autograder import cells
from autograder.course import Assignment
from autograder.files import write_atomically
from autograder.prepare import new_course


def write_class(assignment: Assignment, folder: Path) -> None:
    """Write one generated notebook for each sample. The solutions must have been released."""
    samples = tomllib.loads(
        (new_course.bundled() / assignment.name / "samples.toml").read_text("utf-8")
    )
    for student, sample in samples.items():
        start = assignment.release if sample.get("blank") else assignment.solutions
        notebook = with_answers(nbformat.read(start, as_version=4), sample.get("answers", {}))
        text = nbformat.writes(notebook)
        write_atomically(folder / f"{student}.ipynb", text[: sample.get("cut_at")])


def with_answers(notebook: NotebookNode, answers: dict[str, Any]) -> NotebookNode:
    """Replace the named answers in a notebook."""
    by_name = {
        str(cells.name(cell)).removesuffix(cells.ANSWER_SUFFIX): cell
        for cell in filter(cells.is_answer, notebook.cells)
    }
    for name, source in answers.items():
        by_name[name].source = source.strip()
    return notebook
