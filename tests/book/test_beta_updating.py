import numpy as np
import pytest
from scipy import stats

from book.browser import PHONE

pytestmark = pytest.mark.slow

BAND = 0


@pytest.fixture
def figure(open_figure):
    return open_figure("03-estimating-a-rate", "fig-prior-to-posterior", viewport=PHONE)


def test_the_readout_gives_the_exact_posterior(figure):
    for a, b, k, misses in [(1, 1, 7, 3), (2, 6, 70, 30), (1, 1, 0, 0), (50, 50, 100, 100)]:
        figure.set(a=a, b=b, successes=k, failures=misses)
        posterior = stats.beta(a + k, b + misses)
        before, after = (d.cdf(0.8) - d.cdf(0.6) for d in (stats.beta(a, b), posterior))
        assert figure.value("posterior_in_band") == pytest.approx(after, abs=1e-6)
        assert f"Beta({a + k}, {b + misses}), mean {posterior.mean():.2f}" in figure.readout()
        assert f"was {before:.1%}, now {after:.1%}" in figure.readout()


def test_the_shading_follows_the_posterior_across_the_band(figure):
    figure.set(a=3, b=2, successes=40, failures=9)
    rates, heights = np.array([(m["theta"], m["density"]) for m in figure.marks(BAND)]).T
    assert (rates.min(), rates.max()) == (0.6, 0.8)
    assert heights == pytest.approx(stats.beta(43, 11).pdf(rates))
