"""Write everything that shows where an assignment stands: the table and all the pages."""

from collections.abc import Sequence

from autograder import pages, prompts
from autograder.course import SETTINGS_FILE, Assignment
from autograder.files import update, write_atomically
from autograder.marking.work import Shown
from autograder.record.deadlines import Deadline, Lateness
from autograder.record.history import History
from autograder.record.standings import Standing
from autograder.report import class_page, feedback, sheet
from autograder.run.versions import judge_version


def write(history: History, everyone: Sequence[Standing]) -> None:
    assignment, items = history.assignment, history.edition.items
    with_pages = {one.student: one for one in everyone if one.status in ("graded", "unreadable")}
    asked, show_rubric = prompts.of(history.edition), Deadline.of(assignment).show_rubric
    for student, one in with_pages.items():
        update(assignment.feedback(student), feedback.page(assignment, one, asked, show_rubric))
        if one.scores:
            _write_work(assignment, student)
    for student in history.placed.keys() - with_pages.keys():
        assignment.feedback(student).unlink(missing_ok=True)
        assignment.work(student).unlink(missing_ok=True)
    update(assignment.reports / "grades.csv", sheet.grades_csv(everyone, items))
    page = class_page.page(history, everyone, cautions(assignment, everyone))
    update(assignment.reports / "class.html", page)


def _write_work(assignment: Assignment, student: str) -> None:
    path, notebook = assignment.work(student), assignment.autograded(student)
    if path.exists() and notebook.exists() and path.stat().st_mtime > notebook.stat().st_mtime:
        return
    if shown := Shown.load(assignment, student):
        about = {"student": student, "assignment": assignment.name}
        write_atomically(path, pages.render("work.html", blocks=shown.whole(), **about))


def cautions(assignment: Assignment, everyone: Sequence[Standing]) -> list[str]:
    """Say what is unsure about the class as a whole."""
    deadline, found = Deadline.of(assignment), []
    graded = [one for one in everyone if one.status == "graded"]
    untimed = [one.student for one in graded if one.lateness == Lateness() and not _is_on_time(one)]
    if deadline.due and untimed:
        found.append(
            f"{len(untimed)} of the hand-ins came with no time, and so got no late penalty: "
            f"{', '.join(untimed[:10])}{', and more' * (len(untimed) > 10)}. Give times under "
            f"[assignments.{assignment.name}.handed_in] in {SETTINGS_FILE}, or for Moodle give its "
            "grading worksheet with --roster."
        )
    if strangers := deadline.strangers([one.student for one in everyone]):
        found.append(f"{SETTINGS_FILE} names {', '.join(strangers)}, and no student has that id.")
    if early := [
        who for who, time in deadline.extensions.items() if deadline.due and time < deadline.due
    ]:
        found.append(
            f"The extension for {', '.join(early)} is before the due date, and has no effect."
        )
    if any(one.result.basis.judge != judge_version() for one in graded):
        found.append(
            f"The autograder has changed since these were judged. `autograder grade "
            f"{assignment.name}` judges them again, and lists any score that moves."
        )
    return found


def _is_on_time(one: Standing) -> bool:
    """Canvas gives no times, but says which hand-ins are late."""
    return bool(one.counted and one.counted.sent.sender.system == "Canvas")
