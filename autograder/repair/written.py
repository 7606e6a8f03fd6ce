"""Find the answers that a person marks, text or code, wherever a student has put them.

The assignment's own lines are landmarks. What she added between a question's prompt and the next
landmark is her answer to it. An answer that is not found goes to a marker, with what may be it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from autograder.cells import PLACEHOLDER
from autograder.edition import Edition
from autograder.repair import code
from autograder.repair.landmarks import NOWHERE, Landmarks
from autograder.repair.reading import Cell, normal

# Five words in a row, or a dozen letters of a script that leaves no spaces.
_SENTENCE = r"(?:\b[^\W\d_]{1,30}[,.;:]? ){4}[^\W\d_]|[^\W\x00-\u024f]{12}"
_PROSE = re.compile(rf"{_SENTENCE}|\b(Markdown|Latex|HTML|Image)\(")
# A short comment inside a function explains the code. Any other text may be an answer.
_MAY_ANSWER = re.compile(
    rf"^(?! |def |from |import ).*({_PROSE.pattern}|#.*(\w +\w|[^\x00-\u024f]{{2}}))"
    rf"|[#\"'].*({_SENTENCE}|\b(?i:answer|ans\b|q(uestion)? ?\d))"
    r"|\"{3}|'{3}"
)
# A question's number, as a label at the start of a line or after the word itself.
_LABEL = (
    r"(?im)^[^\d\n]{{0,25}}{0}(?![.,]?\d) ?([:：.)*题題]|$)"
    r"|\bq(uestions?)? ?(\d+\W+(and )?){{0,5}}{0}\b"
)
# Code that does something when it is run, as a definition or an import does not.
_STATEMENT = re.compile(r"(?m)^(?!(def|class|import|from|self_check)\b)[^\s#@)\]}%!]")
_POINTER = re.compile(r"\b(see|attached|below|above)\b", re.IGNORECASE)
_NOT_DOCUMENTS = (".py", ".csv", ".tsv", ".json", ".npy", ".npz", ".pkl", ".nc", ".toml", ".lock")
_NOT_FOUND = "[No answer was found in its place. Look through the notebook before you mark it.]"
_ADDED = "[This was added nearby or elsewhere:]"


@dataclass(frozen=True)
class Answer:
    text: str
    state: Literal["found", "untouched", "not found"]
    place: int | None  # the last of her cells under the question
    code: tuple[int, ...] = ()  # her cells that answer a question which asks for code
    prose: str = ""  # what she wrote beside that code


def find(
    cells: Sequence[Cell], editions: Sequence[Edition], beside: Iterable[str]
) -> dict[str, Answer]:
    search = _Search(cells, editions)
    for at, cell in enumerate(cells):
        if not cell.is_supplied:
            search.read(at, cell)
    documents = [
        f"[A file beside the notebook: {n}]"
        for n in beside
        if not n.lower().endswith(_NOT_DOCUMENTS)
    ]
    return {name: search.answer(name, documents[:10]) for name in editions[-1].names("written")}


class _Search:
    def __init__(self, cells: Sequence[Cell], editions: Sequence[Edition]) -> None:
        self._landmarks = Landmarks(editions)
        self._questions = {name for edition in editions for name in edition.names("written")}
        self._coded = editions[-1].names("check")
        self._copies = Counter(map(self._owner, cells))
        self._section = NOWHERE
        self._text: dict[str, list[str]] = defaultdict(list)
        self._nearby: dict[str, list[str]] = defaultdict(list)
        self._untouched: set[str] = set()
        self._places: dict[str, int] = {}
        handed_out = [cell for edition in editions for cell in edition.cells]
        self._given = {cell.name for cell in handed_out if cell.role != "written"}
        self._stubs: dict[str, set[str]] = {}  # of the questions that ask for code
        for cell in (cell for cell in handed_out if cell.role == "written" and cell.is_code):
            self._stubs.setdefault(cell.name, set()).add(normal(cell.source))
        self._code: dict[str, list[int]] = defaultdict(list)
        self._sources: set[str] = set()  # of those cells
        self._stray_code: list[str] = []

    def read(self, at: int, cell: Cell) -> None:
        owner = self._owner(cell)
        if question := self._asks_for_this_code(cell, owner):
            self._keep_code(at, cell, question)
            return
        if owner:
            self._place(cell, owner)
        elif any(code.defines(cell, name) for name in self._coded):
            self._section = NOWHERE
        for section, lines in self._own_lines(cell, owner).items():
            self._places[section] = at
            text = "\n".join(lines)
            if cell.is_code and _STATEMENT.search(text):
                self._stray_code.append(_fenced(text))
            if PLACEHOLDER in text:
                self._untouched.add(section)
            text = text.replace(PLACEHOLDER, "").strip("\n").rstrip()
            if text.strip(" \n:.*_"):
                self._keep(section, text, cell.is_code and not owner)
                if cell.displayed and (section or _PROSE.search(text)) and not owner:
                    self._text[section].append(cell.displayed)

    def answer(self, name: str, documents: list[str]) -> Answer:
        place = self._places.get(name)
        own = "\n\n".join(self._text[name]).strip()
        others = (
            "\n\n".join(parts)
            for section, parts in self._text.items()
            if section not in (name, NOWHERE)
        )
        numbers = self._landmarks.numbers[name]
        shared = [
            text for text in others if any(re.search(_LABEL.format(n), text) for n in numbers)
        ]
        added = [*self._nearby[name], *self._text[NOWHERE], *shared, *documents]
        added += self._stray_code if name in self._stubs else []
        added = [text for text in added if text.strip()]
        if self._code[name]:
            prose = "\n\n".join(x for x in self._text[name] if x not in self._sources).strip()
            return Answer(own, "found", place, tuple(self._code[name]), prose)
        if own and name in self._stubs:
            return Answer("\n\n".join([own, *[_ADDED] * bool(added), *added]), "found", place)
        if own:
            points_elsewhere = bool(added) and len(own) < 100 and _POINTER.search(own)
            return Answer(
                "\n\n".join([own, _ADDED, *added]) if points_elsewhere else own, "found", place
            )
        # She may have answered by deleting the other options from the prompt.
        if name in self._untouched and self._landmarks.is_intact(name) and not added:
            return Answer(PLACEHOLDER, "untouched", place)
        return Answer(
            "\n\n".join([_NOT_FOUND, *[_ADDED] * bool(added), *added]), "not found", place
        )

    def _asks_for_this_code(self, cell: Cell, owner: str) -> str:
        """Name the question whose own cell this is, or under whose prompt she has added it."""
        here = self._section if self._section in self._stubs else NOWHERE
        if not cell.is_code or (owner and owner not in self._stubs):
            return NOWHERE
        if owner:
            return here if here and self._copies[owner] > 1 and not self._code[here] else owner
        if not here or normal(cell.source) in self._stubs[here]:
            return here
        is_given = not self._given.isdisjoint(cell.names) or not any(
            self._landmarks.split(line)[1].strip() for line in cell.source.splitlines()
        )
        is_another_answer = any(code.defines(cell, name) for name in self._coded)
        return NOWHERE if is_given or is_another_answer else here

    def _keep_code(self, at: int, cell: Cell, question: str) -> None:
        self._section, self._places[question] = question, at
        if normal(cell.source) in self._stubs[question]:
            self._untouched.add(question)
        else:
            self._code[question].append(at)
            self._sources.add(cell.source)
            self._text[question].append(cell.source)

    def _place(self, cell: Cell, owner: str) -> None:
        """An answer's cell that is copied, or moved straight under a prompt, answers that one."""
        here = self._section
        if here not in (owner, NOWHERE, *self._stubs):
            is_taken = self._copies[owner] == 1 and (self._text[here] or here in self._untouched)
            if self._copies[owner] == 1:
                self._nearby[here if is_taken else owner].append(
                    cell.source.replace(PLACEHOLDER, "")
                )
            if not is_taken:
                return
        self._section = owner

    def _owner(self, cell: Cell) -> str:
        return next((name for name in cell.names if name in self._questions), NOWHERE)

    def _own_lines(self, cell: Cell, owner: str) -> dict[str, list[str]]:
        lines = cell.source.splitlines()
        opens_as_given = self._landmarks.split(cell.source.strip().partition("\n")[0])[0]
        is_mixed = not owner and (cell.is_code or opens_as_given)
        if not (self._landmarks.expect_those_within(cell) or is_mixed):
            return {self._section: lines}
        found: dict[str, list[str]] = defaultdict(list)
        for line in lines:
            given, typed = (
                self._landmarks.split(line) if cell.is_code else self._landmarks.take(line)
            )
            if given and (section := self._landmarks.sections[given]) is not None:
                self._section = section
            found[self._section] += [typed] if typed or not given else []
        return found

    def _keep(self, section: str, text: str, is_code: bool) -> None:
        if not is_code:
            self._text[section].append(text)
            return
        lines = [line for line in text.splitlines() if line.strip()]
        if section == NOWHERE:
            if any(_MAY_ANSWER.search(line[:500]) for line in lines):
                self._text[section].append(_fenced(text))
        elif all(line.lstrip().startswith("#") for line in lines):
            self._text[section].append(re.sub(r"(?m)^ *#+ ?", "", text))
        else:
            (self._text if _PROSE.search(text) else self._nearby)[section].append(_fenced(text))


def _fenced(source: str) -> str:
    return f"~~~~\n{source}\n~~~~"
