"""Fill one column of the grade sheet that an LMS gave, and leave every other byte as it was."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from autograder.errors import CourseError
from autograder.record.standings import Standing
from autograder.report.sheet import number
from autograder.roster.identity import Identity, match, words
from autograder.roster.tables import Row, Table

_STATED_MAXIMUM = re.compile(r"(?:Total Pts|MaxPoints):\s*(\d+(?:[.,]\d+)?)")


def find_column(table: Table, wanted: str | None, assignment: str) -> int:
    """Find the column whose heading is `wanted`, or is the only one to hold those words."""
    headings = {
        at: heading.strip()
        for at, heading in enumerate(table.header.cells)
        if at not in table.columns.values() and heading.strip()
    }
    text = wanted or ("Grade" if "Moodle" in table.columns else assignment)
    found = [at for at, heading in headings.items() if words(heading) == words(text)] or [
        at for at, heading in headings.items() if _spaced(text) in _spaced(heading)
    ]
    if len(found) != 1:
        listed = "".join(f"\n  {headings[at]}" for at in found or headings)
        raise CourseError(
            f"{table.path} has {len(found) or 'no'} columns that fit {text!r}. "
            f"Name one of these with --column:{listed}"
        )
    return found[0]


def stated_maximum(table: Table, column: int) -> float | None:
    """Read what the LMS says that the column is out of, where it says."""
    texts = _STATED_MAXIMUM.findall(table.header.cell(column))
    named = table.columns.get("name")
    texts += [r.cell(column) for r in table.rows if words(r.cell(named)) == ["points", "possible"]]
    for at, heading in enumerate(table.header.cells):
        if words(heading) == ["maximum", "grade"]:
            texts += [row.cell(at) for row, _ in table.people()]
    numbers = [text for text in texts if re.fullmatch(r"\d+([.,]\d+)?", text)]
    return float(numbers[0].replace(",", ".")) if numbers else None


def place(table: Table, everyone: Sequence[Standing]) -> tuple[dict[str, Row], dict[str, str]]:
    """Return the row of each student who has exactly one, and for the others why not."""
    listed = table.people()
    people = [person for _, person in listed]
    rows, reasons, claims = {}, {}, defaultdict(list)
    for one, fits in zip(everyone, match(list(map(_identity, everyone)), people), strict=True):
        if len(fits) == 1:
            claims[fits[0]].append(one.student)
        elif fits:
            lines = " and ".join(str(listed[at][0].line) for at in fits)
            reasons[one.student] = f"Fits lines {lines} of the sheet."
        else:
            reasons[one.student] = "Has no row in the sheet."
    for at, students in claims.items():
        row = listed[at][0]
        if len(students) == 1:
            rows[students[0]] = row
        else:
            why = f"Line {row.line} of the sheet fits {' and '.join(students)}."
            reasons |= dict.fromkeys(students, why)
    return rows, reasons


def filled(table: Table, column: int, grades: Mapping[int, float]) -> bytes:
    """Return the sheet with a grade in each of the given lines."""
    point = _decimal_mark(table)
    text = "".join(
        _with_cell(row, column, number(grades[row.line]).replace(".", point), table.delimiter)
        if row.line in grades
        else row.text
        for row in table.rows
    )
    return table.byte_order_mark + text.encode(table.encoding)


def _decimal_mark(table: Table) -> str:
    """Follow the sheet's own numbers. Among commas, "1,2" is more likely a list of groups."""
    pattern = r"\d+([.,])\d\d?" if table.delimiter == ";" else r"\d+([.,])\d\d"
    found = (re.fullmatch(pattern, cell.strip()) for row in table.rows for cell in row.cells)
    return "," if {decimal[1] for decimal in found if decimal} == {","} else "."


def _identity(one: Standing) -> Identity:
    """Put together all that is known, with the LMS's own number first."""
    sender = one.receipt.sender if one.receipt else Identity(one.student)
    if one.person is None:
        return sender if sender.system else Identity(one.student)
    return replace(one.person, ids=sender.ids | one.person.ids | sender.ids)


def _with_cell(row: Row, column: int, value: str, delimiter: str) -> str:
    body = row.text.rstrip("\r\n")
    gap = re.escape(delimiter)
    fields = re.findall(rf'( *"(?:[^"]|"")*"[^{gap}]*|[^{gap}]*){gap}', body + delimiter)
    fields += [""] * (column + 1 - len(fields))
    all_quoted = all(field.lstrip().startswith('"') for field in fields if field)
    quoted = all_quoted or fields[column].lstrip().startswith('"') or delimiter in value
    fields[column] = f'"{value}"' if quoted else value
    return delimiter.join(fields) + row.text[len(body) :]


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
