"""Fill one column of the grade sheet that an LMS gave, and leave out the other assignments'."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from autograder.errors import CourseError
from autograder.record.standings import Standing
from autograder.report.sheet import number
from autograder.roster.identity import Identity, match, words
from autograder.roster.tables import Row, Table

_NUMBER = r"\d+(?:[.,]\d+)?"
_STATED_MAXIMUM = re.compile(rf"MaxPoints:\s*({_NUMBER})|\[[^\[\]\d]*({_NUMBER})[^\[\]]*\] *\|\d+$")
_PERCENTAGE = re.compile(r"\((percentage|%)\)$|percentage\] *\|\d+$", re.IGNORECASE)
# What an LMS adds to an assignment's title.
_DECORATION = re.compile(
    r"\(\d+\)$|\[.*\] *\|\d+$|Points Grade.*$|^Assignment:|\((Real|Percentage)\)$"
)
# Their importers refuse a sheet without these.
_NEEDED = ("section", "integration id", "root account", "end of line indicator")
_NO_GRADE = ("", "-", "needs grading", "in progress")


def find_column(table: Table, wanted: str | None, assignment: str) -> tuple[int, bool]:
    """Find the column whose title is `wanted`, or else the only one to hold those words.

    Also say whether that was a guess.
    """
    sheet = table.layout.worksheet
    if sheet and sheet.grade is not None and not wanted:
        return sheet.grade, False
    headings = {
        at: heading.strip()
        for at, heading in enumerate(table.header.cells)
        if at not in table.columns.values() and heading.strip()
    }
    text = wanted or assignment
    exact = [
        at for at, h in headings.items() if words(text) in (words(h), words(_DECORATION.sub("", h)))
    ]
    found = exact or [at for at, heading in headings.items() if _spaced(text) in _spaced(heading)]
    if len(found) != 1:
        listed = "".join(f"\n  {headings[at]}" for at in found or headings)
        raise CourseError(
            f"{table.path} has {len(found) or 'no'} columns that fit {text!r}. "
            f"Name one of these with --column:{listed}"
        )
    return found[0], not (exact or wanted)


def stated_maximum(table: Table, column: int) -> float | None:
    """Read what the LMS says that the column is out of, where it says."""
    heading, sheet = table.header.cell(column), table.layout.worksheet
    if _PERCENTAGE.search(heading):
        return 100
    texts = list(map("".join, _STATED_MAXIMUM.findall(heading)))
    texts += [r.cell(column) for r in table.rows if ["points", "possible"] in map(words, r.cells)]
    texts += [row.cell(sheet.maximum) for row, _ in table.people()[:1]] if sheet else []
    return next((value for text in texts if (value := as_number(text)) is not None), None)


def as_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(_NUMBER, text) else None


def is_empty(text: str) -> bool:
    return text.casefold() in _NO_GRADE


def is_excused(text: str) -> bool:
    return text.casefold() in ("ex", "excused", "exempt", "exempted")


def place(table: Table, everyone: Sequence[Standing]) -> tuple[dict[str, Row], dict[str, str]]:
    """Return the row of each student who has exactly one, and for the others why not."""
    listed = table.people()
    people = [person for _, person in listed]
    rows, reasons, claims = {}, {}, defaultdict(list)
    for one, fits in zip(everyone, match(list(map(_identity, everyone)), people), strict=True):
        if len(fits.exact) == 1:
            claims[fits.exact[0]].append(one.student)
        elif fits.exact:
            lines = " and ".join(str(listed[at][0].line) for at in fits.exact)
            reasons[one.student] = f"Fits lines {lines} of the sheet."
        else:
            near = [f" Line {listed[at][0].line} has nearly that name." for at in fits.near]
            reasons[one.student] = "".join(["Has no row in the sheet.", *near])
    for at, students in claims.items():
        row = listed[at][0]
        if len(students) == 1:
            rows[students[0]] = row
        else:
            why = f"Line {row.line} of the sheet fits {' and '.join(students)}."
            reasons |= dict.fromkeys(students, why)
    return rows, reasons


def filled(table: Table, column: int, grades: Mapping[int, float]) -> bytes:
    """Return the sheet with a grade in each of the given lines.

    An LMS would take another column's stale cells for changes, and erase newer grades with them.
    """
    kept, point, stream = _kept_columns(table, column), _decimal_mark(table), io.StringIO()
    writer = csv.writer(
        stream,
        delimiter=table.delimiter,
        quoting=csv.QUOTE_ALL if table.is_quoted else csv.QUOTE_MINIMAL,
    )
    for row in (row for row in table.rows if row.line >= table.header.line):
        cells = dict(enumerate(row.cells))
        if row.line in grades:
            cells[column] = number(grades[row.line]).replace(".", point)
        if any(values := [cells.get(at, "") for at in kept]):
            writer.writerow(values)
    return (table.byte_order_mark + stream.getvalue()).encode(table.encoding)


def _kept_columns(table: Table, column: int) -> list[int]:
    headings = [" ".join(words(heading)) for heading in table.header.cells]
    needed = {at for at, heading in enumerate(headings) if heading in _NEEDED}
    # Moodle skips a row whose grade has changed there since this time.
    if (sheet := table.layout.worksheet) and sheet.graded is not None:
        needed.add(sheet.graded)
    return sorted({*table.layout.about_who, *needed, column})


def _decimal_mark(table: Table) -> str:
    """Follow the sheet's own numbers. Among commas, "1,2" is more likely a list of groups."""
    pattern = r"\d+([.,])\d\d?" if table.delimiter == ";" else r"\d+([.,])\d\d"
    found = [re.fullmatch(pattern, cell.strip()) for row in table.rows for cell in row.cells]
    found += [re.search(r"\[[^\]]*\d([.,])\d[^\]]*\] *\|", cell) for cell in table.header.cells]
    return "," if {decimal[1] for decimal in found if decimal} == {","} else "."


def _identity(one: Standing) -> Identity:
    """Go by the roster, and then by the account that sent the file if that is surely hers."""
    sender = one.counted.sent.sender if one.counted else Identity(one.student)
    if one.person is None:
        return sender if sender.system else Identity(one.student)
    is_hers = not sender.is_group and not (one.counted and one.counted.by_hand)
    return replace(one.person, ids=one.person.ids | (sender.ids if is_hers else {}))


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
