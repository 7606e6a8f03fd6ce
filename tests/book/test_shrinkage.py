import numpy as np
import pytest
from scipy import stats

from book.browser import PHONE

pytestmark = pytest.mark.slow

DENSITY, ESTIMATES = 0, 5


@pytest.fixture
def figure(open_figure):
    return open_figure("11-mutually-informing-data", "fig-shrinkage", viewport=PHONE)


def test_each_dot_is_the_mean_of_its_coins_beta_posterior(figure):
    for omega, kappa in [(0.5, 0), (0.25, 8), (0.95, 300)]:
        figure.set(omega=omega, kappa=kappa)
        a, b = omega * kappa + 1, (1 - omega) * kappa + 1
        assert f"mint: {stats.beta(a, b).mean():.3f}" in figure.readout()
        dots = figure.marks(ESTIMATES)
        assert len(dots) == 6
        for dot in dots:
            k, n = map(int, dot["label"].split(" of "))
            assert dot["x"] == pytest.approx(stats.beta(a + k, b + n - k).mean())


def test_the_readout_gives_the_share_of_the_way_that_each_coin_moves(figure):
    figure.set(omega=0.25, kappa=8)
    moved = [(0.8 - stats.beta(3 + 0.8 * n, 7 + 0.2 * n).mean()) / 0.5 for n in (5, 20, 100)]
    assert ", ".join(f"{share:.2f}" for share in moved) in figure.readout()


def test_the_curve_has_the_shape_of_the_mints_beta_density(figure):
    figure.set(omega=0.3, kappa=20)
    x, y = np.array([(point["x"], point["y"]) for point in figure.marks(DENSITY)]).T
    density = stats.beta(7, 15).pdf(x)
    assert y / y.max() == pytest.approx(density / density.max())
