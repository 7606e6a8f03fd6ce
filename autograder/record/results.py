"""What the judge made of the hand-in that counts. It can always be made again."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from autograder.course import Assignment
from autograder.files import DamageError, digest, file_digest, seal, unseal, write_atomically
from autograder.prepare import references

Status = Literal["graded", "unreadable", "missing", "waiting", "unmatched"]


def task(assignment: Assignment) -> str:
    """Name the key and the notebook."""
    return digest(references.key_digest(assignment), file_digest(assignment.source))


@dataclass(frozen=True)
class Basis:
    """All that a result depends on, apart from the hand-in."""

    task: str = ""
    files: dict[str, str] = field(default_factory=dict)  # the digests of those that the key read
    references: str = ""
    judge: str = ""
    time_limit: float = 0


@dataclass(frozen=True)
class AutoMark:
    """The outcome of one coded question."""

    question: str
    points: float
    maximum: float
    finding: str
    explanation: str
    hint: str
    reading: str
    overlay: dict[str, Any] | None = None
    is_for_the_marker: bool = False  # a failure of our own is never a 0
    evidence: str = ""  # the hidden input and both values, and so never for the student


@dataclass(frozen=True)
class Result:
    status: Status
    marks: list[AutoMark] = field(default_factory=list)
    cause: str = ""  # why there are no marks
    errors: list[str] = field(default_factory=list)  # raised by the notebook's own cells
    attention: list[str] = field(default_factory=list)  # for the instructor
    written: dict[str, str] = field(default_factory=dict)  # the text of each written answer
    unanswered: list[str] = field(default_factory=list)  # written questions left untouched
    answers: dict[str, str] = field(default_factory=dict)  # a digest of each, for its hand mark
    digest: str = ""  # of the hand-in
    basis: Basis = field(default_factory=Basis)
    try_again: bool = False
    code: dict[str, str] = field(default_factory=dict)  # hers, by question, and the rest under ""

    @property
    def score(self) -> float | None:
        return (
            round(sum(mark.points for mark in self.marks), 2) if self.status == "graded" else None
        )

    def save(self, path: Path) -> None:
        write_atomically(path, seal(msgspec.json.decode(msgspec.json.encode(self))))

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            return msgspec.convert(unseal(path.read_bytes()), cls)
        except (FileNotFoundError, DamageError):
            return None


def answer_digest(text: str) -> str:
    return digest(text.split())[:16]
