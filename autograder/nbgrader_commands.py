"""Make nbgrader's own commands safe in a course folder. Its nbgrader_config.py calls `install`.

Left alone, `autograde` would run notebooks unconfined and pass every check, `generate_assignment`
would release no self-checks, and `generate_feedback` would show students the mark schemes. Hooks
and preprocessors cannot prevent that: nbgrader ignores an error in a hook, and has skipped or
deleted a hand-in before a preprocessor sees it. So the three converters get a new `start`.
"""

import fnmatch
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.coursedir import CourseDirectory

from autograder.course import SETTINGS_FILE, Assignment, Course
from autograder.errors import CourseError


def install() -> None:
    # nbgrader would put the folder's name into an address unescaped, ? and % included.
    CourseDirectory._db_url_default.func = lambda self: (
        Course(Path(self.root).absolute(), {}).db_url
    )
    for converter, work in (
        (Autograde, _autograde),
        (GenerateAssignment, _release),
        (GenerateFeedback, _feedback),
    ):
        if "_stock_start" not in vars(converter):
            converter._stock_start = converter.start
            converter.start = _start(work)


def _start(work: Callable[[Assignment, bool], str]) -> Callable[[Any], None]:
    def start(converter: Any) -> None:
        root, pattern = Path(converter.coursedir.root), converter.coursedir.assignment_id
        # One Jupyter server can hold other courses too.
        if not (root / SETTINGS_FILE).exists():
            converter._stock_start()
            return
        try:
            course = Course.open(root)
            for name in fnmatch.filter(course.assignment_names(), pattern) or [pattern]:
                converter.log.info("%s", work(course.assignment(name), converter.force))
        except CourseError as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from error

    return start


def _autograde(assignment: Assignment, force: bool) -> str:
    return _run("grade", assignment, assignment.course.root / "submitted", *["--force"] * force)


def _release(assignment: Assignment, force: bool) -> str:
    return _run("release", assignment)


def _feedback(assignment: Assignment, force: bool) -> str:
    from autograder import pipeline
    from autograder.record import books

    course = books.open_course(assignment.course.root, print)
    everyone = pipeline.report(books.open_history(course.assignment(assignment.name), print), print)
    for standing in everyone:
        page = assignment.feedback(standing.student)
        # nbgrader's exchange finds a page's owner by these two files.
        for name in ("timestamp.txt", "submission_secret.txt"):
            source = assignment.submitted(standing.student).with_name(name)
            if page.exists() and source.exists():
                shutil.copyfile(source, page.with_name(name))
    return f"Wrote {assignment.feedback('STUDENT')}"


def _run(command: str, assignment: Assignment, *more: Path | str) -> str:
    """Use a new process, as the caller may be a Jupyter server that goes on running."""
    words = [command, assignment.name, *map(str, more), "--course", str(assignment.course.root)]
    run = subprocess.run(
        [sys.executable, "-P", "-m", "autograder", *words], stderr=subprocess.PIPE, text=True
    )
    if run.returncode:
        raise CourseError(run.stderr.removeprefix("Error: ").strip())
    return f"Done by `autograder {command} {assignment.name}`."
