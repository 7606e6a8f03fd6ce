"""Decide who is who, from ids and names. A match is exact, or it is only a suggestion."""

import itertools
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
    groups: list[str] = field(default_factory=list)  # on the roster
    stand_in: str = ""  # Moodle's word for a participant, which is her name in blind marking
    is_group: bool = False  # a sender that stands for several students

    @property
    def account(self) -> tuple[str, str]:
        """What stays the same when a name changes."""
        number = "" if self.is_group else self.ids.get(self.system, "")
        return self.system, number or self.label

    @property
    def is_anonymous(self) -> bool:
        return self.ids.get("Canvas", "").startswith("anon_")


@dataclass(frozen=True)
class Fits:
    """Positions in a list of people."""

    exact: list[int]
    near: list[int] = field(default_factory=list)  # but for accents or the order of the words


def words(text: str) -> list[str]:
    """Split into words without case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def spelling(text: str) -> str:
    """Leave out case, spaces and punctuation, which systems change, and keep the accents."""
    letters = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in letters if unicodedata.category(c)[0] in "LMN")


def match(senders: Sequence[Identity], people: Sequence[Identity]) -> list[Fits]:
    index = _Index(people)
    shared = {kind for s in senders for kind in s.ids if _key(kind, s.ids[kind]) in index.by_id}
    return [index.fits(sender, shared) for sender in senders]


def shares_a_name(sender: Identity, person: Identity) -> bool:
    """Whether any part of the name agrees, as it does after most changes of name."""
    sent = "".join(words(sender.name))
    parts = [part for part in words(person.name) if len(part) > 1 or not part.isascii()]
    return not (sent and parts) or any(part in sent for part in parts)


def are_two(first: Identity, second: Identity) -> bool:
    """Whether rows of two rosters, which have one label, are plainly different people."""
    kinds = first.ids.keys() & second.ids.keys() - {"Moodle"}
    agreeing = {k for k in kinds if _key(k, first.ids[k]) == _key(k, second.ids[k])}
    if agreeing == {"number"}:
        return not shares_a_name(first, second)
    return bool(kinds and not agreeing) and sorted(words(first.name)) != sorted(words(second.name))


class _Index:
    def __init__(self, people: Sequence[Identity]) -> None:
        self._people = people
        self.by_id: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._by_handle: dict[str, set[int]] = defaultdict(set)
        for at, person in enumerate(people):
            for key in _id_keys(person):
                self.by_id[key].add(at)
            for name in _turned(words(person.name)):
                self._by_name[name].add(at)
            for handle in _handles(person):
                self._by_handle[" ".join(words(handle))].add(at)

    def fits(self, sender: Identity, shared: set[str]) -> Fits:
        for kind, value in sender.ids.items():
            if found := self.by_id.get(_key(kind, value)):
                sure = {at for at in found if _is_borne_out(kind, sender, self._people[at])}
                near = {at for at in found - sure if shares_a_name(sender, self._people[at])}
                return Fits(sorted(sure), sorted(near))
        if not sender.ids:
            found = self.by_id.get(_key("", sender.label))
            return Fits(sorted(found)) if found else self._named_in(sender.label)
        named = self._by_name.get("".join(words(sender.name)), set())
        named = {at for at in named if not _differ(sender, self._people[at], shared)}
        sure = {at for at in named if _is_called(self._people[at], sender.name, sender.system)}
        return Fits(sorted(sure), sorted(named - sure))

    def _named_in(self, label: str) -> Fits:
        """Find who a file's name mentions. One person fits only if they explain all of it."""
        typed = [part for part in re.split(r"[\s_.,()\[\]+&'’-]+", label) if words(part)]
        sure, near, explained = set(), set(), set()
        for a, b in itertools.combinations(range(len(typed) + 1), 2):
            text = " ".join(typed[a:b])
            # A short number, as in "a1 (2)", counts attempts even if it is also somebody's id.
            if _FILLER.fullmatch("".join(words(text))):
                continue
            by_handle = self._by_handle.get(" ".join(words(text)), set())
            by_name = self._by_name.get("".join(words(text)), set())
            sure |= by_handle | {at for at in by_name if _is_called(self._people[at], text)}
            near |= by_name
            explained |= set(range(a, b)) if by_handle or by_name else set()
        rest = [
            word for at, part in enumerate(typed) if at not in explained for word in words(part)
        ]
        if len(sure) > 1 or all(map(_FILLER.fullmatch, rest)):
            return Fits(sorted(sure), sorted(near - sure))
        return Fits([])


def _key(kind: str, value: str) -> tuple[str, str]:
    # A spreadsheet drops the zeros from the front of a number.
    plain = value.lstrip("0") if value.isdigit() else value.casefold()
    return (kind if kind in NUMBERED_SYSTEMS else "", plain)


def _id_keys(person: Identity) -> Iterator[tuple[str, str]]:
    yield from (_key(kind, value) for kind, value in person.ids.items())
    if "email" in person.ids and "username" not in person.ids:
        yield _key("", person.ids["email"].partition("@")[0])


def _handles(person: Identity) -> Iterable[str]:
    return [value for kind, value in _id_keys(person) if not kind] + list(person.ids.values())


def _turned(parts: list[str], start: int = 0) -> set[str]:
    """Spell a name with each of its words first, which covers either order of its two parts."""
    return {"".join(parts[at:] + parts[:at]) for at in range(start, len(parts))}


def _is_called(person: Identity, name: str, system: str = "") -> bool:
    """The given name comes first, except before a comma and in Canvas's file names."""
    if system != "Canvas":
        return _given_first(name) == _given_first(person.name)
    parts = list(map(spelling, person.name.split()))
    is_sorted = "," in person.name or len(parts) == 1
    return spelling(name) in ({spelling(person.name)} if is_sorted else _turned(parts, 1))


def _given_first(name: str) -> str:
    # In "Bo Marsh, Jr" the comma does not turn the name round.
    family, _, given = re.sub(r"(?i),\s*(jr|sr|i{2,3}|iv)\b", r" \1", name).rpartition(",")
    return spelling(given + family)


def _is_borne_out(kind: str, sender: Identity, person: Identity) -> bool:
    """Two lists can each have an "id" of their own making, and Moodle numbers its groups too."""
    first, second = set(words(sender.name)), set(words(person.name))
    is_blind = bool(person.stand_in) and spelling(sender.name) == spelling(person.stand_in)
    is_alike = first <= second or second <= first or spelling(sender.name) == spelling(person.name)
    return kind not in _CHANGEABLE or is_blind or is_alike


def _differ(sender: Identity, person: Identity, shared: set[str]) -> bool:
    """Whether an id shows that these two are only namesakes."""
    kinds = sender.ids.keys() & person.ids.keys()
    return any(kind in shared or kind not in _CHANGEABLE for kind in kinds)
