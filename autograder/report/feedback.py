"""One self-contained page for each student, with no solution and no hidden test."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from autograder import pages, pictures
from autograder.course import Assignment
from autograder.marking.work import Shown
from autograder.pages import markup
from autograder.prompts import Prompt
from autograder.record.results import AutoMark, Result
from autograder.record.standings import Score, Standing, rounded


@dataclass(frozen=True)
class Line:
    label: str
    points: float
    text: str


@dataclass(frozen=True)
class Card:
    prompt: Prompt
    score: Score
    verdict: AutoMark | None
    answer: str
    lines: list[Line]

    @property
    def has_lost(self) -> bool:
        points, extra = self.score.points, self.score.by_hand[1]
        return points is not None and rounded(points - extra) < self.score.question.maximum

    @property
    def reading(self) -> str:
        return (self.verdict and self.verdict.reading) or self.prompt.reading


def page(
    assignment: Assignment, standing: Standing, prompts: Mapping[str, Prompt], show_rubric: bool
) -> str:
    result = Result.load(assignment.result(standing.student)) or standing.result
    verdicts, cards = {mark.question: mark for mark in result.marks}, []
    for score in standing.scores:
        verdict = verdicts.get(name := score.question.name)
        answer = (
            _code(result, verdict, score)
            if verdict
            else _written(assignment, standing, result, name)
        )
        lines = list(_lines(score)) if show_rubric else []
        cards.append(Card(prompts[name], score, verdict, answer, lines))
    return pages.render(
        "feedback.html",
        assignment=assignment.name,
        result=result,
        standing=standing,
        cards=cards,
        marked_maximum=sum(s.question.maximum for s in standing.scores if s.points is not None),
    )


def _code(result: Result, verdict: AutoMark, score: Score) -> str:
    """Her code where it lost points, with any other of her cells that the judge quotes."""
    if score.points is None or score.points >= verdict.maximum:
        return ""
    quoted, own = pages.QUOTED.findall(verdict.explanation), result.code.get(verdict.question, "")
    elsewhere = [line for line in quoted if line not in " ".join(own.split())]
    others = [x for x in result.code.values() if any(q in " ".join(x.split()) for q in elsewhere)]
    return Markup().join(markup.code(source, *quoted) for source in (own, *others[:1]) if source)


def _written(assignment: Assignment, standing: Standing, result: Result, name: str) -> str:
    # What her code printed stays out, as her process has seen the hidden data.
    text, code = result.written.get(name, ""), result.code.get(name, "")
    is_plain = not (code or re.search(pictures.NAME, text))
    shown = None if is_plain else Shown.load(assignment, standing.student)
    html = shown.text(name) if shown else markup.markdown("" if code else text)
    quoted = Markup('<blockquote class="text">{}</blockquote>').format(html) if html else ""
    return Markup().join([markup.code(code) if code else "", quoted])


def _lines(score: Score) -> Iterator[Line]:
    """They add up to her points."""
    points, maximum, ticked = score.by_hand[0], score.question.maximum, score.ticked
    if points is None or score.mark is None or not (ticked or score.missed):
        return
    start = score.start if ticked else 0
    by_hand = rounded(score.mark.event.adjustment * score.scale - start) if ticked else 0
    if start:
        yield Line(f"{start:g}", start, "Full marks, to start from.")
    for line in score.lines.values():
        worth = rounded(line.worth(maximum))
        if line in ticked:
            label = f"✓ {worth:g} of {worth:g}" if worth > 0 else f"{worth:g}"
            yield Line(label, worth, line.text)
        elif line in score.missed:
            yield Line(f"✗ 0 of {worth:g}", 0, line.text)
    if by_hand:
        yield Line(f"{by_hand:+g}", by_hand, "By your marker's own judgement.")
    if rest := rounded(points - start - by_hand - sum(rounded(x.worth(maximum)) for x in ticked)):
        why = "Rounding." if abs(rest) < 0.05 else f"A mark stays between 0 and {maximum:g}."
        yield Line(f"{rest:+g}", rest, why)
