"""Derive which of a student's hand-ins counts, and which of the marks on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from autograder.intake.attempts import CLEARLY_LATER_SECONDS
from autograder.record.events import Marked, Placed, Receipt
from autograder.record.history import History, Numbered


@dataclass(frozen=True)
class Counted:
    receipt: Receipt
    sent: Receipt  # the one that says when, and where feedback goes
    time: datetime | None
    late: bool
    by_hand: bool
    notes: list[str]


def hand_in(history: History, placements: Iterable[Placed]) -> Counted | None:
    """The latest attempt counts. One given by hand stands until the student sends a new one."""
    current = latest = None
    by_hand, seen = False, []
    for placed in placements:
        seen.append(receipt := history.receipts[placed.hand_in])
        is_later = not receipt.by_hand and _follows(receipt, latest)
        is_new = is_later and not (by_hand and latest and _is_same(receipt, latest))
        is_no_worse = not (receipt.is_other_work and current and not current.is_other_work)
        if placed.by_hand or (is_new and is_no_worse):
            current, by_hand = receipt, placed.by_hand
        latest = receipt if is_later else latest
    if current is None:
        return None
    # A file that the instructor has mended was handed in when the broken one was.
    twins = [r for r in seen if not r.by_hand and _has_same_notebook(r, current)]
    sent = (twins[-1] if twins else latest or current) if current.by_hand else current
    # Handing in the same file again does not make it late.
    same = [r for r in seen if r.digest == sent.digest and not r.by_hand]
    time = min((r.time for r in same if r.time), key=datetime.timestamp, default=None)
    late = bool(same) and all(r.late for r in same)
    notes = [*current.notes, sent.status, *_passed_over(current, by_hand, seen)]
    return Counted(current, sent, time, late, by_hand, list(filter(None, notes)))


def _has_same_notebook(first: Receipt, second: Receipt) -> bool:
    return bool(first.file and second.file and first.file.digest == second.file.digest)


def _is_same(new: Receipt, old: Receipt) -> bool:
    # Format 1 kept no file but the notebook, and no time of it.
    return new.digest == old.digest or (old.modified is None and _has_same_notebook(new, old))


def _follows(new: Receipt, old: Receipt | None) -> bool:
    """What came later is later, unless something shows otherwise."""
    if old is None or new.is_other_work != old.is_other_work:
        return old is None or old.is_other_work
    if new.time and old.time:
        return new.time.timestamp() >= old.time.timestamp()
    if new.order and old.order:
        return new.order >= old.order
    if new.sender.system != old.sender.system or new.modified is None or old.modified is None:
        return True
    return new.modified > old.modified - CLEARLY_LATER_SECONDS


def _passed_over(current: Receipt, by_hand: bool, seen: list[Receipt]) -> Iterator[str]:
    others = {r.digest: r for r in seen if r.digest != current.digest}
    if others:
        which = "the one given with --student" if by_hand else "the latest attempt"
        yield f"Of {len(others) + 1} hand-ins {which} counts: {current.filename}."
    last = seen[-1]
    if last.digest != current.digest and not (
        by_hand or last.time or last.order or last.is_other_work
    ):
        yield f"{last.filename} came later, but is an older file. --student would make it count."
    if strays := [r.filename for r in others.values() if r.is_other_work and not by_hand]:
        yield f"Not a notebook of this assignment: {', '.join(strays[:3])}."


def marks(history: History, student: str, question: str) -> list[Numbered[Marked]]:
    """Return every mark on any hand-in that was ever hers, with those entered for her last."""
    found = (mark for id in history.ever(student) for mark in history.marks.get((id, question), ()))
    return sorted(found, key=lambda mark: (mark.event.student == student, mark.number))


def standing(marks: Sequence[Numbered[Marked]]) -> list[Numbered[Marked]]:
    """Of the marks on one answer, return those that no marker has replaced knowingly.

    The gradebook shows the mark that counts, so one that is entered there replaces all before it.
    """
    entered = [
        Numbered(mark.number, replace(mark.event, seen={"": mark.number}))
        for mark in marks
        if not mark.event.sitting
    ][-1:]
    after = entered[0].number if entered else 0
    later = (mark for mark in marks if mark.event.sitting and mark.number > after)
    # Two commands at once may each have stored the same mark.
    left = entered + list({(mark.event.sitting, mark.event.step): mark for mark in later}.values())

    def is_replaced(mark: Numbered[Marked]) -> bool:
        given = mark.event
        return any(m is not mark and m.event.has_seen(given.sitting, given.step) for m in left)

    return [mark for mark in left if not is_replaced(mark)]


def is_for(history: History, mark: Marked, receipt: Receipt, answer: str) -> bool:
    """Whether a mark was given to this answer, in this file or in another."""
    marked = history.receipts.get(mark.hand_in)
    readings = {mark.answer, *history.answers.get((mark.hand_in, mark.question), ())}
    return answer in readings or bool(marked and marked.digest == receipt.digest)
