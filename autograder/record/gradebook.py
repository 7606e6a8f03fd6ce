"""Keep nbgrader's gradebook true to the history, and bring in the marks that people enter there.

One table of our own says what we last put in each row, and for which answer. A row that differs
holds a new mark. This is plain SQL, since nbgrader's own API cannot add a question to a graded
assignment, and takes longer to import than all the rest of a rerun.
"""

import contextlib
import getpass
import json
import os
import sqlite3
import sysconfig
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from autograder.cells import ANSWER_SUFFIX, KERNEL
from autograder.course import Course
from autograder.edition import Edition
from autograder.files import write_atomically
from autograder.record.events import Marked
from autograder.record.history import History
from autograder.record.standings import Standing

_SHOWN = """
    CREATE TABLE IF NOT EXISTS autograder_shown (assignment TEXT, student TEXT, question TEXT,
    hand_in TEXT, answer TEXT, maximum REAL, points REAL, extra REAL, comment TEXT,
    PRIMARY KEY (assignment, student, question))"""
_HANDED_IN = """
    submitted_notebook AS notebook
    JOIN submitted_assignment AS submission ON submission.id = notebook.assignment_id
    JOIN assignment ON assignment.id = submission.assignment_id AND assignment.name = ?"""
_GRADES = f"""
    SELECT student_id, cell.name, manual_score, extra_credit FROM {_HANDED_IN}
    JOIN grade ON grade.notebook_id = notebook.id JOIN base_cell AS cell ON cell.id = cell_id"""
_COMMENTS = f"""
    SELECT student_id, cell.name, manual_comment FROM {_HANDED_IN}
    JOIN comment ON comment.notebook_id = notebook.id JOIN base_cell AS cell ON cell.id = cell_id
    WHERE manual_comment != ''"""

Database = sqlite3.Connection


class Entered(NamedTuple):
    points: float | None = None
    extra: float = 0
    comment: str = ""


def mend(course: Course) -> str:
    """Start a new gradebook if there is none that can be read, and say what was wrong."""
    path = course.db_path
    if not path.exists():
        create(course)
        return f"{path.name} is missing."
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("SELECT * FROM grade, comment, submitted_notebook, base_cell LIMIT 1")
            if database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return ""
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise
    aside = path.rename(path.with_name(f"gradebook-damaged-{datetime.now():%Y%m%d-%H%M%S}.db"))
    create(course)
    return f"{path.name} is damaged, and has been put aside as {aside.name}."


def create(course: Course) -> None:
    from unittest import mock

    from nbgrader.api import Gradebook

    # nbgrader runs `alembic` to stamp a new gradebook, and this environment may not be active.
    programs = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, PATH=programs):
        empty = Course(Path(folder), {})
        Gradebook(empty.db_url).close()
        write_atomically(course.db_path, empty.db_path.read_bytes())


@contextlib.contextmanager
def transaction(course: Course) -> Iterator[Database]:
    """No marker can write until this ends, so no mark slips between reading and writing."""
    connection = sqlite3.connect(course.db_path, timeout=60, isolation_level=None)
    with contextlib.closing(connection) as database:
        database.execute("BEGIN IMMEDIATE")
        database.execute(_SHOWN)
        yield database
        database.execute("COMMIT")


def entered(database: Database, assignment: str) -> dict[tuple[str, str], Entered]:
    """Return what each row holds, by student and question."""
    rows = database.execute(_COMMENTS, [assignment])
    comments = {(who, cell.removesuffix(ANSWER_SUFFIX)): text for who, cell, text in rows}
    return {
        (who, cell): Entered(points, extra or 0, comments.get((who, cell), ""))
        for who, cell, points, extra in database.execute(_GRADES, [assignment])
    }


def collect_marks(database: Database, history: History) -> bool:
    history.add()
    name, new = history.assignment.name, []
    rows = entered(database, name)
    query = "SELECT * FROM autograder_shown WHERE assignment = ?"
    for _, student, question, hand_in, answer, maximum, *was in database.execute(query, [name]):
        now = rows.get((student, question), Entered(*was))
        # If the history was lost, the gradebook is all that has the mark.
        is_unknown = hand_in not in history.receipts and now != Entered()
        if now != Entered(*was) or is_unknown:
            new.append(Marked(student, question, hand_in, answer, maximum, *now, getpass.getuser()))
    # A process may have been killed after it stored these, and before the rows were updated.
    last = {key: marks[-1].event for key, marks in history.marks.items() if marks}
    history.add(*(mark for mark in new if mark != last.get((mark.hand_in, mark.question))))
    note_as_shown(database, name, new)
    return bool(new)


