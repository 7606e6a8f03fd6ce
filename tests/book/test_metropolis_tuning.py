import numpy as np
import pytest
from scipy import stats

from book.browser import PHONE

pytestmark = pytest.mark.slow

REJECTED, PATH, HISTOGRAM, CURVE = range(4)
POSTERIOR = stats.beta(10, 2)


@pytest.fixture
def figure(open_figure):
    return open_figure("06-mcmc-by-hand", "fig-metropolis-tuning", viewport=PHONE)


def path(figure):
    return np.array([point["theta"] for point in sorted(figure.marks(PATH), key=lambda p: p["x"])])


def long_run_acceptance(scale):
    rates = np.linspace(0, 1, 1001)
    density = POSTERIOR.pdf(rates)
    flow = np.minimum.outer(density, density) * stats.norm.pdf(rates, rates[:, None], scale)
    return np.trapezoid(np.trapezoid(flow, rates), rates)


def test_the_acceptance_rate_is_what_the_posterior_implies(figure):
    for size, scale in [(4, 0.05), (6, 0.25), (9, 2)]:
        figure.set(size=size, steps=1000)
        expected = long_run_acceptance(scale)
        standard_error = np.sqrt(expected * (1 - expected) / 1000)
        assert figure.value("acceptance") == pytest.approx(expected, abs=4 * standard_error)
        moves = np.count_nonzero(np.diff(path(figure)))
        assert f"deviation {scale} Accepted: {moves} of 1000" in figure.readout()


def test_a_tuned_chain_fills_in_the_exact_posterior(figure):
    figure.set(size=6, steps=1000)
    draws = path(figure)[1:]
    # A thousand steps are worth about 150 independent draws.
    assert draws.mean() == pytest.approx(POSTERIOR.mean(), abs=4 * POSTERIOR.std() / 150**0.5)
    counts = np.bincount((draws * 25).astype(int))
    drawn = {bar["bin"]: bar["count"] for bar in figure.marks(HISTOGRAM)}
    assert drawn == {number: count for number, count in enumerate(counts) if count}
    for point in figure.marks(CURVE):
        assert point["density"] == pytest.approx(POSTERIOR.pdf(point["theta"]))


def test_only_downhill_proposals_are_rejected(figure):
    figure.set(size=7, steps=300)
    crosses = figure.marks(REJECTED)
    assert crosses
    assert all(POSTERIOR.pdf(c["proposal"]) < POSTERIOR.pdf(c["theta"]) for c in crosses)


def test_an_arrow_key_takes_one_more_step(figure):
    before = path(figure)
    figure.control("steps").press("ArrowRight")
    assert list(path(figure)[:-1]) == list(before)
