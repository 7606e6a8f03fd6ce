"""Make a course folder, and add assignments to it."""

import importlib.resources
import re
import secrets
from pathlib import Path

import nbformat

from autograder.course import FORMAT, SETTINGS_FILE, Assignment, Course
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.prepare import authoring
from autograder.prepare.references import stored

_SETTINGS = """\
format = {format}

# The hidden data of every question come from this secret. Keep it from students.
secret = "{secret}"

# Due dates and the late policy are optional. Remove the # from the lines that you use.
# timezone = "Europe/Amsterdam"

# [late]
# percent_per_day = 10  # of the assignment's maximum, for each day begun
# grace_minutes = 15

# [assignments.a1]
# due = 2030-02-03 17:00:00
# waived = ["student-id"]  # no late penalty
# excused = ["student-id"]  # no grade, and no weight in the total
# weight = 1  # in `autograder totals`

# [assignments.a1.extensions]
# "student-id" = 2030-02-05 17:00:00

# Where the download has no times, or to overrule one:
# [assignments.a1.handed_in]
# "student-id" = 2030-02-04 09:30:00
"""
_NBGRADER_CONFIG = """\
from pathlib import Path

c = get_config()
c.CourseDirectory.root = str(Path(__file__).parent)

# Keep this: without it nbgrader runs students' code unconfined, and gives wrong grades.
try:
    from autograder import nbgrader_commands

    nbgrader_commands.install()
except Exception as error:
    # nbgrader would only log an ordinary error, and go on.
    raise SystemExit(f"Run nbgrader where the autograder is installed. {error!r}") from error
"""


def bundled() -> Path:
    """Return the folder of the assignments that come with the course."""
    return Path(str(importlib.resources.files("assignments")))


def init(root: Path) -> Course:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise CourseError(f"{root} already exists and is not an empty folder. Choose a new name.")
    # It will hold solutions and grades, perhaps on a shared computer.
    root.mkdir(parents=True, exist_ok=True)
    root.chmod(0o700)
    settings = _SETTINGS.format(format=FORMAT, secret=secrets.token_hex(16))
    write_atomically(root / SETTINGS_FILE, settings)
    write_atomically(root / "nbgrader_config.py", _NBGRADER_CONFIG)
    course = Course.open(root)
    for key in sorted(bundled().glob("*/key.py")):
        add(course, key.parent)
    return course


def add(course: Course, folder: Path, replace: bool = False) -> Assignment:
    """Copy in an assignment from a folder NAME that holds NAME.md, key.py and the key's files."""
    name = folder.resolve().name
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise CourseError(f"Name the folder with letters, digits, - and _ only, not {name!r}.")
    for needed in (f"{name}.md", "key.py"):
        if not (folder / needed).is_file():
            raise CourseError(f"{folder} has no {needed}.")
    assignment = Assignment(course, name)
    if assignment.source.exists() and not replace:
        raise CourseError(f"The course already has {name}. Add --replace to overwrite it.")
    notebook = authoring.source_notebook(folder / f"{name}.md")
    write_atomically(assignment.source, nbformat.writes(notebook))
    for file in (*stored.companions(folder), Path(stored.PRACTICE_FILE), Path("key.py")):
        if (folder / file).exists():
            write_atomically(assignment.key.parent / file, (folder / file).read_bytes())
    return assignment
