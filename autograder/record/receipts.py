"""Enter each hand-in, and whose it is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from autograder.errors import CourseError
from autograder.files import digest, file_digest
from autograder.intake import Submission
from autograder.record import copies
from autograder.record.events import Event, Kept, Placed, Receipt, Withdrawn
from autograder.record.history import History
from autograder.roster.identity import Identity
from autograder.roster.students import Expected, identify, student_id

# A download in which this share of the hand-ins is other work was chosen by mistake.
_NEARLY_ALL = 0.8

IsOtherWork = Callable[[Path, str], bool]


def receive(history: History, submissions: Sequence[Submission], is_other: IsOtherWork) -> None:
    """Store a download, unless it is another assignment's."""
    submissions = sorted(
        submissions, key=lambda one: one.time.timestamp() if one.time else 0, reverse=True
    )
    receipts = [_receipt(history, submission, is_other) for submission in submissions]
    strays = sum(receipt.is_other_work and not receipt.problem for receipt in receipts)
    if strays > 1 and strays >= _NEARLY_ALL * len(receipts):
        raise CourseError(
            f"Nothing was taken in: {strays} of these {len(receipts)} hand-ins are not notebooks "
            f"of {history.assignment.name}. This may be the download of another assignment."
        )
    new: list[Event] = []
    for submission, receipt in zip(submissions, receipts, strict=True):
        if _is_working_copy(history, submission, receipt):
            continue
        copies.keep(history, submission, receipt)
        new += _events(history, submission, receipt)
        if not submission.owners.students:
            copies.set_aside(history, receipt)
    history.add(*new)


def give(history: History, submission: Submission, given: Path, is_other: IsOtherWork) -> Receipt:
    """Make a file count for one student. One that came in a download keeps its time."""
    (student,), root = submission.owners.students, history.assignment.course.root
    receipt = _receipt(history, submission, is_other, by_hand=True)
    if len(strays := [r for r in history.unplaced() if r.digest == receipt.digest]) == 1:
        receipt = strays[0]
    for known in history.receipts.values():
        paths = [copies.aside(history, known), root / known.file.copy] if known.file else []
        # Two senders' files can be equal, and so only the path says which is meant.
        if given.resolve() in paths and (known.digest != receipt.digest or not known.by_hand):
            receipt = known
    if receipt.id not in history.receipts or receipt.by_hand:
        copies.keep(history, submission, receipt)
    new: list[Event] = [receipt] * (receipt.id not in history.receipts)
    placed = Placed(receipt.id, student, by_hand=True)
    history.add(*new, *[placed] * (history.placed[student][-1:] != [placed]))
    return receipt


def withdraw(history: History, student: str, number: int | None) -> Receipt:
    """Take back what was last given with --student, or the hand-in of that number."""
    placements = [p for p in history.placed.get(student, ()) if p.by_hand or number]
    if number:
        placements = [p for p in placements if number_of(history, p.hand_in) == number]
    if not placements:
        what = f"hand-in {number}" if number else "hand-in that was given with --student"
        raise CourseError(
            f"{student} has no {what}. `autograder history {history.assignment.name} {student}` "
            "shows the numbers for --hand-in."
        )
    receipt = history.receipts[placements[-1].hand_in]
    same = [r for r in history.hand_ins(student) if _is_copy(r, receipt)]
    # With another hand-in of hers from that account, it is plain whose this one is.
    accounts = [r.sender.account for r in history.hand_ins(student) if not (r in same or r.by_hand)]
    if not (receipt.by_hand or receipt.sender.account in accounts):
        copies.set_aside(history, receipt)
    history.add(*(Withdrawn(r.id, student) for r in same))
    return receipt


def number_of(history: History, hand_in: str) -> int:
    return list(history.receipts).index(hand_in) + 1


def match_again(history: History, expected: Expected, roster_is_new: bool) -> None:
    """Place what a mended roster now explains: unmatched files, and the members of groups."""
    owners_of: dict[str, set[str]] = {id: set() for id in history.receipts}
    for placed in (p for found in history.placed.values() for p in found):
        owners_of[placed.hand_in].add(placed.student)
    taken_back = {id for ids in history.withdrawn.values() for id in ids}
    receipts = [r for r in history.receipts.values() if not (r.by_hand or r.id in taken_back)]
    new: list[Event] = []
    for receipt, owners in zip(
        receipts, identify([r.sender for r in receipts], expected), strict=True
    ):
        had, now = owners_of[receipt.id], set(owners.students)
        # Groups change between assignments, so an old hand-in follows only a roster given for it.
        regroup = owners.is_group and roster_is_new and had != now
        if regroup or (now and not had and copies.aside(history, receipt).exists()):
            new += [replace(receipt, sender=replace(receipt.sender, is_group=owners.is_group))]
            new += [Placed(receipt.id, student) for student in sorted(now - had)]
            new += [Withdrawn(receipt.id, student) for student in sorted(had - now)]
        elif not had and owners.why_not not in ("", receipt.why_unmatched):
            new += [replace(receipt, why_unmatched=owners.why_not)]
    history.add(*new)


