"""How often the stated Monte Carlo errors cover the exact answer, over many sets of chains.

uv run python -m tests.bayescourse.bayes_factors.calibration 300
"""

import sys
import warnings

import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer.reparam import LocScaleReparam
from scipy import integrate, signal, stats

import bayescourse as bc
from bayescourse import bayes_factors as bf
from bayescourse.bayes_factors import bridge, model_density
from bayescourse.sampling.target import prepare


def uniform_chains(rng, *shape, autocorrelation=0.5):
    """Four stationary chains of 1,000 whose quantile transforms follow any exact posterior."""
    noise = rng.standard_normal((4, 1200, *shape)) * np.sqrt(1 - autocorrelation**2)
    return stats.norm.cdf(signal.lfilter([1], [1, -autocorrelation], noise, axis=1)[:, 200:])


def from_test(result, at=0.0, bounds=(-np.inf, np.inf)):
    levels = stats.norm.cdf(np.linspace(-5, 5, 2001))
    table = result.quantile(levels)
    options = {"prior": result.prior_pdf(at), "at": at, "bounds": bounds}
    return lambda u: np.interp(u, levels, table), options, result.log_bf10


def from_distribution(posterior, at):
    options = {"prior": 1.0, "at": at, "bounds": posterior.support()}
    return posterior.ppf, options, -posterior.logpdf(at)


DENSITY_CASES = {
    "near the mode": lambda: from_test(bf.ttest(0.786, 41, prior_scale=1)),
    "tail, 9 of 10": lambda: from_test(bf.binomial(9, 10), 0.5, (0, 1)),
    "narrow spike": lambda: from_test(bf.ttest(2.5, 30, prior_scale=0.01)),
    "skewed": lambda: from_distribution(stats.lognorm(1), 0.2),
    "boundary mode": lambda: from_test(bf.ttest(0.786, 41, alternative="less"), 0, (-np.inf, 0)),
    "boundary tail": lambda: from_test(bf.ttest(2.1, 20, alternative="greater"), 0, (0, np.inf)),
    "boundary, half-Cauchy": lambda: from_distribution(stats.halfcauchy(), 0),
}


def savage_dickey_errors(case, seeds, autocorrelation=0.5):
    """Actual and stated errors, one of each a seed."""
    quantile, options, exact = DENSITY_CASES[case]()
    results = [
        bf.savage_dickey(quantile(uniform_chains(rng, autocorrelation=autocorrelation)), **options)
        for rng in map(np.random.default_rng, range(seeds))
    ]
    return np.transpose([(result.log_bf10 - exact, result.error) for result in results])


def rates(k, n):
    with numpyro.plate("people", len(k)):
        numpyro.sample("k", dist.Binomial(n, numpyro.sample("rate", dist.Beta(1, 1))), obs=k)


def shares(counts):
    share = numpyro.sample("share", dist.Dirichlet(np.full(len(counts), 0.5)))
    numpyro.sample("counts", dist.Multinomial(int(counts.sum()), share), obs=counts)


def normal(y):
    precision = numpyro.sample("precision", dist.Gamma(1, 1))
    mean = numpyro.sample("mean", dist.Normal(0, 3 / precision**0.5))
    numpyro.sample("y", dist.Normal(mean, precision**-0.5), obs=y)


@numpyro.handlers.reparam(config={"school": LocScaleReparam(0)})
def schools(y, se):
    mean = numpyro.sample("mean", dist.Normal(0, 5))
    spread = numpyro.sample("spread", dist.HalfCauchy(5))
    with numpyro.plate("schools", len(y)):
        school = numpyro.sample("school", dist.Normal(mean, spread))
        numpyro.sample("y", dist.Normal(school, se), obs=y)


