"""Judge a result of one or several values, part by part."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayescourse.checking import showing
from bayescourse.checking.findings import Finding, Slip
from bayescourse.checking.judge import containers, credit
from bayescourse.checking.judge.equality import Tolerance, is_equal, slips_in
from bayescourse.checking.judge.examiner import Examiner
from bayescourse.checking.rubric import Case, Rubric, Verdict

_MOST_REORDERED = 4
# For a part that is right on most inputs, as when only an edge case is missed.
_MOSTLY = 0.5
_OWN_LABELS = (
    "The values are right, but have labels of your own and not the question's order. Put them in "
    "that order. Otherwise a person must see whether each has the right label."
)


@dataclass(frozen=True)
class _Part:
    label: str
    failures: list[int]  # the cases on which it is wrong
    tries: int
    slips: tuple[Slip, ...]
    is_moved: bool  # it stands elsewhere in her result

    @property
    def share(self) -> float:
        kept = credit.KEPT_AFTER_A_SLIP if self.slips else 1
        return kept * (1 if not self.failures else _MOSTLY * (2 * len(self.failures) < self.tries))


def verdict(examiner: Examiner) -> Verdict:
    rubric = examiner.rubric
    values = [examiner.evidence("value", case, without=rubric.without) for case in examiner.cases]
    if rubric.options:
        return _choice(rubric, values[0])
    if not rubric.expected:
        return _noted(values[0])
    parts = _parts(values, rubric.expected, rubric)
    if not all(part.share == 1 for part in parts):
        found = _wrong(rubric, values, parts)
    elif any(part.is_moved for part in parts):
        found = Verdict(0.0, Finding.FOR_THE_MARKER, _OWN_LABELS)
    else:
        return Verdict(1.0, Finding.CORRECT)
    case = next((part.failures[0] for part in parts if part.failures), 0)
    both = (showing.value(x) for x in (values[case], rubric.expected[case]["value"]))
    return replace(found, case=case, comparison="Yours is {}, and it should be {}.".format(*both))


def _wrong(rubric: Rubric, values: list[Any], parts: list[_Part]) -> Verdict:
    wrong, share = tuple(part.label for part in parts if part.failures), _share(parts)
    slipped = tuple(part.label for part in parts if part.slips)
    for mistake in rubric.mistakes:
        own = _parts(values, mistake.expected, rubric)
        # Slips are not combined with the key's mistakes, or some would match by chance.
        if _share(own) == 1:
            points = credit.for_parts(rubric, share, wrong or slipped, mistake)
            return Verdict(points, mistake.name, mistake.explanation, parts=wrong or slipped)
        if wrong and mistake.credit == 1 and not any(part.failures for part in own):
            return Verdict(_share(own), Finding.SLIP, _described(own))
    exact = Tolerance(1e-12, 0)
    if len(values) > 1 and all(is_equal(x, values[0], exact) for x in values[1:]):
        text = "The result is the same whatever the input. Compute it from the arguments."
        return Verdict(0.0, Finding.IGNORES_ITS_INPUT, text, parts=wrong)
    form = containers.form(rubric.expected[0]["value"])
    if not share and containers.form(values[0]) != form:
        text = f"The result should be {form}, and is {containers.form(values[0])}."
        return Verdict(0.0, Finding.WRONG_KIND_OF_RESULT, text, parts=wrong)
    finding = Finding.WRONG_RESULT if wrong else Finding.SLIP
    points = credit.for_parts(rubric, share, wrong + slipped, None)
    return Verdict(points, finding, _described(parts), parts=wrong)


def _described(parts: list[_Part]) -> str:
    sentences = []
    for part in (part for part in parts if part.failures):
        where = f" on {len(part.failures)} of {part.tries} inputs" * (
            len(part.failures) < part.tries
        )
        sentences.append(f"{part.label[0].upper()}{part.label[1:]} is wrong{where}.")
    slips = dict.fromkeys(slip for part in parts if not part.failures for slip in part.slips)
    if any(not part.failures for part in parts):
        subject = "The rest" if sentences else "The result"
        sentences.append(f"{subject} is right{' but for its form' * bool(slips)}.")
    return " ".join([*sentences, *slips])


def _share(parts: Sequence[_Part]) -> float:
    return sum(part.share for part in parts) / len(parts)


def _parts(values: list[Any], expected: list[Case], rubric: Rubric) -> list[_Part]:
    """Compare part with part, in her order or in the one that suits her best."""
    wanted = [containers.parts(case["value"]) for case in expected]
    read = [containers.read_as(x, case["value"]) for x, case in zip(values, expected, strict=True)]
    labels = list(dict.fromkeys(label for parts in wanted for label in parts))

    slacks = [containers.parts(case["slack"]) if "slack" in case else {} for case in expected]
    # Her own labels say which value is which, and a value that is missing moves those after it.
    has_an_order = not isinstance(values[0], dict) and len(read[0][0]) == len(wanted[0])

    def compared(label: str, source: str) -> _Part:
        found = {}
        for case in (case for case, parts in enumerate(wanted) if label in parts):
            slack = slacks[case].get(label, 0)
            tolerance = Tolerance(rubric.rtol, rubric.atol, slack, rubric.is_fixed)
            found[case] = slips_in(read[case][0].get(source), wanted[case][label], tolerance)
        shared = [Slip.ORDER] * (label != source and has_an_order)
        shared += [slip for _, slip in read if slip]
        # One slip must explain every input, or any list of guesses would do.
        ways = [(), *sorted({way for each in found.values() for way in each})]
        failures = {w: [c for c, each in found.items() if each.isdisjoint({(), w})] for w in ways}
        best = min(ways, key=lambda way: len(failures[way]))
        return _Part(label, failures[best], len(found), (*shared, *best[:1]), label != source)

    parts = [compared(label, label) for label in labels]
    is_keyed = isinstance(values[0], dict) and isinstance(expected[0]["value"], dict)
    if any(part.failures for part in parts) and not is_keyed and 1 < len(labels) <= _MOST_REORDERED:
        pairs = {pair: compared(*pair) for pair in itertools.product(labels, repeat=2)}
        orders = itertools.permutations(labels)
        return max(([pairs[p] for p in zip(labels, o, strict=True)] for o in orders), key=_share)
    return parts


def _noted(value: Any) -> Verdict:
    text = f"Your answer is {showing.value(value)}. The self-check does not say if it is right."
    return Verdict(0.0, Finding.NOT_CHECKED, text)


def _choice(rubric: Rubric, value: Any) -> Verdict:
    chosen = _chosen(value, rubric.options)
    if not chosen:
        return Verdict(0.0, Finding.NOT_AN_OPTION, f"Choose from {', '.join(rubric.options)}.")
    if not rubric.expected:
        return _noted(", ".join(sorted(chosen)))
    right = _chosen(rubric.expected[0]["value"], rubric.options)
    if chosen == right:
        return Verdict(1.0, Finding.CORRECT)
    # Each wrong choice cancels a right one, so that choosing everything earns little.
    share = max(0, len(chosen & right) - len(chosen - right)) / len(right)
    both = f"Yours is {', '.join(sorted(chosen))}, and it should be {', '.join(sorted(right))}."
    for mistake in rubric.mistakes:
        if chosen == _chosen(mistake.expected[0]["value"], rubric.options):
            return Verdict(
                max(share, mistake.credit), mistake.name, mistake.explanation, comparison=both
            )
    text = "Your choice is partly right." if share else "Your choice is wrong."
    return Verdict(share, Finding.WRONG_RESULT, text, comparison=both)


def _chosen(value: Any, options: Sequence[str]) -> set[str]:
    """Read "B", "(b)", "a, c", "a and c", "ac" or a list. Anything else gives nothing."""
    if isinstance(value, list) or np.ndim(value):
        each = [_chosen(item, options) for item in value]
        return set().union(*each) if all(each) else set()
    known = {option.casefold(): option for option in options}
    text = str(value).casefold().strip()
    words = [word for word in re.findall(r"\w+", text) if word != "and"]
    letters = list("".join(words)) if all(len(option) == 1 for option in known) else []
    for reading in ([text], [text.strip("().")], words, letters):
        if reading and set(reading) <= known.keys():
            return {known[word] for word in reading}
    return set()
