"""Read a list of students from a CSV file: a roster, or an LMS's grade sheet."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import CourseError
from autograder.roster.identity import NUMBERED_SYSTEMS, Identity, words

# Headings, without case, spaces or punctuation. Of two in one table the earlier here counts.
_HEADINGS = {
    "username": "username sisloginid loginid login netid user",
    "number": "studentid studentnumber studentno sisuserid orgdefinedid idnumber id userid",
    "email": "email emailaddress studentemail mail",
    "name": "fullname name studentname student",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
    "Canvas": "canvasid canvasuserid",
    "Moodle": "identifier",
    "lms": "lmsid",
}
_MAX_TITLE_ROWS = 20
_NOT_NAMES = {"", "points possible", "total", "average", "mean"}


@dataclass(frozen=True)
class Row:
    cells: list[str]
    text: str  # exactly as in the file
    line: int

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    encoding: str
    byte_order_mark: bytes
    delimiter: str
    rows: list[Row]
    header: Row
    columns: dict[str, int]  # those that say who a row is about

    def people(self) -> list[tuple[Row, Identity]]:
        body = (row for row in self.rows if row.line > self.header.line)
        found = ((row, self._person(row)) for row in body if row.cells != self.header.cells)
        return [(row, person) for row, person in found if person]

    def _person(self, row: Row) -> Identity | None:
        cells = {kind: " ".join(row.cell(at).split()) for kind, at in self.columns.items()}
        values = {kind: text for kind, text in cells.items() if words(text) not in ([], ["n", "a"])}
        parts = " ".join(filter(None, [values.pop("first", ""), values.pop("last", "")]))
        name = values.pop("name", "") or parts
        if "first" in self.columns and "last" not in self.columns and name != parts:
            name = f"{parts} {name}".strip()
        ids = {kind: self._id(kind, text, row) for kind, text in values.items()}
        ids |= dict.fromkeys(NUMBERED_SYSTEMS, number) if (number := ids.pop("lms", "")) else {}
        is_test_student = "Canvas" in ids and name == "Student, Test"
        if is_test_student or (not ids and name.lower() in _NOT_NAMES):
            return None
        email = ids.get("email", "").partition("@")[0]
        numbered = "_".join([name, *[ids[s] for s in NUMBERED_SYSTEMS if s in ids][:1]])
        return Identity(ids.get("username") or ids.get("number") or email or numbered, name, ids)

    def _id(self, kind: str, text: str, row: Row) -> str:
        if re.fullmatch(r"\d[.,]\d+E\+\d+", text):
            raise CourseError(
                f"In line {row.line} of {self.path}, a spreadsheet has rounded an id to {text}. "
                "Download the file again, or format that column as text."
            )
        text = re.sub(r'^[#\']|^="|"$|(?<=\d)\.0+$', "", text)
        if kind != "username" and re.fullmatch(r"\d{1,3}([,. \']\d{3})+", text):
            return re.sub(r"\D", "", text)
        return re.sub(r"^\D+(?=\d+$)", "", text) if kind == "Moodle" else text


def read(path: Path) -> Table:
    from bs4 import UnicodeDammit

    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f"{path} is a workbook. Save it as CSV, and give that file.")
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    _, delimiter, header = max(_headers(text), key=lambda found: found[0], default=(0, "", None))
    if header is None or not (columns := _columns(header)).keys() - {"first"}:
        raise CourseError(
            f"{path} has no heading that says who a row is about. It needs a column called "
            "Username, Student ID, Email or Name."
        )
    try:
        rows = list(_rows(text, delimiter))
    except csv.Error as error:
        raise CourseError(f"{path} is not a whole CSV file: {error}.") from error
    mark = content.removesuffix(text.encode(encoding, "replace"))
    return Table(path, encoding, b"" if mark == content else mark, delimiter, rows, header, columns)


def roster(path: Path) -> list[Identity]:
    """Read the students of a class. A row that is repeated counts once."""
    people: dict[str, tuple[Row, Identity]] = {}
    for row, person in read(path).people():
        first, same = people.setdefault(person.label.casefold(), (row, person))
        if first is not row and (same != person or not person.ids):
            raise CourseError(
                f"Lines {first.line} and {row.line} of {path} are both {person.label}. "
                "Give each student a username or a student id of their own."
            )
    if not people:
        raise CourseError(f"{path} lists no students.")
    return [person for _, person in people.values()]


def _headers(text: str) -> Iterator[tuple[tuple[int, int], str, Row]]:
    """Yield each early row under each separator, ranked by how many known headings it has."""
    lines = text.splitlines()[:_MAX_TITLE_ROWS]
    for delimiter in ",;\t|":
        try:
            for row, _ in zip(_rows(text, delimiter), lines, strict=False):
                yield (len(_columns(row)), -row.line), delimiter, row
        except csv.Error:
            continue


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines, start = io.StringIO(text, newline="").readlines(), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        raw = "".join(lines[start : reader.line_num])
        if reader.line_num > start + 1 and raw.count('"') % 2:
            raise csv.Error(f"a quotation mark in line {start + 1} is never closed")
        yield Row(cells, raw, start + 1)
        start = reader.line_num


def _columns(row: Row) -> dict[str, int]:
    headings = ["".join(words(cell)) for cell in row.cells]
    # In Canvas's sheet "ID" is Canvas's own number. Its other headings give it away.
    is_canvas = any(re.search(r"^SIS | \(\d+\)$", " ".join(cell.split())) for cell in row.cells)
    if is_canvas and {"student", "id"} <= set(headings):
        headings[headings.index("id")] = "canvasid"
    found = {
        kind: [headings.index(heading) for heading in known.split() if heading in headings]
        for kind, known in _HEADINGS.items()
    }
    return {kind: places[0] for kind, places in found.items() if places}
