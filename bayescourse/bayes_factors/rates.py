"""The binomial test: a fixed rate against a beta prior."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, betaincc, expit, logit

from bayescourse.bayes_factors import arguments, quadrature
from bayescourse.bayes_factors.arguments import Alternative, Array
from bayescourse.bayes_factors.hypothesis import Hypothesis
from bayescourse.bayes_factors.results import ParameterTest
from bayescourse.bayes_factors.special import SMALLEST_TAIL, stirling_error


def binomial(
    k: ArrayLike,
    n: ArrayLike,
    *,
    p0: ArrayLike = 0.5,
    a: ArrayLike = 1.0,
    b: ArrayLike = 1.0,
    alternative: Alternative = "two-sided",
) -> ParameterTest:
    """Test whether a rate equals `p0`, from `k` successes in `n` trials.

    H0 fixes the rate at `p0`. H1 gives it a Beta(a, b) prior. All numeric arguments broadcast.

    Parameters
    ----------
    k, n : array_like
        The numbers of successes and of trials.
    p0 : array_like
        The rate under H0, strictly between 0 and 1.
    a, b : array_like
        The shapes of the beta prior. The default is uniform.
    alternative : {"two-sided", "greater", "less"}
        A direction cuts the prior off at `p0` and rescales what is left.

    Returns
    -------
    ParameterTest
        The Bayes factor, and the prior and posterior of the rate.

    Examples
    --------
    >>> round(bf.binomial(9, 10).bf10, 2)
    9.31
    """
    inputs = arguments.broadcast(
        k=arguments.count("k", k, 0),
        n=arguments.count("n", n, 0),
        p0=arguments.between("p0", p0, 0, 1),
        a=arguments.positive("a", a),
        b=arguments.positive("b", b),
    )
    arguments.require("k", inputs["k"], inputs["k"] <= inputs["n"], "at most n")
    rate = _Rate(arguments.side_of(alternative), *(values.ravel() for values in inputs.values()))
    return ParameterTest.evaluate("binomial", inputs, alternative, rate)


@dataclass(frozen=True, eq=False)
class _Rate(Hypothesis):
    """The coordinate is the log odds of the rate, less that of p0."""

    k: Array
    n: Array
    p0: Array
    a: Array
    b: Array

    def coordinate(self, parameter: Array) -> tuple[Array, Array]:
        # The nearest floats inside (0, 1) stand in for its ends, where the log odds are infinite.
        rate = np.clip(parameter, np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
        return logit(rate) - logit(self.p0), -np.log(rate) - np.log1p(-rate)

    def parameter(self, x: Array) -> Array:
        return expit(x + logit(self.p0))

    def allows(self, parameter: Array) -> NDArray[np.bool_]:
        return (parameter >= 0) & (parameter <= 1) & (self.side * (parameter - self.p0) >= 0)

    def log_prior_kernel(self, x: Array) -> Array:
        return _log_kernel(x, self.a, self.b, self.p0)

    def log_prior_total(self) -> Array:
        return _log_total(self.a, self.b, self.p0, self.side)

    def log_likelihood_ratio(self, x: Array) -> Array:
        return _log_kernel(x, self.k, self.n - self.k, self.p0)

    def edges(self) -> Array:
        a, b = self._posterior_shapes()
        peak = self.clip_to_side(np.log(a / b) - logit(self.p0), 0)
        spread = np.sqrt(1 / a + 1 / b)
        limits = peak - 10 * spread - 50 / a, peak + 10 * spread + 50 / b
        return self.clip_to_side(np.stack([*limits, peak]), 0)

    def log_bf10(self) -> Array:
        return _log_total(*self._posterior_shapes(), self.p0, self.side) - self.log_prior_total()

    def _posterior_shapes(self) -> tuple[Array, Array]:
        return self.a + self.k, self.b + (self.n - self.k)


def _log_kernel(x: Array, a: Array, b: Array, p0: Array) -> Array:
    """log of (rate / p0)^a ((1 - rate) / (1 - p0))^b."""
    return -a * _log_blend(-x, 1 - p0, p0) - b * _log_blend(x, p0, 1 - p0)


def _log_blend(x: Array, weight: Array, rest: Array) -> Array:
    """log(weight * exp(x) + rest), where the two weights sum to 1."""
    near_zero = np.log1p(weight * np.expm1(np.clip(x, -1, 1)))
    return np.where(np.abs(x) < 1, near_zero, np.logaddexp(np.log(weight) + x, np.log(rest)))


def _log_total(a: Array, b: Array, p0: Array, side: int) -> Array:
    """The log integral of the kernel over one side of p0, or over both."""
    whole = _log_whole(a, b, p0)
    if side == 0:
        return whole
    share = betaincc(a, b, p0) if side > 0 else _share_below(a, b, p0)
    total = whole + np.log(np.maximum(share, SMALLEST_TAIL))
    if (remote := share < SMALLEST_TAIL).any():
        total[remote] = _log_remote_tail(a[remote], b[remote], p0[remote], side)
    return total


def _share_below(a: Array, b: Array, p0: Array) -> Array:
    # SciPy 1.16's betainc loses digits at large shapes and betaincc does not, but 1 - p0 would
    # round away the digits of a tiny p0.
    return np.where(p0 > 1e-3, betaincc(b, a, 1 - p0), betainc(a, b, p0))


def _log_whole(a: Array, b: Array, p0: Array) -> Array:
    """log of B(a, b) / (p0^a (1 - p0)^b), from its peak so that no terms of size n cancel."""
    log_peak = _log_kernel(np.log(a / b) - logit(p0), a, b, p0)
    correction = stirling_error(a) + stirling_error(b) - stirling_error(a + b)
    return log_peak + np.log(2 * np.pi * (1 / a + 1 / b)) / 2 + correction


def _log_remote_tail(a: Array, b: Array, p0: Array, side: int) -> Array:
    # The log kernel is concave, so it falls at least as fast as it does at p0.
    decay = np.abs(a * (1 - p0) - b * p0)
    edges = np.array([[0], [side * 50]]) / decay
    return quadrature.log_integral(lambda x, i: _log_kernel(x, a[i], b[i], p0[i]), edges)
