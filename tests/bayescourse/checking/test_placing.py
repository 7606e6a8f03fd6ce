"""Mistakes are put into a hierarchy at random, and must be found in any parameterisation."""

import itertools
from functools import partial

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro import deterministic, plate, sample
from scipy import special, stats

from autograder import keys
from autograder.prepare.references.rubrics import make_rubric, verdict_on
from bayescourse.checking import evidence
from bayescourse.checking.evidence.integration import integrate

PARTS = {
    "mu": "the prior of mu",
    "tau": "the prior of tau",
    "effect": "the prior of effect",
    "noise": "the likelihood of y",
    "share": "the derived quantity share",
}


def studies(y, form="centred", mu=1.0, tau=1.0, effect=1.0, noise=1.0, share=1.0):
    """Each number scales one part, which is right at 1."""
    if form == "layered":
        centre = sample("mu", dist.Normal(sample("above", dist.Normal(0, 3 * mu)), 4 * mu))
    else:
        centre = sample("mu", dist.Normal(0, 5 * mu))
    spread = sample("tau", dist.Gamma(8, 4 * tau))
    deterministic("share", share * spread / (1 + spread))
    with plate("study", len(y)):
        if form == "non-centred":
            own = deterministic("effect", centre + effect * spread * sample("z", dist.Normal()))
        else:
            own = sample("effect", dist.Normal(centre, effect * spread))
        if form == "layered":
            sample(
                "y", dist.Normal(sample("true", dist.Normal(own, 0.6 * noise)), 0.8 * noise), obs=y
            )
        else:
            sample("y", dist.Normal(own, noise), obs=y)


@pytest.fixture(scope="module")
def rubric():
    generous = keys.Mistake("Both", partial(studies, mu=3.0, tau=3.0), "", credit=0.95)
    question = keys.Model(
        name="studies",
        reference=studies,
        derived=["share"],
        data=lambda rng: [{"y": rng.normal(centre, 2, 4)} for centre in (-3, 4)],
        mistakes=[generous],
        reading="",
        hint="",
    )
    return make_rubric(question, "a secret")


@pytest.mark.slow
@pytest.mark.parametrize("form", ["centred", "non-centred", "layered"])
def test_a_single_mistake_is_placed_and_more_mistakes_never_earn_more(rubric, form):
    rng = np.random.default_rng(0)
    sizes = dict(zip(PARTS, rng.choice([0.5, 0.8, 1.25, 2.0], len(PARTS)).tolist(), strict=True))
    subsets = [s for count in range(6) for s in itertools.combinations(PARTS, count)]
    verdicts = {
        wrong: verdict_on(partial(studies, form=form, **{n: sizes[n] for n in wrong}), rubric)
        for wrong in subsets
    }
    assert verdicts[()].finding == "Correct"
    for wrong, verdict in verdicts.items():
        assert set(verdict.parts) <= {PARTS[name] for name in wrong}, wrong
        assert (verdict.credit < 1, bool(verdict.parts)) == (bool(wrong), bool(wrong)), wrong
    for fewer, more in itertools.combinations(subsets, 2):
        assert not set(fewer) < set(more) or verdicts[fewer].credit >= verdicts[more].credit
    assert verdicts["mu",].credit == 0.95
    assert verdicts["effect",].credit == pytest.approx(0.85)
    assert verdicts["noise",].credit == pytest.approx(0.55)


@pytest.mark.slow
def test_a_scale_mixture_of_normals_has_the_density_of_a_cauchy():
    def mixture():
        g = sample("g", dist.InverseGamma(0.5, 0.5))
        deterministic("delta", jnp.sqrt(g) * sample("z", dist.Normal()))

    points = np.array([-40, -1, 0.01, 0.5, 7])
    request = {"operation": "density", "name": "mixture", "data": {}, "shapes": {"delta": []}}
    found = evidence.collect(mixture, request | {"points": {"delta": points}})
    np.testing.assert_allclose(
        found["evidence"]["density"]["log"], stats.cauchy.logpdf(points), atol=0.005
    )


@pytest.mark.parametrize("size", [1, 4, 20])
@np.errstate(over="ignore")
def test_integrals_are_within_their_stated_error(size):
    rng = np.random.default_rng(size)
    shapes, rates = rng.uniform(3, 30, (40, size)), np.exp(rng.normal(0, 3, (40, size)))

    def integrand(which, logs):
        return (shapes[which, None] * logs - rates[which, None] * np.exp(logs)).sum(axis=2)

    found = integrate(integrand, np.zeros((40, size)))
    exact = (special.gammaln(shapes) - shapes * np.log(rates)).sum(axis=1)
    assert np.median(found.error) < 0.03
    assert (np.abs(found.log - exact) < 0.005 + 5 * found.error).all()
