"""Draws against a reference: right ones pass, and each way of being wrong is named."""

import numpy as np
import pytest
from scipy import special, stats
from scipy.stats import qmc

from bayescourse.checking import comparison, plain
from benchmarks.fairness import simulated


def normal_pair(z, correlation=0.6):
    return {"x": z[..., 0], "y": correlation * z[..., 0] + np.sqrt(1 - correlation**2) * z[..., 1]}


REFERENCE = comparison.summarise(
    normal_pair(special.ndtri(qmc.Sobol(2, seed=0).random(2**15))[None]), exact=True
)
Z = np.random.default_rng(0).standard_normal((4, 1000, 2))


def test_the_summary_holds_the_exact_quantiles_and_quadrant_probability():
    exact = stats.norm.ppf(comparison.PROBABILITIES)
    np.testing.assert_allclose(REFERENCE["cuts"].T, [exact, exact], atol=0.01)
    assert REFERENCE["together"] == pytest.approx(0.25 + np.arcsin(0.6) / (2 * np.pi), abs=1e-3)


@pytest.mark.parametrize("sampler", simulated.SAMPLERS)
@pytest.mark.slow
def test_right_draws_pass(sampler):
    outcome = simulated.judge_right_answers(sampler, 200, seed=1)
    assert outcome.failures == 0
    assert outcome.closest > 0.1


@pytest.mark.parametrize(
    ("draws", "finding", "words"),
    [
        (normal_pair(Z) | {"x": Z[..., 0] + 0.25}, "Wrong location", "x lies too high"),
        (normal_pair(Z - 30), "Wrong location", "too low"),
        (normal_pair(Z / np.sqrt(2)), "Wrong spread", "narrowly"),
        (normal_pair(Z * 1.25), "Wrong spread", "widely"),
        (normal_pair(stats.t.ppf(special.ndtr(Z), 3) * 0.88), "Wrong spread", "widely"),
        (normal_pair(Z, correlation=0.2), "Wrong dependence", "x and y"),
        (normal_pair(Z[:1, :300]), "Too few effective draws", "400 are needed"),
        (normal_pair(Z[:1, :3]), "Too few effective draws", "400 are needed"),
        (normal_pair(np.repeat(Z[:, :50], 100, axis=1)), "Too few effective draws", ""),
        (normal_pair(np.sort(Z, axis=1)), "Too few effective draws", ""),
        (normal_pair(0 * Z), "Draws that never vary", "x is the same"),
        (
            normal_pair(Z[0, np.random.default_rng(1).integers(99, size=(1, 9000))]),
            "Too few effective draws",
            "",
        ),
        (normal_pair(np.tile(Z[:1], (4, 1, 1))), "Repeated draws", ""),
    ],
)
def test_wrong_draws_are_named(draws, finding, words):
    found = comparison.difference(draws, REFERENCE)
    assert (found.matters, found.finding) == (True, finding)
    assert words in found.explanation


def test_counts_are_compared_despite_ties():
    grid = qmc.Sobol(1, seed=0).random(2**15).T
    reference = comparison.summarise({"k": stats.binom.ppf(grid, 4, 0.9)}, exact=True)
    rng = np.random.default_rng(2)
    for rate, wrong in ((0.9, False), (0.85, True)):
        assert (
            comparison.difference({"k": rng.binomial(4, rate, (1, 5000))}, reference).matters
            == wrong
        )


def test_plain_data_survive_the_trip_and_objects_do_not_travel():
    value = {
        "a": [np.arange(6).reshape(2, 3), np.array([True]), np.float32(0.5), np.inf, "é", None]
    }
    np.testing.assert_equal(plain.loads(plain.dumps(value)), value)
    with pytest.raises(TypeError):
        plain.dumps(np.array([print]))
    with pytest.raises(KeyError):
        plain.loads(b'{"__array__": "", "kind": "O", "shape": [0]}')
