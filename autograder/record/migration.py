"""Bring a course of format 1 up to format 2, after keeping a copy of it.

Nothing that format 1 reads is changed until course.toml says 2, so a killed run starts again.
"""

import hashlib
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from autograder import cells
from autograder.course import SETTINGS_FILE, Assignment, Course
from autograder.edition import Edition
from autograder.errors import Say
from autograder.files import file_digest, replacing, write_atomically
from autograder.intake import NOTHING
from autograder.prepare import release
from autograder.record import changes, gradebook, results, standings
from autograder.record.events import Event, Kept, Marked, Placed, Receipt, Scored
from autograder.record.history import History
from autograder.record.journal import Journal
from autograder.record.receipts import hand_in_id
from autograder.record.results import Result
from autograder.record.standings import Standing
from autograder.roster.identity import Identity

COPY = "format-1-copy.zip"
_NOT_COPIED = (".cache", ".lock", ".history.lock", "history", COPY)
_OUTDATED = (
    *("originals/*/*/receipt.json", "unmatched/*/*/receipt.json"),
    *("autograded/*/*/result.json", "references/*.json"),
)
_FORMAT = re.compile(rb"""(?m)^([^\w#\n]*format["' \t]*=[ \t]*)1""")


def upgrade(course: Course, say: Say) -> Course:
    """Hold the course's lock."""
    _keep_a_copy(course.root)
    if damage := gradebook.mend(course):
        say(f"{damage} Format 1 kept the hand marks only there, so they must be entered again.")
    for assignment in map(course.assignment, course.assignment_names()):
        _convert(assignment, say)
    path = course.root / SETTINGS_FILE
    write_atomically(path, _FORMAT.sub(rb"\g<1>2", path.read_bytes(), count=1))
    for outdated in [file for pattern in _OUTDATED for file in course.root.glob(pattern)]:
        outdated.unlink()
    say(f"The course now has format 2. All that it held before is also in {COPY}.")
    return Course.open(course.root)


