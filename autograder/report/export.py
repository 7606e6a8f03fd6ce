"""Write the final grades and the feedback to return, or refuse and say what is in the way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course import SETTINGS_FILE, Assignment
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.record.deadlines import Deadline
from autograder.record.events import Exported
from autograder.record.history import History
from autograder.record.standings import Standing, rounded
from autograder.report import lms_sheet, overview, returning, sheet
from autograder.roster import tables
from autograder.roster.identity import Identity


@dataclass(frozen=True)
class Request:
    sheet: Path | None = None
    column: str | None = None
    out_of: float | None = None
    missing_as_zero: bool = False
    partial: bool = False
    overwrite: bool = False


@dataclass
class Export:
    path: Path
    grades: dict[str, float]
    obstacles: dict[str, str]  # what holds up the export, by student
    left: dict[str, str] = field(default_factory=dict)  # cells that stay as they are
    replaced: dict[str, str] = field(default_factory=dict)
    column: str = ""
    feedback: Path = Path()
    remarks: list[str] = field(default_factory=list)


def export(history: History, everyone: Sequence[Standing], request: Request) -> Export:
    assignment, maximum = history.assignment, history.edition.maximum
    students = [one for one in everyone if one.status != "unmatched"]
    if not any(one.counted for one in students):
        raise CourseError(f"Nothing has been graded for {assignment.name} yet.")
    out_of, held = request.out_of or maximum, obstacles(assignment, everyone)
    grades = shares(everyone, held, request.missing_as_zero)
    grades = {student: rounded(share * out_of) for student, share in grades.items()}
    done = Export(assignment.exports / f"{assignment.name}-grades.csv", grades, held)
    if request.sheet is None:
        content = sheet.final_csv(students, grades, out_of).encode()
    else:
        content = _fill(history, tables.read(request.sheet), request, students, done)
    done.remarks = [f"{who}: {why}" for who, why in done.obstacles.items()]
    if done.obstacles and not request.partial:
        advice = "Put these right, or add --partial to export the rest."
        raise CourseError("\n  ".join([f"Nothing was exported. {advice}", *done.remarks]))
    if done.column:
        history.add(Exported(done.column, done.grades))
    write_atomically(done.path, content)
    returned = [s for s in students if s.total is not None or s.status == "unreadable"]
    done.feedback, by_hand = returning.pack(
        assignment, [s for s in returned if s.student not in held]
    )
    done.remarks += [*_remarks(everyone, done), *overview.cautions(assignment, everyone)]
    if by_hand:
        done.remarks.append(
            f"The LMS cannot take the feedback for {', '.join(by_hand)} from the zip, where it "
            "lies in a folder of that name. Send it yourself."
        )
    return done


def obstacles(assignment: Assignment, everyone: Sequence[Standing]) -> dict[str, str]:
    counting = [one for one in everyone if not one.is_excused]
    found = {one.student: " ".join(one.faults) for one in counting if one.faults}
    found |= {one.student: one.result.cause for one in counting if one.status == "waiting"}
    if strangers := Deadline.of(assignment).strangers([one.student for one in everyone]):
        why = (
            f"Is late, and {SETTINGS_FILE} names {', '.join(strangers)}, which is no student's id."
        )
        found |= {one.student: why for one in counting if one.penalty}
    return found


def shares(
    everyone: Sequence[Standing], held: dict[str, str], missing_as_zero: bool
) -> dict[str, float]:
    """Return each final grade as a share of the maximum."""
    ready = [one for one in everyone if not (one.is_excused or one.student in held)]
    found = {one.student: one.total / (one.maximum or 1) for one in ready if one.total is not None}
    missing = [one.student for one in ready if one.status == "missing"]
    if missing_as_zero and missing:
        _check_nobody_is_hidden(everyone)
        found |= dict.fromkeys(missing, 0)
    return found


def _check_nobody_is_hidden(everyone: Sequence[Standing]) -> None:
    if strays := [one.student for one in everyone if one.status == "unmatched"]:
        raise CourseError(
            "A student who seems to be missing may have sent one of the unmatched files: "
            f"{', '.join(strays)}. Place or delete those before you use --missing-as-zero."
        )
    if groups := [one.student for one in everyone if one.may_be_a_groups]:
        raise CourseError(
            f"The files of {', '.join(groups)} came under another name, perhaps a group's, whose "
            "other members would seem to be missing. Before you use --missing-as-zero, grade with "
            "a roster that has a column Group, or the name that Canvas now uses."
        )


def _fill(
    history: History, table: tables.Table, request: Request, students: list[Standing], done: Export
) -> bytes:
    name = history.assignment.name
    senders = history.senders()
    if all(sender.is_anonymous for sender in senders.values()):
        raise CourseError(
            "These hand-ins are anonymous, so no sheet can be filled. Export without --sheet, or "
            "grade the download again once Canvas shows the names. The marks follow the files."
        )
    _check_it_is_this_assignments(table, senders.values(), name)
    column, is_guess = lms_sheet.find_column(table, request.column, name)
    done.column = table.header.cell(column)
    suffix = ".csv" if table.path.suffix.lower() == ".xlsx" else table.path.suffix
    done.path = done.path.with_name(f"filled-{table.path.stem}{suffix}")
    stated, out_of = (
        lms_sheet.stated_maximum(table, column),
        request.out_of or history.edition.maximum,
    )
    if stated and stated != out_of:
        raise CourseError(
            f"In {table.path} “{done.column}” is out of {stated:g}, and these grades are out of "
            f"{out_of:g}. Add --out-of {stated:g} to scale them, or change it in the LMS."
        )
    rows, reasons = lms_sheet.place(
        table, [s for s in students if s.counted or s.student in done.grades]
    )
    done.obstacles |= {who: why for who, why in reasons.items() if who in done.grades}
    for who in (who for who, sender in senders.items() if sender.is_anonymous):
        done.obstacles[who] = (
            "Is anonymous, and no named download has this file. If its sender has handed in "
            f"again, take it back: autograder undo {name} {who} --hand-in N"
        )
    cells = {who: rows[who].cell(column) for who in done.grades if who in rows}
    done.left = _not_ours(history, cells, done, request.overwrite)
    if is_guess and done.left:
        listed = ", ".join(f"{who} {text}" for who, text in list(done.left.items())[:10])
        raise CourseError(
            f"Nothing was exported. “{done.column}” seems to be the column of {name}, but has "
            f"grades already: {listed}. Name the right column with --column."
        )
    replaced = {who: text for who, text in cells.items() if who not in done.left}
    done.grades = {who: done.grades[who] for who in replaced}
    done.replaced = {
        who: text
        for who, text in replaced.items()
        if not lms_sheet.is_empty(text) and lms_sheet.as_number(text) != done.grades[who]
    }
    return lms_sheet.filled(table, column, {rows[who].line: x for who, x in done.grades.items()})


def _check_it_is_this_assignments(
    table: tables.Table, senders: Iterable[Identity], name: str
) -> None:
    """Moodle numbers the participants anew for each assignment."""
    sent = {s.ids["Moodle"] for s in senders if s.system == "Moodle" and not s.is_group}
    listed = {person.ids.get("Moodle") for _, person in table.people()}
    if table.layout.worksheet and sent and not sent & listed:
        raise CourseError(
            f"{table.path} has none of the participant numbers of the hand-ins. It is the "
            f"worksheet of another assignment than {name}."
        )


def _not_ours(
    history: History, cells: dict[str, str], done: Export, overwrite: bool
) -> dict[str, str]:
    """Find the cells that someone else has filled."""

    def may_change(student: str, text: str) -> bool:
        ours = {done.grades[student], *history.exported.get((done.column, student), ())}
        is_free = lms_sheet.is_empty(text) or lms_sheet.as_number(text) in ours
        return is_free or (overwrite and not lms_sheet.is_excused(text))

    return {student: text for student, text in cells.items() if not may_change(student, text)}


def _remarks(everyone: Sequence[Standing], done: Export) -> Iterator[str]:
    for one in (one for one in everyone if one.student not in done.obstacles):
        if text := done.left.get(one.student):
            advice = (
                " For `totals`, list the student in excused."
                if lms_sheet.is_excused(text)
                else " --overwrite would replace it."
            )
            grade = (
                "" if one.total is None else f" The total here is {one.total:g} of {one.maximum:g}."
            )
            yield f"{one.student}: the sheet's {text} is kept.{grade}{advice}"
        elif text := done.replaced.get(one.student):
            yield f"{one.student}: the sheet's {text} is replaced by {done.grades[one.student]:g}."
        elif one.is_excused:
            yield f"{one.student}: no grade (excused)."
        elif one.status == "unmatched" or one.student not in done.grades:
            yield f"{one.student}: no grade ({one.status}). {' '.join(one.notes)}".strip()
        elif asked := [score.question.name for score in one.scores if score.request]:
            yield f"{one.student}: the request on {', '.join(asked)} is still open."
        elif shared := [score.note for score in one.scores if score.differs_in_group]:
            yield f"{one.student}: {' '.join(shared)}"
        elif one.total and one.total > one.maximum:
            yield f"{one.student}: extra credit passes the maximum, which the LMS may not accept."
        elif one.counted and (
            one.counted.sent.status or (one.lateness.note and not one.lateness.days)
        ):
            yield f"{one.student}: {one.counted.sent.status or one.lateness.note}"
