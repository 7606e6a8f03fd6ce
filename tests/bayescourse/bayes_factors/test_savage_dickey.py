import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from pytest import approx
from scipy import stats

import bayescourse as bc
from bayescourse import bayes_factors as bf

from . import calibration

NORMAL = np.random.default_rng(0).normal(size=(4, 1000))


@pytest.mark.parametrize("case", calibration.DENSITY_CASES)
@pytest.mark.slow
def test_stated_error_is_honest(case):
    calibration.assert_honest(*calibration.savage_dickey_errors(case, 60))


def test_stated_error_is_honest_for_sticky_chains():
    errors = calibration.savage_dickey_errors("near the mode", 60, autocorrelation=0.95)
    calibration.assert_honest(*errors)


@pytest.mark.parametrize(
    ("alternative", "prior"),
    [
        ("two-sided", dist.Cauchy(0, 1)),
        ("greater", dist.HalfCauchy(1)),
        ("less", dist.TruncatedCauchy(0, 1, high=0)),
    ],
)
@pytest.mark.slow
def test_fitted_t_test_matches_quadrature(alternative, prior):
    def model(y):
        effect = numpyro.sample("effect", prior)
        # A wide normal on log sigma is as good as the flat prior that the exact test assumes.
        sigma = numpyro.sample("sigma", dist.LogNormal(0, 10))
        numpyro.sample("y", dist.Normal(effect * sigma, sigma), obs=y)

    y = stats.zscore(NORMAL[0, :41], ddof=1) + 0.786 / np.sqrt(41)
    fits = (bc.fit(model, {"y": y}, target_accept=0.9, seed=seed) for seed in range(15))
    results = [bf.savage_dickey(fit, "effect", prior=prior) for fit in fits]
    exact = bf.ttest(0.786, 41, prior_scale=1, alternative=alternative)
    scores = [(result.log_bf10 - exact.log_bf10) / result.error for result in results]
    assert abs(np.mean(scores)) < 3 / np.sqrt(len(scores))
    assert np.median([result.error for result in results]) < 0.25


def test_all_forms_of_prior_and_draws_agree():
    draws = np.abs(NORMAL)
    results = [
        bf.savage_dickey(draws, prior=dist.HalfCauchy(2)),
        bf.savage_dickey({"sd": draws.ravel()}, "sd", prior=stats.halfcauchy(scale=2)),
        bf.savage_dickey(draws.ravel().tolist(), prior=1 / np.pi, bounds=(0, np.inf)),
    ]
    assert [result.log_bf10 for result in results] == approx([results[0].log_bf10] * 3)


def test_upper_boundary_of_a_beta_prior():
    draws = np.random.default_rng(0).beta(9, 1, size=(4, 1000))
    result = bf.savage_dickey(draws, prior=dist.Beta(1, 1), at=1)
    assert result.log_bf10 == approx(-np.log(9), abs=3 * result.error)


@pytest.mark.parametrize(
    ("draws", "options", "message"),
    [
        (NORMAL + 4, {}, "too far in the tail"),
        (NORMAL**2 + 3, {"prior": dist.HalfNormal()}, "too far in the tail"),
        (np.abs(NORMAL), {}, "pass its truncated prior"),
        (np.sign(NORMAL), {"at": 1}, "stuck"),
        (NORMAL, {"prior": dist.HalfNormal()}, "draws must be within"),
        (NORMAL**2, {"prior": dist.HalfNormal(), "at": -1}, "at must be within"),
        (NORMAL**2, {"prior": dist.Gamma(2, 1)}, "prior must have a positive"),
        (NORMAL**2, {"prior": dist.Gamma(0.5, 1)}, "prior must have a positive"),
        (NORMAL, {"prior": "cauchy"}, "prior must"),
        (NORMAL, {"bounds": (1, 0)}, "bounds must"),
        (NORMAL[:, :20], {}, "draws must hold at least"),
        (NORMAL.reshape(4, 500, 2), {}, "one number"),
        ({"mean": NORMAL}, {}, "parameter must"),
        ({"mean": NORMAL}, {"parameter": "mu"}, r"parameter needs \['mu'\]"),
    ],
)
def test_refusals(draws, options, message):
    with pytest.raises(ValueError, match=message):
        bf.savage_dickey(draws, **{"prior": dist.Normal(), **options})
