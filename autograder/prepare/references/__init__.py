"""Work out from a key what answers should give on this course's hidden data, and store it."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.course import Assignment
from autograder.edition import Edition
from autograder.errors import Say
from autograder.files import digest, file_digest
from autograder.prepare import agreement
from autograder.prepare.references import stored
from autograder.prepare.references.stored import Stored

if TYPE_CHECKING:
    from bayescourse.checking.rubric import Rubric

# Raise this when stored references no longer suit the judge. They are then made again.
VERSION = 2
PRACTICE_SECRET = "practice"

# Given the names of a key's questions, it may refuse them before the long work begins.
Approve = Callable[[list[str]], None]


def key_digest(assignment: Assignment) -> str:
    return digest(VERSION, assignment.course.settings["secret"], file_digest(assignment.key))


def hidden(
    assignment: Assignment, say: Say, renew: bool = False, approve: Approve | None = None
) -> Stored:
    """Return the stored references, after making them if the key or its files have changed."""
    secret = f"{assignment.course.settings['secret']}/{assignment.name}"

    def write(rubrics: list["Rubric"]) -> str:
        from bayescourse.checking import plain

        return plain.dumps(list(map(asdict, rubrics))).decode()

    path, made_from = assignment.references, key_digest(assignment)
    found = None if renew else stored.read(path, assignment.key, made_from, say)
    return found or stored.make(
        path, assignment.key, made_from, _maker(assignment.key, secret, write, say, approve=approve)
    )


def as_rubrics(references: Stored, edition: Edition) -> list["Rubric"]:
    """Return one for each question that the notebook asks. It may have dropped some."""
    from bayescourse.checking import plain
    from bayescourse.checking.rubric import from_plain

    known = {rubric.name: rubric for rubric in from_plain(plain.loads(references.content.encode()))}
    agreement.require_keyed(edition, list(known))
    return [known[name] for name in edition.names("check")]


def practice(key: Path, path: Path, say: Say) -> str:
    """Return the self-checks as a notebook carries them: from beside the key, or from `path`."""
    from bayescourse.checking.self_check import pack

    made_from = digest(VERSION, key.parent.name, key.read_text(encoding="utf-8"))
    for place in (key.with_name(stored.PRACTICE_FILE), path):
        if found := stored.read(place, key, made_from, say):
            return found.content
    secret = f"{PRACTICE_SECRET}/{key.parent.name}"
    return stored.make(path, key, made_from, _maker(key, secret, pack, say, "self-checks")).content


def _maker(
    key: Path,
    secret: str,
    write: Callable[[Any], str],
    say: Say,
    what: str = "references",
    approve: Approve | None = None,
) -> Callable[[], str]:
    from autograder import keys
    from autograder.prepare.references import rehearsal
    from autograder.prepare.references.rubrics import make_rubric

    def make() -> str:
        made, questions = [], keys.load(key)
        if approve:
            approve([question.name for question in questions])
        rehearsal.rehearse(questions, key)
        for question in questions:
            say(f"Making the {what} for {key.parent.name}: {question.name}")
            made.append(make_rubric(question, secret, questions))
        return write(made)

    return make
