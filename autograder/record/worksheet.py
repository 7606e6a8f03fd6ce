"""Enter the times of Moodle's hand-ins, which only its grading worksheet has."""

from collections.abc import Mapping
from dataclasses import replace

from autograder.record import counting
from autograder.record.history import History
from autograder.roster.times import Submitted

_TOO_OLD = Submitted(None, True, "The worksheet is older than this file, and has no time for it.")


def add_times(
    history: History, worksheet: Mapping[str, Submitted], members: Mapping[str, str]
) -> list[str]:
    """Return the students whose file is older than the sheet. `members` numbers those in groups."""
    new, behind = {}, []
    for student, placements in list(history.placed.items()):
        counted = counting.hand_in(history, placements)
        if not counted or (sent := counted.sent).sender.system != "Moodle":
            continue
        number = members.get(student, "") if sent.sender.is_group else sent.sender.ids["Moodle"]
        if (said := worksheet.get(number)) is None:
            continue
        earlier = [r.time for r in history.hand_ins(student) if r.time and r.digest != sent.digest]
        if said.time and sent.time:
            behind += [student] * (said.time > sent.time)
        elif said.time and any(time >= said.time for time in earlier):
            said = _TOO_OLD
        elif sent.time:
            continue
        updated = replace(sent, time=sent.time or said.time, late=said.late, status=said.note)
        if updated != sent:
            new[sent.id] = updated
    history.add(*new.values())
    return behind
