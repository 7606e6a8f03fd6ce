"""One sheet of all the assignments, with a weighted total."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.course import Assignment, Course
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.record.deadlines import Deadline
from autograder.record.standings import Standing
from autograder.report import export, sheet

Row = dict[str, float | str]  # a percentage for each assignment, or why there is none


def write(
    course: Course, classes: Mapping[str, Sequence[Standing]], missing_as_zero: bool
) -> tuple[Path, list[str]]:
    """Return the file, and the students who have no total yet."""
    if not classes:
        raise CourseError("Nothing has been graded yet.")
    weights = {name: Deadline.of(course.assignment(name)).weight for name in classes}
    rows: dict[str, Row] = defaultdict(dict)
    names: dict[str, str] = {}
    for name, everyone in classes.items():
        for one, cell in _cells(course.assignment(name), everyone, missing_as_zero):
            # A student graded before there was a roster has another id in that assignment.
            student = one.person.label if one.person else one.student
            rows[student][name], names[student] = cell, one.name or names.get(student, "")
    table, unfinished = [], []
    for student in sorted(rows, key=str.casefold):
        row: Row = {name: rows[student].get(name, "not on the roster") for name in classes}
        total = _total(row, weights)
        table.append([student, names[student], *row.values(), total])
        unfinished += [student] * (total is None)
    header = [f"{name} % (weight {weight:g})" for name, weight in weights.items()]
    path = course.root / "exports" / "totals.csv"
    write_atomically(path, sheet.as_csv(["student", "name", *header, "total %"], table))
    return path, unfinished


def _cells(
    assignment: Assignment, everyone: Sequence[Standing], missing_as_zero: bool
) -> list[tuple[Standing, float | str]]:
    shares = export.shares(everyone, export.obstacles(assignment, everyone), missing_as_zero)

    def cell(one: Standing) -> float | str:
        if one.student in shares:
            return 100 * shares[one.student]
        return "excused" if one.is_excused else one.status.replace("graded", "not final")

    return [(one, cell(one)) for one in everyone if one.status != "unmatched"]


def _total(row: Row, weights: Mapping[str, float]) -> float | None:
    counting = {name: cell for name, cell in row.items() if cell != "excused" and weights[name]}
    if not counting or any(isinstance(cell, str) for cell in counting.values()):
        return None
    weighted = sum(float(cell) * weights[name] for name, cell in counting.items())
    return weighted / sum(weights[name] for name in counting)
