"""What the tests return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from bayescourse.bayes_factors import arguments, evidence
from bayescourse.bayes_factors.arguments import Alternative, Array, Values, unwrap
from bayescourse.bayes_factors.hypothesis import Hypothesis

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class BayesFactor:
    """The evidence for H1 against H0. Values are floats for one test and arrays for many.

    Attributes
    ----------
    log_bf10 : float or ndarray
        The natural log of BF10. It stays accurate where `bf10` overflows to ``inf`` or 0.

    Examples
    --------
    >>> bf.binomial(9, 10)
    BF10 = 9.31, BF01 = 0.107: moderate evidence for H1
    """

    log_bf10: Values

    @property
    def bf10(self) -> Values:
        """How many times better H1 predicted the data than H0."""
        with np.errstate(over="ignore", under="ignore"):
            return unwrap(np.exp(self.log_bf10))

    @property
    def bf01(self) -> Values:
        """How many times better H0 predicted the data than H1."""
        return BayesFactor(-self.log_bf10).bf10

    @property
    def label(self) -> Values:
        """The conventional name for the strength of the evidence, in either direction."""
        return evidence.label_from_log(self.log_bf10)

    def posterior_probability(self, prior_odds: ArrayLike = 1.0) -> Values:
        """The probability of H1 after the data, given the odds of H1 to H0 before them."""
        log_bf10, odds = self._alongside("prior_odds", arguments.positive("prior_odds", prior_odds))
        return unwrap(expit(log_bf10 + np.log(odds)))

    def _alongside(self, name: str, values: Array) -> tuple[Array, ...]:
        both = arguments.broadcast(tests=np.asarray(self.log_bf10), **{name: values})
        return tuple(both.values())

    def __repr__(self) -> str:
        if np.ndim(self.log_bf10):
            digits = np.array2string(
                self.log_bf10,
                threshold=12,
                separator=", ",
                prefix="BF10 = ",
                formatter={"all": evidence.format_from_log},  # type: ignore[arg-type]
            )
            return f"Bayes factors of shape {self.log_bf10.shape}\nBF10 = {digits}"
        bf10, bf01 = map(evidence.format_from_log, (self.log_bf10, -self.log_bf10))
        return f"BF10 = {bf10}, BF01 = {bf01}: {evidence.verdict(self.log_bf10)}"


@dataclass(frozen=True, eq=False, repr=False)
class EstimatedBayesFactor(BayesFactor):
    """A `BayesFactor` estimated from draws.

    Attributes
    ----------
    error : float
        The Monte Carlo standard error of `log_bf10`. While it is small it is also the relative
        error of `bf10`, so 0.03 means about 3%.
    """

    error: float

    def __repr__(self) -> str:
        return f"{super().__repr__()} (Monte Carlo error {100 * self.error:.2g}%)"


@dataclass(frozen=True, eq=False, repr=False)
class SummaryTest(BayesFactor):
    """A `BayesFactor` computed from summary statistics.

    Attributes
    ----------
    test : str
        The name of the function that computed it.
    inputs : mapping of str to ndarray
        That function's numeric arguments, each in the shape of `log_bf10`.
    """

    test: str
    inputs: Mapping[str, Array]

    def to_frame(self) -> "pd.DataFrame":
        """A table with one row a test: its inputs, its Bayes factors and their label."""
        import pandas as pd

        outputs = {name: getattr(self, name) for name in ("log_bf10", "bf10", "bf01", "label")}
        columns = {**self.inputs, **outputs}
        return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})


@dataclass(frozen=True, eq=False, repr=False)
class ParameterTest(SummaryTest):
    """A `SummaryTest` of one parameter, with that parameter's prior and posterior under H1.

    The parameter is the effect size, the rate or the correlation. Posterior summaries are
    computed only when asked for, and the arguments of each method broadcast against the tests.

    Examples
    --------
    >>> low, high = bf.ttest(3.55, 65).interval()
    >>> round(low, 2), round(high, 2)
    (0.17, 0.67)
    """

    alternative: Alternative
    _hypothesis: Hypothesis

    @classmethod
    def evaluate(
        cls, test: str, inputs: Mapping[str, Array], alternative: Alternative, h1: Hypothesis
    ) -> Self:
        """Compute the Bayes factors of `h1`, in the shape that the `inputs` share."""
        log_bf10 = h1.in_blocks(type(h1).log_bf10, _row_numbers(next(iter(inputs.values()))))
        return cls(unwrap(log_bf10), test, inputs, alternative, h1)

    @cached_property
    def median(self) -> Values:
        """The posterior median."""
        return self.quantile(0.5)

    def interval(self, prob: ArrayLike = 0.95) -> tuple[Values, Values]:
        """The two ends of the central credible interval that holds `prob` of the posterior."""
        _, prob = self._alongside("prob", arguments.between("prob", prob, 0, 1))
        return self.quantile((1 - prob) / 2), self.quantile((1 + prob) / 2)

    def quantile(self, q: ArrayLike) -> Values:
        """The value below which lies the share `q` of the posterior."""
        _, q = self._alongside("q", arguments.between("q", q, 0, 1))
        return self._apply(Hypothesis.quantile, q)

    def prior_pdf(self, x: ArrayLike) -> Values:
        """The prior density at `x`. It is 0 where H1 rules `x` out."""
        _, x = self._alongside("x", arguments.finite("x", x))
        return self._apply(Hypothesis.prior_pdf, x)

    def posterior_pdf(self, x: ArrayLike) -> Values:
        """The posterior density at `x`. It is 0 where H1 rules `x` out."""
        log_bf10, x = self._alongside("x", arguments.finite("x", x))
        return self._apply(Hypothesis.posterior_pdf, x, log_bf10)

    def _apply(self, method: Callable[..., Array], *values: Array) -> Values:
        rows = np.broadcast_to(_row_numbers(self.log_bf10), values[0].shape)
        return unwrap(self._hypothesis.in_blocks(method, rows, *values))


def _row_numbers(tests: Values) -> np.ndarray:
    return np.arange(np.size(tests)).reshape(np.shape(tests))
