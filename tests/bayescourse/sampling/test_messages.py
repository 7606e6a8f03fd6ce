"""What a beginner is told when a fit goes wrong."""

import _thread
import threading

import arviz as az
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro import plate, sample
from scipy.signal import lfilter

import bayescourse as bc
from bayescourse import diagnostics
from bayescourse.sampling import run


def rate(k, n):
    sample("correct", dist.Binomial(n, sample("theta", dist.Beta(1, 1))), obs=k)


def line(x, y):
    sample("score", dist.Normal(sample("slope", dist.Normal(0, 1)) * x, 1), obs=y)


def groups(group, y):
    with plate("groups", 3):
        mu = sample("mu", dist.Normal(0, 1))
    sample("score", dist.Normal(mu[group], 1), obs=y)


def negative_scale():
    sample("sigma", dist.HalfNormal(-1))


def uses_numpy():
    sample("y", dist.Normal(np.exp(sample("x", dist.Normal(0, 1))), 1), obs=1.0)


def branches():
    if sample("x", dist.Normal(0, 1)) > 0:
        pass


def counts(y=None):
    sample("visits", dist.Poisson(sample("rate", dist.Exponential(1))), obs=y)


X = np.arange(3.0)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (line, {"x": X, "y": np.array([1, np.nan, 2])}, "'score' hold nan at position 1.*missing"),
        (line, {"x": np.array([1, 2, np.nan]), "y": X}, "'score'.*'x' holds NaN at position 2"),
        (line, {"x": X, "y": [1, None, 2]}, "'score' are not all numbers"),
        (
            rate,
            {"k": 12, "n": 10},
            "'correct' hold 12, which is outside the support of its Binomial",
        ),
        (rate, {"k": 0.7, "n": 10}, "'correct' hold 0.7, which is outside"),
        (line, {"x": X, "y": np.zeros(4)}, r"'score' has data of shape \(4,\).*shape \(3,\)"),
        (line, {"x": X, "y": X[:, None]}, "'score'.*every value would be paired"),
        (groups, {"group": np.array([1, 2, 3]), "y": X}, "position 3 in an array of 3.*subtract 1"),
        (rate, {"k": 7}, "missing a required argument: 'n'"),
        (rate, {"k": 7, "n": 10, "N": 10}, "unexpected keyword argument 'N'"),
        (rate, (7, 10), "data must be a dict"),
        (None, {}, "model must be a function"),
        (negative_scale, {}, "'sigma'.*invalid scale"),
        (uses_numpy, {}, r"np\.exp.*Use jax\.numpy"),
        (branches, {}, "jnp.where in place of if"),
        (counts, {}, "'visits' is discrete and has no data.*obs="),
        (lambda: None, {}, "no continuous parameter"),
    ],
)
def test_errors_name_the_site_and_the_cause(model, data, message):
    with pytest.raises(bc.ModelError, match=message):
        bc.fit(model, data)


def test_fit_many_names_the_data_set():
    with pytest.raises(bc.ModelError, match=r"data set 1: .*'correct' hold 11"):
        bc.fit_many(rate, [{"k": 1, "n": 10}, {"k": 11, "n": 10}])


@pytest.mark.parametrize(
    "setting",
    [{"draws": 0}, {"warmup": -1}, {"chains": 1.5}, {"seed": "a"}, {"target_accept": 80}]
    + [{"init": init} for init in ({"theta": 2}, {"thetta": 0.5}, 0.5)],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        bc.fit(rate, {"k": 7, "n": 10}, **setting)


def test_a_forgotten_obs_is_pointed_out():
    with pytest.warns(UserWarning, match="'correct' is discrete and has no data"):
        bc.fit(rate, {"k": None, "n": 10})


@pytest.mark.slow
def test_a_funnel_gets_one_warning_with_advice():
    def funnel():
        sample("x", dist.Normal(0, jnp.exp(sample("v", dist.Normal(0, 3)))).expand([9]))

    with pytest.warns(bc.SamplingWarning) as caught:
        bc.fit(funnel)
    (warning,) = caught
    assert warning.filename == __file__
    for part in ("diverged", "R-hat", "effective sample size", "target_accept=0.95", "more warmup"):
        assert part in str(warning.message)


@pytest.mark.parametrize("correlation", [-0.5, 0.0, 0.9])
def test_diagnostics_agree_with_arviz(correlation):
    rng = np.random.default_rng(0)
    draws = lfilter([1], [1, -correlation], rng.standard_t(3, (4, 1000, 3)), axis=1)
    draws[0, :, 2] *= 3
    r_hat, ess = diagnostics.convergence(draws)
    np.testing.assert_allclose(r_hat, [az.rhat(draws[..., i]) for i in range(3)], atol=1e-3)
    np.testing.assert_allclose(ess, [az.ess(draws[..., i]) for i in range(3)], rtol=0.05)


@pytest.mark.filterwarnings("error")
def test_a_quick_healthy_fit_is_silent(capsys):
    bc.fit(rate, {"k": 7, "n": 10})
    assert capsys.readouterr() == ("", "")


@pytest.mark.slow
def test_a_long_fit_shows_progress_and_can_be_interrupted(capsys, monkeypatch):
    expected = bc.fit(rate, {"k": 7, "n": 10}).posterior["theta"].values
    monkeypatch.setattr(run, "PROGRESS_DELAY_SECONDS", 0)
    threading.Timer(1.0, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        bc.fit(rate, {"k": 7, "n": 10}, warmup=10**8)
    assert "Sampling" in capsys.readouterr().err
    np.testing.assert_array_equal(bc.fit(rate, {"k": 7, "n": 10}).posterior["theta"], expected)
