"""A graded notebook as blocks of HTML: all of it, one answer, or the results that lead to it."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from markupsafe import Markup

from autograder import cells
from autograder.course import Assignment
from autograder.pages import markup
from autograder.pictures import Picture

OURS = "autograder"  # the name of our metadata in that notebook

Cell = Any


@dataclass(frozen=True)
class Shown:
    cells: list[Cell]
    answers: dict[str, str]  # their digests

    @classmethod
    def load(cls, assignment: Assignment, student: str) -> Self | None:
        """One that format 1 graded has no metadata of ours, and its text is not all inert."""
        with contextlib.suppress(OSError, ValueError, KeyError):
            notebook = json.loads(assignment.autograded(student).read_bytes())
            return cls(notebook["cells"], notebook["metadata"][OURS]["answers"])
        return None

    def whole(self) -> list[str]:
        return [block for cell in self.cells for block in _blocks(cell)]

    def answer(self, question: str, *faulty: str) -> list[str]:
        own = (cell for cell in self.cells if question in _ours(cell).get("answers", ()))
        return [block for cell in own for block in _blocks(cell, *faulty)]

    def text(self, question: str) -> str:
        """An answer without its code, or what that gave."""
        own = (cell for cell in self.cells if question in _ours(cell).get("answers", ()))
        return Markup("".join("".join(c["source"]) for c in own if c["cell_type"] != "code"))

    def results(self, question: str) -> list[str]:
        """What the code above an answer gave, with the nearest first."""
        found: list[str] = []
        for cell in self.cells:
            if question in _ours(cell).get("answers", ()):
                break
            if cell["cell_type"] == "code":
                found[:0] = [*_folded(cell), *_outputs(cell)]
        return found


def _ours(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get(OURS, {})


def _blocks(cell: Cell, *faulty: str) -> Iterator[str]:
    source = "".join(cell["source"])
    if cell["cell_type"] != "code":
        yield Markup(source)
    elif not cells.is_check(cell):
        yield markup.code(source, *faulty)
    yield from _outputs(cell)


def _folded(cell: Cell) -> Iterator[str]:
    if _ours(cell).get("is_own"):
        source, label = "".join(cell["source"]), ", ".join(_ours(cell)["answers"])
        yield Markup("<details><summary>Code: <code>{}</code></summary>{}</details>").format(
            label or source.strip().partition("\n")[0][:40], markup.code(source)
        )


def _outputs(cell: Cell) -> Iterator[str]:
    for output in cell.get("outputs", ()):
        text = "".join(output.get("text", ""))
        if "text/html" in output.get("data", ()):
            yield Markup("".join(output["data"]["text/html"]))
        elif "data" in output:
            yield markup.image(Picture("image/png", "".join(output["data"]["image/png"])))
        elif cells.is_check(cell):
            yield Markup('<p class="soft">{}</p>').format(text)
        else:
            yield markup.plain(text, "output" if output["name"] == "stdout" else "error")
