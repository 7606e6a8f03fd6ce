"""Show progress and results in a terminal."""

import contextlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import psutil
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from autograder.course import Assignment
from autograder.errors import printable
from autograder.record.results import Result
from autograder.record.standings import Standing
from autograder.report import overview

_console = Console(markup=False, highlight=False, emoji=False)
_MAX_TABLE_ROWS = 60


def say(message: str) -> None:
    _console.print(printable(message), soft_wrap=True)


def shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[str, Result], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=_console, transient=True, disable=not _console.is_terminal)
    task = bar.add_task("Grading", total=total)

    def done(student: str, result: Result) -> None:
        bar.advance(task)
        if not _console.is_terminal:
            say(f"[{bar.tasks[0].completed:.0f}/{total}] {student}: {result.status}")

    with bar:
        yield done


@contextlib.contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """Leave at once on Ctrl-C. Workers would first finish their notebooks, or restart them."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Run the same command again to go on from here.")
        temporary = Path(tempfile.gettempdir())
        for process in reversed(psutil.Process().children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                folder = Path(process.cwd())
                process.kill()
                if folder.is_relative_to(temporary) and folder != temporary:
                    folder = temporary / folder.relative_to(temporary).parts[0]
                if folder.parent == temporary and folder.match("submission-*"):
                    shutil.rmtree(folder, ignore_errors=True)
        os._exit(130)


def summarise(assignment: Assignment, everyone: Sequence[Standing]) -> None:
    is_long = len(everyone) > _MAX_TABLE_ROWS
    listed = [one for one in everyone if not is_long or one.notes or one.status != "graded"]
    if listed:
        _console.print(_table(listed))
    counts = Counter(one.status for one in everyone)
    say(", ".join(f"{count} {status}" for status, count in counts.most_common()) + ".")
    for caution in overview.cautions(assignment, everyone):
        say(caution)
    if counts["unmatched"]:
        say(f"Place an unmatched file with: autograder grade {assignment.name} FILE --student ID")
    if any("It may be" in note for one in everyone for note in one.result.attention[:1]):
        say(
            f"If all suggestions are right: autograder grade {assignment.name} --accept-suggestions"
        )
    say(f"Grades:   {shown(assignment.reports / 'grades.csv')}")
    say(f"Class:    {shown(assignment.reports / 'class.html')}")
    say(f"Feedback: {shown(assignment.feedback('STUDENT'))}")
    step = "mark" if any(one.unmarked for one in everyone) else "export"
    say(f"Next: autograder {step} {assignment.name} --course {shown(assignment.course.root)}")


def say_what_is_left(everyone: Sequence[Standing]) -> None:
    left = sum(bool(one.unmarked) for one in everyone)
    say(f"Students with answers still to mark: {left}." if left else "Everything is marked.")
    if requests := sum(bool(score.request) for one in everyone for score in one.scores):
        say(f"Open requests: {requests}.")


def _table(everyone: Sequence[Standing]) -> Table:
    score = Column("Score", justify="right", no_wrap=True)
    why = Column("Why", overflow="fold")
    table = Table(Column("Student", overflow="fold"), "Status", score, why, box=box.SIMPLE_HEAD)
    for one in everyone:
        result = one.result
        maximum = sum(mark.maximum for mark in result.marks)
        points = "" if not result.marks else f"{result.score:g}/{maximum:g}"
        lost = [mark for mark in result.marks if mark.points < mark.maximum]
        reasons = [f"{mark.question}: {mark.finding}" for mark in lost]
        if lost and result.score == 0 and len({mark.finding for mark in lost}) == 1:
            reasons = [f"All questions: {lost[0].finding}"]
        lines = printable("\n".join([*reasons, *one.notes]))
        table.add_row(printable(one.student), one.status, points, lines)
    return table
