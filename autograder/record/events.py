"""All that can happen to an assignment. These are stored, so fields can only be added."""

from dataclasses import dataclass, field
from datetime import datetime

from autograder.edition import Edition
from autograder.roster.identity import Identity


@dataclass(frozen=True)
class Kept:
    """A file that is kept byte for byte."""

    name: str  # as the student gave it
    digest: str
    copy: str  # in the course folder


@dataclass(frozen=True)
class Receipt:
    """A hand-in came. A later receipt with the same id says more about it."""

    id: str
    sender: Identity
    digest: str  # of all that is graded
    filename: str
    file: Kept | None = None  # the one to grade, unless there is a problem
    beside: list[Kept] = field(default_factory=list)
    others: list[Kept] = field(default_factory=list)
    start_in: str = ""
    problem: str = ""
    is_other_work: bool = False
    notes: list[str] = field(default_factory=list)
    why_unmatched: str = ""
    time: datetime | None = None
    order: int = 0
    modified: float | None = None  # the time of its files
    late: bool = False
    status: str = ""  # from Moodle's worksheet
    return_prefix: str = ""
    by_hand: bool = False  # the instructor brought it, and no download did


@dataclass(frozen=True)
class Placed:
    hand_in: str
    student: str
    by_hand: bool = False


@dataclass(frozen=True)
class Enrolled:
    """Who a student is, by the roster. A later roster cannot give her work to a namesake."""

    student: str
    person: Identity


@dataclass(frozen=True)
class Withdrawn:
    hand_in: str
    student: str


@dataclass(frozen=True)
class Marked:
    """A person marked an answer, or cleared its mark."""

    student: str  # empty from the marking page, which marks for all whose hand-in it is
    question: str
    hand_in: str
    answer: str  # its digest
    maximum: float
    points: float | None
    extra: float
    comment: str
    marker: str
    ticked: list[str] = field(default_factory=list)  # lines of the scheme, whose points it follows
    adjustment: float = 0  # is added to those lines' points
    request: str = ""  # for a regrade, while that is open
    sitting: str = ""  # one opening of the marking page. Empty for a mark from the gradebook
    # The last step of each sitting that the marker had seen on this answer, her own included.
    seen: dict[str, int] = field(default_factory=dict)

    @property
    def step(self) -> int:
        return self.seen.get(self.sitting, 0)

    def has_seen(self, sitting: str, step: int) -> bool:
        return self.seen.get(sitting, 0) >= step


@dataclass(frozen=True)
class SchemeLine:
    """A line of a mark scheme was written or changed. Markers know it as a rubric item."""

    question: str
    id: str
    text: str
    points: float
    maximum: float  # of the question then
    written: tuple[str, float] | None = None  # its text and points in the notebook, if it is there
    place: int = 0  # among the lines there
    is_listed: bool = True  # If not, it still counts for the marks that have it.
    marker: str = ""  # who changed it on the page

    def worth(self, maximum: float) -> float:
        """Return its points as the same share of today's maximum."""
        return self.points * maximum / self.maximum if self.maximum else self.points


@dataclass(frozen=True)
class Scored:
    """A student's points as they were last reported, so that any change can be listed."""

    student: str
    hand_in: str
    points: dict[str, tuple[float | None, float]]  # with the maximum
    percent_late: float
    answers: dict[str, str]
    task: str


@dataclass(frozen=True)
class Dated:
    """A time in course.toml was first seen. It is for this file, and not for a later one."""

    student: str
    time: str
    digest: str


@dataclass(frozen=True)
class Exported:
    column: str
    grades: dict[str, float]


@dataclass(frozen=True)
class TimeLimit:
    seconds: float


Event = (
    Edition
    | Receipt
    | Placed
    | Enrolled
    | Withdrawn
    | Marked
    | SchemeLine
    | Scored
    | Dated
    | Exported
    | TimeLimit
)
