"""Write the final grades and the feedback to return, or refuse and say what is in the way."""

import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.record.deadlines import Deadline
from autograder.record.standings import Standing
from autograder.report import lms_sheet, overview, sheet
from autograder.roster import tables


@dataclass(frozen=True)
class Request:
    sheet: Path | None = None
    column: str | None = None
    out_of: float | None = None
    missing_as_zero: bool = False
    partial: bool = False


@dataclass(frozen=True)
class Export:
    grades: Path
    feedback: Path
    count: int
    remarks: list[str]


def export(assignment: Assignment, request: Request) -> Export:
    everyone = overview.write(assignment)
    students = [one for one in everyone if one.status != "unmatched"]
    if not any(one.receipt for one in students):
        raise CourseError(f"Nothing has been graded for {assignment.name} yet.")
    maximum = sum(question.maximum for question in assignment.questions())
    out_of = request.out_of or maximum
    obstacles = _obstacles(assignment, everyone, request)
    grades = {s.student: s.total * out_of / maximum for s in students if s.total is not None}
    if request.missing_as_zero:
        grades |= {one.student: 0 for one in students if one.status == "missing"}
    if request.sheet is None:
        path = assignment.exports / f"{assignment.name}-grades.csv"
        content = sheet.final_csv(students, grades, out_of).encode()
    else:
        path = assignment.exports / f"filled-{request.sheet.name}"
        content, unplaced = _fill(assignment, request, students, grades, out_of)
        obstacles |= unplaced
        grades = {student: grades[student] for student in grades if student not in unplaced}
    problems = [f"{who}: {why}" for who, why in obstacles.items()]
    if problems and not request.partial:
        advice = "Put these right, or add --partial to export the rest."
        raise CourseError("\n  ".join([f"Nothing was exported. {advice}", *problems]))
    write_atomically(path, content)
    returned = [s for s in students if s.total is not None or s.status == "unreadable"]
    remarks = [*problems, *_remarks(everyone, grades, obstacles)]
    remarks += overview.cautions(assignment, everyone)
    return Export(path, _zip_feedback(assignment, returned), len(grades), remarks)


def _obstacles(
    assignment: Assignment, everyone: Sequence[Standing], request: Request
) -> dict[str, str]:
    found = {one.student: " ".join(one.faults) for one in everyone if one.faults}
    found |= {one.student: one.result.cause for one in everyone if one.status == "waiting"}
    strangers = Deadline.of(assignment).strangers([one.student for one in everyone])
    # A mistyped extension would cost somebody else a penalty.
    if strangers and any(one.penalty for one in everyone):
        found |= dict.fromkeys(strangers, "Has a date in course.toml, but is no student's id.")
    strays = [one.student for one in everyone if one.status == "unmatched"]
    if strays and request.missing_as_zero:
        raise CourseError(
            "A student who seems to be missing may have sent one of the unmatched files: "
            f"{', '.join(strays)}. Place or delete those before you use --missing-as-zero."
        )
    return found


def _fill(
    assignment: Assignment,
    request: Request,
    students: Sequence[Standing],
    grades: Mapping[str, float],
    out_of: float,
) -> tuple[bytes, dict[str, str]]:
    assert request.sheet is not None
    table = tables.read(request.sheet)
    column = lms_sheet.find_column(table, request.column, assignment.name)
    stated = lms_sheet.stated_maximum(table, column)
    if stated and stated != out_of and request.out_of is None:
        raise CourseError(
            f"In {request.sheet} the column is out of {stated:g}, and {assignment.name} is out of "
            f"{out_of:g}. Add --out-of {stated:g} to scale the grades, or change it in the LMS."
        )
    rows, reasons = lms_sheet.place(
        table, [s for s in students if s.receipt or s.student in grades]
    )
    by_line = {row.line: grades[student] for student, row in rows.items() if student in grades}
    unplaced = {student: why for student, why in reasons.items() if student in grades}
    return lms_sheet.filled(table, column, by_line), unplaced


def _remarks(
    everyone: Sequence[Standing], grades: Mapping[str, float], obstacles: Mapping[str, str]
) -> Iterator[str]:
    for one in everyone:
        if one.student in obstacles:
            continue
        if one.status == "unmatched" or one.student not in grades:
            yield f"{one.student}: no grade ({one.status}). {' '.join(one.notes)}".strip()
        elif one.total and one.total > one.maximum:
            yield f"{one.student}: extra credit passes the maximum, which the LMS may not accept."
        elif one.lateness.note and not one.lateness.days:
            yield f"{one.student}: {one.lateness.note}"


def _zip_feedback(assignment: Assignment, returned: Sequence[Standing]) -> Path:
    """Name each page by the LMS's own prefix for its student, and never by a student's words."""
    prefixes = {one.student: one.receipt.return_prefix for one in returned if one.receipt}
    uses = Counter(prefix.casefold() for prefix in prefixes.values())
    path = assignment.exports / f"{assignment.name}-feedback.zip"
    partial = path.with_name(f".{path.name}.partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, prefix in prefixes.items():
            start = prefix if prefix and uses[prefix.casefold()] == 1 else f"{student}/"
            archive.write(assignment.feedback(student), f"{start}feedback-{assignment.name}.html")
    return partial.replace(path)
