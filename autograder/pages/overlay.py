"""Draw a student's distribution over the reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_WIDTH, _HEIGHT = 480, 130


@dataclass(frozen=True)
class Picture:
    """An overlay in the coordinates of its SVG."""

    quantity: str
    answer: str
    reference: str
    ticks: list[tuple[float, str]]


def picture(overlay: Mapping[str, Any]) -> Picture:
    from matplotlib.ticker import MaxNLocator

    edges, reference, answer = overlay["edges"], overlay["reference"], overlay["answer"]
    low, high, tallest = edges[0], edges[-1], max(*reference, *answer)

    def across(value: float) -> float:
        return round(_WIDTH * (value - low) / (high - low), 1)

    def outline(heights: list[float]) -> str:
        steps = zip(heights, edges[1:], strict=True)
        path = (f"V{_HEIGHT * (1 - height / tallest):.1f}H{across(edge)}" for height, edge in steps)
        return f"M0 {_HEIGHT}{''.join(path)}V{_HEIGHT}"

    values = [value for value in MaxNLocator(6).tick_values(low, high) if low <= value <= high]
    ticks = [(across(value), f"{round(value, 10) + 0:g}") for value in values]
    return Picture(overlay["quantity"], outline(answer), outline(reference), ticks)
