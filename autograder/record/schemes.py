"""A written question's mark scheme, as lines with points that a marker ticks."""

import itertools
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from autograder.edition import Item
from autograder.record.events import SchemeLine
from autograder.record.history import History

_POINTS = r"(?P<points>[-−+]?\d+(?:[.,]\d+)?) *(?:points?|pts?|marks?)\b"
_FORMS = (
    re.compile(rf"(?is)[(\[*]*{_POINTS}[)\]*]* *[-–:.,]?\** *(?P<text>.+)"),
    re.compile(rf"(?is)(?P<text>.+?) *[(\[]{_POINTS}[)\]]\.?"),
)
_BULLET = r"(?:[-*+]|\d+[.)]) +"
# A line keeps its marks if it is this much like the old one: in the same place, and anywhere.
_REWORDED, _MOVED = 0.6, 0.9


@dataclass(frozen=True)
class Scheme:
    lines: list[tuple[str, float]]
    notes: str  # the rest of its text


def read(text: str) -> Scheme:
    lines, notes = [], []
    for part in filter(
        str.strip,
        re.split(rf"(?im)\n\s*\n|^(?={_BULLET}|{_POINTS.replace('P<points>', ':')})", text),
    ):
        bare = " ".join(re.sub(rf"^{_BULLET}", "", part.strip()).split())
        if found := next(filter(None, (form.fullmatch(bare) for form in _FORMS)), None):
            points = float(found["points"].replace(",", ".").replace("−", "-"))
            lines.append((found["text"], points))
        else:
            notes.append(part.strip())
    return Scheme(lines, "\n\n".join(notes))


def note(history: History, schemes: Mapping[str, Scheme]) -> None:
    """Follow what has changed in the notebook's schemes. Edits on the page stand until it does."""
    for item in (item for item in history.edition.items if item.is_written):
        known = list(history.lines.get(item.name, {}).values())
        before = [x.written for x in sorted(known, key=lambda x: x.place) if x.written]
        if (written := schemes[item.name].lines) != before:
            history.add(*_changes(item, written, known))


def _changes(
    item: Item, written: list[tuple[str, float]], known: list[SchemeLine]
) -> Iterator[SchemeLine]:
    matched = _matches([text for text, _ in written], known)
    for at, (text, points) in enumerate(written):
        new = SchemeLine(
            item.name, uuid.uuid4().hex[:8], text, points, item.maximum, (text, points), at
        )
        if old := matched.get(at):
            new = replace(new, id=old.id)
        # What was edited on the page stands, unless that part of the line is what has changed.
        if old and old.written and old.written[0] == text:
            new = replace(new, text=old.text, is_listed=old.is_listed)
        if old and old.written and old.written[1] == points:
            new = replace(new, points=old.points)
        yield new
    for line in known:
        if line.written and line not in matched.values():
            yield replace(line, written=None, is_listed=False, marker="")


def _matches(texts: list[str], known: list[SchemeLine]) -> dict[int, SchemeLine]:
    def likeness(pair: tuple[int, SchemeLine]) -> float:
        at, line = pair
        ratio = SequenceMatcher(None, texts[at], (line.written or [line.text])[0], False).ratio()
        return ratio * (ratio >= (_REWORDED if line.written and line.place == at else _MOVED))

    matched: dict[int, SchemeLine] = {}
    pairs = filter(likeness, itertools.product(range(len(texts)), known))
    for at, line in sorted(pairs, key=likeness, reverse=True):
        if line not in matched.values():
            matched.setdefault(at, line)
    return matched
