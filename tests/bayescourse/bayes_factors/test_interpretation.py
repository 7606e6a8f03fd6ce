"""Labels, model probabilities, elicited priors and reports."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from bayescourse import bayes_factors as bf


def test_labels_are_the_same_in_both_directions():
    values = np.array([1, 2.99, 3, 10, 29.9, 30, 34.7, 100, np.inf])
    names = (
        ["anecdotal"] * 2 + ["moderate"] + ["strong"] * 2 + ["very strong"] * 2 + ["extreme"] * 2
    )
    assert bf.evidence_label(values).tolist() == bf.evidence_label(1 / values).tolist() == names


def test_prior_odds_are_those_of_h1():
    for_null = bf.BayesFactor(-np.log(9))
    assert 1 - for_null.posterior_probability([1, 1 / 4, 5]) == approx([0.9, 36 / 37, 9 / 14])
    assert bf.BayesFactor(np.log(9.52)).posterior_probability() == approx(0.9049429658)
    assert bf.BayesFactor(-np.log(2)).posterior_probability() == approx(1 / 3)


def test_probabilities_of_several_models():
    models = {"null": 1, "up": bf.BayesFactor(np.log(6)), "down": 0.5}
    after = bf.model_probabilities(models, prior={"down": 0, "up": 1, "null": 2})
    assert after == approx({"null": 0.25, "up": 0.75, "down": 0})
    tiny = {"a": bf.MarginalLikelihood(-5000), "b": bf.MarginalLikelihood(-5000 + np.log(3))}
    assert bf.model_probabilities(tiny) == approx({"a": 0.25, "b": 0.75})


@pytest.mark.parametrize("df", [1.5, 3, 20, np.inf])
@pytest.mark.parametrize("df_is_given", [True, False])
def test_elicitation_recovers_a_prior_from_its_percentiles(df, df_is_given):
    percentiles = {p: stats.t(df, 0.35, 0.102).ppf(p / 100) for p in (95, 5, 33, 50, 66)}
    prior = bf.elicit_t_prior(percentiles, df=df if df_is_given else None)
    assert prior == approx({"prior_loc": 0.35, "prior_scale": 0.102, "prior_df": df}, rel=1e-4)


@pytest.mark.parametrize(
    ("result", "phrases"),
    [
        (
            bf.ttest(3.55, 65),
            ["t(64) = 3.55", "Cauchy", "0.707", "BF10 = 34.7", "very strong evidence for H1"],
        ),
        (bf.ttest(3.55, 65), ["from 0.5 to 0.972", "is 0.42", "from 0.17 to 0.67"]),
        (bf.ttest(2.5, 10**6), ["from 0.0005 to 0.0045"]),
        (bf.ttest(1, 9, 12, prior_df=3), ["Groups of 9 and 12", "t(19)", "3 degrees of freedom"]),
        (
            bf.binomial(123, 280, alternative="greater"),
            ["restricted to θ > 0.5", "H0 predicted the data 40.2 times", "evidence for H0"],
        ),
        (bf.correlation(0.95, 2000, kappa=0.5), ["r = 0.95", "Beta(2, 2)", "above 0.999"]),
        (bf.anova(1.336, 1, 22, repeated=True), ["repeated-measures", "F(1, 22)", "BF01 = 2.43"]),
        (bf.EstimatedBayesFactor(np.log(5), 0.03), ["BF10 = 5, Monte Carlo error 3%"]),
    ],
)
def test_report_states_the_facts(result, phrases):
    paragraph = bf.report(result)
    assert [phrase for phrase in phrases if phrase not in paragraph] == []


def test_report_uses_the_chosen_odds_and_interval():
    paragraph = bf.report(bf.binomial(9, 10), prior_odds=0.25, prob=0.5)
    assert "from 0.2 to 0.699" in paragraph
    assert "50% central credible interval from 0.77 to 0.91" in paragraph
