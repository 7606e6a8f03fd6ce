"""Find the students of a section, for sharing out the marking."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from autograder.errors import CourseError
from autograder.roster import tables
from autograder.roster.identity import words

_HEADINGS = ("section", "sections", "sectionname", "tutorial", "tutorialgroup", "workgroup", "lab")
# Canvas lists a student's sections as "A, B, and C".
_BETWEEN = re.compile(r",? and |[,;] ?")


def members(roster: Path, wanted: Sequence[str]) -> set[str]:
    """Return their labels. Where the roster has no sections, its groups serve."""
    if not roster.exists():
        raise CourseError(
            "Sections come from the roster, and the course has none. Grade with --roster."
        )
    table = tables.read(roster)
    columns = [at for at, x in enumerate(table.header.cells) if "".join(words(x)) in _HEADINGS]
    found, names = defaultdict(set), set()
    for row, person in table.people():
        for cell in filter(None, map(row.cell, columns) if columns else person.groups):
            names.add(cell)
            for name in (cell, *_BETWEEN.split(cell)):
                found[_plain(name)].add(person.label)
    if not names:
        raise CourseError("The roster has no column Section. Add one, and grade with --roster.")
    if unknown := [name for name in wanted if _plain(name) not in found]:
        known = "; ".join(sorted(names)[:30])
        raise CourseError(f"The roster has no section {unknown[0]!r}. It has: {known}.")
    return {label for name in wanted for label in found[_plain(name)]}


def _plain(name: str) -> str:
    """A spreadsheet turns section 01 into 1."""
    return " ".join(word.lstrip("0") or "0" for word in words(name))
