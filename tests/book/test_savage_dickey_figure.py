import pytest
from scipy import stats

from bayescourse import bayes_factors as bf
from book.browser import PHONE

pytestmark = pytest.mark.slow

RING, DOT = 1, 2


@pytest.fixture
def figure(open_figure):
    return open_figure("14-weighing-evidence", "fig-savage-dickey", viewport=PHONE)


def test_the_readout_gives_the_librarys_bayes_factor(figure):
    assert "BF₁₀ = 9.31, BF₀₁ = 0.107 Moderate evidence for H₁" in figure.readout()
    for k, failures, a, b, rate in [
        (5, 13, 1, 1, 0.5),
        (50, 50, 1, 1, 0.5),
        (0, 0, 3, 7, 0.25),
        (12, 3, 8, 2, 0.35),
        (100, 0, 50, 1, 0.05),
        (0, 100, 1, 50, 0.95),
    ]:
        figure.set(successes=k, failures=failures, a=a, b=b, null_rate=rate)
        exact = bf.binomial(k, k + failures, p0=rate, a=a, b=b)
        assert figure.value("log_bf10") == pytest.approx(exact.log_bf10, abs=1e-7)
        verdict = repr(exact).split(": ")[1].replace("H1", "H₁").replace("H0", "H₀")
        assert verdict.lower() in figure.readout().lower()


def test_the_marks_sit_on_the_beta_densities(figure):
    figure.set(successes=6, failures=2, a=2, b=3, null_rate=0.4)
    exact = {"prior": stats.beta(2, 3), "posterior": stats.beta(8, 5)}
    for name, layer in [("prior", RING), ("posterior", DOT)]:
        (mark,) = figure.marks(layer)
        assert (mark["theta"], mark[name]) == pytest.approx((0.4, exact[name].pdf(0.4)))
