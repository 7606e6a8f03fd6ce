"""Tell what a table's columns hold: by English headings, or by the shape that an LMS gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from autograder.roster.identity import words

# Headings, without case, spaces or punctuation. Of two in one table the earlier here counts.
_HEADINGS = {
    "username": "username sisloginid loginid login netid user",
    "number": "studentid studentnumber studentno sisuserid orgdefinedid idnumber id userid",
    "email": "email emailaddress studentemail mail",
    "name": "fullname name studentname student",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
    "Canvas": "canvasid canvasuserid",
    "Moodle": "identifier",
    "lms": "lmsid",
}
_GROUPS = ("group", "groups", "groupname", "team", "teamname")
_PARTICIPANT = re.compile(r"(\D{4,}|[^\x00-\x7f]+ ?)\d+")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_TIME = re.compile(r"-|(?=.{8,80}$).*\d[:.h時时] ?\d\d.*|.*\d{4}.*\d[:.h時时] ?\d\d.*")

Body = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Worksheet:
    """The columns of Moodle's offline grading worksheet."""

    grade: int | None = None
    maximum: int | None = None
    status: int | None = None
    submitted: int | None = None
    graded: int | None = None


@dataclass(frozen=True)
class Layout:
    identity: dict[str, int]  # the columns that say who a row is about
    about_who: list[int]  # those, and any second one of a kind
    groups: list[int] = field(default_factory=list)
    worksheet: Worksheet | None = None


def find(header: Sequence[str], body: Body) -> Layout:
    headings = ["".join(words(cell)) for cell in header]
    # In Canvas's sheet "ID" is Canvas's own number. Its other headings give it away.
    is_canvas = any(re.search(r"^SIS | \(\d+\)$", " ".join(cell.split())) for cell in header)
    if is_canvas and "id" in headings and {"student", "lastname"} & set(headings):
        headings[headings.index("id")] = "canvasid"
    found = {
        kind: [headings.index(heading) for heading in known.split() if heading in headings]
        for kind, known in _HEADINGS.items()
    }
    identity = {kind: places[0] for kind, places in found.items() if places}
    about_who = [at for places in found.values() for at in places]
    layout = Layout(
        identity, about_who, [at for at, heading in enumerate(headings) if heading in _GROUPS]
    )
    if "username" not in identity and any(re.search(r"\] *\|\d+$", cell) for cell in header[3:]):
        # Blackboard starts its sheet with the same three columns in every language.
        return Layout({"last": 0, "first": 1, "username": 2}, [0, 1, 2], layout.groups)
    return _moodle(layout, header, headings, body) or layout


def _moodle(
    layout: Layout, header: Sequence[str], headings: list[str], body: Body
) -> Layout | None:
    """Each heading may be translated, but the first column is a word and a number."""
    rows = [[*row, *[""] * len(header)] for row in body if any(row[1:]) and row != header]
    columns = [[row[at].strip() for row in rows] for at in range(len(header))]
    if "Moodle" in layout.identity:
        named = "grade", "maximumgrade", "status", "lastmodifiedsubmission", "lastmodifiedgrade"
        places = [headings.index(name) if name in headings else None for name in named]
        if places[0] is not None:
            return replace(layout, worksheet=Worksheet(*places))
    cells = {re.sub(r"\d+$", "0", cell) for cell in (columns[0] if columns else ())}
    if (
        len(cells) != 1
        or not _PARTICIPANT.fullmatch(min(cells))
        or _PARTICIPANT.fullmatch(header[0])
    ):
        return None
    constant = [at for at, c in enumerate(columns) if len(set(c)) == 1 and _NUMBER.fullmatch(c[0])]
    if not constant or (maximum := constant[-1]) < 3 or layout.identity.get("username") == 0:
        return None
    times = [
        at for at in range(maximum + 1, len(columns)) if all(map(_TIME.fullmatch, columns[at]))
    ]
    if not (times or re.search(r"[.,]\d\d$", columns[maximum][0])):
        return None
    between = range(1, maximum - 1)
    identity = {"Moodle": 0}
    for at in [at for at in between if any("@" in cell for cell in columns[at])][:1]:
        identity["email"] = at
    # Blind marking leaves out the names.
    if len(between) > 1 and 2 * len(set(columns[1])) > len(rows):
        identity["name"] = 1
    others = [at for at in between if at not in identity.values()]
    texts = [at for at in others if all(map(words, columns[at])) and not columns[at][0].isdigit()]
    first, last = (times[0], times[-1]) if times else (None, None)
    sheet = Worksheet(maximum - 1, maximum, min(texts, default=None), first, last)
    return Layout(identity, list(identity.values()), others, sheet)
