import pytest

from book.browser import PHONE

pytestmark = pytest.mark.slow

POINTS = 2


@pytest.fixture
def figure(open_figure):
    return open_figure("02-bayes-rule", "fig-test-and-retest", viewport=PHONE)


def test_a_test_and_a_retest_give_the_reference_probabilities(figure):
    for second, exact, words in [
        ("not taken", 0.0009890307499, "1 in 1,010"),
        ("positive", 0.08926229508, "8.9%"),
        ("negative", 1e-5, "1 in 100,000"),
    ]:
        figure.set(second=second)
        assert figure.value("probability") == pytest.approx(exact)
        assert f"illness: {words}" in figure.readout()


def test_the_path_follows_a_count_of_people(figure):
    figure.set(one_in="1 in 100", detection=80, false_alarms=10)
    figure.set(first="negative", second="not taken", third="positive")
    ill = [1000, 200, 160]
    healthy = [99_000, 89_100, 8910]
    drawn = [10 ** point["height"] for point in figure.marks(POINTS)]
    assert drawn == pytest.approx([i / h for i, h in zip(ill, healthy, strict=True)])
    assert "multiplies the odds by 8 A negative divides them by 4.5" in figure.readout()
