"""Find a student's work in a hand-in, and supply what is missing without overriding any of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.edition import Edition
from autograder.errors import UnreadableError
from autograder.pictures import Picture
from autograder.repair import code, reading, written
from autograder.repair.reading import Cell


@dataclass(frozen=True)
class Work:
    cells: list[Cell]  # hers, in her order, with any self-check that she lacks
    spare: list[str]  # the assignment's code that she lacks, run only if she needs its names
    written: dict[str, written.Answer]
    pictures: dict[str, Picture]
    passed: set[str]  # the self-checks that her saved outputs show as passed


def repair(
    path: Path, filename: str, editions: Sequence[Edition], beside: Mapping[str, Path]
) -> Work:
    """Read a hand-in. The last of `editions` is the assignment as it now is."""
    saved = reading.read(path, filename, beside)
    if not code.is_attempt(saved.cells, editions):
        raise UnreadableError(
            "It holds none of this assignment's answers and little of its text. "
            "It may be another assignment."
        )
    cells = code.with_checks(saved.cells, editions[-1])
    spare = code.spare(cells, editions[-1])
    return Work(cells, spare, written.find(cells, editions, beside), saved.pictures, saved.passed)


def is_other_work(path: Path, filename: str, editions: Sequence[Edition]) -> bool:
    """Whether a file is plainly no attempt at this assignment. A damaged notebook may be one."""
    try:
        return not code.is_attempt(reading.read(path, filename, {}).cells, editions)
    except UnreadableError:
        return not any(ending in filename.lower() for ending in (".ipynb", ".py"))
