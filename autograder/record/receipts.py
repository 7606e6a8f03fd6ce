"""Keep each hand-in byte for byte, with a receipt that says whose it is and when it came.

The receipts are the list of who has handed in. Grading and reports work from them alone.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from autograder.course import Assignment
from autograder.files import write_atomically
from autograder.intake import NOTHING, Submission
from autograder.roster.identity import Identity
from autograder.roster.students import student_id

_RECEIPT = "receipt.json"


@dataclass(frozen=True)
class Receipt:
    student: str
    sender: Identity
    filename: str  # as the student gave it
    copy: str  # the name of the kept file, or empty if there is a problem
    digest: str
    problem: str = ""
    notes: list[str] = field(default_factory=list)
    time: datetime | None = None
    late: bool = False
    return_prefix: str = ""
    overrules: list[str] = field(default_factory=list)  # digests that the instructor set aside
    placed: list[str] = field(default_factory=list)  # unmatched files given to this student

    def save(self, folder: Path) -> None:
        write_atomically(folder / _RECEIPT, json.dumps(asdict(self), default=str, indent=1))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / _RECEIPT).exists():
            return None
        fields = json.loads((folder / _RECEIPT).read_bytes())
        time = fields["time"] and datetime.fromisoformat(fields["time"])
        return cls(**fields | {"sender": Identity(**fields["sender"]), "time": time})


def of_class(assignment: Assignment) -> dict[str, Receipt]:
    found = map(Receipt.load, sorted(assignment.originals.glob("*/")))
    return {receipt.student: receipt for receipt in found if receipt}


def unmatched(assignment: Assignment) -> dict[Path, Receipt]:
    """Return the hand-ins that belong to no student yet, by the file that was kept."""
    found = {folder: Receipt.load(folder) for folder in sorted(assignment.unmatched.glob("*/"))}
    return {folder / receipt.copy: receipt for folder, receipt in found.items() if receipt}


def receive(assignment: Assignment, submission: Submission, by_hand: bool = False) -> Receipt:
    """Store a hand-in, and return the receipt that now counts for its student.

    One that the instructor gave `by_hand` stands until the student hands in something new.
    """
    folder = assignment.originals / submission.student
    new, old = _receipt(submission), Receipt.load(folder)
    stray = _stray_folder(assignment, new)
    is_working_copy = submission.path and _is_in(
        submission.path, assignment.course.root / "submitted"
    )
    if old and (new.problem == NOTHING or (is_working_copy and _is_our_own(new, old, folder))):
        return old
    _keep(submission.path, folder / new.copy)
    receipt = _succeeding(old, new, by_hand) if old else new
    placed = {*(old.placed if old else ()), *([f"{stray.name}/{new.digest}"] * by_hand)}
    receipt = replace(receipt, placed=sorted(placed))
    if receipt.copy and not is_working_copy:
        _hand_to_nbgrader(folder / receipt.copy, assignment.submitted(receipt.student))
    if receipt != old:
        receipt.save(folder)
    shutil.rmtree(stray, ignore_errors=True)
    return receipt


def receive_all(assignment: Assignment, submissions: Sequence[Submission]) -> list[Receipt]:
    """Store a download. Files that fit no student are set aside for the instructor."""
    placed = {digest for receipt in of_class(assignment).values() for digest in receipt.placed}
    for submission in (submission for submission in submissions if not submission.student):
        receipt = _receipt(submission)
        folder = _stray_folder(assignment, receipt)
        if f"{folder.name}/{receipt.digest}" not in placed:
            _keep(submission.path, folder / receipt.copy)
            receipt.save(folder)
    return [receive(assignment, submission) for submission in submissions if submission.student]


def with_history(submission: Submission, given: Path) -> Submission:
    """Give a file that was set aside the sender and the time that it came with."""
    earlier = Receipt.load(given.parent)
    if earlier is None or earlier.copy != given.name:
        return submission
    kept = ("filename", "sender", "time", "late", "return_prefix")
    return replace(submission, **{name: getattr(earlier, name) for name in kept})


def _receipt(submission: Submission) -> Receipt:
    path = submission.path
    filename = submission.filename or (path.name if path else "")
    digest = _digest(path) if path else hashlib.sha256(submission.problem.encode()).hexdigest()
    return Receipt(
        submission.student,
        submission.sender or Identity(submission.student),
        filename,
        _copy_name(digest, filename) if path else "",
        digest,
        submission.problem,
        list(submission.notes),
        submission.time,
        submission.late,
        submission.return_prefix,
    )


def _succeeding(old: Receipt, new: Receipt, by_hand: bool) -> Receipt:
    if old.sender.system and not new.sender.system:
        new = replace(new, sender=old.sender, return_prefix=old.return_prefix)
    overrules = sorted({*old.overrules, old.digest, new.digest}) if by_hand else old.overrules
    if old.problem == NOTHING:
        return new
    if new.digest == old.digest:
        times = [time for time in (old.time, new.time) if time]
        # Handing in the same file again does not make it late.
        time = times[0] if times and not _is_before(times[-1], times[0]) else new.time
        notes = list(dict.fromkeys(old.notes + new.notes))
        late = new.late if new.return_prefix and not by_hand else old.late
        return replace(new, time=time, late=late, notes=notes, overrules=overrules)
    if not by_hand and (new.digest in old.overrules or _is_before(new.time, old.time)):
        return replace(old, sender=new.sender, return_prefix=new.return_prefix or old.return_prefix)
    note = f"This replaces an earlier hand-in, {old.filename}."
    return replace(new, notes=[*new.notes, note], overrules=overrules)


def _is_before(first: datetime | None, second: datetime | None) -> bool:
    if first is None or second is None or (first.tzinfo is None) != (second.tzinfo is None):
        return False
    return first < second


def _is_our_own(new: Receipt, old: Receipt, folder: Path) -> bool:
    """Whether a file in submitted/ is only the copy that was put there for nbgrader."""
    return new.digest == old.digest or (not old.copy and any(folder.glob(f"{new.digest[:12]}-*")))


def _hand_to_nbgrader(original: Path, working: Path) -> None:
    if working.exists():
        digest = _digest(working)
        if digest == _digest(original):
            return
        # nbgrader may have collected it, and then this is the only copy.
        if not any(original.parent.glob(f"{digest[:12]}-*")):
            _keep(working, original.with_name(_copy_name(digest, working.name)))
    _copy(original, working)


def _stray_folder(assignment: Assignment, receipt: Receipt) -> Path:
    # Emailed files from two people can have one name.
    ending = "" if receipt.sender.system else f"-{receipt.digest[:6]}"
    return assignment.unmatched / (student_id(receipt.sender.label) + ending)


def _copy_name(digest: str, filename: str) -> str:
    return f"{digest[:12]}-{re.sub(r'[^A-Za-z0-9.-]+', '_', filename)[-80:]}"


def _keep(source: Path | None, target: Path) -> None:
    if source and not target.exists():
        _copy(source, target)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, partial := target.with_name(".partial"))
    partial.replace(target)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_in(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder)
