"""Read which cells an author has marked as questions, in any of the three ways to do so."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nbformat import NotebookNode

from autograder import cells
from autograder.errors import CourseError, Say

BY_HAND = "by hand"
_FIRST_LINE = re.compile(
    r"\s*(?:#|<!--) *answer: *(?P<answer>[^\s,]+) *, *points: *(?P<points>\d+(?:\.\d+)?)"
    r"(?: *, *marked: *(?P<marked>[\w ]*\w))? *(?:-->)? *(?:\n+|\Z)"
)
# A marker with a slip in it must not pass for a comment, or its solution would be released.
_SLIP = re.compile(r"(?im)^\W*answer\b.*\bpoints? *[:=].*|^ *<!-- *answer\b.*")
_SLIP_IN_CODE = re.compile(r"(?i)\s*#+ *answer *[:=].*")
_DEFINED = re.compile(r"(?m)^def +(\w+)")


@dataclass(frozen=True)
class Asked:
    name: str
    points: float
    is_by_hand: bool


def questions(
    written: Sequence[NotebookNode], say: Say
) -> Iterator[tuple[NotebookNode, Asked | None]]:
    """Yield each cell without its marker, and the question that it answers, if any."""
    tests = _tests_by_answer(written)
    for at, cell in enumerate(written):
        if cells.marks(cell).get("task"):
            raise CourseError(
                f"{cells.name(cell)} is a “Manually graded task”, which has no cell for the "
                "answer. Make it plain text, and add a “Manually graded answer” under it."
            )
        if cells.is_check(cell):
            say(f"The test cell {cells.name(cell)} is left out: it gives only its points.")
        else:
            yield cell, _from_marker(cell) or _from_toolbar(cell, tests.get(at, []))


def _from_marker(cell: NotebookNode) -> Asked | None:
    given = {field: cell.metadata.pop(field, None) for field in ("answer", "points", "marked")}
    if found := _FIRST_LINE.match(cell.source):
        given = found.groupdict() | {"points": float(found["points"])}
        cell.source = cell.source[found.end() :]
    may_be_meant = cell.cell_type == "code" and not (given["answer"] or cells.is_answer(cell))
    if slip := _SLIP.search(cell.source) or (may_be_meant and _SLIP_IN_CODE.match(cell.source)):
        raise CourseError(
            f"“{slip[0].strip()}” is not a question's marker. That is a cell's first line, such "
            "as “# answer: NAME, points: 5”, or in text “<!-- answer: NAME, points: 5 -->”."
        )
    name, points, marked = given["answer"], given["points"], given["marked"]
    if all(value is None for value in given.values()):
        return None
    is_named = isinstance(name, str) and name.isidentifier()
    if not (is_named and isinstance(points, int | float) and points >= 0):
        raise CourseError(f"The answer {name!r} needs a Python name, and points of 0 or more.")
    if marked not in (None, BY_HAND):
        raise CourseError(f"The answer {name} can be “marked: {BY_HAND}”, but not {marked!r}.")
    return Asked(str(name), points, bool(marked) or cell.cell_type != "code")


def _from_toolbar(cell: NotebookNode, tests: Sequence[NotebookNode]) -> Asked | None:
    if not cells.is_answer(cell):
        return None
    if cells.is_written(cell):
        return Asked(str(cells.name(cell)), _points(cell), True)
    if not tests:
        raise CourseError(
            f"The “Autograded answer” {cells.name(cell)} has no points. Add an “Autograder tests” "
            "cell under it, or start it with “# answer: NAME, points: 5”."
        )
    defined = _DEFINED.findall(cell.source)
    ids = [str(cells.name(one)).removesuffix(cells.ANSWER_SUFFIX) for one in (cell, *tests)]
    if len(names := [name for name in ids if name in defined][:1] or defined) != 1:
        raise CourseError(
            f"The “Autograded answer” {cells.name(cell)} must define a function for the key to "
            "call. If it defines several, give it that function's name as its ID."
        )
    return Asked(names[0], sum(map(_points, tests)), False)


def _tests_by_answer(written: Sequence[NotebookNode]) -> dict[int, list[NotebookNode]]:
    found: dict[int, list[NotebookNode]] = {}
    for at, cell in enumerate(written):
        if cells.is_answer(cell) and not cells.is_written(cell):
            found[at] = []
        elif cells.is_check(cell):
            if not found:
                raise CourseError(
                    f"The test cell {cells.name(cell)} has no “Autograded answer” above it."
                )
            found[max(found)].append(cell)
    return found


def _points(cell: NotebookNode) -> float:
    points = cells.marks(cell).get("points")
    if not (isinstance(points, int | float) and points >= 0):
        raise CourseError(f"The cell {cells.name(cell)} needs points of 0 or more.")
    return points
