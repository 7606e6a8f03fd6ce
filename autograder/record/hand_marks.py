"""Read what markers have entered in nbgrader's gradebook.

This uses plain SQL because importing nbgrader takes longer than all the rest of a rerun.
"""

import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from autograder.cells import ANSWER_SUFFIX
from autograder.course import Assignment

_SUBMISSIONS = """
    submitted_notebook AS notebook
    JOIN submitted_assignment AS submission ON submission.id = notebook.assignment_id
    JOIN assignment ON assignment.id = submission.assignment_id AND assignment.name = :name"""
_MARKS = f"""
    SELECT student_id, cell.name, manual_score, extra_credit FROM {_SUBMISSIONS}
    JOIN grade ON grade.notebook_id = notebook.id JOIN base_cell AS cell ON cell.id = cell_id"""
_COMMENTS = f"""
    SELECT student_id, cell.name, manual_comment FROM {_SUBMISSIONS}
    JOIN comment ON comment.notebook_id = notebook.id JOIN base_cell AS cell ON cell.id = cell_id
    WHERE manual_comment != ''"""
_PENALTY = f"""
    UPDATE submitted_notebook SET late_submission_penalty = :points
    WHERE id IN (SELECT notebook.id FROM {_SUBMISSIONS} WHERE student_id = :student)"""


@dataclass(frozen=True)
class HandMark:
    points: float | None = None
    extra: float = 0
    comment: str = ""


def read(assignment: Assignment) -> dict[str, dict[str, HandMark]]:
    """Return the marks by student and question. Each student in the gradebook has an entry."""
    found: dict[str, dict[str, HandMark]] = defaultdict(dict)
    with _connect(assignment) as database:
        rows = database.execute(_COMMENTS, {"name": assignment.name})
        comments = {(who, cell.removesuffix(ANSWER_SUFFIX)): text for who, cell, text in rows}
        for who, cell, points, extra in database.execute(_MARKS, {"name": assignment.name}):
            found[who][cell] = HandMark(points, extra or 0, comments.get((who, cell), ""))
    return dict(found)


def store_penalties(assignment: Assignment, penalties: Mapping[str, float]) -> None:
    """Let nbgrader's own totals show the same late penalties."""
    with _connect(assignment) as database, database:
        query = f"SELECT student_id, late_submission_penalty FROM {_SUBMISSIONS}"
        for student, stored in database.execute(query, {"name": assignment.name}).fetchall():
            if (points := penalties.get(student, 0)) != (stored or 0):
                values = {"name": assignment.name, "student": student, "points": points}
                database.execute(_PENALTY, values)


def _connect(assignment: Assignment) -> contextlib.closing[sqlite3.Connection]:
    if not assignment.course.db_path.exists():
        assignment.course.gradebook().close()
    return contextlib.closing(sqlite3.connect(assignment.course.db_path, timeout=30))
