"""The text that would give an assignment's answers away."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbformat import NotebookNode

from autograder import cells

_SOLUTION = re.compile(r"BEGIN SOLUTION(.*?)#+ END SOLUTION", re.DOTALL)
# A shorter line of prose could be anyone's.
_TELLING_LENGTH = 60
# A prior and a likelihood: an answer this short may well be a chapter's own example.
_TAUGHT_LINES = 2


@dataclass(frozen=True)
class Secret:
    """Text that gives something away when one file holds every piece of it."""

    subject: str
    pieces: tuple[str, ...]
    may_be_taught: bool = False

    def is_in(self, text: str) -> bool:
        """`text` must be on one line."""
        return all(piece in text for piece in self.pieces)


def secrets(source: NotebookNode, name: str) -> Iterator[Secret]:
    given = on_one_line(" ".join(c.source for c in source.cells if not cells.is_answer(c)))
    for cell in filter(cells.is_answer, source.cells):
        subject = (
            f"the answer to {str(cells.name(cell)).removesuffix(cells.ANSWER_SUFFIX)} of {name}"
        )
        is_code = cell.cell_type == "code"
        answer, scheme = cells.split_scheme(cell.source)
        prose = _lines(scheme if is_code else cell.source)
        telling = [line for line in prose if len(line) >= _TELLING_LENGTH and line not in given]
        yield from (Secret(subject, (line,)) for line in telling)
        if is_code and (solution := _lines("\n".join(_SOLUTION.findall(answer) or [answer]))):
            signatures = [line for line in _lines(cell.source) if line.startswith("def ")]
            yield Secret(subject, (*signatures, *solution), len(solution) <= _TAUGHT_LINES)


def _lines(text: str) -> list[str]:
    return [on_one_line(line) for line in text.splitlines() if line.strip()]


def on_one_line(text: str) -> str:
    return " ".join(text.split())
