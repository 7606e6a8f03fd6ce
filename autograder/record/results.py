"""What is known about one submission once it has been graded."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from autograder.course import Assignment
from autograder.files import write_atomically
from autograder.prepare import references

Status = Literal["graded", "unreadable", "missing", "waiting", "unmatched"]


def basis(assignment: Assignment) -> str:
    """Name all that a grade depends on, apart from the hand-in."""
    facts = references.digest(assignment).encode() + assignment.source.read_bytes()
    return hashlib.sha256(facts).hexdigest()


@dataclass(frozen=True)
class Mark:
    """The outcome of one autograded question."""

    question: str
    points: float
    maximum: float
    finding: str
    explanation: str
    hint: str
    reading: str
    overlay: dict[str, Any] | None = None


@dataclass(frozen=True)
class Result:
    student: str
    status: Status
    marks: list[Mark] = field(default_factory=list)
    cause: str = ""  # why there are no marks
    errors: list[str] = field(default_factory=list)  # raised by the notebook's own cells
    attention: list[str] = field(default_factory=list)  # for the instructor
    # These two describe the last hand-in that could be read, which hand marks belong to.
    written: dict[str, str] = field(default_factory=dict)  # the text of each written answer
    code_digest: str = ""
    unanswered: list[str] = field(default_factory=list)  # written questions left blank
    # What it was graded from.
    digest: str = ""
    basis: str = ""
    limits: str = ""

    @property
    def score(self) -> float | None:
        return (
            round(sum(mark.points for mark in self.marks), 2) if self.status == "graded" else None
        )

    def is_current(self, basis: str, digest: str, in_gradebook: bool) -> bool:
        recorded = in_gradebook or self.status != "graded"
        return recorded and (self.basis, self.digest) == (basis, digest)

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            fields = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return cls(**fields | {"marks": [Mark(**mark) for mark in fields["marks"]]})
