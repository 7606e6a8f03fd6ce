"""Find out who handed in what.

`archives` lists the files, `formats` reads their names, the roster says whose they are, and
`attempts` picks the file to grade from each attempt.
"""

import re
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
from autograder.roster.students import Expected, Owners, identify, student_id

NOTHING = "The folder is empty."


@dataclass(frozen=True)
class Submission:
    """One attempt. `path` is the file to grade, or None if there is a `problem`."""

    owners: Owners
    sender: Identity
    path: Path | None = None
    problem: str = ""
    notes: tuple[str, ...] = ()
    filename: str = ""
    sent: dict[str, Path] = field(default_factory=dict)  # every file, as it came
    beside: dict[str, Path] = field(default_factory=dict)  # those that her notebook may read
    start_in: str = ""
    time: datetime | None = None
    order: int = 0  # rises with each upload to Canvas
    modified: float = 0
    late: bool = False  # by the LMS's word
    return_prefix: str = ""


def collect(path: Path, expected: Expected, scratch: Path) -> list[Submission]:
    """Read an LMS's zip, a folder or one file, and leave it as it is. Zips open in `scratch`."""
    uploads = _uploads(path, expected, scratch)
    if not uploads:
        raise CourseError(f"{path} holds no submissions.")
    senders = {(upload.sender.system, upload.sender.label): upload.sender for upload in uploads}
    owners = dict(zip(senders, identify(list(senders.values()), expected), strict=True))
    by_attempt = defaultdict(list)
    for upload in uploads:
        key = upload.sender.system, upload.sender.label
        # Loose files of one student make one attempt, whatever each is called.
        who = key if upload.sender.system else owners[key].students or key
        by_attempt[who, upload.time, upload.late].append(upload)
    found = [
        _submission(owners[group[0].sender.system, group[0].sender.label], group, expected, scratch)
        for group in by_attempt.values()
    ]
    if path.is_dir() and not (expected.roster or any(system for system, _ in senders)):
        empty = set(map(student_id, archives.empty_folders(path)))
        empty -= {student for one in found for student in one.owners.students}
        found += [Submission(Owners((s,)), Identity(s), problem=NOTHING) for s in sorted(empty)]
    return found


def single(path: Path, student: str, expected: Expected, scratch: Path) -> Submission:
    """Read a notebook, a zip or a folder that is all one student's."""
    uploads = [Upload(Identity(student), file, file.shown) for file in _files(path)]
    return _submission(Owners((student,)), uploads, expected, scratch)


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
        if file.name not in ("timestamp.txt", "submission_secret.txt")
    ]


def _timestamp(file: File) -> datetime | None:
    try:
        return dateutil.parser.parse(file.path.read_bytes()[:100])
    except (ValueError, OverflowError):
        return None


def _submission(
    owners: Owners, uploads: Sequence[Upload], expected: Expected, scratch: Path
) -> Submission:
    last = max(uploads, key=lambda upload: upload.order)
    submission = Submission(
        owners,
        replace(last.sender, is_group=owners.is_group),
        filename=last.name,
        sent={upload.name: upload.file.path for upload in uploads},
        time=last.time,
        order=last.order,
        modified=max(upload.file.modified for upload in uploads),
        late=last.late,
        return_prefix=last.return_prefix,
    )
    try:
        choice = attempts.choose(uploads, expected.questions, scratch)
    except UnreadableError as error:
        return replace(submission, problem=str(error))
    notes = [choice.note]
    if not expected.roster and _names_nobody("".join(owners.students), expected.assignment):
        notes.append("The file's name does not say whose it is.")
    return replace(
        submission,
        path=choice.upload.file.path,
        notes=tuple(filter(None, notes)),
        filename=choice.upload.name,
        beside=choice.beside,
        start_in=choice.start_in,
        return_prefix=choice.upload.return_prefix,
    )
