"""Judge a model of the student's own choosing by how well it predicts.

The score is the continuous ranked probability score, which is proper: nothing scores better than
the true distribution (Gneiting and Raftery, 2007). It is averaged over the whole distribution of
each outcome, so that no lucky outcome can change it.
"""

import numpy as np

from bayescourse.checking.findings import Finding
from bayescourse.checking.judge import credit, draws
from bayescourse.checking.judge.examiner import Examiner
from bayescourse.checking.rubric import Case, Verdict

# The share of the way from the naive model's score to the good one's that earns full marks.
ENOUGH = 0.75
# Where the naive model is very poor, right centres alone would get most of the way.
_LEAST_COVERAGE = 0.7
_LEAST_MOVEMENT = 0.15
QUANTILES = (np.arange(50) + 0.5) / 50


def verdict(examiner: Examiner) -> Verdict:
    rubric = examiner.rubric
    found = [examiner.draws(case) for case in examiner.cases]
    tables = [table(*own["draws"].values()) for own in found]
    reached = skill(tables, rubric.expected)
    shown = (
        f"Your predictions get {reached:.0%} of the way from a naive model's to a good one's, and "
        f"{ENOUGH:.0%} earns full marks."
    )
    slips = draws.slips(rubric, found)
    if reached >= ENOUGH:
        return credit.with_slips(Verdict(1.0, Finding.CORRECT, comparison=shown), slips)
    text = "Your predictions are no better than a naive model's." if reached <= 0 else shown
    text += (
        " Look for something in the data that your model leaves out, or a prior that fights them."
    )
    if (held := _coverage(tables, rubric.expected)) < _LEAST_COVERAGE:
        text = (
            f"Your central 90% intervals hold only {held:.0%} of the outcomes. They are off "
            "centre, or too narrow, as they would be without the noise of a new observation."
        )
    elif reached > ENOUGH / 2 and _ignore_the_data(tables, rubric.expected):
        reached, text = ENOUGH / 2, "Your predictions have the same centre whatever the data."
    scores = [
        score(own, case["outcomes"]) for own, case in zip(tables, rubric.expected, strict=True)
    ]
    naive, good = (
        np.mean([case[model] for case in rubric.expected]) for model in ("naive", "good")
    )
    shown = (
        f"Your mean score is {np.mean(scores):.4g}, the naive model's {naive:.4g} and the good "
        f"one's {good:.4g}. Lower is better."
    )
    weak = Verdict(max(0.0, reached / ENOUGH), Finding.WEAK_PREDICTIONS, text, comparison=shown)
    return credit.with_slips(weak, slips)


def table(values: np.ndarray) -> np.ndarray:
    """Turn draws of shape (chain, draw, ...) into a column for each outcome."""
    return values.reshape(values.shape[0] * values.shape[1], -1)


def skill(tables: list[np.ndarray], expected: list[Case]) -> float:
    """0 for the naive model's scores, and 1 for the good model's."""
    pairs = zip(tables, expected, strict=True)
    gained = sum(1 - score(own, case["outcomes"]) / case["naive"] for own, case in pairs)
    reached = float(gained / sum(1 - case["good"] / case["naive"] for case in expected))
    return reached if _coverage(tables, expected) >= _LEAST_COVERAGE else min(reached, ENOUGH / 2)


def score(predicted: np.ndarray, outcomes: np.ndarray) -> float:
    """The mean score of each column of draws, over a column of equally likely outcomes."""
    count = len(predicted)
    miss = np.mean([np.abs(predicted - outcome).mean() for outcome in outcomes])
    weights = (2 * np.arange(count) + 1 - count) / (count * max(1, count - 1))
    return float(miss - (weights @ np.sort(predicted, axis=0)).mean())


def _ignore_the_data(tables: list[np.ndarray], expected: list[Case]) -> bool:
    """Good priors alone can get far, where the data are few."""
    hers, true = (
        np.concatenate([np.median(columns, axis=0) for columns in each]).std()
        for each in (tables, [case["outcomes"] for case in expected])
    )
    return bool(hers < _LEAST_MOVEMENT * true)


def _coverage(tables: list[np.ndarray], expected: list[Case]) -> float:
    shares = []
    for own, case in zip(tables, expected, strict=True):
        low, high = np.quantile(own, [0.05, 0.95], axis=0)
        shares.append(np.mean((low <= case["outcomes"]) & (case["outcomes"] <= high)))
    return float(np.mean(shares))
