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
# Where the naive model is very poor, right centres alone would get most of the way. So central
# 90% intervals must hold at least the first share of the outcomes, and 50% ones at most the second.
_LEAST_COVERAGE, _MOST_COVERAGE = 0.7, 0.75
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
    if miscalibration := _miscalibration(tables, rubric.expected):
        text = miscalibration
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
    return min(reached, ENOUGH / 2) if _miscalibration(tables, expected) else reached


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


def _miscalibration(tables: list[np.ndarray], expected: list[Case]) -> str:
    """An outcome on the very end of an interval, as a count can be, goes in her favour."""
    wide, narrow = [], []
    for own, case in zip(tables, expected, strict=True):
        lowest, low, high, highest = np.quantile(own, [0.05, 0.25, 0.75, 0.95], axis=0)
        wide.append(np.mean((lowest <= case["outcomes"]) & (case["outcomes"] <= highest)))
        narrow.append(np.mean((low < case["outcomes"]) & (case["outcomes"] < high)))
    if np.mean(wide) < _LEAST_COVERAGE:
        return (
            f"Your central 90% intervals hold only {np.mean(wide):.0%} of the outcomes. They are "
            "off centre, or too narrow, as they would be without the noise of a new observation."
        )
    if np.mean(narrow) > _MOST_COVERAGE:
        return f"Your central 50% intervals are too wide: they hold {np.mean(narrow):.0%}."
    return ""
