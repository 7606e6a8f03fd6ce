"""Give each sender of files a student id in the course."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from autograder.roster.identity import Identity, match

_MAX_ID_BYTES = 120


@dataclass(frozen=True)
class Expected:
    """What the course knows before it sees a download."""

    assignment: str = ""
    questions: Sequence[str] = ()
    roster: Sequence[Identity] = ()
    known: Mapping[str, Identity] = field(default_factory=dict)  # earlier senders, by student


def student_id(label: str) -> str:
    """Make a label fit to be a folder's name, and to stand unescaped in formgrader's pages."""
    plain = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else "_" for c in label)
    return plain.encode()[:_MAX_ID_BYTES].decode(errors="ignore").strip(" .") or "_"


def identify(senders: Sequence[Identity], expected: Expected) -> list[tuple[str, str]]:
    """Give each sender a student id, or else the reason why they have none."""
    earlier = {(s.system, s.label): student for student, s in expected.known.items() if s.system}
    found = (_on_roster if expected.roster else _without_roster)(senders, expected)
    found = [
        (earlier[key], "") if (key := (sender.system, sender.label)) in earlier else verdict
        for sender, verdict in zip(senders, found, strict=True)
    ]
    # Two accounts in an LMS are two people, even if the roster has only one of that name.
    accounts = defaultdict(set)
    for (_, label), student in earlier.items():
        accounts[student].add(label)
    for sender, (student, _) in zip(senders, found, strict=True):
        if sender.system and student:
            accounts[student].add(sender.label)
    return [
        ("", f"Another account also fits {student}.")
        if len(accounts[student]) > 1 and s.system and (s.system, s.label) not in earlier
        else (student, why)
        for s, (student, why) in zip(senders, found, strict=True)
    ]


def enrolled(roster: Sequence[Identity], known: Mapping[str, Identity]) -> dict[str, Identity]:
    """Return the roster by student id. Those graded before there was a roster keep their ids."""
    ids = [student_id(person.label) for person in roster]
    others = {student: known[student] for student in sorted(known.keys() - set(ids))}
    claims = defaultdict(list)
    for student, fits in zip(others, match(list(others.values()), roster), strict=True):
        if len(fits) == 1 and ids[fits[0]] not in known:
            claims[fits[0]].append(student)
    return {
        claims[at][0] if len(claims[at]) == 1 else ids[at]: person
        for at, person in enumerate(roster)
    }


def _on_roster(senders: Sequence[Identity], expected: Expected) -> list[tuple[str, str]]:
    people = enrolled(expected.roster, expected.known)
    ids = list(people)
    assignment = re.compile(rf"(?<![^\W_]){re.escape(expected.assignment)}(?![^\W_])", re.I)
    bare = [
        s if s.system or s.label in people else replace(s, label=assignment.sub("", s.label))
        for s in senders
    ]
    found = []
    for sender, fits in zip(senders, match(bare, list(people.values())), strict=True):
        if not sender.system and sender.label in people:
            found.append((sender.label, ""))
        elif len(fits) == 1:
            found.append((ids[fits[0]], ""))
        elif fits:
            found.append(("", f"It fits {' and '.join(ids[at] for at in fits)} on the roster."))
        else:
            found.append(("", "It fits nobody on the roster."))
    return found


def _without_roster(senders: Sequence[Identity], expected: Expected) -> list[tuple[str, str]]:
    system = max(sender.system for sender in senders)
    taken = {student.casefold(): sender.label for student, sender in expected.known.items()}
    found = []
    for sender in senders:
        student = student_id(sender.label)
        if sender.system != system:
            found.append(("", f"Its name is not one that {system} gives."))
            continue
        # Two labels can make one folder name, all the more on a disk that ignores case.
        while sender.label not in expected.known and (
            taken.setdefault(student.casefold(), sender.label) != sender.label
        ):
            student += "~"
        found.append((student, ""))
    return found
