"""Make one question's rubric, and refuse it unless it tells right answers from wrong."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from autograder import keys
from autograder.errors import CourseError
from autograder.prepare.references import points, posteriors
from autograder.prepare.references.posteriors import UnfitError, accepted
from bayescourse.checking import evidence, plain
from bayescourse.checking.findings import Finding
from bayescourse.checking.judge import judge
from bayescourse.checking.rubric import Case, KnownMistake, Rubric, Verdict
from bayescourse.sampling import target
from bayescourse.sampling.run import Settings, sample

ATTEMPTS = 8
# Hidden data must show each mistake in the fewest independent draws that a question may ask
# for. That leaves a margin at the number which the course's own questions give.
FEWEST_DRAWS, TYPICAL_DRAWS = 1000, 2000

Data = dict[str, Any]


def make_rubric(question: keys.Question, secret: str) -> Rubric:
    """Draw the question's data from the secret, again if a draw happens to hide a mistake."""
    seed = hashlib.sha256(f"{secret}/{question.name}".encode()).digest()
    rng = np.random.default_rng(list(seed))
    for _ in range(ATTEMPTS):
        try:
            datasets = plain.loads(plain.dumps(list(question.data(rng))))
            rubric = _rubric(question, datasets, rng)
            _check(question, rubric, rng)
            return rubric
        except UnfitError as error:
            reason = str(error)
        except Exception as error:
            raise CourseError(f"The key fails on {question.name}: {error!r}") from error
    raise CourseError(f"The key's question {question.name} is refused: {reason}.")


def verdict_on(answer: keys.Answer, rubric: Rubric, seed: int = 0) -> Verdict:
    """Judge one of the key's own answers, which needs no confinement."""
    return judge(rubric, lambda request: evidence.collect(answer, request), seed)


def _rubric(question: keys.Question, datasets: list[Data], rng: np.random.Generator) -> Rubric:
    if len(datasets) < 2:
        raise UnfitError("its data function must return a list of two or more data sets")
    public = [{k: x for k, x in data.items() if not k.startswith("_")} for data in datasets]
    rubric = Rubric(question.name, "value", question.reading, question.hint, public, [])
    seed = int(rng.integers(2**31))
    expect: Callable[[Any], list[Case]]
    if isinstance(question, keys.Model):
        expected = [_model_case(question, data, rng) for data in datasets]
        rubric = replace(rubric, kind="model", expected=expected)

        def expect(model: Any) -> list[Case]:
            return _wrong_model_cases(model, datasets, expected, seed)

    elif isinstance(question, keys.Draws):

        def expect(source: Any) -> list[Case]:
            names, strict = question.quantities, source is question.reference
            return [
                {"posterior": posteriors.reference(source, d, names, seed, strict)}
                for d in datasets
            ]

        expected = expect(question.reference)
        rubric = replace(rubric, kind="draws", expected=expected, follows=question.follows)
    else:
        assert isinstance(question, keys.Function)

        def expect(function: Any) -> list[Case]:
            return [{"value": _run(function, "value", data)} for data in datasets]

        expected = expect(question.reference)
        rubric = replace(rubric, expected=expected, rtol=question.rtol, atol=question.atol)
    known = [
        KnownMistake(m.name, m.explanation, m.credit, expect(m.answer)) for m in question.mistakes
    ]
    for case in (case for mistake in known for case in mistake.expected):
        case.get("posterior", {}).pop("histograms", None)
    for case, data in zip(expected, datasets, strict=True):
        case["private"] = {name: x for name, x in data.items() if name.startswith("_")}
    return replace(rubric, mistakes=known)


def _model_case(question: keys.Model, data: Data, rng: np.random.Generator) -> Case:
    model, seed = question.reference, int(rng.integers(2**31))
    names = [*target.survey(model, accepted(model, data)).layout.shapes, *question.derived]
    posterior = posteriors.reference(question.posterior or model, data, names, seed, strict=True)
    chosen = points.choose(model, accepted(model, data), posterior, rng)
    details = {"shapes": posterior["shapes"], "inside": 0}
    density = _run(model, "density", data, points=chosen, **details)["density"]
    if density is None:
        raise UnfitError("its reference must sum out discrete sites itself, as a mixture does")
    order = np.argsort(~density["inside"], kind="stable")
    return {
        "posterior": posterior,
        "points": {name: values[order] for name, values in chosen.items()},
        "density": {name: values[order] for name, values in density.items()},
    }


def _wrong_model_cases(
    model: keys.Answer, datasets: list[Data], expected: list[Case], seed: int
) -> list[Case]:
    """Know a wrong model by its density or, if it has other parameters, by its posterior."""
    cases = []
    for data, case in zip(datasets, expected, strict=True):
        details = {"shapes": case["posterior"]["shapes"], "inside": case["density"]["inside"].sum()}
        cases.append(
            {"density": _run(model, "density", data, points=case["points"], **details)["density"]}
        )
    if all(case["density"] is not None for case in cases):
        return cases
    names = list(expected[0]["posterior"]["shapes"])
    return [{"posterior": posteriors.reference(model, d, names, seed, False)} for d in datasets]


def _run(answer: keys.Answer, operation: str, data: Data, **details: Any) -> Any:
    request = {"operation": operation, "name": getattr(answer, "__name__", "a mistake")}
    reply = evidence.collect(answer, request | {"data": accepted(answer, data)} | details)
    if "evidence" not in reply:
        raise UnfitError(reply["explanation"].rstrip("."))
    return reply["evidence"]


def _check(question: keys.Question, rubric: Rubric, rng: np.random.Generator) -> None:
    """Judge the reference, each mistake, and an answer that ignores its input."""
    right = question.reference
    trials = [
        (Finding.CORRECT, right),
        *((mistake.name, mistake.answer) for mistake in question.mistakes),
    ]
    for name, source in trials:
        found = trial(question, source, rubric, rng, FEWEST_DRAWS).finding
        if found != name:
            what = "its reference" if name == Finding.CORRECT else f"the mistake {name!r}"
            raise UnfitError(f"on its data, {what} is judged as {str(found)!r}")
    if trial(question, right, rubric, rng, FEWEST_DRAWS, hard_coded=True).credit > 0:
        raise UnfitError("its data sets are so alike that a hard-coded answer would earn points")


def trial(
    question: keys.Question,
    source: Any,
    rubric: Rubric,
    rng: np.random.Generator,
    count: int = TYPICAL_DRAWS,
    hard_coded: bool = False,
) -> Verdict:
    """Judge a key's reference or mistake as if a student had handed it in."""

    def ask(request: dict[str, Any]) -> dict[str, Any]:
        case = next(number for number, data in enumerate(rubric.data) if data is request["data"])
        case = 0 if hard_coded else case
        data = rubric.data[case] | rubric.expected[case]["private"]
        if isinstance(question, keys.Draws):
            request = request | {"data": {}}
            return evidence.collect(
                lambda: typical_draws(source, data, question, rng, count), request
            )
        return evidence.collect(source, request | {"data": accepted(source, data)})

    return judge(replace(rubric, follows=None), ask, seed=1)


def typical_draws(
    source: Any, data: Data, question: keys.Draws, rng: np.random.Generator, count: int
) -> Any:
    """Draw from a reference or a mistake about as well as a student would."""
    if isinstance(source, keys.Exact):
        return posteriors.exact_draws(source, data, question.quantities, lambda: rng.random(count))
    settings = Settings(1000, 1000, 4, int(rng.integers(2**31)), 0.9, log_likelihood=False)
    return sample(source, [accepted(source, data)], settings)[0].groups["posterior"]
