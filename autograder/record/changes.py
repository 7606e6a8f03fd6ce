"""List each grade that has moved since it was last reported, other than by a marker's hand."""

from collections.abc import Iterator, Sequence

from autograder.errors import Say
from autograder.record.events import Scored
from autograder.record.history import History, Numbered
from autograder.record.standings import Standing

Points = tuple[float | None, float]


def report(history: History, everyone: Sequence[Standing], say: Say) -> None:
    present = {one.student: one for one in everyone if one.status != "unmatched"}
    new, lines = [], []
    for student in sorted(present.keys() | history.scored.keys()):
        one, before = present.get(student), history.scored.get(student)
        now = scored(one) if one else Scored(student, "", {}, 0, {}, "")
        is_waiting = one and one.status == "waiting"
        if is_waiting or (now == before.event if before else not now.points):
            continue
        new.append(now)
        if (
            before
            and (before.event.points or now.points)
            and (moves := list(_moves(history, before, now, one)))
        ):
            lines.append(f"  {student}, {_cause(history, before, now, one)}: {'; '.join(moves)}")
    if lines:
        say("\n".join(["These scores moved:", *lines]))
    # Stored last, so that a run which is killed lists them again.
    history.add(*new)


def scored(one: Standing) -> Scored:
    points = {score.question.name: (score.points, score.question.maximum) for score in one.scores}
    hand_in, result = one.counted.receipt.id if one.counted else "", one.result
    return Scored(
        one.student, hand_in, points, one.lateness.percent, result.answers, result.basis.task
    )


def _moves(
    history: History, before: Numbered[Scored], now: Scored, one: Standing | None
) -> Iterator[str]:
    was = dict(before.event.points)
    if not (was and now.points):
        yield f"{shown(_sum(was))} → {shown(_sum(now.points))}"
        return
    for score in one.scores if one else ():
        if score.rivals:
            was[score.question.name] = now.points[score.question.name]
        elif (mark := score.mark) and mark.number > before.number:
            given = mark.event
            is_scaled = given.points is not None and given.maximum != score.question.maximum
            is_repriced = given.ticked and history.repriced[given.question] > mark.number
            by_hand = ((given.points or 0) + given.extra, given.maximum)
            was[given.question] = (
                by_hand if is_scaled or is_repriced else now.points[given.question]
            )
    for question in was | now.points:
        if was.get(question) != now.points.get(question):
            yield f"{question} {shown(was.get(question))} → {shown(now.points.get(question))}"
    if before.event.percent_late != now.percent_late:
        yield f"late penalty {before.event.percent_late:g}% → {now.percent_late:g}%"


def _sum(points: dict[str, Points]) -> Points | None:
    pairs = points.values()
    return (sum(p or 0 for p, _ in pairs), sum(most for _, most in pairs)) if points else None


def shown(points: Points | None) -> str:
    if points is None:
        return "nothing"
    return f"{'unmarked' if points[0] is None else format(points[0], 'g')}/{points[1]:g}"


def _cause(history: History, last: Numbered[Scored], now: Scored, one: Standing | None) -> str:
    before = last.event
    if before.hand_in != now.hand_in:
        edited = " and the assignment changed" * (bool(before.task) and before.task != now.task)
        return f"as another hand-in counts{edited}" if now.hand_in else "as no hand-in counts"
    if before.task != now.task:
        return "as the assignment changed"
    if max(history.repriced.values(), default=0) > last.number:
        return "as a rubric item changed"
    if one and any(s.mark and s.mark.number > last.number and s.scale != 1 for s in one.scores):
        return "as a mark was given when its question had other points"
    is_later = before.percent_late != now.percent_late
    return "as a date changed or became known" if is_later else "as it was judged again"
