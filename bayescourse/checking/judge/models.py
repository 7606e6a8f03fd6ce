"""Judge a model by its density: right, wrong in certain parts, or for the marker."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayescourse.checking import comparison, showing
from bayescourse.checking.findings import Finding, Slip
from bayescourse.checking.judge import credit, factors, placing
from bayescourse.checking.judge.examiner import Examiner, Found
from bayescourse.checking.judge.gaps import Gaps
from bayescourse.checking.rubric import AnswerError, Case, Lack, Rubric, Verdict

PICTURE_DRAWS, EVIDENCE_DRAWS = 1000, 5000
_MOST_RENAMINGS = 6
_MOST_QUOTED = 3


def verdict(examiner: Examiner) -> Verdict:
    return verdict_on(examiner, densities(examiner))


def densities(examiner: Examiner, rename: Mapping[str, str] | None = None) -> Found:
    return [
        examiner.evidence(
            "density",
            number,
            points=case["points"],
            shapes=examiner.shapes(number),
            free=case.get("free", {}),
            rename=rename or {},
        )
        for number, case in enumerate(examiner.rubric.expected)
    ]


def verdict_on(examiner: Examiner, found: Found) -> Verdict:
    rubric = examiner.rubric
    reached = _by_density(rubric, found)
    if unnamed := [
        n for n in rubric.expected[0]["points"] if found[0]["lacking"].get(n) == Lack.NAME
    ]:
        reached = _renamed(examiner, found, unnamed) or reached
    if reached.is_for_the_marker:
        return _with_draws(examiner, reached)
    if reached.finding == Finding.CORRECT:
        picture = comparison.overlay(None, rubric.expected[-1]["posterior"], 0)
        return replace(reached, overlay=picture)
    if examiner.pictures and not found[0]["lacking"]:
        with contextlib.suppress(AnswerError):
            draws = examiner.draws(0, "sample", draws=PICTURE_DRAWS, seed=0)["draws"]
            return replace(reached, overlay=comparison.worst([draws], rubric.expected[:1]).overlay)
    return reached


def are_same(found: Found, expected: Found) -> bool:
    if not all("density" in one for one in (*found, *expected)):
        return False
    pairs = list(zip(found, expected, strict=True))
    gaps = [Gaps.of(own["density"], case["density"]) for own, case in pairs]
    return all(own["lacking"] == case.get("lacking", {}) for own, case in pairs) and all(
        one.is_sharp and not (one.differs or one.derived_differ()) for one in gaps
    )


def _by_density(rubric: Rubric, found: Found) -> Verdict:
    expected = rubric.expected
    if doubts := [str(own["doubt"]) for own in found if "density" not in own]:
        return _unsure(doubts[0])
    if are_same(found, expected):
        if found[0]["density"]["likelihood"] or not expected[0]["density"].get("likelihood"):
            return Verdict(1.0, Finding.CORRECT)
        text = (
            "This is the right posterior, written as a prior. State the prior and the likelihood."
        )
        return Verdict(0.5, Finding.NO_OBSERVED_DATA, text)
    known = next((m for m in rubric.mistakes if are_same(found, m.expected)), None)
    if known and known.credit == 1:
        return Verdict(1.0, known.name, known.explanation)
    gaps = [
        Gaps.of(own["density"], case["density"]) for own, case in zip(found, expected, strict=True)
    ]
    if not (found[0]["lacking"] or any(one.differs or one.derived_differ() for one in gaps)):
        return _unsure("Its density agrees wherever it could be found, but that was too seldom.")
    if "varied" not in expected[0]:  # a self-check of format 1
        text = "A prior, the likelihood or a named quantity is not as the question states."
        return Verdict(
            0.0, *((known.name, known.explanation) if known else (Finding.DIFFERENT_MODEL, text))
        )
    found, expected = factors.sorted_out(found, expected), factors.sorted_out(expected, expected)
    faults = placing.faults(found, expected)
    wrong = tuple(map(str, faults))
    points = credit.for_parts(rubric, placing.share_right(expected[0], list(faults)), wrong, known)
    findings = {fault.finding for fault in faults.values()}
    finding: str = findings.pop() if len(findings) == 1 else Finding.DIFFERENT_MODEL
    sentences = _sentences(faults.values(), found[0]["lines"])
    text = " ".join([*([known.explanation] if known else []), *sentences]).strip()
    case = max(range(len(gaps)), key=lambda number: gaps[number].differs)
    shown = _compared(gaps[case], expected[case])
    return Verdict(points, known.name if known else finding, text, None, wrong, case, shown)


def _sentences(faults: Iterable[placing.Fault], lines: Mapping[str, str]) -> Iterator[str]:
    """Say each thing once, and quote each line once."""
    said = {""}
    for fault in faults:
        new = [
            x for x in dict.fromkeys(lines.get(site, "") for site in fault.sites) if x not in said
        ]
        if fault.text not in said:
            yield f"{fault.text}."
        if new:
            yield f"See {' and '.join(f'`{line}`' for line in new[:_MOST_QUOTED])}."
        said.update([fault.text, *new])


def _compared(gaps: Gaps, case: Case) -> str:
    def point(at: int) -> str:
        return showing.arguments({name: x[at] for name, x in case["points"].items()})

    for at in (gaps.ruled_out | gaps.let_in).nonzero()[0][:1]:
        how = "allows" if gaps.let_in[at] else "rules out"
        return f"Your model {how} {point(at)}, and the question's does not."
    best, excess = gaps.anchor(), gaps.excess(gaps.total)
    for at in (excess > min(10, max(1, excess.max() / 2))).nonzero()[0][:1]:
        hers, wanted = (one["log"][at] - one["log"][best] for one in (gaps.hers, gaps.wanted))
        return (
            f"From {point(best)} to {point(at)}, your log density changes by {hers:.2f}, and it "
            f"should change by {wanted:.2f}."
        )
    if not gaps.derived_differ() or np.isnan(gaps.hers["derived"][best]).all():
        return ""
    hers, wanted = (showing.value(one["derived"][best]) for one in (gaps.hers, gaps.wanted))
    return f"At {point(best)}, you derive {hers}, and it should be {wanted}."


def _renamed(examiner: Examiner, found: Found, unnamed: list[str]) -> Verdict | None:
    """Try her other sites in place of the names that are missing."""
    rubric = examiner.rubric
    priors = {str(placing.Part("prior", name)) for name in unnamed}
    tried = []
    for rename in itertools.islice(_renamings(examiner, found[0]), _MOST_RENAMINGS):
        own = densities(examiner, rename)
        reached = _by_density(rubric, own)
        lines = [found[0]["lines"].get(site, "") for site in rename.values()]
        text = f"The question calls for {' and '.join(rename)}." + "".join(
            f" See `{x}`." for x in lines if x
        )
        slipped = credit.with_slips(reached, [Slip.NAME])
        tried.append(replace(slipped, explanation=f"{slipped.explanation} {text}"))
        if reached.credit == 1:
            break
    best = max(tried, key=lambda one: one.credit, default=None)
    # If the likelihood is right in terms of a site, that site is the quantity under another name.
    is_sure = (
        best
        and not best.is_for_the_marker
        and (priors.isdisjoint(best.parts) or not any("likelihood" in part for part in best.parts))
    )
    if is_sure or not found[0]["has_spare_parameters"]:
        return best if is_sure else None
    text = f"It has no quantity called {' or '.join(unnamed)}, and may be right in other terms."
    return replace(_unsure(""), explanation=f"{text} Name it with numpyro.deterministic.")


def _renamings(examiner: Examiner, found: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    points = examiner.rubric.expected[0]["points"]
    missing = [name for name in points if found["lacking"].get(name) == Lack.NAME]
    spare = list(found["spare"].items())[:12]
    fitting = [
        [site for site, size in spare if size == math.prod(examiner.shapes(0)[name])]
        for name in missing
    ]
    for sites in itertools.islice(itertools.product(*fitting), 10_000):
        if len(set(sites)) == len(sites):
            yield dict(zip(missing, sites, strict=True))


def _unsure(reason: str) -> Verdict:
    text = "This model cannot be checked exactly, so a person marks it."
    return Verdict(0.0, Finding.FOR_THE_MARKER, text, comparison=reason)


def _with_draws(examiner: Examiner, unsure: Verdict) -> Verdict:
    """A fit is too weak a check to pass or fail on, but it helps the marker."""
    try:
        draws = [
            examiner.draws(c, "sample", draws=EVIDENCE_DRAWS, seed=0)["draws"]
            for c in examiner.cases
        ]
    except AnswerError:
        return unsure
    worst = comparison.worst(draws, examiner.rubric.expected)
    how = worst.difference.explanation if worst.difference.matters else "Its draws look right."
    shown = f"{unsure.comparison} {how} {worst.quantiles}".strip()
    return replace(unsure, overlay=worst.overlay, case=worst.case, comparison=shown)
