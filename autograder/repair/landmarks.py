"""Tell the lines that were handed out, in any edition, from a student's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from autograder.edition import Edition
from autograder.repair.reading import Cell, normal

NOWHERE = ""
# Shorter text, such as a heading, could be the student's own words.
_TELLING = 25
_NUMBER = re.compile(r"(?im)\b(?:question|q|exercise|problem) ?(\d+)|^[#* ]*(\d+)[.):]")


class Landmarks:
    def __init__(self, editions: Sequence[Edition]) -> None:
        # The written question that each line leads up to, or None for a line that recurs.
        self.sections: dict[str, str | None] = {}
        self.numbers: dict[str, set[str]] = defaultdict(set)  # by which each prompt goes
        self._texts: dict[str, tuple[str, Counter[str]]] = {}  # with their sections and lines
        self._expected: Counter[str] = Counter()
        self._seen: set[str] = set()
        for edition in editions:
            self._add(edition)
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

    def take(self, line: str) -> tuple[str, str]:
        """As `split`, but a line that comes more often than it was handed out is hers."""
        given, typed = self.split(line)
        if self._expected[given] <= 0:
            return "", line
        self._expected[given] -= 1
        self._seen.add(given)
        return given, typed

    def expect_those_within(self, cell: Cell) -> bool:
        """Say whether a cell holds a whole text of the assignment, which may be a second copy."""
        plain = normal(cell.source)
        within = [
            lines
            for text, (_, lines) in self._texts.items()
            if len(text) >= _TELLING and text in plain
        ]
        self._expected |= sum(within, Counter())
        return bool(within)

    def is_intact(self, question: str) -> bool:
        """Whether every line of one of the question's prompts has come."""
        prompts = [lines for section, lines in self._texts.values() if section == question]
        return not prompts or any(lines.keys() <= self._seen for lines in prompts)

    def _add(self, edition: Edition) -> None:
        found, in_text = defaultdict(set), Counter[str]()
        for source, is_code, section in _sections(edition):
            lines = Counter(filter(None, map(normal, source.splitlines())))
            for line in lines:
                found[line].add(section)
            if not is_code:
                self._texts[normal(source)] = section, lines
                self.numbers[section].update(map("".join, _NUMBER.findall(source)[:1]))
            in_text += lines
        self.sections |= {line: min(s) if len(s) == 1 else None for line, s in found.items()}
        self._expected |= in_text


def _sections(edition: Edition) -> Iterator[tuple[str, bool, str]]:
    section = NOWHERE
    for cell in reversed(edition.cells):
        if cell.role == "written":
            section = cell.name
            continue
        section = section if cell.role == "given" else NOWHERE
        yield cell.source, cell.is_code, section
        section = section if cell.is_code else NOWHERE
