"""A notebook and its key must have the same coded questions."""

from collections.abc import Sequence
from pathlib import Path

from autograder.edition import Edition
from autograder.errors import CourseError

EMPTY_KEY = "QUESTIONS = []"


def require_keyed(edition: Edition, in_key: Sequence[str]) -> None:
    """This is enough for grading, since a question may be dropped after the release."""
    if lacking := [name for name in edition.names("check") if name not in in_key]:
        raise CourseError(
            f"The notebook asks for {', '.join(lacking)}, which its key does not have. Add it to "
            "the key, or mark its cell with “marked: by hand”."
        )


def require_same(edition: Edition, key: Path) -> None:
    from autograder import keys

    in_key = [question.name for question in keys.load(key)]
    require_keyed(edition, in_key)
    if unasked := [name for name in in_key if name not in edition.names("check")]:
        raise CourseError(
            f"The key has {', '.join(unasked)}, which is not an autograded question of the "
            "notebook. Mark its cell as one, or take it out of the key."
        )
