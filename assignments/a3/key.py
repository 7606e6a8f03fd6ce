"""The key of assignment 3. Every posterior is exact, or found by quadrature.

The data of each fit have the shapes of the real data that the notebook fits, so that one compiled
sampler serves both.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro import deterministic, factor, plate, sample
from scipy import special, stats

import bayescourse as bc
from autograder.keys import Draws, Exact, Function, Mistake, Model, Prediction, expression, on_grid
from bayescourse.draws import as_draws

Data = list[dict[str, Any]]
Uniform = Callable[[], np.ndarray]
Array = np.ndarray

GROUP_SIZES = [26, 29, 17]
TWICE = "Each patient must be observed once. Twice makes the posterior too narrow."
FITTING_HINT = "Pass the function's own arguments to the fit, and return the whole result."


def three_groups(rng: np.random.Generator) -> Data:
    datasets = []
    for means, spreads in (([-2, 3, 9], [4, 9, 6]), ([6, -5, 0], [10, 4, 7])):
        g = rng.permutation(np.repeat([0, 1, 2], GROUP_SIZES))
        datasets.append({"g": g, "gain": rng.normal(np.take(means, g), np.take(spreads, g))})
    return datasets


def group_model(
    g: Array, gain: Array, width: float = 10, shape: float = 4, rate: float = 0.5, slip: str = ""
) -> Any:
    with plate("group", 3):
        mu = sample("mu", dist.Normal(0, width))
        sigma = sample("sigma", dist.Gamma(shape, rate))
    g = (g - 1) % 3 if slip == "from one" else g
    spread = sigma[np.zeros_like(g) if slip == "one spread" else g]
    likelihood = dist.Normal(mu[g], spread**2 if slip == "variance" else spread)
    sample("gain", likelihood, obs=gain)
    if slip == "twice":
        sample("again", likelihood, obs=gain)


def groups_one_by_one(g: Array, gain: Array) -> None:
    mu = sample("mu", dist.Normal(jnp.zeros(3), 10))
    sigma = sample("sigma", dist.Gamma(4 * jnp.ones(3), 0.5))
    for j in range(3):
        sample(f"gain_{j}", dist.Normal(mu[j], sigma[j]), obs=gain[g == j])


def groups_from_indicators(g: Array, gain: Array) -> None:
    mu = sample("mu", dist.Normal(0, 10).expand([3]).to_event(1))
    sigma = sample("sigma", dist.Chi2(8).expand([3]).to_event(1))
    member = np.eye(3)[g]
    sample("gain", dist.Normal(member @ mu, member @ sigma), obs=gain)


def groups_in_standard_units(g: Array, gain: Array) -> None:
    with plate("group", 3):
        mu = deterministic("mu", 10 * sample("z", dist.Normal()))
        sigma = deterministic("sigma", 2 * sample("unit_spread", dist.Gamma(4, 1)))
    sample("gain", dist.Normal(mu[g], sigma[g]), obs=gain)


@Exact
def group_posterior(uniform: Uniform, g: Array, gain: Array) -> Any:
    def log_density(own: Array, mu: Array, sigma: Array) -> Array:
        squares = len(own) * (own.var() + (own.mean() - mu) ** 2)
        prior = stats.norm.logpdf(mu, 0, 10) + stats.gamma.logpdf(sigma, 4, scale=2)
        return prior - len(own) * np.log(sigma) - squares / (2 * sigma**2)

    ranges = [(-40, 40), (0, 50)]
    found = [on_grid(uniform, partial(log_density, gain[g == j]), ranges, 300) for j in range(3)]
    mu, sigma = np.stack(found, axis=-1)
    return {"mu": mu, "sigma": sigma}


GROUP_READING = 'Chapter 10, "A mean and a spread for each group".'

GROUP_MODEL = Model(
    name="group_model",
    reference=group_model,
    posterior=group_posterior,
    data=three_groups,
    reading=GROUP_READING,
    hint="There are three means and three spreads, and each patient looks up one of each. Do your shape and rate give the mean and standard deviation asked for?",
    mistakes=[
        Mistake(
            "Scale for rate",
            partial(group_model, rate=2),
            "NumPyro's Gamma takes a shape and a rate. Yours has one over the rate, and so expects spreads of 2 lb, not 8.",
        ),
        Mistake(
            "Mean and standard deviation for shape and rate",
            partial(group_model, shape=8, rate=4),
            "Gamma(8, 4) has a mean of 2. Work out the shape and rate from the two formulas in the question.",
        ),
        Mistake(
            "Prior width read as a variance",
            partial(group_model, width=10**0.5),
            "The 10 in the prior for the means is already a standard deviation. Its square root pulls every mean too hard towards zero.",
        ),
        Mistake(
            "Variance for standard deviation",
            partial(group_model, slip="variance"),
            "Your likelihood squares sigma. NumPyro's Normal takes a standard deviation.",
        ),
        Mistake(
            "One spread for everyone",
            partial(group_model, slip="one spread"),
            "Every patient uses the first group's sigma, so the spreads are pooled and the other two keep their priors.",
        ),
        Mistake(
            "Groups numbered from one",
            partial(group_model, slip="from one"),
            "The groups are already numbered from zero. Subtracting one gives each group's data to its neighbour.",
        ),
        Mistake("Data counted twice", partial(group_model, slip="twice"), TWICE),
    ],
    alternatives=[groups_one_by_one, groups_from_indicators, groups_in_standard_units],
)

FIT_GROUPS = Draws(
    name="fit_groups",
    least_draws=4000,
    reference=group_posterior,
    quantities=["mu", "sigma"],
    follows="group_model",
    data=three_groups,
    reading=GROUP_READING,
    hint=FITTING_HINT,
    alternatives=[lambda **data: bc.fit(group_model, data)],
)


def tables_of_draws(rng: np.random.Generator) -> Data:
    """Made-up posteriors, so wide and dependent that a mean or a mismatched row shows.

    As expressions, their 4,000 rows take no room in the self-check.
    """
    datasets = []
    for means, spreads, tilt in (([-2, 3, 9], [1, 4, 14], 5), ([8, -4, 1], [12, 1.5, 3], -5)):
        shared = f"np.random.default_rng({rng.integers(2**31)}).normal(size=(4000, 3))"
        datasets.append(
            {
                "mu": expression(f"np.array({means}) + {tilt} * {shared}"),
                "sigma": expression(f"np.array({spreads}) * np.exp(1.3 * {shared})"),
                "g": rng.permutation([0, 1, 1, 2, 2]),
                "seed": int(rng.integers(1000)),
            }
        )
    return datasets


def replicates(slip: str = "") -> Exact:
    def quantities(uniform: Uniform, mu: Array, sigma: Array, g: Array, seed: int) -> Any:
        mean_mu, mean_sigma = mu.mean(axis=0)[g], sigma.mean(axis=0)[g]
        rows, others = ((uniform() * len(mu)).astype(int) for _ in range(2))
        mu, sigma = mu[rows][:, g], sigma[others if slip == "mismatched" else rows][:, g]
        noise = special.ndtri(np.stack([uniform() for _ in g], axis=1))
        slips = {
            "means": mean_mu + mean_sigma * noise,
            "mean of mu": mean_mu + sigma * noise,
            "mean of sigma": mu + mean_sigma * noise,
            "no noise": mu,
            "one noise": mu + sigma * noise[:, :1],
            "variance": mu + sigma**2 * noise,
        }
        return {"gain": slips.get(slip, mu + sigma * noise)}

    return Exact(quantities)


def replicate_with_jax(mu: Array, sigma: Array, g: Array, seed: int) -> Any:
    return dist.Normal(mu[:, g], sigma[:, g]).sample(jax.random.key(seed))


def replicate_from_resampled_rows(mu: Array, sigma: Array, g: Array, seed: int) -> Any:
    rng = np.random.default_rng(seed)
    rows = rng.integers(len(mu), size=len(mu))
    return rng.normal(mu[rows][:, g], sigma[rows][:, g])


REPLICATE = Draws(
    name="replicate",
    least_draws=4000,
    seeded=True,
    reference=replicates(),
    quantities=["gain"],
    data=tables_of_draws,
    reading='Chapter 10, "Could the model have made these data?".',
    hint="Each row of the result uses the same row of mu and of sigma, and each patient gets her own random number.",
    mistakes=[
        Mistake(name, replicates(slip), explanation, credit)
        for slip, name, credit, explanation in (
            (
                "means",
                "Posterior means plugged in",
                0.5,
                "Every replicate uses the same parameters, so our uncertainty about them is lost and the replicates vary too little.",
            ),
            (
                "mean of mu",
                "Posterior mean of mu plugged in",
                0.5,
                "Every replicate uses the same group means, so our uncertainty about them is lost.",
            ),
            (
                "mean of sigma",
                "Posterior mean of sigma plugged in",
                0.5,
                "Every replicate uses the same spreads, so our uncertainty about them is lost.",
            ),
            (
                "mismatched",
                "Rows of mu and sigma mismatched",
                0.5,
                "A replicate takes its means from one draw and its spreads from another. They can depend on each other, so keep each draw together.",
            ),
            (
                "no noise",
                "No variation among patients",
                0.25,
                "These are the groups' means. A simulated patient also departs from her group's mean, by an amount that sigma governs.",
            ),
            (
                "one noise",
                "One random number for a whole study",
                0.5,
                "All the patients in a replicate are lucky or unlucky together. Given the parameters, they should be independent.",
            ),
            (
                "variance",
                "Variance for standard deviation",
                0.5,
                "You squared sigma, but NumPy and NumPyro both take a standard deviation.",
            ),
        )
    ],
    alternatives=[replicate_with_jax, replicate_from_resampled_rows],
)


def correlation_check(before: Array, gain: Array, replicates: Array, slip: str = "") -> Any:
    measure: Any = np.cov if slip == "covariance" else np.corrcoef
    real = measure(before, gain)[0, 1]
    simulated = np.array([measure(before, row)[0, 1] for row in replicates])
    slips = {
        "lower": simulated <= real,
        "unsigned": np.abs(simulated) >= abs(real),
        "with gain": np.array([np.corrcoef(gain, row)[0, 1] for row in replicates]) >= real,
    }
    return real, np.mean(slips.get(slip, simulated >= real))


def replicated_studies(rng: np.random.Generator) -> Data:
    """Studies whose real correlation is mild, so that replicates fall on both sides of it."""
    datasets = []
    for slope in (-0.3, 0.2):
        before, noise = rng.normal(82, 5, 10), rng.normal(0, 5, 10)
        noise -= np.polyval(np.polyfit(before, noise, 1), before)
        simulated = rng.normal(0.2 * (before - 82), 5, (80, 10)).round(1)
        gain = slope * (before - 82) + noise
        datasets.append({"before": before, "gain": gain, "replicates": simulated})
    return datasets


CORRELATION_CHECK = Function(
    name="correlation_check",
    reference=correlation_check,
    data=replicated_studies,
    reading='Chapter 10, "Putting a number on it".',
    hint="Do to each row of replicates exactly what you did to the real gains.",
    mistakes=[
        Mistake(name, partial(correlation_check, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            (
                "lower",
                "The other tail",
                0.75,
                "You counted the replicates whose correlation is lower than the real one.",
            ),
            (
                "unsigned",
                "Signs dropped",
                0.5,
                "You compared the sizes of the correlations. The signs show in which direction the model is off.",
            ),
            (
                "with gain",
                "Replicates correlated with the real gains",
                0.5,
                "A replicate stands in for the real gains, so its statistic is its correlation with the starting weights.",
            ),
            (
                "covariance",
                "Covariance for correlation",
                0.5,
                "A correlation is a covariance divided by both standard deviations.",
            ),
        )
    ],
)


def two_lines(rng: np.random.Generator) -> Data:
    datasets = []
    for alpha, beta, sigma in ((-2, -0.9, 4), (6, 0.4, 7)):
        before = rng.permutation(np.linspace(73, 91, 26)) + rng.normal(0, 1, 26)
        datasets.append({"before": before, "gain": rng.normal(alpha + beta * (before - 82), sigma)})
    return datasets


def line_model(
    before: Array,
    gain: Array,
    prior_power: float = -0.5,
    noise_power: float = -0.5,
    rate: float = 50,
    centre: float = 82,
) -> None:
    """A precision to the power -0.5 is a standard deviation. Other powers are the usual slips."""
    alpha = sample("alpha", dist.Normal(0, 0.04**prior_power))
    beta = sample("beta", dist.Normal(0, 0.25**prior_power))
    tau = sample("tau", dist.Gamma(2, rate))
    deterministic("sigma", tau**-0.5)
    sample("gain", dist.Normal(alpha + beta * (before - centre), tau**noise_power), obs=gain)


def line_from_a_variance(before: Array, gain: Array) -> None:
    alpha, beta = sample("alpha", dist.Normal(0, 5)), sample("beta", dist.Normal(0, 2))
    tau = deterministic("tau", 1 / sample("variance", dist.InverseGamma(2, 50)))
    sigma = deterministic("sigma", 1 / jnp.sqrt(tau))
    sample("gain", dist.Normal(alpha + beta * (before - 82), sigma), obs=gain)


def line_of_final_weights(before: Array, gain: Array) -> None:
    level, slope = sample("level", dist.Normal(82, 5)), sample("slope", dist.Normal(1, 2))
    deterministic("alpha", level - 82)
    deterministic("beta", slope - 1)
    sigma = deterministic("sigma", sample("tau", dist.Gamma(2, 50)) ** -0.5)
    sample("after", dist.Normal(level + slope * (before - 82), sigma), obs=before + gain)


def line_in_a_loop(before: Array, gain: Array) -> None:
    alpha, beta = sample("alpha", dist.Normal(0, 5)), sample("beta", dist.Normal(0, 2))
    sigma = deterministic("sigma", sample("tau", dist.Gamma(2, 50)) ** -0.5)
    for i in range(len(gain)):
        sample(f"gain_{i}", dist.Normal(alpha + beta * (before[i] - 82), sigma), obs=gain[i])


@Exact
def line_posterior(uniform: Uniform, before: Array, gain: Array) -> Any:
    def log_density(alpha: Array, beta: Array, tau: Array) -> Array:
        squares = sum((y - alpha - beta * x) ** 2 for x, y in zip(before - 82, gain, strict=True))
        prior = stats.norm.logpdf(alpha, 0, 5) + stats.norm.logpdf(beta, 0, 2)
        prior = prior + stats.gamma.logpdf(tau, 2, scale=1 / 50)
        return prior + len(gain) / 2 * np.log(tau) - tau * squares / 2

    alpha, beta, tau = on_grid(uniform, log_density, [(-25, 25), (-5, 5), (0, 0.5)], 120)
    return {"alpha": alpha, "beta": beta, "tau": tau, "sigma": tau**-0.5}


LINE_MODEL = Model(
    name="line_model",
    reference=line_model,
    derived=["sigma"],
    posterior=line_posterior,
    data=two_lines,
    reading='Chapter 8, "Ten what?", and Appendix A, "The language".',
    hint="There are three dnorm statements. What does the second number of each mean, and what does NumPyro expect there?",
    mistakes=[
        Mistake(
            "Precisions copied as standard deviations",
            partial(line_model, prior_power=1.0, noise_power=1.0),
            "BUGS describes a normal by its precision, and NumPyro by its standard deviation. All three dnorm statements need converting.",
        ),
        Mistake(
            "Precision for standard deviation in the priors",
            partial(line_model, prior_power=1.0),
            "The likelihood is right, but 0.04 and 0.25 are precisions too. Read as standard deviations, they pin the line near zero.",
        ),
        Mistake(
            "Precision for standard deviation in the likelihood",
            partial(line_model, noise_power=1.0),
            "The priors are right, but your likelihood takes tau as its spread. A high precision means a small spread.",
        ),
        Mistake(
            "Variance for standard deviation in the priors",
            partial(line_model, prior_power=-1.0),
            "One over a precision is a variance, which is still one step from a standard deviation.",
        ),
        Mistake(
            "Scale for rate",
            partial(line_model, rate=1 / 50),
            "BUGS and NumPyro both give a gamma distribution a shape and a rate, so this one needs no converting.",
        ),
        Mistake(
            "Predictor not centred",
            partial(line_model, centre=0),
            "Your alpha is the gain of a patient who weighs nothing. Its prior was meant for one of 82 lb.",
        ),
    ],
    alternatives=[line_from_a_variance, line_of_final_weights, line_in_a_loop],
)

FIT_LINE = Draws(
    name="fit_line",
    least_draws=4000,
    reference=line_posterior,
    quantities=["alpha", "beta", "sigma"],
    follows="line_model",
    data=two_lines,
    reading='Chapter 9, "A mean for each person".',
    hint=FITTING_HINT,
    alternatives=[lambda **data: bc.fit(line_model, data)],
)


def two_trials(rng: np.random.Generator) -> Data:
    datasets = []
    for alpha, beta, gamma in ((-1, -0.8, 2), (1, 0.7, -1.5)):
        x, family = rng.normal(0, 1, 43), rng.permutation(np.repeat([0, 1], [26, 17]))
        y = rng.binomial(1, special.expit(alpha + beta * x + gamma * family))
        datasets.append({"x": x, "family": family, "y": y})
    return datasets


def chance_model(x: Array, family: Array, y: Array, width: float = 1.5, slip: str = "") -> None:
    alpha, beta, gamma = (sample(n, dist.Normal(0, width)) for n in ("alpha", "beta", "gamma"))
    x = (x - 82) / 5 if slip == "scaled again" else x
    family = np.ones_like(family) if slip == "no indicator" else family
    logit = alpha + beta * x + gamma * family
    likelihood = dist.Bernoulli(logits=jax.nn.sigmoid(logit) if slip == "link twice" else logit)
    sample("y", likelihood, obs=y)
    if slip == "twice":
        sample("again", likelihood, obs=y)


def chance_from_probabilities(x: Array, family: Array, y: Array) -> None:
    alpha, beta, gamma = (sample(n, dist.Normal(0, 1.5)) for n in ("alpha", "beta", "gamma"))
    theta = deterministic("theta", 1 / (1 + jnp.exp(-(alpha + beta * x + gamma * family))))
    sample("y", dist.Binomial(1, theta), obs=y)


def chance_from_a_matrix(x: Array, family: Array, y: Array) -> None:
    coefficients = sample("coefficients", dist.Normal(jnp.zeros(3), 1.5))
    for name, value in zip(("alpha", "beta", "gamma"), coefficients, strict=True):
        deterministic(name, value)
    logit = jnp.column_stack([jnp.ones(len(x)), x, family]) @ coefficients
    factor("likelihood", jax.nn.log_sigmoid((2 * y - 1) * logit).sum())


def chance_from_two_intercepts(x: Array, family: Array, y: Array) -> None:
    alpha, beta = sample("alpha", dist.Normal(0, 1.5)), sample("beta", dist.Normal(0, 1.5))
    treated = sample("treated", dist.Normal(alpha, 1.5))
    deterministic("gamma", treated - alpha)
    sample("y", dist.Bernoulli(logits=jnp.where(family, treated, alpha) + beta * x), obs=y)


@Exact
def chance_posterior(uniform: Uniform, x: Array, family: Array, y: Array) -> Any:
    def log_density(alpha: Array, beta: Array, gamma: Array) -> Array:
        total = -(alpha**2 + beta**2 + gamma**2) / (2 * 1.5**2)
        for own_x, treated, sign in zip(x, family, 2 * y - 1, strict=True):
            total += special.log_expit(sign * (alpha + beta * own_x + (gamma if treated else 0)))
        return total

    alpha, beta, gamma = on_grid(uniform, log_density, [(-9, 9)] * 3, 72)
    return {"alpha": alpha, "beta": beta, "gamma": gamma}


CHANCE_READING = 'Chapter 9, "Yes or no" and "More than one predictor".'

CHANCE_MODEL = Model(
    name="chance_model",
    reference=chance_model,
    posterior=chance_posterior,
    data=two_trials,
    reading=CHANCE_READING,
    hint="Check all three terms of the line, and whether Bernoulli is told that it is getting logits.",
    mistakes=[
        Mistake(
            "Variance for standard deviation",
            partial(chance_model, width=1.5**2),
            "You squared the priors' 1.5, but NumPyro's Normal takes a standard deviation.",
        ),
        Mistake(
            "The wide prior",
            partial(chance_model, width=10),
            "Your priors have a width of 10, which favours chances near 0 and 1. The question asks for 1.5.",
        ),
        Mistake(
            "Probabilities passed as logits",
            partial(chance_model, slip="link twice"),
            "With logits=, Bernoulli applies the logistic function itself. Applied twice, it keeps every chance between 0.5 and 0.73.",
        ),
        Mistake(
            "Indicator left out",
            partial(chance_model, slip="no indicator"),
            "gamma is added for every patient, so it is a second intercept and the groups are pooled.",
        ),
        Mistake(
            "Predictor scaled twice",
            partial(chance_model, slip="scaled again"),
            "x arrives already centred and scaled, so the model should use it as it is.",
        ),
        Mistake("Data counted twice", partial(chance_model, slip="twice"), TWICE),
    ],
    alternatives=[chance_from_probabilities, chance_from_a_matrix, chance_from_two_intercepts],
)

FIT_CHANCE = Draws(
    name="fit_chance",
    least_draws=4000,
    reference=chance_posterior,
    quantities=["alpha", "beta", "gamma"],
    follows="chance_model",
    data=two_trials,
    reading=CHANCE_READING,
    hint=FITTING_HINT,
    alternatives=[lambda **data: bc.fit(chance_model, data)],
)


def added_chance(alpha: Array, beta: Array, gamma: Array, x: float, slip: str = "") -> Any:
    control = alpha if slip == "no x" else alpha + beta * x
    added = special.expit(control + gamma) - special.expit(control)
    slips = {"reversed": -added, "gamma alone": special.expit(gamma), "mean": added.mean()}
    return slips.get(slip, added)


ADDED_CHANCE = Function(
    name="added_chance",
    reference=added_chance,
    data=lambda rng: [
        {name: rng.normal(0.3, 1, 40) for name in ("alpha", "beta", "gamma")} | {"x": x}
        for x in (-1.4, 0.8)
    ],
    atol=1e-6,
    reading='Chapter 9, "More than one predictor".',
    hint="Work out the patient's chance twice, once in each group, before you subtract.",
    mistakes=[
        Mistake(name, partial(added_chance, slip=slip), explanation, credit)
        for slip, name, credit, explanation in (
            (
                "reversed",
                "Difference reversed",
                0.75,
                "You have control minus family therapy, so a benefit comes out negative.",
            ),
            (
                "no x",
                "Starting weight left out",
                0.5,
                "beta * x cancels in a difference of logits, but not in a difference of probabilities, because the curve is not straight.",
            ),
            (
                "gamma alone",
                "Subtracted before converting",
                0.25,
                "The logistic function of a difference of logits is not the difference of the two probabilities.",
            ),
            (
                "mean",
                "Draws averaged",
                0.75,
                "Return one difference for each draw, so that its uncertainty can be seen.",
            ),
        )
    ],
)


def gains(rng: np.random.Generator, g: Array, before: Array, lines: Array) -> Array:
    level, slope, scale = np.asarray(lines)[:, g]
    return level + slope * (before - 82) + scale * rng.standard_t(5, len(g))


def two_clinics(rng: np.random.Generator) -> Data:
    """Any group may have any of the lines, which differ enough for 72 patients to show it."""
    datasets = []
    for _ in range(2):
        levels = rng.permutation([-1, 3, 7]) + rng.uniform(-1, 1, 3)
        slopes = rng.permutation([-1.2, -0.2, 0.8]) + rng.uniform(-0.15, 0.15, 3)
        lines = np.array([levels, slopes, rng.uniform(2.5, 4.5, 3)])
        g = rng.permutation(np.repeat([0, 1, 2], GROUP_SIZES))
        before, order = rng.normal(82, 5.5, len(g)), rng.permutation(24)
        datasets.append(
            {
                "g": g,
                "before": before,
                "gain": gains(rng, g, before, lines),
                "new_g": order % 3,
                "new_before": np.linspace(72, 92, 24)[order],
                "_lines": lines,
            }
        )
    return datasets


def robust_lines(g: Array, x: Array, gain: Array | None, slopes: int = 3) -> None:
    level = sample("level", dist.Normal(0, 10).expand([3]))
    slope = sample("slope", dist.Normal(0, 1).expand([slopes]))
    scale = sample("scale", dist.Gamma(4, 0.5).expand([3]))
    centre = deterministic("centre", level[g] + slope[g % slopes] * x)
    sample("gain", dist.StudentT(4, centre, scale[g]), obs=gain)


def vague_normal_lines(g: Array, x: Array, gain: Array | None) -> None:
    with plate("group", 3):
        level, slope = sample("level", dist.Normal(0, 30)), sample("slope", dist.Normal(0, 10))
        sigma = sample("sigma", dist.HalfNormal(20))
    sample("gain", dist.Normal(level[g] + slope[g] * x, sigma[g]), obs=gain)


def cautious_lines_with_one_spread(g: Array, x: Array, gain: Array | None) -> None:
    with plate("group", 3):
        level, slope = sample("level", dist.Normal(0, 5)), sample("slope", dist.Normal(0, 0.5))
    sigma = sample("sigma", dist.HalfNormal(10))
    sample("gain", dist.Normal(level[g] + slope[g] * x, sigma), obs=gain)


def indicators_with_estimated_tails(g: Array, x: Array, gain: Array | None) -> None:
    terms = jnp.column_stack([jnp.ones(len(g)), g == 1, g == 2])
    level = terms @ sample("level", dist.Normal(0, 10).expand([3]))
    slope = terms @ sample("slope", dist.Normal(0, 1).expand([3]))
    nu, scale = sample("nu", dist.Gamma(2, 0.1)), sample("scale", dist.Exponential(0.2))
    sample("gain", dist.StudentT(1 + nu, level + slope * x, scale), obs=gain)


def predicting_with(
    model: Callable[..., None], site: str = "gain", **settings: Any
) -> Callable[..., Array]:
    def predict(g: Array, before: Array, gain: Array, new_g: Array, new_before: Array) -> Array:
        result = bc.fit(model, {"g": g, "x": before - 82, "gain": gain} | settings)
        new = {"g": new_g, "x": new_before - 82, "gain": None} | settings
        predicted = bc.predict(model, new, result)["posterior_predictive"]
        return as_draws(predicted)[site].reshape(-1, len(new_g))

    predict.__name__ = model.__name__
    return predict


def past_gains(g: Array, before: Array, gain: Array, new_g: Array, new_before: Array) -> Array:
    return np.random.default_rng(0).choice(gain, (4000, len(new_g)))


PREDICT_GAINS = Prediction(
    name="predict_gains",
    outcome="gain",
    data=two_clinics,
    truth=lambda rng, new_g, new_before, _lines, **_: gains(rng, new_g, new_before, _lines),
    naive=past_gains,
    reference=predicting_with(robust_lines),
    reading='Chapter 9, "From a line to a prediction", and Chapter 10, "A likelihood that expects surprises".',
    hint="Could your model have made the figure in Part 2, whichever group was which? And does each prediction include the patient's own noise?",
    mistakes=[
        Mistake(
            "One slope for all groups",
            predicting_with(robust_lines, slopes=1),
            "Starting weight matters differently in each group, which one slope cannot show.",
        ),
        Mistake(
            "No variation among patients",
            predicting_with(robust_lines, site="centre"),
            "These are the average gains of such patients. A new patient also departs from that average.",
        ),
    ],
    alternatives=[
        predicting_with(model)
        for model in (
            vague_normal_lines,
            cautious_lines_with_one_spread,
            indicators_with_estimated_tails,
        )
    ],
)

QUESTIONS = [
    GROUP_MODEL,
    FIT_GROUPS,
    REPLICATE,
    CORRELATION_CHECK,
    LINE_MODEL,
    FIT_LINE,
    CHANCE_MODEL,
    FIT_CHANCE,
    ADDED_CHANCE,
    PREDICT_GAINS,
]
