"""What each command does, as its steps in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder import grading
from autograder.course import Course
from autograder.errors import CourseError, Say
from autograder.marking import packet
from autograder.prepare import agreement, references
from autograder.record import arrivals, books, gradebook, receipts
from autograder.record.deadlines import Deadline
from autograder.record.history import History
from autograder.record.results import Result
from autograder.record.standings import Standing
from autograder.report import export as exporting
from autograder.report import overview
from autograder.report import totals as all_assignments

# Given how many there are to grade, it yields what to call as each is done.
Progress = Callable[[int], AbstractContextManager[Callable[[str, Result], object]]]


@dataclass(frozen=True)
class Sitting:
    marker: str
    port: int | None
    browser: bool
    question: str | None = None
    student: str | None = None


def grade(
    history: History,
    brought: arrivals.Brought,
    options: grading.Options,
    say: Say,
    progress: Progress,
) -> list[Standing]:
    Deadline.of(history.assignment)  # A slip in the settings should show before the long part.
    books.note_edition(history)
    books.catch_up(history, say)
    arrivals.take_in(history, brought, say)  # roster, intake
    books.note_time_limit(history, options.time_limit)
    try:
        approve = partial(agreement.require_keyed, history.edition)
        hidden = references.hidden(history.assignment, say, approve=approve)
    except CourseError:
        report(history, say)  # The class now waits for the key.
        raise
    basis = grading.basis_of(history, hidden)
    if todo := grading.pending(history, basis, options.force):
        # If this run is cut short, the reports must not show the grades that it was replacing.
        report(history, say)
        grader = grading.make_grader(history, hidden, options.confined, say)  # repair, run, judge
        with progress(len(todo)) as done:
            for student, result in grading.grade_all(history, grader, todo, basis, options.jobs):
                done(student, result)
    return report(history, say)


def undo(history: History, student: str, number: int | None, say: Say) -> None:
    books.catch_up(history, say)
    receipt = receipts.withdraw(history, student, number)
    which = f"Hand-in {receipts.number_of(history, receipt.id)}, {receipt.filename},"
    say(f"{which} is taken back from {student}. It is kept, and so are its marks.")


def mark(history: History, request: Sitting, say: Say) -> list[Standing]:
    from autograder.marking import content, room, server

    assignment, everyone, start = history.assignment, _ready_to_mark(history, say), {}
    if request.question:
        start["question"] = content.question_named(history, request.question)
    if request.student:
        start["answer"] = room.hand_in_of(everyone, request.student)
    setup = content.setup(assignment, request.marker)
    server.serve(
        room.Room(history, everyone, say), setup, start, request.port, request.browser, say
    )
    return report(history, say)


def share(history: History, request: packet.Share, say: Say) -> list[tuple[Path, str]]:
    return list(packet.share(history, _ready_to_mark(history, say), request))


def collect(history: History, paths: Sequence[Path], say: Say) -> list[Standing]:
    files = {path: packet.read(history, path) for path in paths}
    books.catch_up(history, say)
    for path, marks in files.items():
        say("\n".join(packet.collect(history, path, marks)))
    everyone = report(history, say)
    for remark in packet.troubles(history, everyone, [m for ms in files.values() for m in ms]):
        say(remark)
    return everyone


def _ready_to_mark(history: History, say: Say) -> list[Standing]:
    everyone = books.balance(history, say) if history.receipts else []
    graded = [one for one in everyone if one.scores]
    # A result that format 1 left names no judge, and has no notebook that the page can show.
    if not graded or any(
        one.is_outdated or (one.scores and not one.result.basis.judge) for one in everyone
    ):
        raise CourseError(f"Run `autograder grade {history.assignment.name}` to its end first.")
    books.note_schemes(history)
    return everyone


def export(history: History, request: exporting.Request, say: Say) -> exporting.Export:
    if request.sheet:
        arrivals.read_times(history, request.sheet, True, say)
    return exporting.export(history, report(history, say), request)


def report(history: History, say: Say) -> list[Standing]:
    if not history.receipts:
        raise CourseError(f"Nothing has been graded for {history.assignment.name} yet.")
    everyone = books.balance(history, say)  # record
    overview.write(history, everyone)
    return everyone


def totals(course: Course, missing_as_zero: bool, say: Say) -> tuple[Path, list[str]]:
    histories = [
        books.open_history(course.assignment(name), say) for name in course.assignment_names()
    ]
    classes = {h.assignment.name: report(h, say) for h in histories if h.receipts}
    return all_assignments.write(course, classes, missing_as_zero)


def init(root: Path) -> Course:
    from autograder.prepare import new_course

    gradebook.create(course := new_course.init(root))
    return course


def add(course: Course, folder: Path, replace: bool, say: Say, exam: bool | None = None) -> History:
    from autograder.prepare import new_course

    history = books.open_history(new_course.add(course, folder, replace, exam, say), say)
    books.note_edition(history)
    return history


def release(history: History, solutions: bool, say: Say, renew: bool = False) -> references.Stored:
    from autograder.prepare import release as releasing

    books.note_edition(history)
    releasing.rehearse(history.assignment)
    agreement.require_same(history.edition, history.assignment.key)
    hidden = references.hidden(history.assignment, say, renew)
    releasing.release(history.assignment, say, solutions)
    books.balance(history, say)
    return hidden


def verify(history: History, renew: bool, confined: bool, say: Say) -> Iterator[tuple[bool, str]]:
    from autograder.prepare import verify as verifying

    hidden = release(history, False, say, renew)
    grader = grading.make_grader(history, hidden, confined, say)
    return verifying.verify(
        history.assignment, grader.rubrics, lambda n: grader.grade_notebook(n).score or 0
    )
