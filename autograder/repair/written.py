"""Find the written answers, wherever a student has put them.

The assignment's own lines are landmarks. What she added between a question's prompt and the next
landmark is her answer to it. An answer that is not found goes to a marker, with what may be it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from autograder.cells import PLACEHOLDER
from autograder.edition import Edition
from autograder.repair import code
from autograder.repair.reading import Cell, normal

# Shorter text, such as a heading, could be the student's own words.
_TELLING = 25
# Five words in a row, or a dozen letters of a script that leaves no spaces.
_SENTENCE = r"(?:\b[^\W\d_]{1,30}[,.;:]? ){4}[^\W\d_]|[^\W\x00-\u024f]{12}"
_PROSE = re.compile(rf"{_SENTENCE}|\b(Markdown|Latex|HTML|Image)\(")
# Indented comments mostly explain code. Others may be an answer.
_MAY_ANSWER = re.compile(
    rf"^(?! ).*({_PROSE.pattern}|#.*\w +\w)|#.*\b(?i:answer|ans\b|q(uestion)? ?\d)"
)
_NAMES_A_QUESTION = re.compile(r"\bq(?:uestion)? ?(\d+)", re.IGNORECASE)
_DOCUMENTS = (
    ".txt",
    ".md",
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".png",
    ".jpg",
    ".jpeg",
    ".heic",
)
_NOT_FOUND = "[No answer was found in its place. Look through the notebook before you mark it.]"
_ADDED = "[This was added nearby or elsewhere:]"
_NOWHERE = ""


@dataclass(frozen=True)
class Answer:
    text: str
    state: Literal["found", "untouched", "not found"]
    place: int | None  # the last of her cells under the question


def find(
    cells: Sequence[Cell], editions: Sequence[Edition], beside: Iterable[str]
) -> dict[str, Answer]:
    search = _Search(cells, editions)
    for at, cell in enumerate(cells):
        if not cell.is_supplied:
            search.read(at, cell)
    documents = [
        f"[A file beside the notebook: {n}]" for n in beside if n.lower().endswith(_DOCUMENTS)
    ]
    return {name: search.answer(name, documents[:10]) for name in editions[-1].names("written")}


class _Landmarks:
    """Every line that was ever handed out, with the written question that it leads up to."""

    def __init__(self, editions: Sequence[Edition]) -> None:
        self.sections: dict[str, str | None] = {}  # None for a line that recurs
        self.texts: set[str] = set()
        for edition in editions:
            found = defaultdict(set)
            for source, is_code, section in _sections(edition):
                for line in filter(None, map(normal, source.splitlines())):
                    found[line].add(section)
                if not is_code and len(normal(source)) >= _TELLING:
                    self.texts.add(normal(source))
            self.sections |= {line: min(s) if len(s) == 1 else None for line, s in found.items()}
        self._openings = defaultdict(list)
        for line in sorted(self.sections, key=len, reverse=True):
            self._openings[line[:_TELLING]].append(line)

    def split(self, line: str) -> tuple[str, str]:
        """Return the assignment's part of a line, and what she typed after it."""
        plain = normal(line)
        for given in self._openings.get(plain[:_TELLING], ()):
            if plain.startswith(given):
                return given, plain.removeprefix(given).strip()
        return "", line

    def are_within(self, source: str) -> bool:
        plain = normal(source)
        return any(text in plain for text in self.texts)


def _sections(edition: Edition) -> Iterator[tuple[str, bool, str]]:
    section = _NOWHERE
    for cell in reversed(edition.cells):
        if cell.role == "written":
            section = cell.name
            continue
        section = section if cell.role == "given" else _NOWHERE
        yield cell.source, cell.is_code, section
        section = section if cell.is_code else _NOWHERE


class _Search:
    def __init__(self, cells: Sequence[Cell], editions: Sequence[Edition]) -> None:
        self._landmarks = _Landmarks(editions)
        self._questions = {name for edition in editions for name in edition.names("written")}
        self._coded = editions[-1].names("check")
        self._copies = Counter(map(self._owner, cells))
        self._section = _NOWHERE
        self._text: dict[str, list[str]] = defaultdict(list)
        self._nearby: dict[str, list[str]] = defaultdict(list)
        self._untouched: set[str] = set()
        self._places: dict[str, int] = {}

    def read(self, at: int, cell: Cell) -> None:
        owner = self._owner(cell)
        # A copy of an answer's cell belongs to the question that it was pasted under.
        if owner and (self._copies[owner] == 1 or self._section == _NOWHERE):
            if self._section not in (owner, _NOWHERE):
                self._nearby[self._section].append(cell.source.replace(PLACEHOLDER, ""))
            self._section = owner
        elif any(code.defines(cell, name) for name in self._coded):
            self._section = _NOWHERE
        for section, lines in self._own_lines(cell, owner).items():
            self._places[section] = at
            text = "\n".join(lines)
            if PLACEHOLDER in text:
                self._untouched.add(section)
            if text := text.replace(PLACEHOLDER, "").strip("\n").rstrip():
                self._keep(section, text, cell.is_code and not owner)
                if cell.displayed and (section or _PROSE.search(text)) and not owner:
                    self._text[section].append(cell.displayed)

    def answer(self, name: str, documents: list[str]) -> Answer:
        place = self._places.get(name)
        if self._text[name]:
            return Answer("\n\n".join(self._text[name]).strip(), "found", place)
        others = ("\n\n".join(parts) for section, parts in self._text.items() if section)
        shared = [text for text in others if len(set(_NAMES_A_QUESTION.findall(text))) > 1]
        added = [*self._nearby[name], *self._text[_NOWHERE], *shared, *documents]
        added = [text for text in added if text.strip()]
        if name in self._untouched and not added:
            return Answer(PLACEHOLDER, "untouched", place)
        return Answer(
            "\n\n".join([_NOT_FOUND, *[_ADDED] * bool(added), *added]), "not found", place
        )

    def _owner(self, cell: Cell) -> str:
        return next((name for name in cell.names if name in self._questions), _NOWHERE)

    def _own_lines(self, cell: Cell, owner: str) -> dict[str, list[str]]:
        lines = cell.source.splitlines()
        opens_as_given = self._landmarks.split(cell.source.strip().partition("\n")[0])[0]
        is_mixed = not owner and (cell.is_code or opens_as_given)
        if not (is_mixed or self._landmarks.are_within(cell.source)):
            return {self._section: lines}
        found: dict[str, list[str]] = defaultdict(list)
        for line in lines:
            given, typed = self._landmarks.split(line)
            if given and (section := self._landmarks.sections[given]) is not None:
                self._section = section
            found[self._section] += [typed] if typed or not given else []
        return found

    def _keep(self, section: str, text: str, is_code: bool) -> None:
        if not is_code:
            self._text[section].append(text)
            return
        lines = [line for line in text.splitlines() if line.strip()]
        if section == _NOWHERE:
            if prose := [line for line in lines if _MAY_ANSWER.search(line[:500])]:
                self._text[section].append(_fenced("\n".join(prose)))
        elif all(line.lstrip().startswith("#") for line in lines):
            self._text[section].append(re.sub(r"(?m)^ *#+ ?", "", text))
        else:
            (self._text if _PROSE.search(text) else self._nearby)[section].append(_fenced(text))


def _fenced(source: str) -> str:
    return f"~~~~\n{source}\n~~~~"
