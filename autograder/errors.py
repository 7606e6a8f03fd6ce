"""The ways in which work stops, and how it speaks."""

from collections.abc import Callable
from typing import Any

Say = Callable[[str], Any]


class CourseError(Exception):
    """Something that the instructor must put right. The message says what."""


class UnreadableError(Exception):
    """A hand-in that cannot be graded. The rest of the class can."""


class InterruptionError(Exception):
    """A notebook was stopped through no fault of its own, so it must be run again."""


def printable(text: str) -> str:
    """Keep a student's text from sending commands to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
