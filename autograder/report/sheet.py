"""Tables of grades, as CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from autograder.edition import Item
from autograder.record.standings import Standing, rounded


def grades_csv(everyone: Sequence[Standing], questions: Sequence[Item]) -> str:
    """`auto_score` is the autograder's alone. The other scores take in the marks given by hand."""
    maximum = sum(question.maximum for question in questions)
    auto_max = sum(question.maximum for question in questions if not question.is_written)
    header = ["student", "status", "auto_score", "auto_max", *(q.name for q in questions)]
    header += ["late_penalty", "total", "total_max", "name", "handed_in", "notes"]
    rows = (
        [
            *(one.student, one.status, one.result.score, auto_max),
            *([score.points for score in one.scores] or [None] * len(questions)),
            *(one.penalty if one.scores else None, one.total, maximum, one.name),
            one.lateness.handed_in and f"{one.lateness.handed_in:%Y-%m-%d %H:%M:%S %Z}".strip(),
            " ".join(one.notes),
        ]
        for one in everyone
    )
    return as_csv(header, rows)


def final_csv(everyone: Sequence[Standing], grades: Mapping[str, float], out_of: float) -> str:
    rows = ([s.student, s.name, s.status, grades.get(s.student), out_of] for s in everyone)
    return as_csv(["student", "name", "status", "grade", "out_of"], rows)


def number(value: float) -> str:
    return f"{rounded(value):.2f}".rstrip("0").rstrip(".")


def as_csv(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows([header, *(map(_cell, row) for row in rows)])
    return stream.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return number(value)
    text = " ".join(str(value or "").split("\n")).replace("\r", " ")
    # A spreadsheet would run these as formulas, also after a semicolon where that splits cells.
    return re.sub(r'(^|[;\t])(?=[\s"]*[=+\-@])', r"\1'", text)
