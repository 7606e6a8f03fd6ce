"""Read the times that an LMS gives, in any language, and never guess at day and month."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from autograder.roster.tables import Table

_UNSURE_DATE = re.compile(r"\b(\d\d?)[/.-](\d\d?)[/.-]\d\d")


@dataclass(frozen=True)
class Submitted:
    """What Moodle's worksheet says of one participant's hand-in."""

    time: datetime | None
    late: bool  # or it may be, and the time cannot be read
    note: str


def read_time(text: str) -> datetime | None:
    if not re.search(r"\d[:.h] ?\d\d", text):
        return None
    if (
        (date := _UNSURE_DATE.search(text))
        and date[1] != date[2]
        and max(map(int, date.groups())) < 13
    ):
        return None
    import dateparser

    text = re.sub(r"(\d{4},? (?:klo |kl\. )?\d\d?)[.h](\d\d)", r"\1:\2", text)
    # The weekday stays, since it tells apart languages that give one name to two months.
    moment = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return moment.replace(tzinfo=None) if moment else None


def submissions(table: Table) -> dict[str, Submitted]:
    """Return what a worksheet says, by participant number. Any other table says nothing."""
    if (sheet := table.layout.worksheet) is None:
        return {}
    rows = {person.ids["Moodle"]: row for row, person in table.people() if "Moodle" in person.ids}
    rows = {number: row for number, row in rows.items() if row.cell(sheet.submitted) != "-"}
    states = {number: row.cell(sheet.status).partition(" - ")[0] for number, row in rows.items()}
    usual = max(Counter(states.values()).items(), key=lambda item: item[1], default=("", 0))[0]
    found = {}
    for number, row in rows.items():
        text, status = row.cell(sheet.submitted), row.cell(sheet.status)
        time = read_time(text)
        is_odd = status.startswith("Draft") or (
            states[number] != usual and "Submitted" not in status
        )
        notes = [f"Moodle gives its status as “{status}”."] * is_odd
        notes += [f"Moodle's time for it, “{text}”, cannot be read for sure."] * bool(
            text and not time
        )
        late = not time and bool(text or re.search(r"\blate\b", status))
        found[number] = Submitted(time, late, " ".join(notes))
    return found
