"""Show that an assignment grades as it should."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import nbformat
import numpy as np

from autograder import cells, keys, pipeline
from autograder.course import Assignment
from autograder.prepare import references, release
from autograder.prepare.references.rubrics import trial, verdict_on
from autograder.run.limits import Limits
from bayescourse.checking import plain
from bayescourse.checking.rubric import Rubric
from bayescourse.checking.self_check import unpack

Check = tuple[bool, str]
_SOLUTION = re.compile(r"BEGIN SOLUTION(.*?)END SOLUTION", re.DOTALL)
_MIN_TELLING_LINE = 30


def verify(assignment: Assignment, confined: bool, say: Callable[[str], Any]) -> Iterator[Check]:
    """Yield each check, as whether it held and what it was."""
    release.release(assignment, say)
    grader = pipeline.make_grader(assignment, Limits(), confined, say)
    blank = nbformat.read(assignment.release, as_version=4)
    maximum = sum(cells.points(blank, cells.is_check).values())
    for who, notebook, wanted in (
        ("The model answer", release.solved(blank, grader.source), maximum),
        ("The blank notebook", blank, 0),
    ):
        result, _ = grader.grade(who, nbformat.writes(notebook).encode(), "notebook.ipynb")
        yield result.score == wanted, f"{who} gets {result.score:g} of {maximum:g}"
    hidden = {rubric.name: rubric for rubric in references.obtain(assignment, say).hidden}
    for question in keys.load(assignment.key):
        yield from _answers(question, hidden[question.name])
    leaks = _leaks(blank, grader.source, list(hidden.values()), assignment)
    yield (
        not leaks,
        f"The release holds {', '.join(leaks) or 'no solution, hidden data or reference'}",
    )


def _answers(question: keys.Question, rubric: Rubric) -> Iterator[Check]:
    for number, answer in enumerate(question.alternatives, start=1):
        verdict = verdict_on(answer, rubric)
        label = getattr(answer, "__name__", number)
        yield (
            verdict.credit == 1,
            f"{question.name}: right answer {label} is judged “{verdict.finding}”",
        )
    for mistake in question.mistakes:
        verdict = trial(question, mistake.answer, rubric, np.random.default_rng(0))
        yield (
            verdict.finding == mistake.name,
            f"{question.name}: “{mistake.name}” is judged “{verdict.finding}”",
        )


def _leaks(
    released: nbformat.NotebookNode,
    source: nbformat.NotebookNode,
    hidden: list[Rubric],
    assignment: Assignment,
) -> list[str]:
    text = "\n".join(cell.source for cell in released.cells)
    packed = re.search(r'SelfCheck\("(.*)"\)', text)
    practice = {rubric.name: rubric for rubric in unpack(packed[1])} if packed else {}
    leaks = [
        path.name for path in assignment.release.parent.iterdir() if path != assignment.release
    ]
    if assignment.course.settings["secret"] in text:
        leaks.append("the course's secret")
    for cell in filter(cells.is_answer, source.cells):
        secret = (
            cell.source if cells.is_written(cell) else "\n".join(_SOLUTION.findall(cell.source))
        )
        lines = [
            line.strip() for line in secret.splitlines() if len(line.strip()) >= _MIN_TELLING_LINE
        ]
        if lines and all(line in text for line in lines):
            leaks.append(f"the solution of {cells.name(cell)}")
    for rubric in hidden:
        if rubric.name in practice and plain.dumps(practice[rubric.name].data) == plain.dumps(
            rubric.data
        ):
            leaks.append(f"the hidden data of {rubric.name}, which do not depend on the secret")
    return leaks
