import numpy as np
from pytest import approx
from scipy import stats

from bayescourse import bayes_factors as bf


def test_robustness_keeps_the_data_direction_and_rest_of_the_prior():
    options = {"prior_loc": 0.2, "prior_df": 3, "alternative": "greater"}
    curve = bf.robustness(bf.ttest([1.0, 2.5], 20, 25, **options), prior_scale=[0.1, 0.5, 1])
    assert curve.bf10.shape == (2, 3)
    assert curve.bf10[1, 0] == approx(bf.ttest(2.5, 20, 25, prior_scale=0.1, **options).bf10)


def test_each_test_has_a_default_range_of_priors():
    assert bf.robustness(bf.ttest(2, 20)).inputs["prior_scale"][[0, -1]] == approx([0.01, 2])
    assert bf.robustness(bf.correlation(0.3, 20)).bf10[-1] == approx(
        bf.correlation(0.3, 20, kappa=2).bf10
    )
    assert bf.robustness(bf.binomial(9, 10)).bf10[0] == approx(
        bf.binomial(9, 10, a=0.5, b=0.5).bf10
    )


def test_one_sample_curves_match_scipy_despite_a_large_mean():
    x = np.random.default_rng(0).normal(1e8 + 0.5, 1, size=(3, 12))
    curves = bf.sequential_ttest(x, mu=1e8, alternative="greater")
    t = np.transpose([stats.ttest_1samp(x[:, :n] - 1e8, 0, axis=1).statistic for n in range(2, 13)])
    assert curves.bf10 == approx(bf.ttest(t, range(2, 13), alternative="greater").bf10, rel=1e-5)


def test_the_shorter_group_stops_growing():
    x, y = np.split(np.random.default_rng(0).normal(size=15), [9])
    curve = bf.sequential_ttest(x, y, looks=[4, 9])
    t = [stats.ttest_ind(x[:n], y[:n]).statistic for n in (4, 9)]
    assert curve.inputs["t"] == approx(t)
    assert curve.bf10 == approx(bf.ttest(t, [4, 9], [4, 6]).bf10)


def test_curve_starts_once_tied_ratings_vary():
    assert bf.sequential_ttest([0.1, 0.1, 0.1, 0.3, 0.2]).inputs["n1"].tolist() == [4, 5]


def test_binomial_curve_multiplies_predictions():
    curve = bf.sequential_binomial([True, True, False], p0=0.25)
    assert curve.bf10 == approx(np.cumprod(np.divide([1 / 2, 2 / 3, 1 / 4], [0.25, 0.25, 0.75])))
