"""Reach a verdict on an answer from its evidence. None of the answer's code runs here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from bayescourse.checking import comparison
from bayescourse.checking.comparison import Difference
from bayescourse.checking.findings import Finding
from bayescourse.checking.rubric import AnswerError, Case, Overlay, Rubric, Verdict

Ask = Callable[[dict[str, Any]], Mapping[str, Any]]
"""Passes a request to `evidence.collect`, wherever the answer lives, and returns its reply."""

# A density that is nowhere off by more than 1% lets a student type 31.6 for √1000.
LOG_DENSITY_TOLERANCE = 0.01
SAMPLED_DRAWS, PICTURE_DRAWS = 5000, 1000


def judge(rubric: Rubric, ask: Ask, seed: int = 0) -> Verdict:
    """Judge one answer. `seed` is for any sampling that the judge asks for."""
    examiner = Examiner(rubric, ask, seed)
    try:
        return {"value": _value, "draws": _draws, "model": _model}[rubric.kind](examiner)
    except AnswerError as error:
        return Verdict(0.0, error.finding, error.explanation)


class Examiner:
    """Gathers each piece of evidence about one answer when it is first needed."""

    def __init__(self, rubric: Rubric, ask: Ask, seed: int = 0) -> None:
        self.rubric, self._ask, self._seed = rubric, ask, seed
        self.cases = range(len(rubric.data))
        self._fits = cache(self._fit)

    def value(self, case: int) -> Any:
        return self._evidence("value", case)

    def density(self, case: int) -> dict[str, Any]:
        expected = self.rubric.expected[case]
        inside = int(expected["density"]["inside"].sum())
        details = {"points": expected["points"], "inside": inside, "shapes": self._shapes(case)}
        return self._evidence("density", case, **details)

    def draws(self, case: int, operation: str = "draws", **details: Any) -> dict[str, np.ndarray]:
        shapes = self._shapes(case)
        found = self._evidence(operation, case, shapes=shapes, **details)
        for name in shapes:
            if not (found[name].size and np.isfinite(found[name]).all()):
                raise AnswerError(
                    Finding.NOT_NUMBERS, f"The draws of {name} are empty, NaN or infinite."
                )
        return {name: found[name] for name in shapes}

    def sampled(self, case: int, draws: int = SAMPLED_DRAWS) -> dict[str, np.ndarray]:
        """Fit the student's model."""
        return self._fits(case, draws)

    def _fit(self, case: int, draws: int) -> dict[str, np.ndarray]:
        name = self.rubric.follows or self.rubric.name
        return self.draws(case, "sample", name=name, draws=draws, seed=self._seed)

    def _shapes(self, case: int) -> dict[str, list[int]]:
        return self.rubric.expected[case]["posterior"]["shapes"]

    def _evidence(self, operation: str, case: int, **details: Any) -> Any:
        request = {"operation": operation, "name": self.rubric.name, "data": self.rubric.data[case]}
        reply = self._ask(request | details)
        if "evidence" not in reply:
            raise AnswerError(str(reply["finding"]), str(reply["explanation"]))
        return reply["evidence"]


def _first_match(rubric: Rubric, matches: Callable[[list[Case]], bool]) -> Verdict | None:
    if matches(rubric.expected):
        return Verdict(1.0, Finding.CORRECT)
    return _named_mistake(rubric, matches)


def _named_mistake(rubric: Rubric, matches: Callable[[list[Case]], bool]) -> Verdict | None:
    for mistake in rubric.mistakes:
        if matches(mistake.expected):
            return Verdict(mistake.credit, mistake.name, mistake.explanation)
    return None


def _value(examiner: Examiner) -> Verdict:
    rubric = examiner.rubric
    values = [examiner.value(case) for case in examiner.cases]

    def agreements(expected: list[Case]) -> list[bool]:
        return [
            same_value(x, case["value"], rubric) for x, case in zip(values, expected, strict=True)
        ]

    if verdict := _first_match(rubric, lambda expected: all(agreements(expected))):
        return verdict
    if all(same_value(value, values[0], rubric) for value in values):
        text = "The result is the same whatever the input. Compute it from the arguments."
        return Verdict(0.0, Finding.IGNORES_ITS_INPUT, text)
    text = f"The result was right for {sum(agreements(rubric.expected))} of {len(values)} inputs."
    form = _form(rubric.expected[0]["value"])
    if _form(values[0]) != form:
        return Verdict(0.0, Finding.WRONG_KIND_OF_RESULT, f"The result should be {form}.")
    return Verdict(0.0, Finding.WRONG_RESULT, text)


def same_value(value: Any, expected: Any, rubric: Rubric) -> bool:
    """Compare results, whichever containers and number types they come in."""
    if isinstance(expected, str):
        return str(value).strip().casefold() == expected.casefold()
    if isinstance(expected, dict):
        return isinstance(value, dict) and all(
            key in value and same_value(value[key], item, rubric) for key, item in expected.items()
        )
    if isinstance(expected, list):
        items = list(value) if isinstance(value, list) or np.ndim(value) else []
        return len(items) == len(expected) and all(
            same_value(item, wanted, rubric) for item, wanted in zip(items, expected, strict=True)
        )
    try:
        value, expected = np.squeeze(np.asarray(value, float)), np.squeeze(expected)
    except (TypeError, ValueError):
        return False
    return value.shape == expected.shape and np.allclose(
        value, expected, rubric.rtol, rubric.atol, equal_nan=True
    )


