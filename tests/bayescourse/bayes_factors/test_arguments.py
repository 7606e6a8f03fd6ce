import numpy as np
import pandas as pd
import pytest

from bayescourse import bayes_factors as bf

VALID = {
    bf.ttest: {"t": 2.0, "n1": 10, "n2": 12, "prior_scale": 1, "prior_loc": 0, "prior_df": 1},
    bf.binomial: {"k": 3, "n": 10, "p0": 0.5, "a": 1, "b": 1},
    bf.correlation: {"r": 0.3, "n": 10, "kappa": 1},
    bf.anova: {"f": 2.0, "df1": 2, "df2": 20, "repeated": False},
}
NOT_NUMBERS = [
    np.nan,
    -np.inf,
    "3",
    1j,
    [1, None],
    [1, [2, 3]],
    pd.Series([1, pd.NA], dtype="Int64"),
    np.ma.array([1, 2], mask=[False, True]),
]
OUT_OF_RANGE = {
    bf.ttest: {
        "t": [np.inf, 1e200, None],
        "n1": [0, 9.5],
        "n2": [0, -3, 2.5],
        "prior_scale": [0, -1, 1e-200, np.inf],
        "prior_df": [0],
        "alternative": ["two.sided", None, ["less"]],
    },
    bf.binomial: {"k": [-1, 11, 0.5], "n": [-1, 10.5], "p0": [0, 1], "a": [0], "b": [-1]},
    bf.correlation: {"r": [1, -1, 1.2], "n": [2, 3.5], "kappa": [0], "alternative": ["up"]},
    bf.anova: {"f": [-0.1], "df1": [0, 1.5], "df2": [0], "repeated": ["no", 2, None]},
}


@pytest.mark.parametrize("test", VALID)
def test_impossible_input_names_the_argument(test):
    cases = [(name, value) for name in VALID[test] for value in NOT_NUMBERS]
    cases += [(name, value) for name, values in OUT_OF_RANGE[test].items() for value in values]
    for name, value in cases:
        with pytest.raises(ValueError, match=f"^{name} must"):
            test(**VALID[test] | {name: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bf.ttest(2, 1), "n1 must be a whole number of at least 2"),
        (lambda: bf.ttest(2, 1, 1), r"n1 \+ n2"),
        (lambda: bf.ttest([1, 2], [5, 6, 7]), r"t \(2,\), n1 \(3,\)"),
        (lambda: bf.binomial([1, 12], 10), "k must be at most n, but got 12 at position 1"),
        (lambda: bf.ttest(2, 9).interval(95), "prob must"),
        (lambda: bf.ttest(2, 9).quantile(0), "q must"),
        (lambda: bf.ttest(2, 9).posterior_probability(0), "prior_odds must"),
        (lambda: bf.ttest([1, 2], 9).posterior_pdf([0, 1, 2]), r"x \(3,\)"),
        (lambda: bf.evidence_label(-1), "bayes_factor must"),
        (lambda: bf.report(bf.ttest([1, 2], 9)), "result must"),
        (lambda: bf.robustness(bf.anova(2, 1, 9)), "result must"),
        (lambda: bf.robustness(bf.ttest(2, 9), kappa=[1]), "kappa is not"),
        (lambda: bf.sequential_ttest([2, 2, 2]), "x must hold"),
        (lambda: bf.sequential_ttest([1, 2, 3], looks=[2, 4]), "looks must"),
        (lambda: bf.sequential_ttest([1, 2], [1, np.nan]), "y must"),
        (lambda: bf.sequential_binomial([0, 2]), "outcomes must"),
        (lambda: bf.elicit_t_prior({50: 0.3}), "percentiles must"),
        (lambda: bf.elicit_t_prior({25: 0.5, 75: 0.2}), "percentiles must"),
        (lambda: bf.elicit_t_prior({0.25: 0.2, 0.75: 0.5}), "write 25"),
        (lambda: bf.elicit_t_prior({25: 0.2, 75: 0.5}, df=None), "at least 4"),
        (lambda: bf.compare(-3.0, bf.MarginalLikelihood(-4)), "h1 must"),
        (lambda: bf.model_probabilities({"a": 1, "b": -2}), r"models\['b'\]"),
        (lambda: bf.model_probabilities({"a": 1, "b": bf.MarginalLikelihood(-4)}), "not both"),
        (lambda: bf.model_probabilities({"a": 1, "b": 2}, {"a": 1}), "prior must"),
        (lambda: bf.model_probabilities({"a": 1, "b": 2}, {"a": 1, "b": -1}), "prior must"),
    ],
)
def test_message_says_what_is_wrong(call, message):
    with pytest.raises(ValueError, match=message):
        call()
