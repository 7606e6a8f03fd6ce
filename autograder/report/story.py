"""One student's history, as lines of text, with the evidence for each point that she lost."""

from collections.abc import Iterator

from autograder.errors import CourseError
from autograder.record import changes, counting, events
from autograder.record.history import History
from autograder.record.receipts import number_of
from autograder.record.results import Result


def lines(history: History, student: str) -> Iterator[str]:
    if student not in history.placed:
        raise CourseError(
            f"{student!r} has handed in nothing for {history.assignment.name}. Take the id from "
            "the first column of grades.csv."
        )
    for entry in history.entries():
        if text := _told(history, entry.event, student):
            yield f"{entry.at:%Y-%m-%d %H:%M}  {text}"
    counted = counting.hand_in(history, history.placed[student])
    result = Result.load(history.assignment.result(student))
    if counted and result and result.digest == counted.receipt.digest:
        for mark in (mark for mark in result.marks if mark.points < mark.maximum):
            evidence = mark.evidence.replace("\n", " ")
            yield f"{mark.question}: {mark.finding}. {mark.explanation} {evidence}".rstrip()
    yield (
        f"Hand-in {number_of(history, counted.receipt.id)} counts."
        if counted
        else "No hand-in counts."
    )


def _told(history: History, event: events.Event, student: str) -> str:
    match event:
        case events.Placed() if event.student == student:
            receipt = history.receipts[event.hand_in]
            how = "given with --student" if event.by_hand else f"from {receipt.sender.label}"
            when = (
                f", sent {receipt.time:%Y-%m-%d %H:%M}" if receipt.time else ", late" * receipt.late
            )
            kept = f" Kept as {receipt.file.copy}" if receipt.file else f" {receipt.problem}"
            return (
                f"Hand-in {number_of(history, receipt.id)}: {receipt.filename}, {how}{when}.{kept}"
            )
        case events.Withdrawn() if event.student == student:
            return f"Hand-in {number_of(history, event.hand_in)} was taken back."
        case events.Marked() if event.hand_in in history.ever(student):
            number = number_of(history, event.hand_in)
            points = changes.shown((event.points, event.maximum))
            extra = f" and {event.extra:g} extra" * bool(event.extra)
            who = f" for {event.student}" * (event.student not in (student, ""))
            by, comment = (
                f" by {event.marker}" * bool(event.marker),
                f": “{event.comment}”" * bool(event.comment),
            )
            request = f" Open request: “{event.request}”" * bool(event.request)
            marked = f"{event.question} in hand-in {number} was marked {points}{extra}"
            return f"{marked}{who}{by}{comment}{request}"
        case events.SchemeLine() if event.marker and any(
            event.id in mark.event.ticked
            for mark in counting.marks(history, student, event.question)
        ):
            item = f"The rubric item “{event.text}” of {event.question}"
            return f"{item} was set to {event.points:g} by {event.marker}."
        case events.Scored() if event.student == student and event.points:
            points = ", ".join(f"{name} {changes.shown(p)}" for name, p in event.points.items())
            return f"Points: {points}" + f", less {event.percent_late:g}% for lateness" * bool(
                event.percent_late
            )
        case events.Exported() if student in event.grades:
            return f"Exported {event.grades[student]:g} to “{event.column}”."
    return ""
