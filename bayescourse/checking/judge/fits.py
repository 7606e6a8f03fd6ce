"""Judge a fit by the model and the data that it was given, and by the draws that it returns."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayescourse.checking import showing
from bayescourse.checking.findings import Finding, Slip
from bayescourse.checking.judge import credit, draws, models
from bayescourse.checking.judge.examiner import Examiner
from bayescourse.checking.rubric import AnswerError, Case, Verdict

# With fewer, it is her settings and not the sampler that leave too few effective draws.
_LEAST_DRAWS = 1000
_A_SUMMARY = 20
_FOR_THE_FIT_ALONE = 0.5
_SAMPLER = "The model and its data are right, but the sampler's draws are not. A person marks this."


def verdict(examiner: Examiner) -> Verdict:
    rubric = examiner.rubric
    asking = {"follows": rubric.follows, "non_centred": rubric.is_non_centred}
    examiner = replace(examiner, always=asking)
    try:
        first = examiner.draws(0)
    except AnswerError as error:
        if error.finding == Finding.ERROR and _fails_through_her_model(examiner):
            return _followed_through(examiner)
        raise
    if "fit" not in first:
        return _with_no_fit(examiner, first)
    fit = first["fit"]
    is_own = fit["is_own"] and all(
        examiner.evidence("fit", case, fit=fit["number"], non_centred=False)["is_own"]
        for case in examiner.cases[1:]
    )
    if not is_own and (other := _other_model(examiner, fit)):
        return other
    reached = _by_result(examiner, first)
    if rubric.is_non_centred and fit["is_centred"] and reached.credit + reached.is_for_the_marker:
        return _centred(reached, is_own)
    return reached


def _fails_through_her_model(examiner: Examiner) -> bool:
    try:
        fits = [examiner.evidence("fit", case, fit=1, non_centred=False) for case in examiner.cases]
    except AnswerError:
        return False
    if examiner.rubric.is_non_centred or not all(fit["is_own"] for fit in fits):
        return False
    try:
        examiner.draws(0, "sample", fit=1, draws=_A_SUMMARY, seed=0)
    except AnswerError:
        return _own_model_is_wrong(examiner)
    return False  # Her model can be fitted and has every quantity, so the error is this answer's.


def _with_no_fit(examiner: Examiner, first: Mapping[str, Any]) -> Verdict:
    found = [first, *map(examiner.draws, examiner.cases[1:])]
    reached = draws.by_distribution(examiner.rubric, found)
    if reached.finding != Finding.CORRECT:
        return reached
    text = "The draws look right, but neither bc.fit nor NumPyro's MCMC fitted a model to get them."
    return Verdict(0.0, Finding.FOR_THE_MARKER, f"{text} A person marks this.", reached.overlay)


def _model_question(examiner: Examiner, **always: Any) -> Examiner:
    rubric, model = examiner.rubric, examiner.rubric.followed
    assert model
    if rubric.fitted:
        model = replace(model, data=rubric.data, expected=rubric.fitted, mistakes=[])
    return Examiner(model, examiner.ask, always=always)


def _other_model(examiner: Examiner, fit: Mapping[str, Any]) -> Verdict | None:
    """Judge the fitted model, unless it is right or is her answer to the model's own question."""
    fitted = _model_question(examiner, name=examiner.rubric.name, fit=fit["number"])
    found = models.densities(fitted)
    if models.are_same(found, fitted.rubric.expected):
        return None
    try:
        if models.are_same(found, models.densities(_model_question(examiner))):
            return None
    except AnswerError as error:
        if error.finding == Finding.LIBRARY_FAULT:
            raise
    pairs = zip(found, fitted.rubric.expected, strict=True)
    reached = models.verdict_on(fitted, [_as_asked(own, case, fit["sites"]) for own, case in pairs])
    if reached.credit == 1:
        return None
    if reached.finding == Finding.SLIP and len(fit["sites"]) < len(examiner.shapes(0)):
        return None
    text = f"This concerns the model and the data that are fitted here. {reached.explanation}"
    if fit["is_her_function"]:
        text = f"{examiner.rubric.follows} is not given the arguments of this function as they are."
    if examiner.rubric.fitted or not reached.comparison:
        return replace(reached, explanation=text, case=reached.case * bool(examiner.rubric.fitted))
    data = showing.arguments(fitted.rubric.data[reached.case])
    return replace(
        reached, explanation=text, case=0, comparison=f"With {data}: {reached.comparison}"
    )


