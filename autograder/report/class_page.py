"""One page for the instructor: the scores, the commonest mistakes, and what needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.edition import Item
from autograder.record.standings import Standing
from autograder.report import pages

_BINS = 10


@dataclass(frozen=True)
class Tally:
    finding: str
    explanation: str
    students: list[str]


@dataclass(frozen=True)
class Summary:
    """How the class did on one question."""

    question: Item
    points: list[float]
    unmarked: int
    mistakes: list[Tally]


def page(
    assignment: str,
    everyone: Sequence[Standing],
    questions: Sequence[Item],
    cautions: Sequence[str],
) -> str:
    graded = [one for one in everyone if one.status == "graded"]
    is_marked = all(one.total is not None for one in graded)
    scores = [(one.total if is_marked else one.result.score) or 0 for one in graded]
    maximum = sum(q.maximum for q in questions if is_marked or not q.is_written)
    counts = Counter(min(_BINS - 1, int(round(_BINS * s / (maximum or 1), 6))) for s in scores)
    return pages.render(
        "class.html",
        assignment=assignment,
        everyone=everyone,
        statuses=Counter(one.status for one in everyone),
        cautions=cautions,
        is_marked=is_marked,
        median=statistics.median(scores) if scores and maximum else None,
        maximum=maximum,
        counts=[counts[at] for at in range(_BINS)],
        summaries=[_summary(question, at, graded) for at, question in enumerate(questions)],
    )


def _summary(question: Item, at: int, graded: Sequence[Standing]) -> Summary:
    points = [p for one in graded if (p := one.scores[at].points) is not None]
    students, explanations = defaultdict(list), defaultdict(set)
    for one in graded:
        if question.name in one.result.unanswered:
            students["No answer"].append(one.student)
        for mark in one.result.marks:
            if mark.question == question.name and mark.points < mark.maximum:
                students[mark.finding].append(one.student)
                explanations[mark.finding].add(mark.explanation)
    mistakes = [
        # An explanation that differs between students belongs on their own pages.
        Tally(finding, "".join(texts) if len(texts := explanations[finding]) == 1 else "", who)
        for finding, who in sorted(students.items(), key=lambda item: -len(item[1]))
    ]
    return Summary(question, points, len(graded) - len(points), mistakes)
