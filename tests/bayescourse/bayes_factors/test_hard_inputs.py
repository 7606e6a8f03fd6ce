"""Extreme inputs, against the high-precision oracle and against identities that must hold."""

import numpy as np
import pytest
from pytest import approx
from scipy import special

from bayescourse import bayes_factors as bf
from bayescourse.bayes_factors.noncentral_t import log_density_ratio

from . import hard_inputs, oracle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CAUCHY = {"n2": None, "prior_loc": 0, "prior_scale": 0.7, "prior_df": 1}


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.parametrize("test", hard_inputs.GENERATORS)
@pytest.mark.slow
def test_random_inputs_match_the_oracle(test, seed):
    error, inputs = hard_inputs.error_against_oracle(test, seed)
    assert error < 1e-8, inputs


@pytest.mark.parametrize("alternative", hard_inputs.ALTERNATIVES)
@pytest.mark.parametrize(
    ("test", "inputs"),
    [
        ("ttest", CAUCHY | {"t": 1e8, "n1": 2}),
        ("ttest", CAUCHY | {"t": -1e4, "n1": 5_000_000}),
        ("ttest", CAUCHY | {"t": 2, "n1": 1, "n2": 2}),
        (
            "ttest",
            CAUCHY | {"t": 2, "n1": 400, "prior_loc": -3, "prior_scale": 1e-6, "prior_df": np.inf},
        ),
        # Two modes of similar mass: one at the prior, one pulled away from the data.
        ("ttest", CAUCHY | {"t": 43.5, "n1": 10**6, "prior_scale": 1e-4, "prior_df": 400}),
        ("binomial", {"k": 0, "n": 10**6, "p0": 0.5, "a": 1, "b": 1}),
        ("binomial", {"k": 5 * 10**11 + 10**6, "n": 10**12, "p0": 0.5, "a": 1, "b": 1}),
        ("binomial", {"k": 3, "n": 10, "p0": 0.01, "a": 5000, "b": 2}),
        ("correlation", {"r": 1 - 1e-15, "n": 3, "kappa": 2}),
        ("correlation", {"r": -0.9999, "n": 19, "kappa": 50}),
        ("correlation", {"r": -0.9999, "n": 20, "kappa": 50}),
    ],
)
def test_corners_match_the_oracle(test, inputs, alternative):
    exact = float(getattr(oracle, test)(**inputs, alternative=alternative))
    result = getattr(bf, test)(**inputs, alternative=alternative)
    assert result.log_bf10 == approx(exact, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("df", [1, 2, 5, 40, 10**6])
def test_noncentral_density_in_both_tails(df):
    noncentrality = np.array([-3000, -40, -5, -1, 0, 0.3, 2, 7, 40, 3000])
    exact = [float(oracle.log_density_ratio(6, df, each)) for each in noncentrality.tolist()]
    computed = log_density_ratio(np.array([6.0]), np.array([float(df)]), noncentrality)
    assert computed == approx(exact, rel=1e-9, abs=1e-9)


def prior_masses(test, inputs):
    if test == "ttest":
        z = inputs["prior_loc"] / inputs["prior_scale"]
        return special.stdtr(inputs["prior_df"], [z, -z])
    if test == "binomial":
        shapes = inputs["a"], inputs["b"], inputs["p0"]
        return np.array([special.betaincc(*shapes), special.betainc(*shapes)])
    return np.full((2, len(inputs["r"])), 0.5)


def many_inputs(test, count):
    rng = np.random.default_rng(0)
    rows = [hard_inputs.GENERATORS[test](rng) for _ in range(count)]
    return {
        name: np.array([row[name] or (name == "n2") for row in rows], float) for name in rows[0]
    }


@pytest.mark.parametrize("test", hard_inputs.GENERATORS)
@pytest.mark.slow
def test_directions_average_to_the_two_sided_test(test):
    inputs = many_inputs(test, 5000)
    both, *sides = (
        getattr(bf, test)(**inputs, alternative=alternative).log_bf10
        for alternative in hard_inputs.ALTERNATIVES
    )
    masses = prior_masses(test, inputs)
    usable = masses.min(axis=0) > 1e-300
    average = special.logsumexp(np.array(sides)[:, usable] + np.log(masses[:, usable]), axis=0)
    assert np.isfinite(sides).all()
    assert average == approx(both[usable], rel=1e-8, abs=1e-8)


@pytest.mark.parametrize(
    ("test", "signed"), [("ttest", ["t", "prior_loc"]), ("correlation", ["r"])]
)
def test_mirrored_data_swap_the_directions(test, signed):
    inputs = many_inputs(test, 500)
    greater = getattr(bf, test)(**inputs, alternative="greater")
    less = getattr(bf, test)(
        **inputs | {name: -inputs[name] for name in signed}, alternative="less"
    )
    assert greater.log_bf10 == approx(less.log_bf10, rel=1e-9, abs=1e-9)
    assert greater.quantile(0.1) == approx(-less.quantile(0.9), rel=1e-6)


@pytest.mark.parametrize("alternative", hard_inputs.ALTERNATIVES)
@pytest.mark.parametrize("test", hard_inputs.GENERATORS)
def test_one_call_equals_a_loop(test, alternative):
    inputs = many_inputs(test, 300)
    together = getattr(bf, test)(**inputs, alternative=alternative)
    for row in range(0, 300, 11):
        alone = getattr(bf, test)(**{k: v[row] for k, v in inputs.items()}, alternative=alternative)
        assert together.log_bf10[row] == approx(alone.log_bf10, rel=1e-8, abs=1e-8)
        assert together.median[row] == approx(alone.median, rel=1e-6, abs=1e-12)
