"""What an assignment's events add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from autograder.course import Assignment
from autograder.edition import Edition
from autograder.errors import Say
from autograder.record import events
from autograder.record.events import Event, Marked, Placed, Receipt, SchemeLine, Scored
from autograder.record.journal import Entry, Journal
from autograder.roster import students
from autograder.roster.identity import Identity

_TIME = "%Y-%m-%d %H:%M:%S"


@dataclass(frozen=True)
class Numbered[T]:
    """An event, with its place in the order of all of them."""

    number: int
    event: T


class History:
    def __init__(self, assignment: Assignment, say: Say) -> None:
        self.assignment = assignment
        self.editions: list[Edition] = []
        self.receipts: dict[str, Receipt] = {}
        self.placed: dict[str, list[Placed]] = defaultdict(list)  # by student, as they came
        self.people: dict[str, Identity] = {}
        self.withdrawn: dict[str, set[str]] = defaultdict(set)  # by student
        self.marks: dict[tuple[str, str], list[Numbered[Marked]]] = defaultdict(list)
        self.lines: dict[str, dict[str, SchemeLine]] = defaultdict(dict)  # by question and id
        self.repriced: dict[str, int] = {}  # when a line of each question last changed
        self.count = 0  # of events
        self.answers: dict[tuple[str, str], set[str]] = defaultdict(set)  # as each was ever read
        self.scored: dict[str, Numbered[Scored]] = {}
        self.exported: dict[tuple[str, str], set[float]] = defaultdict(set)
        self._dated: dict[tuple[str, str], str] = {}
        self.time_limit: float | None = None
        self._journal = Journal(assignment, say)
        self.add()

    def add(self, *new: Event) -> None:
        """Catch up with what other processes have added, and store these events."""
        with self._journal.locked():
            for entry in self._journal.read_on():
                self._apply(entry)
            for entry in self._journal.append(new) if new else ():
                self._apply(entry)

    @property
    def edition(self) -> Edition:
        return self.editions[-1]

    def hand_ins(self, student: str) -> list[Receipt]:
        return [self.receipts[placed.hand_in] for placed in self.placed.get(student, ())]

    def ever(self, student: str) -> set[str]:
        """Return the ids of her hand-ins, with those that were taken back."""
        return {*(r.id for r in self.hand_ins(student)), *self.withdrawn.get(student, ())}

    def dated(self, student: str, time: datetime) -> str | None:
        """Return the digest of the hand-in that the instructor gave this time for."""
        return self._dated.get((student, f"{time:{_TIME}}"))

    def date(self, student: str, time: datetime, digest: str) -> None:
        if self.dated(student, time) is None:
            self.add(events.Dated(student, f"{time:{_TIME}}", digest))

    def entries(self) -> list[Entry]:
        journal = Journal(self.assignment, print)
        with journal.locked():
            return list(journal.read_on())

    def senders(self) -> dict[str, Identity]:
        """Return how each student with a hand-in was last known, by an LMS if ever by one."""
        found = {}
        for student in filter(self.placed.get, self.placed):
            sent = [
                r.sender
                for r in reversed(self.hand_ins(student))
                if r.sender.system or not r.by_hand
            ]
            found[student] = max(sent, key=lambda s: bool(s.system), default=Identity(student))
        return found

    def enrolled(self, roster: Sequence[Identity]) -> dict[str, Identity]:
        return students.enrolled(roster, self.senders(), self.people)

    def unplaced(self) -> list[Receipt]:
        """Return what came in a download and is nobody's."""
        owned = {placed.hand_in for found in self.placed.values() for placed in found}
        return [r for r in self.receipts.values() if not (r.id in owned or r.by_hand)]

    def _apply(self, entry: Entry) -> None:
        self.count = entry.number
        match event := entry.event:
            case Edition():
                self.editions = [*(e for e in self.editions if e.cells != event.cells), event]
            case Receipt():
                self.receipts[event.id] = event
            case Placed():
                self._unplace(event.student, event.hand_in)
                self.placed[event.student].append(event)
                self.withdrawn[event.student].discard(event.hand_in)
            case events.Enrolled():
                self.people[event.student] = event.person
            case events.Withdrawn():
                self._unplace(event.student, event.hand_in)
                self.withdrawn[event.student].add(event.hand_in)
            case Marked():
                self.marks[event.hand_in, event.question].append(Numbered(entry.number, event))
            case SchemeLine():
                self.lines[event.question][event.id] = event
                self.repriced[event.question] = entry.number
            case Scored():
                self.scored[event.student] = Numbered(entry.number, event)
                for question, answer in event.answers.items():
                    self.answers[event.hand_in, question].add(answer)
            case events.Dated():
                self._dated[event.student, event.time] = event.digest
            case events.Exported():
                for student, grade in event.grades.items():
                    self.exported[event.column, student].add(grade)
            case events.TimeLimit():
                self.time_limit = event.seconds

    def _unplace(self, student: str, hand_in: str) -> None:
        self.placed[student] = [p for p in self.placed[student] if p.hand_in != hand_in]
