import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
from numpyro.contrib.control_flow import scan
from numpyro.infer import MCMC, NUTS
from pytest import approx
from scipy import integrate, stats

import bayescourse as bc
from bayescourse import bayes_factors as bf
from bayescourse.bayes_factors import bridge

from . import calibration


def assert_close(estimate, exact):
    assert estimate.log_value == approx(exact, abs=3 * estimate.error)
    assert estimate.error < 0.05


def skill(k, n):
    numpyro.sample("k", dist.Binomial(n, numpyro.sample("rate", dist.Beta(1, 1))), obs=k)


@pytest.fixture(scope="module")
def nine_of_ten():
    return bc.fit(skill, {"k": 9, "n": 10})


@pytest.mark.parametrize("case", calibration.BRIDGE_CASES)
@pytest.mark.slow
def test_stated_error_is_honest(case):
    calibration.assert_honest(*calibration.bridge_errors(case, 60))


def test_comparison_with_a_null_that_has_no_parameters():
    def guessing(k, n):
        numpyro.sample("k", dist.Binomial(n, 0.5), obs=k)

    data = {"k": 9, "n": 10}
    null = bf.bridge_sampling(guessing, data)
    assert (null.log_value, null.error) == approx((np.log(10 / 1024), 0))
    results = []
    for seed in range(15):
        skilled = bf.bridge_sampling(skill, data, bc.fit(skill, data, seed=seed), seed=seed)
        results.append(bf.compare(skilled, null))
    mean = np.mean([result.log_bf10 for result in results])
    error = np.linalg.norm([result.error for result in results]) / len(results)
    assert mean == approx(bf.binomial(9, 10).log_bf10, abs=3 * error)


@pytest.mark.filterwarnings("ignore:.* requires ndarray or scalar arguments")
def test_hierarchy_with_deterministic_sites_and_pandas_data():
    model, data, _, exact = calibration.BRIDGE_CASES["eight schools, by NUTS"]
    data = {"y": pd.Series(data["y"]), "se": data["se"].tolist()}
    assert_close(bf.bridge_sampling(model, data, bc.fit(model, data, target_accept=0.95)), exact)


@pytest.mark.slow
def test_support_that_depends_on_a_parameter_from_plain_mcmc():
    def nested():
        ceiling = numpyro.sample("ceiling", dist.Uniform(0, 1))
        numpyro.sample(
            "k", dist.Binomial(5, numpyro.sample("rate", dist.Uniform(0, ceiling))), obs=3
        )

    mcmc = MCMC(NUTS(nested), num_warmup=500, num_samples=3000, progress_bar=False)
    mcmc.run(jax.random.key(0))
    exact = integrate.quad(lambda rate: -np.log(rate) * stats.binom.pmf(3, 5, rate), 0, 1)[0]
    assert_close(bf.bridge_sampling(nested, None, mcmc), np.log(exact))


def test_discrete_sites_are_summed_out():
    def mixture(k, fixed_rate=None):
        rate = fixed_rate or numpyro.sample("rate", dist.Beta(1, 1))
        knows = numpyro.sample("knows", dist.Bernoulli(0.3), infer={"enumerate": "parallel"})
        numpyro.sample("k", dist.Binomial(10, jnp.where(knows, rate, 0.5)), obs=k)

    by_guessing = 0.7 * stats.binom.pmf(9, 10, 0.5)
    estimate = bf.bridge_sampling(mixture, {"k": 9}, bc.fit(mixture, {"k": 9}))
    assert_close(estimate, np.log(by_guessing + 0.3 / 11))
    exact = bf.bridge_sampling(mixture, {"k": 9, "fixed_rate": 0.9})
    assert exact.log_value == approx(np.log(by_guessing + 0.3 * stats.binom.pmf(9, 10, 0.9)))
    with pytest.raises(bc.ModelError, match="site 'k' hold 11"):
        bf.bridge_sampling(mixture, {"k": 11, "fixed_rate": 0.9})


@pytest.mark.slow
def test_a_thousand_groups():
    def groups(y):
        mean = numpyro.sample("mean", dist.Normal())
        with numpyro.plate("groups", len(y)):
            numpyro.sample("y", dist.Normal(numpyro.sample("group", dist.Normal(mean))), obs=y)

    y = np.random.default_rng(0).normal(0, 1.4, 1000)
    estimate = bf.bridge_sampling(groups, {"y": y}, bc.fit(groups, {"y": y}))
    assert_close(estimate, stats.multivariate_normal(cov=2 * np.eye(1000) + 1).logpdf(y))


def test_time_series_written_with_scan():
    def walk(y):
        def step(previous, observed):
            level = numpyro.sample("level", dist.Normal(previous))
            numpyro.sample("y", dist.Normal(level), obs=observed)
            return level, None

        scan(step, 0.0, y)

    y, times = np.array([0.3, 1.0, 0.2, 2.0]), np.arange(1, 5)
    exact = stats.multivariate_normal(cov=np.minimum.outer(times, times) + np.eye(4)).logpdf(y)
    assert_close(bf.bridge_sampling(walk, {"y": y}, bc.fit(walk, {"y": y})), exact)


def test_seed_decides_the_result():
    model, data, sample, exact = calibration.BRIDGE_CASES["simplex with an empty cell"]
    draws = {"share": np.concatenate(sample(np.random.default_rng(0))["share"])}
    first, again, other = (bf.bridge_sampling(model, data, draws, seed=s) for s in (0, 0, 1))
    assert first == again != other
    assert_close(first, exact)


def test_refuses_a_fit_of_other_data(nine_of_ten):
    with pytest.raises(ValueError, match="do not come from this model and data"):
        bf.bridge_sampling(skill, {"k": 8, "n": 10}, nine_of_ten)


def test_refuses_when_the_proposal_misses_the_posterior():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="too far from normal"):
        bridge.log_normaliser(
            lambda x: stats.cauchy.logpdf(x).sum(axis=1), rng.standard_cauchy((4, 200, 60)), rng
        )


def flat(y):
    mean = numpyro.sample("mean", dist.ImproperUniform(dist.constraints.real, (), ()))
    numpyro.sample("y", dist.Normal(mean), obs=y)


@pytest.mark.parametrize(
    ("model", "data", "draws", "message"),
    [
        (flat, {"y": 1.0}, None, "improper priors"),
        ("skill", {}, None, "model"),
        (skill, {"k": 9}, None, "'n'"),
        (skill, [9, 10], None, "data"),
        (skill, {"k": None, "n": 10}, None, "observes nothing"),
        (skill, {"k": 9, "n": 10}, None, "draws must be a fit"),
        (skill, {"k": 9, "n": 10}, {"theta": np.ones(800)}, r"needs \['rate'\]"),
        (skill, {"k": 9, "n": 10}, {"rate": np.ones((800, 2))}, "must have shape"),
        (skill, {"k": 9, "n": 10}, {"rate": np.full(800, 1.5)}, "outside the support"),
        (skill, {"k": 9, "n": 10}, {"rate": np.full(800, 0.5)}, "never move"),
    ],
)
def test_refusals(model, data, draws, message):
    with pytest.raises(ValueError, match=message):
        bf.bridge_sampling(model, data, draws)
