"""Compare a student's code with the assignment's, to see what she lacks."""

import re
from collections import defaultdict
from collections.abc import Sequence

from autograder.cells import ADDED, ANSWER_SUFFIX
from autograder.edition import Edition
from autograder.repair.reading import Cell, normal

_CHECK = re.compile(r"""^[^#\n]*\bself_check\(\s*["'](\w+)["']""", re.MULTILINE)


def is_attempt(cells: Sequence[Cell], editions: Sequence[Edition]) -> bool:
    """Go by coded answers and by the questions' text: ids and set-up cells recur elsewhere."""
    text = normal(" ".join(cell.source for cell in cells if not cell.is_code))
    for edition in editions:
        given = [c.source for c in edition.cells if c.role == "given" and not c.is_code]
        if given and 2 * sum(normal(source) in text for source in given) > len(given):
            return True
    names = {name for edition in editions for name in edition.names("check")}
    checked = {name for cell in cells for name in checks(cell)}
    # Two assignments may both ask for a function of one name.
    is_another = len(checked - names) > len(checked & names)
    return not is_another and any(defines(cell, name) for cell in cells for name in names)


def with_checks(cells: Sequence[Cell], edition: Edition) -> list[Cell]:
    """Put a self-check under each answer that has none, before later cells can spoil it."""
    supplied = defaultdict(list)
    for name in edition.names("check"):
        defining = [at for at, cell in enumerate(cells) if defines(cell, name)]
        checking = [at for at, cell in enumerate(cells) if name in checks(cell)]
        places = {at for at in defining[-1:] if at > max(checking, default=-1)}
        if not checking:
            places.update([at for at in defining if name + ANSWER_SUFFIX in cells[at].names][-1:])
        for at in places:
            supplied[at].append(Cell(True, f'self_check("{name}")', is_supplied=True))
    return [new for at, cell in enumerate(cells) for new in (cell, *supplied[at])]


def spare(cells: Sequence[Cell], edition: Edition) -> list[str]:
    """List the assignment's own code cells that she has deleted or changed."""
    hers = [f" {normal(cell.source)} " for cell in cells if cell.is_code]
    given = (c for c in edition.cells if c.role == "given" and c.is_code and c.name not in ADDED)
    return [c.source for c in given if not any(f" {normal(c.source)} " in code for code in hers)]


def checks(cell: Cell) -> list[str]:
    return _CHECK.findall(cell.source) if cell.is_code and "self_check" in cell.source else []


def defines(cell: Cell, name: str) -> bool:
    if not (cell.is_code and name in cell.source):
        return False
    name = re.escape(name)
    forms = rf"^[ \t]*def\s+{name}\s*\(|^{name}\s*=(?!=)|^from\s+\S+\s+import\b.*\b{name}\b"
    return bool(re.search(forms, cell.source, re.MULTILINE))
