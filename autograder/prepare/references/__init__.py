"""Work out from a key what answers should give on this course's hidden data, and store it."""

import hashlib
import importlib.metadata
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from autograder.course import Assignment
from autograder.files import write_atomically

if TYPE_CHECKING:
    from bayescourse.checking.rubric import Rubric

# Raise this when stored references no longer suit the judge. They are then made again.
VERSION = 1
PRACTICE_SECRET = "practice"


@dataclass(frozen=True)
class References:
    hidden: list["Rubric"]
    practice: list["Rubric"]


def digest(assignment: Assignment) -> str:
    """Name all that the references are made from."""
    facts = (VERSION, assignment.course.settings["secret"], assignment.key.read_bytes())
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def obtain(assignment: Assignment, say: Callable[[str], Any], renew: bool = False) -> References:
    """Return the stored references, after making them if the key has changed."""
    from bayescourse.checking import plain
    from bayescourse.checking.rubric import Rubric

    try:
        stored = plain.loads(assignment.references.read_bytes())
    except (FileNotFoundError, ValueError):
        stored = {}
    if renew or stored.get("digest") != digest(assignment):
        content = plain.dumps(_make(assignment, say))
        write_atomically(assignment.references, content)
        stored = plain.loads(content)
    return References(
        *(list(map(Rubric.from_plain, stored[use])) for use in ("hidden", "practice"))
    )


def _make(assignment: Assignment, say: Callable[[str], Any]) -> dict[str, Any]:
    from autograder import keys
    from autograder.prepare.references.rubrics import make_rubric

    libraries = ("bayescourse", "jax", "numpyro", "numpy", "scipy")
    made: dict[str, Any] = {
        "digest": digest(assignment),
        "versions": {name: importlib.metadata.version(name) for name in libraries},
        "hidden": [],
        "practice": [],
    }
    secrets = {"hidden": assignment.course.settings["secret"], "practice": PRACTICE_SECRET}
    for question in keys.load(assignment.key):
        say(f"Making the references for {assignment.name}: {question.name}")
        for use, secret in secrets.items():
            made[use].append(asdict(make_rubric(question, f"{secret}/{assignment.name}")))
    return made