def _receipt(
    history: History, submission: Submission, is_other: IsOtherWork, by_hand: bool = False
) -> Receipt:
    students, sender = submission.owners.students, submission.sender
    owner = students[0] if len(students) == 1 else student_id(sender.label)

    def kept(name: str, path: Path) -> Kept:
        copy = (
            history.assignment.originals / owner / copies.name_for(found := file_digest(path), name)
        )
        return Kept(name, found, history.assignment.shown(copy))

    file = kept(submission.filename, submission.path) if submission.path else None
    beside = [kept(*item) for item in submission.beside.items()]
    used = {submission.path, *submission.beside.values()}
    others = [kept(name, path) for name, path in submission.sent.items() if path not in used]
    content = file.digest if file else digest(submission.problem, [k.digest for k in others])
    content = digest(content, sorted((k.name, k.digest) for k in beside)) if beside else content
    id = hand_in_id(sender, submission.order, submission.time, content, by_hand)
    unnamed = history.receipts.get(_anonymous_id(submission.order, content))
    is_hers = unnamed and (unnamed.sender.is_anonymous or unnamed.sender.account == sender.account)
    if known := unnamed if is_hers else history.receipts.get(id):
        return replace(known, sender=sender, modified=submission.modified)
    return Receipt(
        id,
        sender,
        content,
        submission.filename,
        file,
        beside,
        others,
        submission.start_in,
        submission.problem,
        is_other(submission.path, submission.filename) if submission.path else not submission.sent,
        list(submission.notes),
        submission.owners.why_not,
        submission.time,
        submission.order,
        submission.modified,
        submission.late,
        return_prefix=submission.return_prefix,
        by_hand=by_hand,
    )


def hand_in_id(
    sender: Identity, order: int, time: datetime | None, content: str, by_hand: bool
) -> str:
    if sender.is_anonymous:
        return _anonymous_id(order, content)
    who = None if by_hand else replace(sender, is_group=False).account
    return digest(who, order, content, time)[:16]


def _anonymous_id(order: int, content: str) -> str:
    """Canvas's number for a file stays the same when the names of an anonymous class are shown."""
    return digest(order, content)[:16]


def _events(history: History, submission: Submission, receipt: Receipt) -> Iterator[Event]:
    students, known = submission.owners.students, history.receipts.get(receipt.id)
    if known and known.sender.is_anonymous and not receipt.sender.is_anonymous:
        yield replace(receipt, return_prefix=submission.return_prefix)
        yield Withdrawn(receipt.id, student_id(known.sender.label))
    elif known:
        # Where nothing else dates a file, it may have been sent again after another.
        earlier = [r.modified for who in students for r in history.hand_ins(who) if r.modified]
        is_hers = all(known in history.hand_ins(student) for student in students)
        is_later = is_hers and earlier and submission.modified > max(earlier)
        if submission.time or submission.order or not is_later:
            return
        receipt = replace(receipt, id=digest(receipt.id, receipt.modified)[:16], time=None)
        yield receipt
    else:
        yield receipt
    yield from (Placed(receipt.id, student) for student in students)


def _is_copy(first: Receipt, second: Receipt) -> bool:
    return (first.digest, first.by_hand) == (second.digest, second.by_hand)


def _is_working_copy(history: History, submission: Submission, receipt: Receipt) -> bool:
    """Whether a file in submitted/ is only the copy that was put there for nbgrader."""
    folder = history.assignment.course.root / "submitted"
    if not (receipt.file and submission.path and submission.path.resolve().is_relative_to(folder)):
        return False
    student = submission.sender.label
    times = {None, *(r.time for r in history.hand_ins(student))}
    files = (history.receipts[id].file for id in history.ever(student))
    return receipt.time in times and receipt.file.digest in [file and file.digest for file in files]
