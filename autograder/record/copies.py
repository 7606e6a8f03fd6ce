"""The students' files: kept for good under originals/, and shown in unmatched/ and submitted/."""

import re
import shutil
from pathlib import Path

from autograder.errors import Say
from autograder.files import file_digest, replacing
from autograder.intake import Submission
from autograder.record import counting
from autograder.record.events import Kept, Placed, Receipt
from autograder.record.history import History
from autograder.roster.students import student_id


def unmatched(history: History) -> dict[Path, Receipt]:
    """Return each stray sender's latest hand-in, unless the instructor has deleted its copy."""
    by_sender: dict[Path, list[Placed]] = {}
    for receipt in history.unplaced():
        if (copy := aside(history, receipt)).exists():
            by_sender.setdefault(copy.parent, []).append(Placed(receipt.id, ""))
    latest = filter(None, (counting.hand_in(history, found) for found in by_sender.values()))
    return {aside(history, counted.receipt): counted.receipt for counted in latest}


def set_aside(history: History, receipt: Receipt) -> None:
    """Put a copy where the instructor looks for what is unmatched."""
    root, target = history.assignment.course.root, aside(history, receipt)
    if (kept := receipt.file or next(iter(receipt.others), None)) and (root / kept.copy).exists():
        _copy(root / kept.copy, target)


def tidy(history: History, say: Say) -> None:
    """Make unmatched/ and nbgrader's submitted/ show what now counts."""
    assignment, strays = history.assignment, {aside(history, r) for r in history.unplaced()}
    if assignment.unmatched.exists():
        for copy in {aside(history, r) for r in history.receipts.values()} - strays:
            copy.unlink(missing_ok=True)
        for folder in [f for f in assignment.unmatched.glob("*/") if not any(f.iterdir())]:
            folder.rmdir()
    for student, placements in history.placed.items():
        counted, working = counting.hand_in(history, placements), assignment.submitted(student)
        file = counted and counted.receipt.file
        there = {path: file_digest(path) for path in working.parent.glob("*")}
        if (found := there.get(working)) and found not in digests(history, student):
            say(
                f"{assignment.shown(working)} is new, as after `nbgrader collect`, and does not "
                f"count yet. To take it in, grade the folder {working.parents[2]}."
            )
            continue
        if file and file.digest in there.values():
            continue
        working.unlink(missing_ok=True)
        if file and is_whole(history, file):
            _copy(assignment.course.root / file.copy, working)


def is_whole(history: History, kept: Kept) -> bool:
    return file_digest(history.assignment.course.root / kept.copy) == kept.digest


def mend(history: History, student: str, kept: Kept) -> bool:
    """Restore a damaged file from nbgrader's copy of it, if that is whole."""
    for path in history.assignment.submitted(student).parent.rglob("*"):
        if file_digest(path) == kept.digest:
            _copy(path, history.assignment.course.root / kept.copy)
            return True
    return False


def digests(history: History, student: str) -> set[str]:
    receipts = (history.receipts[id] for id in history.ever(student))
    return {kept.digest for r in receipts for kept in (r.file, *r.beside, *r.others) if kept}


def keep(history: History, submission: Submission, receipt: Receipt) -> None:
    """This also mends a kept file that was damaged."""
    root, wanted = history.assignment.course.root, [receipt.file, *receipt.beside, *receipt.others]
    if lacking := [kept for kept in wanted if kept and not is_whole(history, kept)]:
        paths = [submission.path, *submission.beside.values(), *submission.sent.values()]
        at_hand = {file_digest(path): path for path in paths if path}
        for kept in (kept for kept in lacking if kept.digest in at_hand):
            _copy(at_hand[kept.digest], root / kept.copy)


def aside(history: History, receipt: Receipt) -> Path:
    # Emailed files from two people can have one name.
    ending = "" if receipt.sender.system else f"-{receipt.digest[:6]}"
    folder = history.assignment.unmatched / (student_id(receipt.sender.label) + ending)
    return folder / name_for(receipt.digest, receipt.filename)


def name_for(content: str, filename: str) -> str:
    return f"{content[:12]}-{re.sub(r'[^A-Za-z0-9.-]+', '_', filename)[-80:]}"


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial:
        shutil.copyfile(source, partial)