def _as_asked(found: Mapping[str, Any], case: Case, asked: list[str]) -> Mapping[str, Any]:
    """Pass over a derived quantity that is not asked for here, or that she derives afterwards."""
    shapes = case["posterior"]["shapes"]
    derived = [name for name in shapes if name not in case["points"]]
    if "density" not in found or not derived:
        return found
    counts = np.repeat([name in asked for name in derived], [math.prod(shapes[n]) for n in derived])
    values = np.where(counts, found["density"]["derived"], case["density"]["derived"])
    lacking = {n: why for n, why in found["lacking"].items() if n in asked or n not in derived}
    return {**found, "lacking": lacking, "density": found["density"] | {"derived": values}}


def _by_result(examiner: Examiner, first: Mapping[str, Any]) -> Verdict:
    """The model is right, or is her own. One fit shows if its draws are passed on."""
    rubric, fit = examiner.rubric, first["fit"]
    is_short = draws.is_short(rubric, rubric.data[0], fit["count"]) or fit["count"] < _LEAST_DRAWS
    few = [Slip.FEW_DRAWS] * is_short
    if "draws" not in first or (first["count"] < _A_SUMMARY and not fit["has_its_draws"]):
        is_a_name = first.get("finding") in (Finding.MISSING_QUANTITY, Finding.WRONG_SHAPE)
        if fit["has_its_draws"] and is_a_name and _own_model_is_wrong(examiner):
            return credit.with_slips(_followed_through(examiner), few)
        return credit.with_slips(Verdict(1.0, Finding.CORRECT), [Slip.NOT_THE_DRAWS])
    others = map(examiner.draws, examiner.cases[1:] if fit["altered"] else ())
    found = [first, *itertools.takewhile(lambda own: "draws" in own, others)]
    reached, slips = draws.by_distribution(rubric, found), [*draws.slips(rubric, found), *few]
    is_intact = fit["has_its_draws"] and not set(fit["altered"]) & set(fit["sites"])
    if (reached.credit < 1 or Slip.NAME in slips) and is_intact and _own_model_is_wrong(examiner):
        reached = replace(_followed_through(examiner), overlay=reached.overlay)
        slips = [slip for slip in slips if slip != Slip.NAME]
    elif reached.credit < 1 and is_intact and reached.parts[0] in fit["sites"]:
        shown = f"{reached.explanation} {reached.comparison}"
        unsure = Verdict(0.0, Finding.FOR_THE_MARKER, _SAMPLER, reached.overlay, comparison=shown)
        reached = Verdict(1.0, Finding.CORRECT) if is_short else unsure
    elif reached.credit < _FOR_THE_FIT_ALONE:
        text = f"{reached.explanation} Check what is done with the draws after the fit."
        reached = replace(reached, credit=_FOR_THE_FIT_ALONE, explanation=text)
    return credit.with_slips(reached, slips)


def _own_model_is_wrong(examiner: Examiner) -> bool:
    own = _model_question(examiner)
    try:
        found = models.densities(own)
    except AnswerError as error:
        if error.finding == Finding.LIBRARY_FAULT:
            raise
        return error.finding == Finding.ERROR
    return not models.are_same(found, own.rubric.expected)


def _followed_through(examiner: Examiner) -> Verdict:
    text = (
        f"This fits your {examiner.rubric.follows} as asked. Where that model differs from the "
        "question's, it costs no points a second time."
    )
    return Verdict(1.0, Finding.CORRECT_FOR_YOUR_MODEL, text)


def _centred(reached: Verdict, is_own: bool) -> Verdict:
    text = "The model that is fitted here still samples a parameter whose prior depends on another."
    if is_own or reached.credit < 1:
        return Verdict(0.25, Finding.NOT_REPARAMETERISED, text, reached.overlay, ("the form",))
    return Verdict(0.0, Finding.FOR_THE_MARKER, f"{text} A person marks this.", reached.overlay)
