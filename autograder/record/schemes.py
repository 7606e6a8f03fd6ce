"""A written question's mark scheme, as lines with points that a marker ticks."""

import difflib
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from autograder.record.events import SchemeLine
from autograder.record.history import History

_POINTS = r"(?P<points>[-−+]?\d+(?:[.,]\d+)?) *(?:points?|pts?|marks?)\b"
_FORMS = (
    re.compile(rf"(?is)[(\[*]*{_POINTS}[)\]*]* *[-–:.,]?\** *(?P<text>.+)"),
    re.compile(rf"(?is)(?P<text>.+?) *[(\[]{_POINTS}[)\]]\.?"),
)
_BULLET = r"(?:[-*+]|\d+[.)]) +"
# A reworded line keeps its marks if it is at least this much like the old one.
_ALIKE = 0.6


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
        known = history.lines.get(item.name, {})
        written = schemes[item.name].lines
        if sorted(written) != sorted(line.written for line in known.values() if line.written):
            history.add(*_changes(item.name, item.maximum, written, list(known.values())))


def _changes(
    question: str, maximum: float, written: list[tuple[str, float]], known: list[SchemeLine]
) -> Iterator[SchemeLine]:
    pairs = sorted(
        (
            (
                -difflib.SequenceMatcher(
                    None, text, (line.written or [line.text])[0], False
                ).ratio(),
                at,
                n,
            )
            for at, (text, _) in enumerate(written)
            for n, line in enumerate(known)
        ),
    )
    matched: dict[int, int] = {}
    for unlike, at, number in pairs:
        if -unlike >= _ALIKE and at not in matched and number not in matched.values():
            matched[at] = number
    for at, (text, points) in enumerate(written):
        old = known[matched[at]] if at in matched else None
        if old and old.written == (text, points):
            # Its points stay as the author sees them, also if the question's have changed.
            yield replace(old, maximum=maximum, marker="")
        else:
            id = old.id if old else uuid.uuid4().hex[:8]
            yield SchemeLine(question, id, text, points, maximum, (text, points))
    for number, line in enumerate(known):
        if line.written and number not in matched.values():
            yield replace(line, written=None, is_listed=False, marker="")
