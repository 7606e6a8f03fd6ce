"""Open a course, and keep its history and nbgrader's gradebook in step."""

from pathlib import Path

from autograder.course import FORMAT, Assignment, Course
from autograder.errors import Say
from autograder.prepare import shipping
from autograder.record import changes, counting, gradebook, schemes, standings
from autograder.record.deadlines import Deadline
from autograder.record.events import Enrolled, TimeLimit
from autograder.record.history import History
from autograder.record.standings import Standing


def open_course(root: Path, say: Say) -> Course:
    """Migrate a course of an earlier format, and repair its gradebook, where that is needed."""
    course = Course.open(root)
    if course.settings["format"] < FORMAT:
        from autograder.record import migration

        with course.locked():
            course = migration.upgrade(course, say)
    if damage := gradebook.mend(course):
        say(
            f"{damage} It is made again from the history, which has every mark from `autograder "
            "mark`, and any other that was entered before the last command."
        )
        for name in course.assignment_names():
            if (history := History(course.assignment(name), say)).editions:
                balance(history, say)
    return course


def open_history(assignment: Assignment, say: Say) -> History:
    history = History(assignment, say)
    if not history.editions and any(assignment.originals.glob("*/")):
        say(
            f"{assignment.shown(assignment.history)} is gone, and so is its copy. Restore it from "
            "a backup, or grade the downloads again. The marks in the gradebook are kept."
        )
    return history


def note_edition(history: History) -> None:
    """Remember each wording, so that the notebooks released with it can still be read."""
    assignment = history.assignment
    if not history.editions or history.edition.digest != shipping.wording_digest(assignment):
        from autograder.prepare import release

        history.add(release.edition(assignment))
        note_schemes(history)


def note_schemes(history: History) -> None:
    from autograder.prepare import release

    written = release.mark_schemes(release.read_source(history.assignment))
    schemes.note(history, {name: schemes.read(text) for name, (_, text) in written.items()})


def note_time_limit(history: History, seconds: float | None) -> None:
    if seconds and seconds != history.time_limit:
        history.add(TimeLimit(seconds))


def collect_marks(history: History) -> bool:
    """Say whether there were any."""
    with gradebook.transaction(history.assignment.course) as database:
        return gradebook.collect_marks(database, history)


def catch_up(history: History, say: Say) -> None:
    """Note how things stand before they change, so that each change is listed from there."""
    if collect_marks(history) or (
        history.assignment.course.roster.exists() and history.placed and not history.people
    ):
        balance(history, say)


def balance(history: History, say: Say) -> list[Standing]:
    """Take in new marks, work out what counts, show that in the gradebook, and list what moved."""
    with gradebook.transaction(history.assignment.course) as database:
        gradebook.collect_marks(database, history)
        _note_dates(history)
        everyone = list(standings.of_class(history))
        gradebook.show(database, history, everyone)
    people = [(one.student, one.person) for one in everyone if one.counted and one.person]
    history.add(*(Enrolled(who, p) for who, p in people if p != history.people.get(who)))
    changes.report(history, everyone, say)
    return everyone


def _note_dates(history: History) -> None:
    for student, time in Deadline.of(history.assignment).handed_in.items():
        if counted := counting.hand_in(history, history.placed.get(student, ())):
            history.date(student, time, counted.sent.digest)
