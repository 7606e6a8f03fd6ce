"""Write everything that shows where an assignment stands: the table and all the pages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autograder.course import SETTINGS_FILE, Assignment
from autograder.files import write_atomically
from autograder.record import hand_marks, standings
from autograder.record.deadlines import Deadline
from autograder.record.standings import Standing
from autograder.report import class_page, feedback, sheet


def write(assignment: Assignment) -> list[Standing]:
    """Return the standings, less the pictures and answers that only feedback needs."""
    everyone = []
    for standing in standings.of_class(assignment):
        if standing.status in ("graded", "unreadable"):
            _update(assignment.feedback(standing.student), feedback.page(assignment.name, standing))
        elif standing.status != "unmatched":
            assignment.feedback(standing.student).unlink(missing_ok=True)
        marks = [replace(mark, overlay=None) for mark in standing.result.marks]
        result = replace(standing.result, marks=marks, written={}, errors=[])
        everyone.append(replace(standing, result=result))
    questions = assignment.questions()
    _update(assignment.reports / "grades.csv", sheet.grades_csv(everyone, questions))
    page = class_page.page(assignment.name, everyone, questions, cautions(assignment, everyone))
    _update(assignment.reports / "class.html", page)
    penalties = {one.student: min(one.penalty, one.earned) for one in everyone if one.scores}
    hand_marks.store_penalties(assignment, penalties)
    return everyone


def cautions(assignment: Assignment, everyone: Sequence[Standing]) -> list[str]:
    """Say what is unsure about the class as a whole."""
    deadline, found = Deadline.of(assignment), []
    untimed = sum(one.status == "graded" and not one.lateness.handed_in for one in everyone)
    if deadline.due and untimed:
        found.append(
            f"{untimed} of the hand-ins came with no time, and so got no late penalty. "
            f"Give times under [assignments.{assignment.name}.handed_in] in {SETTINGS_FILE}."
        )
    if strangers := deadline.strangers([one.student for one in everyone]):
        found.append(
            f"{SETTINGS_FILE} has an extension or a time for {', '.join(strangers)}, "
            "and no student has that id."
        )
    return found


def _update(path: Path, text: str) -> None:
    content = text.encode(errors="replace")
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)
