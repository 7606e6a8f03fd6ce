import numpy as np
import pytest
from scipy import stats

from book.browser import PHONE

pytestmark = pytest.mark.slow

BARS, BALL = 1, 5


@pytest.fixture
def board(open_figure):
    return open_figure("01-what-is-a-model", "fig-galton-board", viewport=PHONE)


def heap(board, field):
    return np.array([bar[field] for bar in sorted(board.marks(BARS), key=lambda bar: bar["x"])])


def test_the_readout_gives_the_binomial_probability(board):
    for n, theta, k in [(10, 0.9, 9), (14, 0.35, 4), (3, 1, 3), (5, 0, 0), (4, 0.5, 9)]:
        board.set(n=n, theta=theta, k=k)
        exact = stats.binom.pmf(k, n, theta)
        assert board.value("probability") == pytest.approx(exact, abs=1e-8)
        assert f"probability {exact:.3f}" in board.readout()


def test_a_thousand_balls_make_a_binomial_heap(board):
    board.set(n=6, theta=0.6, balls=1000)
    expected = 1000 * stats.binom.pmf(range(7), 6, 0.6)
    assert heap(board, "expected") == pytest.approx(expected)
    assert stats.chisquare(heap(board, "count"), expected).pvalue > 0.001


def test_an_arrow_key_drops_one_more_ball_where_its_path_ends(board):
    before = heap(board, "count")
    board.control("balls").press("ArrowRight")
    (ball,) = board.marks(BALL)
    assert list(heap(board, "count") - before) == [k == ball["x"] for k in range(11)]
