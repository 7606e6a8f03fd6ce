"""Models are judged by density and support, however they are written."""

from functools import partial

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro import deterministic, factor, sample

from autograder import keys
from autograder.errors import CourseError
from autograder.prepare.references import posteriors
from autograder.prepare.references.rubrics import make_rubric, verdict_on
from benchmarks.fairness.mutants import mutants

pytestmark = pytest.mark.slow

SOURCE = """
def scores(y):
    mu = sample("mu", dist.Normal(70, 10))
    sigma = sample("sigma", dist.HalfNormal(20))
    sample("y", dist.Normal(mu, sigma), obs=y)
"""


def defined(source):
    namespace = {"sample": sample, "dist": dist, "np": np}
    exec(source, namespace)
    return namespace["scores"]


def question(**changes):
    fields = {
        "name": "scores",
        "reference": defined(SOURCE),
        "data": lambda rng: [{"y": rng.normal(centre, 8, 5)} for centre in (55, 90)],
        "reading": "",
        "hint": "",
    }
    return keys.Model(**fields | changes)


def through_variance(y, scale=20):
    variance = sample("variance", dist.Gamma(0.5, 0.5 / scale**2))
    mu = deterministic("mu", 70 + 10 * sample("z", dist.Normal()))
    sample("y", dist.Normal(mu, deterministic("sigma", jnp.sqrt(variance))), obs=y)


def with_an_extra_site(y, sd=10):
    centre = sample("centre", dist.Normal(70, 0.6 * sd))
    mu = sample("mu", dist.Normal(centre, 0.8 * sd))
    sample("y", dist.Normal(mu, sample("sigma", dist.HalfNormal(20))), obs=y)


@pytest.fixture(scope="module")
def rubric():
    wide = keys.Mistake("Wide prior", defined(SOURCE.replace("(20)", "(400)")), "", credit=0.5)
    return make_rubric(question(mistakes=[wide]), "a secret")


def test_a_sampled_reference_carries_its_method_and_checks(rubric):
    method = rubric.expected[0]["posterior"]["method"]
    assert (method["method"], method["divergences"]) == ("NUTS", 0)
    assert method["ess"] >= 10_000
    assert method["r_hat"] < 1.01


@pytest.mark.parametrize(
    ("answer", "finding"),
    [
        (through_variance, "Correct"),
        (with_an_extra_site, "Correct"),
        (defined(SOURCE.replace("(y)", "(marks)").replace("=y", "=marks.astype('f4')")), "Correct"),
        (partial(through_variance, scale=400), "Wide prior"),
        (partial(through_variance, scale=25), "Wrong prior"),
        (partial(with_an_extra_site, sd=9.5), "Wrong prior"),
        (defined(SOURCE.replace("HalfNormal(", "Normal(0, ")), "Wrong support"),
        (defined(SOURCE.replace("(mu, s", "(mu + np.zeros((5, 1)), s")), "Wrong likelihood"),
        (defined(SOURCE.replace(", obs=y", "")), "No observed data"),
        (defined(SOURCE.replace('"mu"', '"mean"')), "Slip of form"),
        (defined(SOURCE.replace("obs=y", "obs=54.0")), "Wrong likelihood"),
    ],
)
def test_verdicts(rubric, answer, finding):
    assert verdict_on(answer, rubric).finding == finding


def floored(y):
    raw = sample("raw", dist.Normal(0, 20))
    sigma = deterministic("sigma", jnp.maximum(raw, 1e-3))
    sample("y", dist.Normal(sample("mu", dist.Normal(70, 10)), sigma), obs=y)


def folded(y, centre=0):
    sigma = deterministic("sigma", jnp.abs(sample("raw", dist.Normal(centre, 20))))
    sample("y", dist.Normal(sample("mu", dist.Normal(70, 10)), sigma), obs=y)


def cut_by_a_factor(y):
    sigma = sample("sigma", dist.Normal(0, 20))
    factor("cut", jnp.where(sigma > 0, 0, -jnp.inf))
    sample("y", dist.Normal(sample("mu", dist.Normal(70, 10)), sigma), obs=y)


