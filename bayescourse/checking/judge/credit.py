"""What a wrong answer earns."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from bayescourse.checking.findings import Finding, Slip
from bayescourse.checking.rubric import KnownMistake, Rubric, Verdict

KEPT_AFTER_A_SLIP = 0.8


def for_parts(
    rubric: Rubric, share: float, wrong: Collection[str], own: KnownMistake | None
) -> float:
    """The share that is right, or more where the key gives more to this or to a worse mistake."""
    worse = [m.credit for m in rubric.mistakes if m.credit < 1 and set(m.parts) > set(wrong)]
    return max(share, own.credit if own else 0, *worse)


def with_slips(verdict: Verdict, slips: Iterable[Slip]) -> Verdict:
    """Several slips cost no more than one."""
    if not (named := " ".join(dict.fromkeys(slips))) or verdict.is_for_the_marker:
        return verdict
    return replace(
        verdict,
        credit=verdict.credit * KEPT_AFTER_A_SLIP,
        finding=Finding.SLIP if verdict.credit == 1 else verdict.finding,
        explanation=f"{verdict.explanation} {named}".strip(),
    )
