"""Read a list of students from a CSV file or a workbook: a roster, or an LMS's grade sheet."""

import contextlib
import csv
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.errors import CourseError
from autograder.roster import columns as layouts
from autograder.roster.identity import NUMBERED_SYSTEMS, Identity, words

_MAX_TITLE_ROWS = 20
_MAX_WORKBOOK_BYTES = 200 * 2**20
_NOT_NAMES = {"", "points possible", "total", "average", "mean"}


@dataclass(frozen=True)
class Row:
    cells: list[str]
    line: int

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    encoding: str
    byte_order_mark: str
    delimiter: str
    is_quoted: bool  # in every cell
    rows: list[Row]
    header: Row
    layout: layouts.Layout

    @property
    def columns(self) -> dict[str, int]:
        return self.layout.identity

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
        is_test_student = "Canvas" in ids and name in ("Student, Test", "Test Student")
        if is_test_student or (not ids and name.lower() in _NOT_NAMES):
            return None
        email = ids.get("email", "").partition("@")[0]
        stand_in = values.get("Moodle", "").rstrip("0123456789 ")
        numbered = "_".join([name or stand_in, *[ids[s] for s in NUMBERED_SYSTEMS if s in ids][:1]])
        label = ids.get("username") or ids.get("number") or email or numbered
        groups = list(filter(None, map(row.cell, self.layout.groups)))
        return Identity(label, name, ids, groups=groups, stand_in=stand_in)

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


def as_csv(path: Path) -> bytes:
    """Return a CSV file as it is, and a workbook's first list of students as one."""
    content = path.read_bytes()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise CourseError(f"{path} is an old or locked workbook. Save it as .xlsx or CSV.")
    if not content.startswith(b"PK\x03\x04"):
        return content
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_WORKBOOK_BYTES:
                raise CourseError(f"{path} is past the limit of {_MAX_WORKBOOK_BYTES >> 20} MB.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except (KeyError, ValueError, OSError, SyntaxError, zipfile.BadZipFile) as error:
        raise CourseError(f"{path} cannot be read as a workbook. Save it as CSV.") from error
    texts = []
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        csv.writer(stream := io.StringIO()).writerows(map(_as_shown, row) for row in sheet.rows)
        texts.append(stream.getvalue())
    return next((text for text in texts if _header(text)), "").encode()


def _as_shown(cell: Any) -> Any:
    is_padded = isinstance(cell.value, int) and set(cell.number_format) == {"0"}
    return str(cell.value).zfill(len(cell.number_format)) if is_padded else cell.value


def read(path: Path) -> Table:
    from bs4 import UnicodeDammit

    content = as_csv(path)
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if (found := _header(text)) is None:
        raise CourseError(
            f"{path} has no heading that says who a row is about. It needs a column called "
            "Username, Student ID, Email or Name."
        )
    delimiter, header = found
    try:
        rows = list(_rows(text, delimiter))
    except csv.Error as error:
        raise CourseError(f"{path} is not a whole CSV file: {error}.") from error
    layout = layouts.find(header.cells, [row.cells for row in rows if row.line > header.line])
    is_quoted = delimiter.join(f'"{cell}"' for cell in header.cells) in text
    mark = "\ufeff" * content.startswith("\ufeff".encode(encoding, "replace"))
    return Table(path, encoding, mark, delimiter, is_quoted, rows, header, layout)


def roster(path: Path) -> list[Identity]:
    """Read the students of a class. A row that is repeated counts once."""
    people: dict[str, tuple[Row, Identity]] = {}
    listed = read(path).people()
    emails = Counter(label for label, _ in {(p.label, p.ids.get("email")) for _, p in listed})
    for row, person in listed:
        # Two addresses can agree up to the @.
        if emails[person.label] > 1 and not person.ids.keys() & {"username", "number"}:
            person = replace(person, label=person.ids.get("email", person.label))
        first, same = people.setdefault(person.label.casefold(), (row, person))
        if first is not row and (replace(same, groups=person.groups) != person or not person.ids):
            raise CourseError(
                f"Lines {first.line} and {row.line} of {path} are both {person.label}. "
                "Give each student a username or a student id of their own."
            )
        same.groups.extend(set(person.groups) - set(same.groups))
    if not people:
        raise CourseError(f"{path} lists no students.")
    return [person for _, person in people.values()]


def _header(text: str) -> tuple[str, Row] | None:
    """Find the separator and the early row under which most columns say who a row is about."""
    found = []
    for delimiter in ",;\t|":
        early: list[Row] = []
        with contextlib.suppress(csv.Error):
            early.extend(itertools.islice(_rows(text, delimiter), 2 * _MAX_TITLE_ROWS))
        for at, row in enumerate(early[:_MAX_TITLE_ROWS]):
            kinds = layouts.find(row.cells, [later.cells for later in early[at + 1 :]]).identity
            if kinds.keys() - {"first"}:
                found.append(((len(kinds), -row.line), delimiter, row))
    return max(found, key=lambda candidate: candidate[0])[1:] if found else None


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines, start = io.StringIO(text, newline="").readlines(), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        raw = "".join(lines[start : reader.line_num])
        if reader.line_num > start + 1 and raw.count('"') % 2:
            raise csv.Error(f"a quotation mark in line {start + 1} is never closed")
        yield Row(cells, start + 1)
        start = reader.line_num
