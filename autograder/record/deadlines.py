"""An assignment's settings in course.toml: above all its due dates and the late policy."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.course import SETTINGS_FILE, Assignment
from autograder.errors import CourseError

_OF_AN_ASSIGNMENT = {"due", "extensions", "handed_in", "waived", "excused", "weight", "show_rubric"}


@dataclass(frozen=True)
class Lateness:
    handed_in: datetime | None = None  # on the course's clock
    days: int = 0
    percent: float = 0  # of the assignment's maximum
    note: str = ""
    is_unknown: bool = False  # late, by an amount that only the instructor can give


@dataclass(frozen=True)
class Deadline:
    zone: ZoneInfo | None
    due: datetime | None
    extensions: dict[str, datetime]
    handed_in: dict[str, datetime]
    waived: list[str]
    excused: list[str]
    percent_per_day: float
    grace_minutes: float
    weight: float
    show_rubric: bool

    @classmethod
    def of(cls, assignment: Assignment) -> Self:
        course = assignment.course
        top = _table(course.settings, "", {"format", "secret", "timezone", "late", "assignments"})
        late = _table(top.get("late", {}), "late", {"percent_per_day", "grace_minutes"})
        every = _table(top.get("assignments", {}), "assignments", course.assignment_names())
        where = f"assignments.{assignment.name}"
        own = _table(every.get(assignment.name, {}), where, _OF_AN_ASSIGNMENT)
        zone = _zone(top.get("timezone"))

        def moments(key: str) -> dict[str, datetime]:
            values = _table(own.get(key, {}), f"{where}.{key}")
            return {who: _moment(at, f"{where}.{key}.{who}", zone) for who, at in values.items()}

        return cls(
            zone,
            _moment(own["due"], f"{where}.due", zone) if "due" in own else None,
            moments("extensions"),
            moments("handed_in"),
            _ids(own, "waived"),
            _ids(own, "excused"),
            _amount(late, "percent_per_day"),
            _amount(late, "grace_minutes"),
            _amount({"weight": 1} | own, "weight"),
            _switch(own, "show_rubric"),
        )

    def lateness(self, student: str, moment: datetime | None, said_late: bool) -> Lateness:
        # An extension never brings the due date forward.
        due = max(
            filter(None, [self.extensions.get(student), self.due]), key=_instant, default=None
        )
        if moment and (self.zone or due):
            moment = _on_clock(moment, self.zone)
        if student in self.waived:
            return Lateness(moment, note="Any late penalty is waived.")
        if moment is None:
            is_unknown = said_late and bool(due and self.percent_per_day)
            return Lateness(
                note="It may be late, and has no time." * said_late, is_unknown=is_unknown
            )
        if due is None or _instant(moment) <= _instant(due) + timedelta(minutes=self.grace_minutes):
            return Lateness(moment)
        # Days are counted on the wall clock, so that a change of the clocks costs nobody one.
        days = max(1, math.ceil((moment - due) / timedelta(days=1)))
        note = f"Late by {days} day{'s' * (days > 1)}: it was due at {due:%Y-%m-%d %H:%M}."
        return Lateness(moment, days, min(100, days * self.percent_per_day), note)

    def strangers(self, students: Collection[str]) -> list[str]:
        """List the ids in the settings that are no student's, as a mistyped extension's is."""
        named = {*self.extensions, *self.handed_in, *self.waived, *self.excused}
        return sorted(named - set(students))


def _instant(moment: datetime) -> datetime:
    """Python compares two times of one zone by the wall clock, which repeats an hour in autumn."""
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _ids(table: dict[str, Any], key: str) -> list[str]:
    if not isinstance(found := table.get(key, []), list):
        raise CourseError(f'In {SETTINGS_FILE}, write {key} as a list of ids, such as ["aquill"].')
    return list(map(str, found))


def _table(value: Any, where: str, known: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise CourseError(f"In {SETTINGS_FILE}, {where} must be a table, written [{where}].")
    for key in value:
        if known is not None and key not in known:
            raise CourseError(
                f"{SETTINGS_FILE} has {key!r} {f'under [{where}]' if where else 'at its top'}, "
                f"where it can have only {', '.join(sorted(known))}."
            )
    return value


def _zone(name: Any) -> ZoneInfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise CourseError(
            f'In {SETTINGS_FILE}, {name!r} is not a time zone such as "Europe/Amsterdam".'
        ) from None


def _moment(value: Any, where: str, zone: ZoneInfo | None) -> datetime:
    if isinstance(value, datetime):
        moment = _on_clock(value, zone)
        if not value.tzinfo and _instant(moment) < _instant(moment.replace(fold=1)):
            raise CourseError(
                f"In {SETTINGS_FILE}, {where} comes twice, as the clocks go back. Write "
                f"{moment} or {moment.replace(fold=1)}."
            )
        return moment
    if isinstance(value, date):
        return datetime.combine(value, time.max, zone)
    raise CourseError(
        f"In {SETTINGS_FILE}, write {where} as 2026-02-03 or 2026-02-03 17:00:00, with no quotes, "
        f"not as {value!r}. An id with a dot or a space does need quotes."
    )


def _on_clock(moment: datetime, zone: ZoneInfo | None) -> datetime:
    if moment.tzinfo is None:
        return moment.replace(tzinfo=zone)
    if zone is None:
        raise CourseError(
            f"The time {moment} has a zone, so the course needs one too. Put a line such as "
            f'timezone = "Europe/Amsterdam" at the top of {SETTINGS_FILE}.'
        )
    return moment.astimezone(zone)


def _switch(table: dict[str, Any], key: str) -> bool:
    if not isinstance(value := table.get(key, False), bool):
        raise CourseError(f"In {SETTINGS_FILE}, {key} must be true or false, not {value!r}.")
    return value


def _amount(late: dict[str, Any], key: str) -> float:
    value = late.get(key, 0)
    if type(value) not in (int, float) or not 0 <= value < 1e6:
        raise CourseError(f"In {SETTINGS_FILE}, {key} must be a number, 0 or more, not {value!r}.")
    return value