def schools_case(**data):
    def sample(rng):
        with warnings.catch_warnings(action="ignore", category=bc.SamplingWarning):
            fit = bc.fit(schools, data, seed=int(rng.integers(2**31)), target_accept=0.95)
        return {
            name: fit.posterior[name].values for name in ("mean", "spread", "school_decentered")
        }

    def joint(spread):
        marginal = stats.multivariate_normal(cov=np.diag(data["se"] ** 2 + spread**2) + 25)
        return marginal.pdf(data["y"]) * stats.halfcauchy.pdf(spread, scale=5)

    return schools, data, sample, np.log(integrate.quad(joint, 0, 500, epsabs=0)[0])


def rates_case(k):
    def sample(rng):
        # Interpolation is many times faster than inverting a beta for every draw.
        levels = stats.norm.cdf(np.linspace(-6, 6, 2001))
        tables = {each: stats.beta(1 + each, 11 - each).ppf(levels) for each in set(k)}
        draws = [np.interp(uniform_chains(rng), levels, tables[each]) for each in k]
        return {"rate": np.stack(draws, axis=-1)}

    return rates, {"k": k, "n": 10}, sample, -len(k) * np.log(11)


def shares_case(counts):
    def sample(rng):
        gammas = stats.gamma(counts + 0.5).ppf(uniform_chains(rng, len(counts)))
        return {"share": gammas / gammas.sum(axis=-1, keepdims=True)}

    exact = stats.dirichlet_multinomial(np.full(len(counts), 0.5), counts.sum()).logpmf(counts)
    return shares, {"counts": counts}, sample, exact


def normal_case(y):
    weight = len(y) + 1 / 9
    rate = 1 + (y @ y - y.sum() ** 2 / weight) / 2

    def sample(rng):
        precision = stats.gamma(1 + len(y) / 2, scale=1 / rate).ppf(uniform_chains(rng))
        mean = stats.norm(y.sum() / weight, (weight * precision) ** -0.5).ppf(uniform_chains(rng))
        return {"precision": precision, "mean": mean}

    return normal, {"y": y}, sample, stats.multivariate_t(shape=np.eye(len(y)) + 9, df=2).logpdf(y)


BRIDGE_CASES = {
    "one rate": rates_case(np.array([9])),
    "simplex with an empty cell": shares_case(np.array([7, 0, 2, 1])),
    "mean and precision, 3 values": normal_case(np.array([1.2, -0.4, 2.9])),
    "eight schools, by NUTS": schools_case(
        y=np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), se=np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
    ),
    "55 rates": rates_case(np.arange(55) % 11),
}


def bridge_errors(case, seeds):
    """Actual and stated errors, one of each a seed. The model is compiled only once."""
    model, data, sample, exact = BRIDGE_CASES[case]
    rngs = [np.random.default_rng(seed) for seed in range(seeds)]
    runs = [sample(rng) for rng in rngs]
    chains = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
    target = prepare(model, data, pointwise_limit=0)
    points = np.split(model_density.unconstrain(target, chains), seeds)
    density = model_density.unconstrained_density(target)
    results = [bridge.log_normaliser(density, *pair) for pair in zip(points, rngs, strict=True)]
    return np.transpose([(value - exact, error) for value, error in results])


def assert_honest(actual, stated):
    """Over 60 seeds, honest scores have mean 0 ± 0.13 and root mean square 1 ± 0.09."""
    scores = actual / stated
    assert abs(scores.mean()) < 0.6
    assert 0.65 < np.sqrt(np.mean(scores**2)) < 1.4


if __name__ == "__main__":
    print("case | median stated error | within 2 errors | within 3 | mean score")
    for cases, errors in ((DENSITY_CASES, savage_dickey_errors), (BRIDGE_CASES, bridge_errors)):
        for name in cases:
            actual, stated = errors(name, int(sys.argv[1]))
            covered = (f"{np.mean(abs(actual) < width * stated):.1%}" for width in (2, 3))
            bias = f"{np.mean(actual / stated):.2f}"
            print(name, f"{np.median(stated):.2g}", *covered, bias, sep=" | ", flush=True)