def _keep_a_copy(root: Path) -> None:
    folders = [path for path in root.iterdir() if path.name not in _NOT_COPIED]
    files = [path for top in folders for path in (top, *top.rglob("*")) if path.is_file()]
    with (
        replacing(root / COPY) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for file in (file for file in files if file.suffix != ".partial"):
            archive.write(file, file.relative_to(root))


def _convert(assignment: Assignment, say: Say) -> None:
    for path in Journal(assignment, say).paths:
        path.unlink(missing_ok=True)
    placed, strays = (
        sorted(assignment.originals.glob("*/")),
        sorted(assignment.unmatched.glob("*/")),
    )
    if not (placed or strays or assignment.release.exists()):
        return
    history = History(assignment, say)
    if released := _read(assignment.release):
        history.add(Edition("", list(map(cells.as_given, released["cells"]))))
    history.add(release.edition(assignment))
    history.add(*(event for folder in placed for event in _hand_ins(assignment, folder, say)))
    history.add(*(receipt for folder in strays for receipt in _stray(assignment, folder)))
    with gradebook.transaction(assignment.course) as database:
        rows = gradebook.entered(database, assignment.name)
        maximums = gradebook.maximums(database, assignment.name)
        marks = [m for who in list(history.placed) for m in _marks(history, who, rows, maximums)]
        history.add(*(m for m in marks if m.points is not None or m.extra or m.comment))
        gradebook.note_as_shown(database, assignment.name, marks)
    for student in list(history.placed):
        _convert_result(assignment, student)
    by_student = defaultdict(list)
    for mark in marks:
        by_student[mark.student].append(mark)
    everyone = [one for one in standings.of_class(history) if one.counted]
    history.add(*(_scored(assignment, one, by_student[one.student]) for one in everyone))


def _scored(assignment: Assignment, one: Standing, marks: list[Marked]) -> Scored:
    """Note her points as they were, also where the assignment has been edited since."""
    old = _old_result(assignment, one.student)
    if not (one.is_outdated and marks and old.get("status") == "graded"):
        return changes.scored(one)
    automatic = {mark["question"]: mark["points"] for mark in old["marks"]}
    automatic |= dict.fromkeys(old["unanswered"], 0)
    points = {}
    for mark in marks:
        given = automatic.get(mark.question) if mark.points is None else mark.points
        points[mark.question] = None if given is None else given + mark.extra, mark.maximum
    return Scored(one.student, marks[0].hand_in, points, one.lateness.percent, {}, "")


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _hand_ins(assignment: Assignment, folder: Path, say: Say) -> Iterator[Event]:
    """Format 1 has a receipt for the file that counts, and the earlier files lie beside it."""
    files = sorted(folder.glob("[0-9a-f]" * 12 + "-*"), key=lambda path: path.stat().st_mtime)
    if not (old := _read(folder / "receipt.json")):
        if not files or (assignment.unmatched / folder.name).exists():
            return
        say(f"{assignment.shown(folder)}/receipt.json is damaged. The newest file there counts.")
        old = _facts(files[-1], {"label": folder.name})
    current = _receipt(assignment, folder, old)
    facts = [_facts(path, old["sender"]) for path in files if path.name != old["copy"]]
    by_hand = any(given.endswith(current.digest) for given in old.get("placed", ()))
    if by_hand and facts and not current.time:
        # A mended file took over what the LMS had said of the broken one.
        facts[-1]["return_prefix"] = current.return_prefix
        current = replace(current, by_hand=True)
    for receipt in (_receipt(assignment, folder, earlier) for earlier in facts):
        yield from (receipt, Placed(receipt.id, folder.name))
    yield from (current, Placed(current.id, folder.name, by_hand))


def _stray(assignment: Assignment, folder: Path) -> Iterator[Receipt]:
    if old := _read(folder / "receipt.json"):
        kept = assignment.originals / folder.name
        if old["copy"] and (folder / old["copy"]).exists():
            write_atomically(kept / old["copy"], (folder / old["copy"]).read_bytes())
        receipt = _receipt(assignment, kept, old)
        yield replace(receipt, why_unmatched="".join(receipt.notes[:1]), notes=receipt.notes[1:])


def _facts(path: Path, sender: dict[str, Any]) -> dict[str, Any]:
    name = path.name.partition("-")[2]
    return {"sender": sender, "filename": name, "copy": path.name, "digest": file_digest(path)}


def _receipt(assignment: Assignment, folder: Path, old: dict[str, Any]) -> Receipt:
    sender, digest, prefix = Identity(**old["sender"]), old["digest"], old.get("return_prefix", "")
    time = datetime.fromisoformat(old["time"]) if old.get("time") else None
    order = int(prefix.split("_")[-2]) if prefix and sender.system == "Canvas" else 0
    file = Kept(old["filename"], digest, assignment.shown(folder / old["copy"]))
    return Receipt(
        hand_in_id(sender, order, time, digest, False),
        sender,
        digest,
        old["filename"],
        file if old["copy"] else None,
        problem=old.get("problem", ""),
        is_other_work=old.get("problem") == NOTHING,
        notes=[note for note in old.get("notes", ()) if not note.startswith("This replaces")],
        time=time,
        order=order,
        late=old.get("late", False),
        return_prefix=prefix,
    )


def _old_result(assignment: Assignment, student: str) -> dict[str, Any]:
    return _read(assignment.autograded(student).with_name("result.json"))


def _answer(old: dict[str, Any], question: str) -> str:
    return results.answer_digest(old.get("written", {}).get(question, old.get("code_digest", "")))


def _marks(
    history: History, student: str, rows: dict[Any, gradebook.Entered], maximums: dict[str, float]
) -> Iterator[Marked]:
    """The marks in the gradebook are for the last hand-in that could be read."""
    old, receipts = _old_result(history.assignment, student), history.hand_ins(student)
    graded = [r for r in receipts if r.digest == old.get("digest")]
    if old.get("status", "graded") != "graded":
        graded = [r for r in receipts if r not in graded]
    for question, maximum in maximums.items():
        if (row := rows.get((student, question))) is not None:
            subject = (graded or receipts)[-1].id, _answer(old, question), maximum
            yield Marked(student, question, *subject, *row, marker="")


def _convert_result(assignment: Assignment, student: str) -> None:
    """A result that was up to date goes on counting until `grade` judges it again."""
    facts = (1, assignment.course.settings["secret"], assignment.key.read_bytes())
    key = hashlib.sha256(repr(facts).encode()).hexdigest()
    old = _old_result(assignment, student)
    if (
        old.get("basis")
        != hashlib.sha256(key.encode() + assignment.source.read_bytes()).hexdigest()
    ):
        return
    questions = [*old["written"], *(mark["question"] for mark in old["marks"])]
    answers = {question: _answer(old, question) for question in questions}
    fields = old | {"answers": answers, "basis": {"task": results.task(assignment)}}
    msgspec.convert(fields, Result).save(assignment.result(student))