def _form(value: Any) -> str:
    if isinstance(value, dict):
        return f"a dict with the keys {', '.join(sorted(value))}"
    if isinstance(value, str):
        return "a string"
    return "several values" if isinstance(value, list) or np.size(value) > 1 else "a single value"


def _draws(examiner: Examiner) -> Verdict:
    rubric = examiner.rubric
    draws = [examiner.draws(case) for case in examiner.cases]
    worst, picture = _worst(draws, rubric.expected)
    verdict = Verdict(0.0, worst.finding, worst.explanation)
    if not worst.matters:
        verdict = Verdict(1.0, Finding.CORRECT)
    elif np.isfinite(worst.size):
        named = _named_mistake(rubric, lambda expected: _agree(draws, expected))
        verdict = named or _followed_through(examiner, draws) or verdict
    return replace(verdict, overlay=picture)


def _followed_through(examiner: Examiner, draws: list[dict[str, np.ndarray]]) -> Verdict | None:
    """Give full credit for draws from the student's own wrong model, if it heeds the data."""
    if examiner.rubric.follows is None:
        return None
    try:
        own = [{"posterior": comparison.summarise(examiner.sampled(c))} for c in examiner.cases]
    except AnswerError as error:
        if error.finding == Finding.LIBRARY_FAULT:
            raise
        return None
    alike = [case["posterior"]["shapes"] == own[0]["posterior"]["shapes"] for case in own]
    if _agree(draws, own) and not (all(alike) and _agree(draws, [own[0]] * len(own))):
        text = (
            f"These are the right draws for your {examiner.rubric.follows}. They differ from the "
            "reference because that model does, which costs no points a second time."
        )
        return Verdict(1.0, Finding.CORRECT_FOR_YOUR_MODEL, text)
    return None


def _model(examiner: Examiner) -> Verdict:
    rubric = examiner.rubric
    found = [examiner.density(case) for case in examiner.cases]
    densities = [reply["density"] for reply in found]

    def matches(expected: list[Case]) -> bool:
        wanted: list[Any] = [case.get("density") for case in expected]
        if None not in densities and None not in wanted:
            return not any(map(density_fault, densities, wanted))
        return "posterior" in expected[0] and _agree(
            map(examiner.sampled, examiner.cases), expected
        )

    verdict = _first_match(rubric, matches)
    if verdict and verdict.finding == Finding.CORRECT and None not in densities:
        return replace(
            verdict, overlay=comparison.overlay(None, rubric.expected[-1]["posterior"], 0)
        )
    if not verdict and not found[0]["observed"]:
        text = "No sample statement has obs=, so the data never enter and the prior comes back."
        verdict = Verdict(0.0, Finding.NO_OBSERVED_DATA, text)
    if not verdict and None not in densities:
        wanted = [case["density"] for case in rubric.expected]
        verdict = next(filter(None, map(density_fault, densities, wanted)))
    try:
        count = SAMPLED_DRAWS if None in densities else PICTURE_DRAWS
        worst, picture = _worst(
            [examiner.sampled(c, count) for c in examiner.cases], rubric.expected
        )
    except AnswerError:
        if verdict is None:
            raise
        return verdict
    return replace(verdict or Verdict(0.0, worst.finding, worst.explanation), overlay=picture)


def density_fault(density: Mapping[str, Any], expected: Mapping[str, Any]) -> Verdict | None:
    """Say how two densities differ, if by more than a constant."""
    inside = expected["inside"]
    if not np.array_equal(density["inside"], inside):
        if (inside & ~density["inside"]).any():
            how = "rules out values that are possible"
        else:
            how = "allows values that are impossible"
        return Verdict(0.0, Finding.WRONG_SUPPORT, f"Your model {how} in the question's model.")
    usable = inside & np.isfinite(expected["log"])
    log, wanted = density["log"][usable], expected["log"][usable]
    best = wanted.argmax() if usable.any() else slice(None)
    with np.errstate(invalid="ignore"):
        close = np.allclose(log - log[best], wanted - wanted[best], 1e-6, LOG_DENSITY_TOLERANCE)
    if not close:
        text = "A prior or the likelihood is not the one that the question states."
        return Verdict(0.0, Finding.DIFFERENT_MODEL, text)
    if not np.allclose(density["derived"][usable], expected["derived"][usable], 1e-4, 1e-9):
        text = "The priors and likelihood are right, but a quantity derived from them is not."
        return Verdict(0.0, Finding.WRONG_DERIVED_QUANTITY, text)
    return None


def _agree(draws: Any, expected: list[Case]) -> bool:
    pairs = zip(draws, expected, strict=True)
    return not any(comparison.difference(own, case["posterior"]).matters for own, case in pairs)


def _worst(draws: list[Any], expected: list[Case]) -> tuple[Difference, Overlay]:
    references = [case["posterior"] for case in expected]
    differences = list(map(comparison.difference, draws, references))
    case = int(np.argmax([difference.size for difference in differences]))
    worst = differences[case]
    return worst, comparison.overlay(draws[case], references[case], worst.column)
