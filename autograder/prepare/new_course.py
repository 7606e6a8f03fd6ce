"""Make a course folder, and add assignments to it."""

import copy
import importlib.resources
import re
import secrets
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from autograder import cells
from autograder.course import FORMAT, SETTINGS_FILE, Assignment, Course
from autograder.errors import CourseError, Say
from autograder.files import write_atomically
from autograder.prepare import agreement, authoring, images, release, shipping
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
# show_rubric = true  # feedback lists the rubric items that were earned and missed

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
        notebook = authoring.source_notebook(_notebook_in(key.parent))
        _copy_in(Assignment(course, key.parent.name), notebook, key.parent)
    return course


def add(
    course: Course, folder: Path, replace: bool = False, exam: bool | None = None, say: Say = print
) -> Assignment:
    """Copy in the assignment in a folder, unless it is faulty. An exam stays one by default."""
    name = folder.resolve().name
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise CourseError(f"Name the folder with letters, digits, - and _ only, not {name!r}.")
    path, assignment = _notebook_in(folder), Assignment(course, name)
    if assignment.source.exists() and not replace:
        raise CourseError(f"The course already has {name}. Add --replace to overwrite it.")
    if exam is None:
        # By its text, so that a damaged notebook can still be replaced.
        before = assignment.source.read_bytes() if assignment.source.exists() else b""
        exam = f'"{cells.EXAM_SET_UP}"'.encode() in before
    notebook = authoring.source_notebook(path, exam, say)
    _check(notebook, folder)
    _copy_in(assignment, notebook, folder)
    if files := shipping.in_folder(folder):
        say(f"Students get {', '.join(files)}.")
    if exam:
        say(f"{name} is an exam: it is released with no self-checks and no practice data.")
    return assignment


def _notebook_in(folder: Path) -> Path:
    names = [f"{folder.resolve().name}{ending}" for ending in (".md", ".ipynb")]
    found = [folder / name for name in names if (folder / name).is_file()]
    if not found:
        raise CourseError(f"{folder} has no {' or '.join(names)}.")
    if len(found) > 1:
        raise CourseError(f"{folder} has both {' and '.join(names)}. Keep the one that you edit.")
    return found[0]


def _check(notebook: NotebookNode, folder: Path) -> None:
    source, files, key = copy.deepcopy(notebook), shipping.in_folder(folder), folder / "key.py"
    images.embed(source.cells, files)
    images.refuse_missing(source.cells)
    edition = release.as_edition(release.students_copy(source, "", files))
    if not key.is_file() and (coded := edition.names("check")):
        raise CourseError(f"{folder} has no key.py, which is needed for {', '.join(coded)}.")
    if key.is_file():
        agreement.require_same(edition, key)


def _copy_in(assignment: Assignment, notebook: NotebookNode, folder: Path) -> None:
    home = assignment.key.parent
    if public := shipping.in_folder(folder):
        # Whatever was left there would be shipped too.
        for name in shipping.in_folder(home).keys() - public.keys():
            (home / name).unlink()
    write_atomically(assignment.source, nbformat.writes(notebook))
    for file in (*stored.companions(folder), Path(stored.PRACTICE_FILE), Path("key.py")):
        if (folder / file).exists():
            write_atomically(home / file, (folder / file).read_bytes())
    if not (folder / "key.py").exists():
        write_atomically(assignment.key, f"{agreement.EMPTY_KEY}\n")
