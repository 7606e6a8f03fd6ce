"""Decide who is who, from ids and names. Where two people fit, neither is chosen."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

# These systems put a number of their own in file names. It means nothing outside them.
NUMBERED_SYSTEMS = ("Canvas", "Moodle", "Brightspace")
# Moodle's number changes with the assignment, and a column called "id" can hold anything.
_CHANGEABLE = ("Moodle", "number")
_FILLER = re.compile(r"(assignment|homework|hw|final|copy|of|submission|late|new|v|a)?\d{0,2}")


@dataclass(frozen=True)
class Identity:
    """A person, as a roster's row or a file's name describes them."""

    label: str  # their id in the course, unless the roster has a better one
    name: str = ""
    ids: dict[str, str] = field(default_factory=dict)  # username, number, email, or a system
    system: str = ""  # the LMS whose download said so


def words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def match(senders: Sequence[Identity], people: Sequence[Identity]) -> list[list[int]]:
    """For each sender, list the positions of the people who fit."""
    by_id, by_name, by_text = defaultdict(set), defaultdict(set), defaultdict(set)
    for position, person in enumerate(people):
        for key in _id_keys(person):
            by_id[key].add(position)
        for name in _name_keys(person.name):
            by_name[name].add(position)
        for text in _text_keys(person):
            by_text[text].add(position)
    shared = {kind for s in senders for kind in s.ids if _key(kind, s.ids[kind]) in by_id}

    def fitting(sender: Identity) -> set[int]:
        for kind, value in sender.ids.items():
            if found := by_id.get(_key(kind, value)):
                # Two lists can each have an "id" of their own making.
                return {at for at in found if kind != "number" or _may_be(sender, people[at])}
        if not sender.ids:
            return by_id.get(_key("", sender.label)) or _named_in(sender.label, by_text)
        named = by_name.get("".join(words(sender.name)), set())
        return {at for at in named if not _differ(sender, people[at], shared)}

    return [sorted(fitting(sender)) for sender in senders]


def _key(kind: str, value: str) -> tuple[str, str]:
    # A spreadsheet drops the zeros from the front of a number.
    plain = value.lstrip("0") if value.isdigit() else value.casefold()
    return (kind if kind in NUMBERED_SYSTEMS else "", plain)


def _id_keys(person: Identity) -> Iterator[tuple[str, str]]:
    yield from (_key(kind, value) for kind, value in person.ids.items())
    if "email" in person.ids and "username" not in person.ids:
        yield _key("", person.ids["email"].partition("@")[0])


def _name_keys(name: str) -> set[str]:
    """Spell a name with each of its words first, which covers either order of its two parts."""
    parts = words(name)
    return {"".join(parts[at:] + parts[:at]) for at in range(len(parts))}


def _handles(person: Identity) -> Iterable[str]:
    return [value for kind, value in _id_keys(person) if not kind] + list(person.ids.values())


def _text_keys(person: Identity) -> set[str]:
    return _name_keys(person.name) | {"".join(words(handle)) for handle in _handles(person)}


def _may_be(sender: Identity, person: Identity) -> bool:
    first, second = set(words(sender.name)), set(words(person.name))
    return first <= second or second <= first


def _differ(sender: Identity, person: Identity, shared: set[str]) -> bool:
    """Whether an id shows that these two are only namesakes."""
    kinds = sender.ids.keys() & person.ids.keys()
    return any(kind in shared or kind not in _CHANGEABLE for kind in kinds)


def _named_in(label: str, by_text: dict[str, set[int]]) -> set[int]:
    """Find who a file's name mentions. One person fits only if they explain all of it."""
    parts = words(label)
    if whole := by_text.get("".join(parts)):
        return whole
    runs = [(a, b) for b in range(len(parts) + 1) for a in range(b)]
    texts = {(a, b): "".join(parts[a:b]) for a, b in runs}
    # A short number, as in "a1 (2)", counts attempts even if it is also somebody's id.
    mentions = [
        (a, b, at)
        for (a, b), text in texts.items()
        if not _FILLER.fullmatch(text)
        for at in by_text.get(text, ())
    ]
    found = {at for _, _, at in mentions}
    explained = {place for a, b, _ in mentions for place in range(a, b)}
    rest = [word for place, word in enumerate(parts) if place not in explained]
    return found if len(found) > 1 or all(map(_FILLER.fullmatch, rest)) else set()
