"""Find out who handed in what.

`archives` lists the files, `formats` reads their names, `students` matches those to the roster
that `tables` reads, and `attempts` picks one file a student.
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import dateutil.parser

from autograder.errors import CourseError, UnreadableError
from autograder.intake import archives, attempts, formats
from autograder.intake.archives import File
from autograder.intake.formats import Upload
from autograder.roster.identity import Identity
from autograder.roster.students import Expected, identify, student_id

NOTHING = "The folder is empty."


@dataclass(frozen=True)
class Submission:
    """One student's hand-in. `path` is the file to grade, or None if there is a `problem`."""

    student: str  # empty if it matches no one student
    path: Path | None
    problem: str = ""
    notes: tuple[str, ...] = ()
    filename: str = ""
    sender: Identity | None = None
    time: datetime | None = None
    late: bool = False  # by the LMS's word
    return_prefix: str = ""
    # Unpacked files last for as long as this does.
    scratch: object = field(default=None, compare=False, repr=False)


def collect(path: Path, expected: Expected | None = None) -> list[Submission]:
    """Read an LMS's zip, a folder or one file. The input is never changed."""
    expected = expected or Expected()
    scratch = tempfile.TemporaryDirectory(prefix="hand-ins-")
    uploads = _uploads(path, expected, Path(scratch.name))
    if not uploads:
        raise CourseError(f"{path} holds no submissions.")
    by_sender = defaultdict(list)
    for upload in uploads:
        by_sender[upload.sender.system, upload.sender.label].append(upload)
    groups = list(by_sender.values())
    by_student: dict[str, list[Upload]] = defaultdict(list)
    strays = []
    for group, (student, why) in zip(
        groups, identify([g[0].sender for g in groups], expected), strict=True
    ):
        if student:
            by_student[student] += group
        else:
            stray = _submission("", group, expected, Path(scratch.name))
            strays.append(replace(stray, notes=(why, *stray.notes)))
    found = [_submission(*item, expected, Path(scratch.name)) for item in by_student.items()]
    if path.is_dir() and not (expected.roster or any(upload.sender.system for upload in uploads)):
        empty = {student_id(name) for name in archives.empty_folders(path)} - by_student.keys()
        found += [Submission(student, None, NOTHING) for student in sorted(empty)]
    return [replace(submission, scratch=scratch) for submission in found + strays]


def single(path: Path, student: str, expected: Expected) -> Submission:
    """Read a notebook, a zip or a folder that is all one student's."""
    scratch = tempfile.TemporaryDirectory(prefix="hand-ins-")
    uploads = [Upload(Identity(student), file, file.shown) for file in _files(path)]
    return replace(_submission(student, uploads, expected, Path(scratch.name)), scratch=scratch)


def _files(path: Path) -> list[File]:
    if not path.exists():
        raise CourseError(f"{path} does not exist.")
    if path.is_file():
        return [File((path.name,), path, path.stat().st_mtime)]
    if files := list(archives.in_folder(path)):
        return files
    raise CourseError(f"{path} holds no submissions.")


def _uploads(path: Path, expected: Expected, scratch: Path) -> list[Upload]:
    files = _files(path)
    if (from_nbgrader := _nbgrader_uploads(files, expected.assignment)) is not None:
        return from_nbgrader
    try:
        files = _unwrapped(files, expected, scratch, is_download=path.is_file())
    except UnreadableError as error:
        raise CourseError(f"Nothing was graded. {error}") from error
    usernames = {person.label.casefold() for person in expected.roster}
    return _nbgrader_uploads(files, expected.assignment) or formats.uploads(
        files, formats.recognise(files), usernames
    )


def _unwrapped(
    files: list[File], expected: Expected, scratch: Path, is_download: bool
) -> list[File]:
    """Open the zip, and step into a folder or zip that only wraps the whole class."""
    allowance = archives.class_allowance()
    if is_download and files[0].is_zip:
        files = archives.in_zip(files[0], scratch, allowance)
    for _ in range(archives.MAX_DEPTH):
        if len({file.parts[0] for file in files}) != 1 or formats.recognise(files):
            break
        if len(files[0].parts) > 1:
            inner = [replace(file, parts=file.parts[1:]) for file in files]
        elif files[0].is_zip:
            inner = archives.in_zip(files[0], scratch, allowance)
        else:
            break
        if not formats.recognise(inner) and _is_one_students(inner, expected.assignment):
            break
        files = inner
    return files


def _is_one_students(files: Sequence[File], assignment: str) -> bool:
    """Whether a folder holds attempts at the assignment rather than students' files."""
    work = (file for file in files if file.name.lower().endswith((".ipynb", ".py", ".zip")))
    names = {re.sub(r" ?\(\d+\)$", "", Path(file.parts[0]).stem) for file in work}
    if len(names) < 2:
        return all(len(file.parts) == 1 for file in files) or files[0].parts[0] == assignment
    return 2 * sum(_names_nobody(name, assignment) for name in names) >= len(names)


def _names_nobody(label: str, assignment: str) -> bool:
    name = re.escape(assignment) if assignment else r"[a-z]\d"
    return bool(re.fullmatch(rf"(copy.of.)?({name}|untitled\d*)( ?\(\d+\)|-\d+)?", label, re.I))


def _nbgrader_uploads(files: Sequence[File], assignment: str) -> list[Upload] | None:
    """Read STUDENT/ASSIGNMENT/..., as nbgrader collects them, and leave other assignments."""
    own = [file for file in files if file.parts[1:2] == (assignment,) and len(file.parts) > 2]
    if formats.recognise(files) or any(len(file.parts) < 3 for file in files):
        return None
    if not own:
        is_collected = all(f.name in ("timestamp.txt", f"{f.parts[1]}.ipynb") for f in files)
        return [] if assignment and is_collected else None
    stamps = {file.parts[0]: _timestamp(file) for file in own if file.name == "timestamp.txt"}
    return [
        Upload(Identity(file.parts[0]), file, "/".join(file.parts[2:]), stamps.get(file.parts[0]))
        for file in own
    ]


def _timestamp(file: File) -> datetime | None:
    try:
        return dateutil.parser.parse(file.path.read_bytes()[:100])
    except (ValueError, OverflowError):
        return None


def _submission(
    student: str, uploads: Sequence[Upload], expected: Expected, scratch: Path
) -> Submission:
    sender = max((upload.sender for upload in uploads), key=lambda sender: sender.system)
    try:
        chosen, note = attempts.choose(uploads, expected.questions, scratch)
    except UnreadableError as error:
        return Submission(student, None, str(error), (), uploads[0].name, sender)
    notes = [note]
    if not expected.roster and _names_nobody(student, expected.assignment):
        notes.append("The file's name does not say whose it is.")
    return Submission(
        student,
        chosen.file.path,
        notes=tuple(filter(None, notes)),
        filename=chosen.name,
        sender=sender,
        time=chosen.time,
        late=chosen.late,
        return_prefix=chosen.return_prefix,
    )
