"""Store what markers give on the page or bring back from it, after checking it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from autograder.record.events import Marked, SchemeLine
from autograder.record.history import History

MAX_TEXT = 20_000


@dataclass(frozen=True)
class Taken:
    new: list[Marked]
    refused: dict[int, str]  # why, by place among those given


def take(history: History, given: Sequence[Marked]) -> Taken:
    """A mark that has come before changes nothing."""
    history.add()
    new, refused = [], {}
    for at, mark in enumerate(replace(mark, student="") for mark in given):
        known = history.marks.get((mark.hand_in, mark.question), ())
        if fault := _fault(history, mark):
            refused[at] = fault
        elif not any(
            one.event.has_seen(mark.sitting, mark.step) and one.event.sitting == mark.sitting
            for one in known
        ):
            new.append(mark)
    history.add(*new)
    return Taken(new, refused)


def _fault(history: History, mark: Marked) -> str:
    maxima = {i.maximum for e in history.editions for i in e.items if i.name == mark.question}
    if mark.hand_in not in history.receipts:
        return f"{history.assignment.name} has no such hand-in."
    if mark.maximum not in maxima:
        return f"There has been no question {mark.question} of {mark.maximum:g} points."
    if not set(mark.ticked) <= history.lines.get(mark.question, {}).keys():
        return "It has a rubric item that the question does not."
    if not all(0 <= points <= mark.maximum for points in (mark.points or 0, mark.extra)):
        return f"Its points are outside 0 to {mark.maximum:g}."
    if max(map(len, (mark.comment, mark.request, mark.marker))) > MAX_TEXT:
        return f"Its text is past the limit of {MAX_TEXT:,} characters."
    is_whole = mark.sitting and mark.step > 0 and len(set(mark.ticked)) == len(mark.ticked)
    return "" if is_whole and math.isfinite(mark.adjustment) else "It is damaged."


def line_fault(history: History, line: SchemeLine, was: SchemeLine | None) -> str:
    """Say why a marker cannot make this change to a scheme, whose line she saw as `was`."""
    maxima = {item.name: item.maximum for item in history.edition.items if item.is_written}
    if maxima.get(line.question) != line.maximum:
        return "The question has changed since this page showed it."
    if history.lines.get(line.question, {}).get(line.id) != was:
        return "Someone else has just changed this item. Close this, and look at it again."
    if not 0 < len(line.text.strip()) <= MAX_TEXT:
        return "Say what the item is for."
    if not abs(line.points) <= line.maximum:
        return f"An item's points must lie between -{line.maximum:g} and {line.maximum:g}."
    return ""
