"""One self-contained page for each student, with no solution and no hidden test."""

from dataclasses import dataclass
from typing import Any

from autograder.course import Assignment
from autograder.record.results import Result
from autograder.record.standings import Standing
from autograder.report import pages

_WIDTH, _HEIGHT = 480, 130


@dataclass(frozen=True)
class Picture:
    """An overlay in the coordinates of its SVG."""

    quantity: str
    answer: str
    reference: str
    ticks: list[tuple[float, str]]


def page(assignment: Assignment, standing: Standing) -> str:
    result = Result.load(assignment.result(standing.student)) or standing.result
    pictures = {mark.question: _picture(**mark.overlay) for mark in result.marks if mark.overlay}
    return pages.render(
        "feedback.html",
        assignment=assignment.name,
        result=result,
        maximum=sum(mark.maximum for mark in result.marks),
        pictures=pictures,
        standing=standing,
        scores={score.question.name: score for score in standing.scores},
    )


def _picture(quantity: str, edges: list[float], reference: Any, answer: Any) -> Picture:
    from matplotlib.ticker import MaxNLocator

    low, high, tallest = edges[0], edges[-1], max(*reference, *answer)

    def across(value: float) -> float:
        return round(_WIDTH * (value - low) / (high - low), 1)

    def outline(heights: list[float]) -> str:
        steps = zip(heights, edges[1:], strict=True)
        path = (f"V{_HEIGHT * (1 - height / tallest):.1f}H{across(edge)}" for height, edge in steps)
        return f"M0 {_HEIGHT}{''.join(path)}V{_HEIGHT}"

    values = [value for value in MaxNLocator(6).tick_values(low, high) if low <= value <= high]
    ticks = [(across(value), f"{round(value, 10) + 0:g}") for value in values]
    return Picture(quantity, outline(answer), outline(reference), ticks)
