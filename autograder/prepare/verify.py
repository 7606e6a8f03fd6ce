"""Show that an assignment grades as it should."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import nbformat
import numpy as np
from nbformat import NotebookNode

from autograder import cells, keys
from autograder.course import Assignment
from autograder.prepare import leaks, release, shipping
from autograder.prepare.references.rubrics import trial, verdict_on
from bayescourse.checking import plain
from bayescourse.checking.rubric import Rubric
from bayescourse.checking.self_check import unpack

Check = tuple[bool, str]


def verify(
    assignment: Assignment, hidden: Sequence[Rubric], score: Callable[[NotebookNode], float]
) -> Iterator[Check]:
    """Yield each check of a released assignment, as whether it held and what it was."""
    blank, source = nbformat.read(assignment.release, as_version=4), release.read_source(assignment)
    asked = {cells.name(c): cells.marks(c)["points"] for c in blank.cells if cells.is_check(c)}
    maximum = sum(asked.values())
    for who, notebook, wanted in (
        ("The model answer", release.solved(blank, source), maximum),
        ("The blank notebook", blank, 0),
    ):
        points = score(notebook)
        yield math.isclose(points, wanted), f"{who} gets {points:g} of {maximum:g}"
    rubrics = {rubric.name: rubric for rubric in hidden}
    for question in keys.load(assignment.key):
        yield from _answers(question, rubrics[question.name])
    found = _leaks(blank, source, hidden, assignment)
    held = ", ".join(found) or "no solution, hidden data or reference"
    yield not found, f"The release holds {held}"


def _answers(question: keys.Question, rubric: Rubric) -> Iterator[Check]:
    for number, answer in enumerate(question.alternatives, start=1):
        verdict = verdict_on(answer, rubric)
        label = getattr(answer, "__name__", number)
        yield (
            verdict.credit == 1,
            f"{question.name}: right answer {label} is judged “{verdict.finding}”",
        )
    for mistake in question.mistakes:
        if isinstance(question, keys.Prediction):
            credit = verdict_on(mistake.answer, rubric).credit
            yield credit < 1, f"{question.name}: “{mistake.name}” earns {credit:.0%}"
            continue
        verdict = trial(question, mistake.answer, rubric, np.random.default_rng(0))
        yield (
            verdict.finding == mistake.name,
            f"{question.name}: “{mistake.name}” is judged “{verdict.finding}”",
        )


def _leaks(
    released: NotebookNode,
    source: NotebookNode,
    hidden: Sequence[Rubric],
    assignment: Assignment,
) -> list[str]:
    files = (path.read_text("utf-8", "ignore") for path in shipping.of(assignment, source).values())
    text = "\n".join([*(cell.source for cell in released.cells), *files])
    packed = re.search(r'SelfCheck\("(.*)"\)', text)
    practice = {rubric.name: rubric for rubric in unpack(packed[1])} if packed else {}
    found = [
        path.name for path in assignment.release.parent.iterdir() if path != assignment.release
    ]
    if assignment.course.settings["secret"] in text:
        found.append("the course's secret")
    line = leaks.on_one_line(text)
    held = (secret for secret in leaks.secrets(source, assignment.name) if secret.is_in(line))
    found += dict.fromkeys(secret.subject for secret in held)
    for rubric in hidden:
        if (
            rubric.name in practice
            and not rubric.is_fixed
            and plain.dumps(practice[rubric.name].data) == plain.dumps(rubric.data)
        ):
            found.append(f"the hidden data of {rubric.name}, which do not depend on the secret")
    return found
