"""The key of assignment 1. Every reference posterior is exact."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import numpyro.distributions as dist
from numpyro import deterministic, factor, plate, sample
from numpyro.infer import MCMC, NUTS
from scipy import special, stats

import bayescourse as bc
from autograder.keys import Draws, Exact, Function, Mistake, Model

Data = list[dict[str, Any]]
Uniform = Callable[[], np.ndarray]


def counts(rng: np.random.Generator) -> Data:
    """A small study, where the prior matters, and two larger ones on either side of one half."""
    sizes = rng.integers([5, 20, 80], [10, 40, 200]).tolist()
    shares = rng.uniform([0.7, 0.15, 0.55], [0.85, 0.35, 0.7]).tolist()
    return [{"k": round(n * share), "n": n} for n, share in zip(sizes, shares, strict=True)]


def beta_prior(rng: np.random.Generator) -> dict[str, float]:
    return {"a": round(rng.uniform(1.5, 3), 1), "b": round(rng.uniform(4, 8), 1)}


def two_counts(rng: np.random.Generator) -> Data:
    men, women = counts(rng), counts(rng)
    return [
        {"k_men": m["k"], "n_men": m["n"], "k_women": w["k"], "n_women": w["n"]}
        for m, w in ((men[0], women[1]), (men[1], women[2]))
    ]


def gaps(uniform: Uniform, n: int, theta: float, studies: int, seed: int, slip: str = "") -> Any:
    men, women = (stats.binom.ppf(uniform(), n, theta) for _ in range(2))
    slips = {"same key": men - men, "one group": men, "size": np.abs(men - women)}
    return {"gap": slips.get(slip, men - women)}


def gaps_from_trials(n: int, theta: float, studies: int, seed: int) -> Any:
    promoted = jax.random.uniform(jax.random.key(seed), (2, studies, n)) < theta
    return promoted[0].sum(axis=1) - promoted[1].sum(axis=1)


SIMULATE_GAPS = Draws(
    name="simulate_gaps",
    least_draws="studies",
    seeded=True,
    reference=Exact(gaps),
    quantities=["gap"],
    data=lambda rng: [
        {
            "n": n,
            "theta": round(rng.uniform(*rates), 2),
            "studies": 10_000,
            "seed": rng.integers(10**6),
        }
        for n, rates in ((12, (0.75, 0.9)), (60, (0.3, 0.6)))
    ],
    reading='Chapter 1, "Many trials"; for keys, "Start here".',
    hint="Simulate the two groups with separate random numbers. A JAX key used twice gives the "
    "same numbers twice, so every gap would be 0.",
    mistakes=[
        Mistake(
            "Only one group",
            Exact(partial(gaps, slip="one group")),
            "These are the counts of one group. The gap is the men's count minus the women's.",
            credit=0.25,
        ),
        Mistake(
            "Gap without its sign",
            Exact(partial(gaps, slip="size")),
            "These gaps are never negative. Keep the sign: by chance, women can come out ahead.",
            credit=0.75,
        ),
    ],
    alternatives=[gaps_from_trials],
)


def chance_biased(
    k: int, n: int, prior: float, fair_rate: float, biased_rate: float, slip: str = ""
) -> Any:
    chance = stats.binom.cdf if slip == "tail" else stats.binom.pmf
    prior_odds = 1 if slip == "no prior" else prior / (1 - prior)
    odds = prior_odds * chance(k, n, biased_rate) / chance(k, n, fair_rate)
    slips = {"odds": odds, "fair": 1 / (1 + odds), "joint": prior * chance(k, n, biased_rate)}
    return slips.get(slip, odds / (1 + odds))


def audits(rng: np.random.Generator) -> Data:
    ranges = {"prior": (0.05, 0.35), "fair_rate": (0.75, 0.85), "biased_rate": (0.45, 0.6)}
    return [
        {"k": round(0.65 * n), "n": n} | {x: round(rng.uniform(*r), 2) for x, r in ranges.items()}
        for n in rng.integers(6, 25, 3).tolist()
    ]


CHANCE_BIASED = Function(
    name="chance_biased",
    reference=chance_biased,
    data=audits,
    reading='Chapter 2, "The rule" and "Back to Maya".',
    hint="For each kind of manager, multiply the prior by the probability of exactly k. Then ask "
    "what share of the total belongs to the biased kind.",
    mistakes=[
        Mistake(name, partial(chance_biased, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            (
                "no prior",
                "Prior left out",
                0.25,
                "This treats both kinds of manager as equally common.",
            ),
            (
                "joint",
                "Not normalised",
                0.25,
                "Prior times likelihood must still be divided by its total over both kinds.",
            ),
            (
                "odds",
                "Odds for a probability",
                0.5,
                "These are the posterior odds, which still need turning into a probability.",
            ),
            (
                "fair",
                "The other hypothesis",
                0.5,
                "This is the probability that the manager is fair.",
            ),
            (
                "tail",
                "Tail area for a likelihood",
                0.5,
                "The likelihood is the probability of exactly k, not of k or fewer.",
            ),
        )
    ],
)


def grid_posterior(k: int, n: int, a: float, b: float, grid: np.ndarray, slip: str = "") -> Any:
    shapes = {"no prior": (1 + k, 1 + n - k), "swapped": (b + k, a + n - k)}
    density = stats.beta.pdf(grid, *shapes.get(slip, (a + k, b + n - k)))
    slips = {
        "joint": stats.beta.pdf(grid, a, b) * stats.binom.pmf(k, n, grid),
        "density": density / density.sum() / (grid[1] - grid[0]),
    }
    return slips.get(slip, density / density.sum())


GRID_POSTERIOR = Function(
    name="grid_posterior",
    reference=grid_posterior,
    data=lambda rng: [
        study | beta_prior(rng) | {"grid": (np.arange(size) + 0.5) / size}
        for study, size in zip(counts(rng), (10, 25, 50), strict=True)
    ],
    reading='Chapter 3, "A longer list".',
    hint="Evaluate the prior and the likelihood at every grid value, multiply, and rescale.",
    mistakes=[
        Mistake(name, partial(grid_posterior, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            (
                "no prior",
                "Prior left out",
                0.25,
                "This is the posterior under a flat prior, whatever a and b are.",
            ),
            (
                "swapped",
                "a and b swapped",
                0.5,
                "In a beta prior, a goes with the successes and b with the failures.",
            ),
            (
                "joint",
                "Not normalised",
                0.5,
                "This is prior times likelihood, which does not add up to 1.",
            ),
            (
                "density",
                "Density for probability",
                0.75,
                "These heights have an area of 1. The question asks for probabilities with a sum of 1.",
            ),
        )
    ],
)


def updated(k: int, n: int, a: float, b: float, slip: str) -> Any:
    slips = {"trials": (a + k, b + n), "no prior": (1 + k, 1 + n - k), "no data": (a, b)}
    return stats.beta(*slips.get(slip, (a + k, b + n - k)))


def exact_summary(k: int, n: int, a: float, b: float, slip: str = "") -> Any:
    posterior, tail = updated(k, n, a, b, slip), 0.05 if slip == "90%" else 0.025
    centres = {"median": posterior.median(), "mode": (a + k - 1) / (a + b + n - 2)}
    return centres.get(slip, posterior.mean()), posterior.ppf(tail), posterior.isf(tail)


UPDATING_SLIPS = (
    (
        "trials",
        "Trials for failures",
        0.25,
        "The second parameter grows by the number of failures, not of trials.",
    ),
    (
        "no prior",
        "Prior left out",
        0.25,
        "This is the result under a uniform prior, whatever a and b are.",
    ),
    ("no data", "Data left out", 0.0, "This describes the prior. Update it with k and n first."),
)

EXACT_SUMMARY = Function(
    name="exact_summary",
    reference=exact_summary,
    data=lambda rng: [study | beta_prior(rng) for study in counts(rng)],
    reading='Chapter 3, "The exact answer" and "Summing up a posterior".',
    hint="The posterior is another beta distribution. A central interval leaves the same "
    "probability in each tail.",
    mistakes=[
        Mistake(name, partial(exact_summary, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            *UPDATING_SLIPS,
            (
                "90%",
                "A 90% interval",
                0.5,
                "A central 95% interval leaves 2.5% in each tail, not 5%.",
            ),
            (
                "median",
                "Median for mean",
                0.75,
                "The interval is right, but the first number is the median.",
            ),
            (
                "mode",
                "Mode for mean",
                0.75,
                "The interval is right, but the first number is the mode.",
            ),
        )
    ],
)


def chance_below(k: int, n: int, threshold: float, priors: Any, slip: str = "") -> Any:
    method = {"above": "sf", "density": "pdf"}.get(slip, "cdf")
    return [getattr(updated(k, n, a, b, slip), method)(threshold) for a, b in priors]


CHANCE_BELOW = Function(
    name="chance_below",
    reference=chance_below,
    data=lambda rng: [
        study
        | {"threshold": round(study["k"] / study["n"] + rng.uniform(-0.08, 0.08), 2)}
        | {"priors": rng.integers(1, 15, (size, 2)).tolist()}
        for study, size in zip(counts(rng), (2, 4, 3), strict=True)
    ],
    reading='Chapter 3, "Choosing a prior".',
    hint="Update each prior in turn, and take the area to the left of the threshold.",
    mistakes=[
        Mistake(name, partial(chance_below, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            *UPDATING_SLIPS,
            (
                "above",
                "The other tail",
                0.5,
                "These are the probabilities of lying above the threshold.",
            ),
            (
                "density",
                "Height for area",
                0.25,
                "This is the height of the density at the threshold. A probability is an area under it.",
            ),
        )
    ],
)


def rate_model(k: int, n: int, a: float = 1, b: float = 1, slip: str = "") -> None:
    theta = sample("theta", dist.Beta(a, b))
    sample("k", dist.Binomial(n, theta), obs=n - k if slip == "failures" else k)
    if slip == "twice":
        sample("again", dist.Binomial(n, theta), obs=k)


def rate_above_half(k: int, n: int) -> None:
    sample("k", dist.Binomial(n, sample("theta", dist.Uniform(0.5, 1))), obs=k)


def rate_from_trials(k: int, n: int) -> None:
    theta = sample("theta", dist.Uniform(0, 1))
    with plate("manager", n):
        sample("yes", dist.Bernoulli(theta), obs=(np.arange(n) < k).astype(int))


def rate_from_log_odds(k: int, n: int) -> None:
    log_odds = sample("log_odds", dist.Logistic(0, 1))
    deterministic("theta", jax.nn.sigmoid(log_odds))
    sample("k", dist.Binomial(n, logits=log_odds), obs=k)


def rate_from_two_gammas(k: int, n: int) -> None:
    yes, no = sample("weights", dist.Exponential(1).expand([2]))
    sample("k", dist.Binomial(n, deterministic("theta", yes / (yes + no))), obs=k)


@Exact
def rate_posterior(uniform: Uniform, k: int, n: int) -> Any:
    return {"theta": special.betaincinv(1 + k, 1 + n - k, uniform())}


TWICE = "Each count must be observed once. Twice makes the posterior too narrow."

RATE_MODEL = Model(
    name="rate_model",
    reference=rate_model,
    posterior=rate_posterior,
    data=counts,
    reading='Chapter 3, "The same model in NumPyro".',
    hint="Write one numpyro.sample statement for each ~ in the question, and compare their numbers.",
    mistakes=[
        Mistake(
            "Wrong prior: Beta(0.5, 0.5)",
            partial(rate_model, a=0.5, b=0.5),
            "Your prior is Jeffreys's Beta(0.5, 0.5), which favours rates near 0 and 1. The "
            "question asks for the uniform prior, Beta(1, 1).",
            credit=0.5,
        ),
        Mistake(
            "Wrong prior: Beta(2, 2)",
            partial(rate_model, a=2, b=2),
            "Your prior is Beta(2, 2), which favours rates near one half. This question asks for "
            "the uniform prior, Beta(1, 1).",
            credit=0.5,
        ),
        Mistake(
            "Prior above one half only",
            rate_above_half,
            "Your prior rules out every rate below one half, but any rate from 0 to 1 is possible.",
            credit=0.25,
        ),
        Mistake("Data counted twice", partial(rate_model, slip="twice"), TWICE, credit=0.25),
        Mistake(
            "Failures for successes",
            partial(rate_model, slip="failures"),
            "Your theta is the rate of refusals. k counts the recommendations.",
            credit=0.25,
        ),
    ],
    alternatives=[rate_from_trials, rate_from_log_odds, rate_from_two_gammas],
)


def fit_rate_with_mcmc(k: int, n: int) -> Any:
    sampler = MCMC(NUTS(rate_model), num_warmup=1000, num_samples=4000, progress_bar=False)
    sampler.run(jax.random.key(0), k, n)
    return sampler


FITTING_HINT = "Pass the function's own arguments to the fit, and return the whole result."

FIT_RATE = Draws(
    name="fit_rate",
    least_draws=4000,
    reference=rate_posterior,
    quantities=["theta"],
    follows="rate_model",
    data=lambda rng: counts(rng)[:2],
    reading='Chapter 3, "The same model in NumPyro".',
    hint=FITTING_HINT,
    alternatives=[lambda k, n: bc.fit(rate_model, {"k": k, "n": n}), fit_rate_with_mcmc],
)


def gap_model(
    k_men: int, n_men: int, k_women: int, n_women: int, shape: float = 2, slip: str = ""
) -> None:
    men = sample("theta_men", dist.Beta(shape, shape))
    women = sample("theta_women", dist.Beta(shape, shape))
    deterministic("delta", women - men if slip == "reversed" else men - women)
    sample("k_men", dist.Binomial(n_men, men), obs=k_men)
    sample("k_women", dist.Binomial(n_women, men if slip == "one rate" else women), obs=k_women)
    if slip == "twice":
        counted = dist.Binomial(np.array([n_men, n_women]), jax.numpy.stack([men, women]))
        sample("again", counted, obs=np.array([k_men, k_women]))


def gap_from_a_vector(k_men: int, n_men: int, k_women: int, n_women: int) -> None:
    with plate("name", 2):
        rates = sample("rates", dist.Beta(2, 2))
        sample(
            "k", dist.Binomial(np.array([n_men, n_women]), rates), obs=np.array([k_men, k_women])
        )
    deterministic(
        "delta", deterministic("theta_men", rates[0]) - deterministic("theta_women", rates[1])
    )


def gap_from_pseudocounts(k_men: int, n_men: int, k_women: int, n_women: int) -> None:
    men, women = sample("theta_men", dist.Uniform()), sample("theta_women", dist.Uniform())
    deterministic("delta", men - women)
    sample("men", dist.Binomial(n_men + 2, men), obs=k_men + 1)
    sample("women", dist.Binomial(n_women + 2, women), obs=k_women + 1)


def gap_as_a_parameter(k_men: int, n_men: int, k_women: int, n_women: int) -> None:
    women = sample("theta_women", dist.Beta(2, 2))
    men = deterministic("theta_men", women + sample("delta", dist.Uniform(-women, 1 - women)))
    factor("prior", dist.Beta(2, 2).log_prob(men))
    sample("k_men", dist.Binomial(n_men, men), obs=k_men)
    sample("k_women", dist.Binomial(n_women, women), obs=k_women)


@Exact
def gap_posterior(uniform: Uniform, k_men: int, n_men: int, k_women: int, n_women: int) -> Any:
    men = special.betaincinv(2 + k_men, 2 + n_men - k_men, uniform())
    women = special.betaincinv(2 + k_women, 2 + n_women - k_women, uniform())
    return {"theta_men": men, "theta_women": women, "delta": men - women}


GAP_MODEL = Model(
    name="gap_model",
    reference=gap_model,
    derived=["delta"],
    posterior=gap_posterior,
    data=two_counts,
    reading='Chapter 3, "The same model in NumPyro" and the exercise on two rates.',
    hint="Check that each count has its own n and its own rate, and read the priors again.",
    mistakes=[
        Mistake(name, partial(gap_model, **change), explanation, credit)
        for change, name, credit, explanation in (
            (
                {"shape": 1},
                "Wrong prior: Beta(1, 1)",
                0.5,
                "Your priors are uniform. This question asks for Beta(2, 2).",
            ),
            (
                {"shape": 0.5},
                "Wrong prior: Beta(0.5, 0.5)",
                0.5,
                "Your priors favour rates near 0 and 1. This question asks for Beta(2, 2).",
            ),
            (
                {"slip": "reversed"},
                "Difference reversed",
                0.75,
                "Your delta is women minus men, and the question's is men minus women.",
            ),
            (
                {"slip": "one rate"},
                "Both counts on one rate",
                0.25,
                "Both counts inform theta_men, so the groups are pooled and theta_women keeps its prior.",
            ),
            ({"slip": "twice"}, "Data counted twice", 0.25, TWICE),
        )
    ],
    alternatives=[gap_from_a_vector, gap_from_pseudocounts, gap_as_a_parameter],
)

FIT_GAP = Draws(
    name="fit_gap",
    least_draws=4000,
    reference=gap_posterior,
    quantities=["theta_men", "theta_women", "delta"],
    follows="gap_model",
    data=two_counts,
    reading='Chapter 3, "The same model in NumPyro".',
    hint=FITTING_HINT,
    alternatives=[lambda **data: bc.fit(gap_model, data)],
)


def gap_chances(delta: np.ndarray, rope: float, slip: str = "") -> Any:
    above, inside = np.mean(delta > 0), np.mean((-rope < delta) & (delta < rope))
    slips = {
        "one side": (above, np.mean(delta < rope)),
        "half": (above, np.mean(np.abs(delta) < rope / 2)),
        "order": (inside, above),
        "percent": (100 * above, 100 * inside),
    }
    return slips.get(slip, (above, inside))


GAP_CHANCES = Function(
    name="gap_chances",
    reference=gap_chances,
    data=lambda rng: [
        {"delta": rng.normal(centre, 0.1, 200), "rope": rope}
        for centre, rope in ((0.08, 0.05), (-0.03, 0.1))
    ],
    reading='Chapter 3, "Near enough to chance" and "Working with draws".',
    hint="A probability is the share of the draws for which something is true.",
    mistakes=[
        Mistake(name, partial(gap_chances, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            (
                "one side",
                "Only one end of the region",
                0.5,
                "The second number also counts the draws below -rope.",
            ),
            (
                "half",
                "Region too narrow",
                0.5,
                "rope is the half-width, so the region reaches that far on each side.",
            ),
            (
                "order",
                "Results in the other order",
                0.75,
                "Return the probability of a positive difference first.",
            ),
            ("percent", "Percentages", 0.75, "Return proportions between 0 and 1."),
        )
    ],
)

QUESTIONS = [
    SIMULATE_GAPS,
    CHANCE_BIASED,
    GRID_POSTERIOR,
    EXACT_SUMMARY,
    CHANCE_BELOW,
    RATE_MODEL,
    FIT_RATE,
    GAP_MODEL,
    FIT_GAP,
    GAP_CHANCES,
]
