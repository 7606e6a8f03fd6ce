"""Take in what the instructor brings to `autograder grade`: a roster, a download, or one file."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder import intake, repair
from autograder.errors import CourseError, Say
from autograder.files import write_atomically
from autograder.record import copies, counting, receipts, standings, worksheet
from autograder.record.history import History
from autograder.roster import tables, times
from autograder.roster.students import Expected, student_id


@dataclass(frozen=True)
class Brought:
    path: Path | None = None
    roster: Path | None = None
    student: str | None = None
    accept_suggestions: bool = False


def take_in(history: History, brought: Brought, say: Say) -> None:
    assignment, path = history.assignment, brought.path
    if path is None and (brought.student or not history.receipts):
        raise CourseError("Name the zip, the folder or the notebook to grade.")
    if path and assignment.course.root.is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course itself. Name a folder of hand-ins only.")
    roster = tables.roster(brought.roster) if brought.roster else standings.roster(assignment)

    def expected() -> Expected:
        asked = (cell for cell in history.edition.cells if cell.role in ("check", "written"))
        questions = [cell.name for cell in asked if cell.is_code]
        return Expected(
            assignment.name,
            questions,
            roster,
            history.senders(),
            brought.accept_suggestions,
            history.people,
        )

    with tempfile.TemporaryDirectory(prefix="hand-ins-") as scratch:
        if path and brought.student:
            _give(history, path, brought.student, expected(), Path(scratch), say)
        elif path:
            _receive(history, intake.collect(path, expected(), Path(scratch)), say)
    if brought.roster:
        write_atomically(assignment.course.roster, tables.as_csv(brought.roster))
    if roster:
        receipts.match_again(history, expected(), roster_is_new=bool(brought.roster))
        read_times(history, assignment.course.roster, bool(brought.roster), say)
    copies.tidy(history, say)


def read_times(history: History, sheet: Path, is_for_this: bool, say: Say) -> None:
    """Take Moodle's times from its worksheet. The course's roster may be another assignment's."""
    senders = history.senders()
    if not any(sender.system == "Moodle" for sender in senders.values()):
        return
    people = history.enrolled(tables.roster(sheet)) if is_for_this else {}
    members = {student: person.ids.get("Moodle", "") for student, person in people.items()}
    if behind := worksheet.add_times(history, times.submissions(tables.read(sheet)), members):
        say(
            f"The worksheet has a later time for {', '.join(behind)} than the files here have. "
            "If they have handed in again, grade a new download."
        )


def _receive(history: History, submissions: list[intake.Submission], say: Say) -> None:
    if system := max(one.sender.system for one in submissions):
        say(f"This is a download from {system}.")
    receipts.receive(history, submissions, partial(repair.is_other_work, editions=history.editions))
    for student in sorted({student for one in submissions for student in one.owners.students}):
        counted = counting.hand_in(history, history.placed[student])
        if counted and counted.receipt.by_hand:
            say(
                f"For {student}, {counted.receipt.filename} counts, as given with --student. "
                f"To take it back: autograder undo {history.assignment.name} {student}"
            )


def _give(
    history: History, path: Path, student: str, expected: Expected, scratch: Path, say: Say
) -> None:
    if student != student_id(student):
        raise CourseError(f"{student!r} cannot be a student's id. {student_id(student)!r} can.")
    if expected.roster and student not in {
        *expected.known,
        *history.enrolled(expected.roster),
    }:
        raise CourseError(
            f"No student has the id {student!r}. Take it from the first column of grades.csv, or "
            "add the student to roster.csv."
        )
    submission = intake.single(path, student, expected, scratch)
    is_other = partial(repair.is_other_work, editions=history.editions)
    receipt = receipts.give(history, submission, path, is_other)
    undo = f"autograder undo {history.assignment.name}"
    say(f"{receipt.filename} now counts for {student}. If that was a slip: {undo} {student}")
    groups = {r.id for r in history.hand_ins(student) if r.sender.is_group}
    if mates := [who for who in history.placed if who != student and groups & history.ever(who)]:
        say(f"It does not count for the rest of the group until you give it: {', '.join(mates)}.")
    for other, placements in history.placed.items():
        given = [history.receipts[placed.hand_in] for placed in placements if placed.by_hand]
        if other != student and receipt.digest in [one.digest for one in given]:
            say(f"The same file was also given to {other}. If that was a slip: {undo} {other}")
