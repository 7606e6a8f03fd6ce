"""Where each student stands: the result, with hand marks and lateness taken into account."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.course import Assignment, Item
from autograder.record import hand_marks, receipts
from autograder.record.deadlines import Deadline, Lateness
from autograder.record.hand_marks import HandMark
from autograder.record.receipts import Receipt
from autograder.record.results import Result, basis
from autograder.roster import tables
from autograder.roster.identity import Identity
from autograder.roster.students import enrolled


@dataclass(frozen=True)
class Score:
    """One question's points, as they count."""

    question: Item
    automatic: float | None
    hand: HandMark

    @property
    def points(self) -> float | None:
        given = self.automatic if self.hand.points is None else self.hand.points
        return None if given is None else round(given + self.hand.extra, 2)

    @property
    def is_overridden(self) -> bool:
        return not self.question.is_written and self.points != self.automatic

    @property
    def fault(self) -> str:
        """Say why this score cannot be exported, if it cannot."""
        name, maximum = self.question.name, self.question.maximum
        if self.points is None:
            return f"{name} is not marked yet."
        for kind, value in (("points", self.hand.points or 0), ("extra points", self.hand.extra)):
            if not 0 <= value <= maximum:
                return f"{name} has {value:g} {kind}, outside 0 to {maximum:g}."
        return ""


@dataclass(frozen=True)
class Standing:
    student: str
    result: Result
    receipt: Receipt | None = None
    person: Identity | None = None  # on the roster
    scores: list[Score] = field(default_factory=list)
    lateness: Lateness = field(default_factory=Lateness)

    @property
    def status(self) -> str:
        return self.result.status

    @property
    def name(self) -> str:
        if self.person and self.person.name:
            return self.person.name
        return self.receipt.sender.name if self.receipt else ""

    @property
    def faults(self) -> list[str]:
        return [score.fault for score in self.scores if score.fault]

    @property
    def maximum(self) -> float:
        return sum(score.question.maximum for score in self.scores)

    @property
    def earned(self) -> float:
        return sum(score.points or 0 for score in self.scores)

    @property
    def penalty(self) -> float:
        return round(self.maximum * self.lateness.percent / 100, 2)

    @property
    def total(self) -> float | None:
        if self.status != "graded" or self.faults:
            return None
        return round(max(0, self.earned - self.penalty), 2)

    @property
    def notes(self) -> list[str]:
        """What the instructor should know, apart from the answers that wait for a mark."""
        notes = [self.result.cause, *(self.receipt.notes if self.receipt else ())]
        notes += [*self.result.attention, self.lateness.note]
        for score in self.scores:
            if score.is_overridden:
                change = f"from {score.automatic:g} to {score.points:g}"
                notes.append(f"{score.question.name} was changed by hand {change}.")
            notes.append("" if score.points is None else score.fault)
        return list(filter(None, notes))


def roster(assignment: Assignment) -> list[Identity]:
    path = assignment.course.roster
    return tables.roster(path) if path.exists() else []


def of_class(assignment: Assignment) -> Iterator[Standing]:
    """Yield everyone who has handed in or is on the roster, and then each unmatched file."""
    deadline, questions = Deadline.of(assignment), assignment.questions()
    received, marks = receipts.of_class(assignment), hand_marks.read(assignment)
    people = enrolled(roster(assignment), {who: r.sender for who, r in received.items()})
    key = basis(assignment)
    for student in sorted({*received, *people}, key=str.casefold):
        receipt, person = received.get(student), people.get(student)
        if receipt is None:
            yield Standing(student, Result(student, "missing"), person=person)
            continue
        result = Result.load(assignment.result(student))
        if result is None or not result.is_current(key, receipt.digest, student in marks):
            cause = "The hand-in or the key is newer than the last grading. Run `autograder grade`."
            result = Result(student, "waiting", cause=cause)
        scores = _scores(result, questions, marks[student]) if result.status == "graded" else []
        yield Standing(student, result, receipt, person, scores, deadline.lateness(receipt))
    for path, receipt in receipts.unmatched(assignment).items():
        label, where = receipt.sender.label, path.relative_to(assignment.course.root)
        cause = receipt.problem or f"Its file is {where}"
        yield Standing(label, Result(label, "unmatched", attention=[cause]), receipt)


def _scores(result: Result, questions: list[Item], marks: dict[str, HandMark]) -> list[Score]:
    automatic = {mark.question: mark.points for mark in result.marks}
    automatic |= dict.fromkeys(result.unanswered, 0)
    return [Score(q, automatic.get(q.name), marks.get(q.name, HandMark())) for q in questions]
