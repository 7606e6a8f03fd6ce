"""Give each sender of files a student id in the course, or several if it is a group."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from autograder.roster.identity import Fits, Identity, are_two, match, spelling

_MAX_ID_BYTES = 120


@dataclass(frozen=True)
class Expected:
    """What the course knows before it sees a download."""

    assignment: str = ""
    questions: Sequence[str] = ()
    roster: Sequence[Identity] = ()
    known: Mapping[str, Identity] = field(default_factory=dict)  # earlier senders, by student
    accept_suggestions: bool = False
    people: Mapping[str, Identity] = field(default_factory=dict)  # as earlier rosters had them


@dataclass(frozen=True)
class Owners:
    """Whose a sender's files are."""

    students: tuple[str, ...] = ()
    why_not: str = ""
    is_group: bool = False


def student_id(label: str) -> str:
    """Make a label fit to be a folder's name, and to stand unescaped in nbgrader's pages."""
    plain = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else "_" for c in label)
    return plain.encode()[:_MAX_ID_BYTES].decode(errors="ignore").strip(" .") or "_"


def identify(senders: Sequence[Identity], expected: Expected) -> list[Owners]:
    earlier = {s.account: who for who, s in expected.known.items() if s.system and not s.is_group}
    found = (_on_roster if expected.roster else _without_roster)(senders, expected)
    # Two accounts in an LMS are two people, even if the roster has only one of that name.
    accounts = defaultdict(set)
    for account, student in earlier.items():
        accounts[account[0], student].add(account)
    names = defaultdict(set)
    for sender, owners in zip(senders, found, strict=True):
        names[sender.account].add(sender.label)
        if sender.system and not owners.is_group and sender.account not in earlier:
            accounts[sender.system, "".join(owners.students)].add(sender.account)

    def settled(sender: Identity, owners: Owners) -> Owners:
        if owners.is_group or not sender.system:
            return owners
        if student := earlier.get(sender.account):
            # Moodle numbers groups and people apart, so one number can mean two senders.
            is_shared = sender.system == "Moodle" and len(names[sender.account]) > 1
            if not is_shared or sender.label == expected.known[student].label:
                return Owners((student,))
        if owners.students and len(accounts[sender.system, owners.students[0]]) > 1:
            return Owners(why_not=f"Another account also fits {owners.students[0]}.")
        return owners

    return list(map(settled, senders, found))


def enrolled(
    roster: Sequence[Identity], known: Mapping[str, Identity], people: Mapping[str, Identity]
) -> dict[str, Identity]:
    """Return the roster by student id. Those graded under another or no roster keep their ids."""
    ids = [student_id(person.label) for person in roster]
    for at, person in enumerate(roster):
        if ids[at] in known and ids[at] in people and are_two(people[ids[at]], person):
            ids[at] = student_id(person.ids.get("email") or f"{person.label}~")
    others = {who: people.get(who, known[who]) for who in sorted(known.keys() - set(ids))}
    claims = defaultdict(list)
    for student, fits in zip(others, match(list(others.values()), roster), strict=True):
        if len(fits.exact) == 1 and ids[fits.exact[0]] not in known:
            claims[fits.exact[0]].append(student)
    return {
        claims[at][0] if len(claims[at]) == 1 else ids[at]: person
        for at, person in enumerate(roster)
    }


def _on_roster(senders: Sequence[Identity], expected: Expected) -> list[Owners]:
    people = enrolled(expected.roster, expected.known, expected.people)
    ids, members = list(people), defaultdict(list)
    for student, person in people.items():
        for group in set(map(spelling, person.groups)):
            members[group].append(student)
    assignment = re.compile(rf"(?<![^\W_]){re.escape(expected.assignment)}(?![^\W_])", re.I)
    bare = [
        s if s.system or s.label in people else replace(s, label=assignment.sub("", s.label))
        for s in senders
    ]

    def owners(sender: Identity, fits: Fits) -> Owners:
        exact, near = ([ids[at] for at in found] for found in (fits.exact, fits.near))
        if sender.is_anonymous or (not sender.system and sender.label in people):
            return Owners((student_id(sender.label),))
        group = members.get(spelling(sender.name or sender.label))
        # Canvas names a group's file after the group, with the id of one member.
        if group and (set(exact) <= set(group) if sender.system == "Canvas" else not exact):
            return Owners(tuple(group), is_group=True)
        if len(exact) == 1:
            return Owners((exact[0],))
        if exact:
            return Owners(why_not=f"It fits {' and '.join(exact)} on the roster.")
        if len(near) == 1 and expected.accept_suggestions:
            return Owners((near[0],))
        if near:
            listed = " or ".join(f"{who} ({people[who].name})" for who in near)
            return Owners(why_not=f"The name is not quite any on the roster. It may be {listed}.")
        return Owners(why_not="It fits nobody on the roster.")

    return list(map(owners, senders, match(bare, list(people.values()))))


def _without_roster(senders: Sequence[Identity], expected: Expected) -> list[Owners]:
    system = max((sender.system for sender in senders), default="")
    taken = {student.casefold(): sender.label for student, sender in expected.known.items()}
    found = []
    for sender in senders:
        student = student_id(sender.label)
        if sender.system != system:
            found.append(Owners(why_not=f"Its name is not one that {system} gives."))
            continue
        # Two labels can make one folder name, all the more on a disk that ignores case.
        while sender.label not in expected.known and (
            taken.setdefault(student.casefold(), sender.label) != sender.label
        ):
            student += "~"
        found.append(Owners((student,)))
    return found