def with_predictions(y):
    mu, sigma = sample("mu", dist.Normal(70, 10)), sample("sigma", dist.HalfNormal(20))
    sample("count", dist.Poisson(jnp.exp(sample("next", dist.Normal(mu, sigma)))))
    factor("likelihood", dist.Normal(mu, sigma).log_prob(y).sum())


def unnamed(y):
    sigma = jnp.sqrt(sample("variance", dist.Gamma(0.5, 0.5 / 400)))
    sample("y", dist.Normal(sample("mu", dist.Normal(70, 10)), sigma), obs=y)


@pytest.mark.parametrize(
    ("answer", "finding"),
    [
        (floored, "Wrong prior"),
        (folded, "Correct"),
        (partial(folded, centre=4), "For the marker"),
        (cut_by_a_factor, "Correct"),
        (with_predictions, "Correct"),
        (unnamed, "For the marker"),
    ],
)
def test_the_judge_is_sure_or_asks_a_person(rubric, answer, finding):
    assert verdict_on(answer, rubric).finding == finding


def test_the_wrong_line_is_quoted(rubric):
    def answer(y):
        mu = sample("mu", dist.Normal(70, 10))
        sigma = sample("sigma", dist.HalfNormal(20))
        sample(
            "y",  # the scores
            dist.Normal(mu, sigma**2),
            obs=y,
        )

    assert verdict_on(answer, rubric).explanation == (
        "The likelihood has the right mean, but not the right spread. "
        'See `sample( "y", # the scores dist.Normal(mu, sigma**2), obs=y, )`.'
    )


def waits(t, done, form="exact", shape=2):
    rate = sample("rate", dist.Gamma(shape, 1))
    sample("t", dist.Exponential(rate), obs=t[done])
    tail = {"exact": -rate * t, "rounded": jnp.log(1 - dist.Exponential(rate).cdf(t))}
    if form in tail:
        factor("censored", tail[form][~done].sum())


def test_a_censored_likelihood_may_underflow_and_may_not_be_dropped():
    def data(rng):
        return [{"t": rng.exponential(mean, 12), "done": np.arange(12) < 8} for mean in (9, 30)]

    rubric = make_rubric(question(reference=waits, data=data), "a secret")
    assert verdict_on(partial(waits, form="rounded"), rubric).finding == "Correct"
    dropped = verdict_on(partial(waits, form="dropped"), rubric)
    assert dropped.parts == ("the likelihood of censored",)
    assert verdict_on(partial(waits, form="rounded", shape=3), rubric).parts == (
        "the prior of rate",
    )


def test_every_mechanical_change_loses_points(rubric):
    changed = list(mutants(SOURCE))
    assert len(changed) > 15
    passed = [x for x in changed if verdict_on(defined(x), rubric).credit == 1]
    assert passed == []


def test_hidden_data_follow_the_secret():
    mean = keys.Function(
        name="f", reference=lambda y: y.mean(), data=question().data, reading="", hint=""
    )
    first, again, other = (make_rubric(mean, secret).data[0]["y"] for secret in "aab")
    np.testing.assert_array_equal(first, again)
    assert not np.isin(first, other).any()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (
            {"mistakes": [keys.Mistake("Harmless", lambda y: y.sum() / 5, "")]},
            "'Harmless' is judged as 'Correct'",
        ),
        ({"reference": lambda y: 1}, "hard-coded"),
        ({"reference": lambda y: 1 / 0}, "ZeroDivisionError"),
    ],
)
def test_a_question_that_cannot_tell_right_from_wrong_is_refused(changes, reason):
    fields = {
        "name": "f",
        "reference": lambda y: y.mean(),
        "data": question().data,
        "reading": "",
        "hint": "",
    }
    with pytest.raises(CourseError, match=reason):
        make_rubric(keys.Function(**fields | changes), "a secret")


def test_a_reference_that_samples_badly_is_refused(monkeypatch):
    def funnel(y):
        sample("x", dist.Normal(0, jnp.exp(sample("v", dist.Normal(y.mean() / 100, 3)))))

    monkeypatch.setattr(posteriors, "_EFFORTS", [(6000, 0.8)])
    with pytest.raises(CourseError, match="no divergences"):
        make_rubric(question(reference=funnel), "a secret")