def note_as_shown(database: Database, assignment: str, marks: Iterable[Marked]) -> None:
    rows = (
        (
            assignment,
            m.student,
            m.question,
            m.hand_in,
            m.answer,
            m.maximum,
            m.points,
            m.extra,
            m.comment,
        )
        for m in marks
    )
    database.executemany("REPLACE INTO autograder_shown VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def maximums(database: Database, assignment: str) -> dict[str, float]:
    query = """
        SELECT cell.name, max_score FROM grade_cells JOIN base_cell AS cell USING (id)
        JOIN notebook ON notebook.id = cell.notebook_id WHERE notebook.name = ?"""
    return dict(database.execute(query, [assignment]))


def show(database: Database, history: History, everyone: Sequence[Standing]) -> None:
    """Write what counts. Collect the marks first, in the same transaction."""
    name = history.assignment.name
    # The rows of a student who is waiting go on showing her last graded notebook.
    kept = {one.student for one in everyone if one.status in ("graded", "waiting")}
    query = f"SELECT student_id, submission.id, notebook.id FROM {_HANDED_IN}"
    for student, submission, handed_in in database.execute(query, [name]).fetchall():
        if student not in kept:
            _remove(database, "notebook_id", handed_in, "grade", "comment")
            _remove(database, "id", handed_in, "submitted_notebook")
            _remove(database, "id", submission, "submitted_assignment")
            where = "assignment = ? AND student = ?"
            database.execute(f"DELETE FROM autograder_shown WHERE {where}", [name, student])
    show_some(database, history, everyone)


def show_some(database: Database, history: History, some: Iterable[Standing]) -> None:
    name = history.assignment.name
    assignment = _put(database, "assignment", {"name": name}, course_id="default_course")
    keys = {"name": name, "assignment_id": assignment}
    notebook = _put(database, "notebook", keys, kernelspec=json.dumps(KERNEL))
    cells = _register(database, notebook, history.edition)
    for one in (one for one in some if one.status == "graded"):
        database.execute("INSERT OR IGNORE INTO student (id) VALUES (?)", [one.student])
        keys = {"assignment_id": assignment, "student_id": one.student}
        keys = {
            "assignment_id": _put(database, "submitted_assignment", keys),
            "notebook_id": notebook,
        }
        penalty = min(one.penalty, one.earned)
        handed_in = _put(database, "submitted_notebook", keys, late_submission_penalty=penalty)
        _show_scores(database, name, one, handed_in, cells)


def _show_scores(
    database: Database, assignment: str, one: Standing, handed_in: str, cells: dict[Any, str]
) -> None:
    assert one.counted is not None
    for score in one.scores:
        item, (points, extra) = score.question, score.by_hand
        _put(
            database,
            "grade",
            {"cell_id": cells[item.name, "GradeCell"], "notebook_id": handed_in},
            auto_score=score.automatic,
            manual_score=points,
            extra_credit=extra or None,
            needs_manual_grade=score.points is None,
        )
        box = cells.get((item.name + ANSWER_SUFFIX * (not item.is_written), "SolutionCell"))
        if box:
            blank = "No response." if item.name in one.result.unanswered else None
            keys = {"cell_id": box, "notebook_id": handed_in}
            _put(
                database, "comment", keys, auto_comment=blank, manual_comment=score.comment or None
            )
        subject = (one.counted.receipt.id, one.result.answers[item.name], item.maximum)
        row = Entered(points, extra, score.comment if box else "")
        note_as_shown(database, assignment, [Marked(one.student, item.name, *subject, *row, "")])


def _register(database: Database, notebook: str, edition: Edition) -> dict[Any, str]:
    """Enter the assignment's cells as nbgrader does, and return their ids by name and type."""
    ids = {}
    _remove(database, "notebook_id", notebook, "source_cell")
    for cell in (cell for cell in edition.cells if cell.name):
        kind, keys = (
            "code" if cell.is_code else "markdown",
            {"name": cell.name, "notebook_id": notebook},
        )
        locked = cell.role in ("given", "check")
        _put(
            database,
            "source_cell",
            keys,
            cell_type=kind,
            locked=locked,
            source=cell.source,
            checksum=cell.checksum,
        )
        if cell.role in ("check", "written"):
            id = ids[cell.name, "GradeCell"] = _put(
                database, "base_cell", keys | {"type": "GradeCell"}
            )
            database.execute("REPLACE INTO grade_cells VALUES (?, ?, ?)", [id, cell.points, kind])
        if cell.role in ("answer", "written"):
            id = ids[cell.name, "SolutionCell"] = _put(
                database, "base_cell", keys | {"type": "SolutionCell"}
            )
            database.execute("REPLACE INTO solution_cells VALUES (?)", [id])
    present = database.execute("SELECT id FROM base_cell WHERE notebook_id = ?", [notebook])
    for dropped in {id for (id,) in present} - set(ids.values()):
        _remove(database, "cell_id", dropped, "grade", "comment")
        _remove(database, "id", dropped, "grade_cells", "solution_cells", "base_cell")
    return ids


def _put(database: Database, table: str, keys: dict[str, str], **values: Any) -> str:
    """Insert or update the row with these unique keys, and return its id."""
    row = {"id": uuid.uuid4().hex, **keys, **values}
    if table == "submitted_notebook":
        row["flagged"] = False
    changes = ", ".join(f"{name} = excluded.{name}" for name in values or keys)
    statement = (
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes} RETURNING id"
    )
    return database.execute(statement, list(row.values())).fetchone()[0]


def _remove(database: Database, column: str, value: str, *tables: str) -> None:
    for table in tables:
        database.execute(f"DELETE FROM {table} WHERE {column} = ?", [value])
