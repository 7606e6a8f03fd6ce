"""The scores to beat in an open question, on data that leave no sensible model to luck."""

from typing import Any

import numpy as np

from autograder import keys
from autograder.prepare.references import values
from autograder.prepare.references.posteriors import UnfitError, accepted
from bayescourse.checking.judge import predictions
from bayescourse.checking.rubric import Case

_FUTURES = 2000
# By this share of the naive score the good model must lead, or noise would be most of the gap.
_LEAST_GAIN = 0.05
# A sensible model must clear the bar by this much, and a mistake miss it by as much.
_MARGIN = 0.1

Data = dict[str, Any]


def expected(
    question: keys.Prediction, datasets: list[Data], rng: np.random.Generator
) -> list[Case]:
    cases = [_outcomes(question, data, rng) for data in datasets]

    def tables(answer: keys.Answer) -> list[np.ndarray]:
        return [
            predictions.table(
                values.run(answer, "draws", data, shapes=case["shapes"])["draws"][question.outcome]
            )
            for data, case in zip(datasets, cases, strict=True)
        ]

    for model, answer in (("naive", question.naive), ("good", question.reference)):
        for case, table in zip(cases, tables(answer), strict=True):
            case[model] = predictions.score(table, case["outcomes"])
    if not np.mean([1 - case["good"] / case["naive"] for case in cases]) > _LEAST_GAIN:
        raise UnfitError("its reference hardly predicts better than its naive model")
    for number, answer in enumerate(question.alternatives, start=1):
        if not (reached := predictions.skill(tables(answer), cases)) > predictions.ENOUGH + _MARGIN:
            name = getattr(answer, "__name__", number)
            raise UnfitError(
                f"its alternative {name} gets only {reached:.0%} of the way to the reference"
            )
    for mistake in question.mistakes:
        if (
            reached := predictions.skill(tables(mistake.answer), cases)
        ) > predictions.ENOUGH - _MARGIN:
            raise UnfitError(
                f"the mistake {mistake.name!r} gets {reached:.0%} of the way to the reference"
            )
    return cases


def _outcomes(question: keys.Prediction, data: Data, rng: np.random.Generator) -> Case:
    arguments = accepted(question.truth, data)
    futures = np.array([question.truth(rng, **arguments) for _ in range(_FUTURES)], float)
    flat = futures.reshape(_FUTURES, -1)
    quantiles = np.quantile(flat, predictions.QUANTILES, axis=0, method="inverted_cdf")
    # Single precision halves the room that they take in a self-check.
    outcomes = quantiles.astype(np.float32)
    return {"shapes": {question.outcome: list(futures.shape[1:])}, "outcomes": outcomes}
