"""Take in what the instructor brings to `autograder grade`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograder import intake
from autograder.course import Assignment
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.record import receipts, standings
from autograder.record.deadlines import Deadline
from autograder.record.receipts import Receipt
from autograder.roster import tables
from autograder.roster.students import Expected, enrolled, student_id


def keep_roster(assignment: Assignment, path: Path) -> None:
    """Make a file the course's roster, if it can be read as one."""
    tables.roster(path)
    write_atomically(assignment.course.roster, path.read_bytes())


def take_in(
    assignment: Assignment, path: Path | None, student: str | None, say: Callable[[str], Any]
) -> list[Receipt]:
    """Store the hand-ins in `path`. Return those to grade: these, and any that are waiting."""
    Deadline.of(assignment)  # A fault in the settings should show before the long part.
    earlier = receipts.of_class(assignment)
    if path is None:
        if student or not earlier:
            raise CourseError("Name the zip, the folder or the notebook to grade.")
        return list(earlier.values())
    _check_place(assignment, path.resolve())
    expected = Expected(
        assignment.name,
        [question.name for question in assignment.questions() if not question.is_written],
        standings.roster(assignment),
        {who: receipt.sender for who, receipt in earlier.items()},
    )
    if student is None:
        submissions = intake.collect(path, expected)
        if system := max(one.sender.system if one.sender else "" for one in submissions):
            say(f"This is a download from {system}.")
        new = receipts.receive_all(assignment, submissions)
    else:
        _check_student(student, expected)
        submission = receipts.with_history(intake.single(path, student, expected), path)
        new = [receipts.receive(assignment, submission, by_hand=True)]
    waiting = {one.student for one in standings.of_class(assignment) if one.status == "waiting"}
    return [*new, *(earlier[who] for who in sorted(waiting - {one.student for one in new}))]


def _check_place(assignment: Assignment, path: Path) -> None:
    if assignment.course.root.is_relative_to(path):
        raise CourseError(f"{path} holds the course itself. Name a folder of hand-ins only.")


def _check_student(student: str, expected: Expected) -> None:
    if student != student_id(student):
        raise CourseError(f"{student!r} cannot be a student's id. {student_id(student)!r} can.")
    ids = {*expected.known, *enrolled(expected.roster, expected.known)}
    if expected.roster and student not in ids:
        raise CourseError(
            f"No student has the id {student!r}. Take it from the first column of grades.csv, or "
            "add the student to roster.csv."
        )
