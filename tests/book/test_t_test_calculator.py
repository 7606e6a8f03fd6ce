import itertools
import re

import numpy as np
import pytest

from bayescourse import bayes_factors as bf
from book.browser import PHONE

pytestmark = pytest.mark.slow

SUMMARY = 1
DIRECTIONS = ["two-sided", "greater", "less"]
SMITH = {"t_text": "0.786075", "n1_text": "41", "n2_text": "", "r_text": "1"}

# Filling in the boxes from inside the page saves several round trips for each case.
ENTER_EACH = """async (figure, cases) => {
  const results = [];
  for (const entries of cases) {
    for (const [name, value] of Object.entries(entries)) {
      const control = figure.querySelector(`[name='${name}']`);
      if (control.value === value) continue;
      control.value = value;
      control.dispatchEvent(new Event(control.tagName === "SELECT" ? "change" : "input"));
      await figure.view.runAsync();
    }
    results.push({...figure.view.data("layer_1_marks")[0].datum});
  }
  return results;
}"""


@pytest.fixture
def calculator(open_figure):
    return open_figure("15-bayesian-t-test", "fig-t-test-calculator", viewport=PHONE)


def corners():
    sizes = [(2, None), (1, 2), (10**6, None), (10**6, 10**6)]
    for (n1, n2), scale, t in itertools.product(sizes, [0.01, 10], [0, 3, -100]):
        for direction in DIRECTIONS:
            yield t, n1, n2, scale, direction


def random_cases(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        t = round(rng.choice([-1, 1]) * 10 ** rng.uniform(-1, 2), 3)
        n1, n2 = (round(2 * 500_000 ** (rng.random() ** 2)) for _ in range(2))
        scale = round(10 ** rng.uniform(-2, 1), 3)
        yield t, n1, n2 if rng.random() < 0.5 else None, scale, str(rng.choice(DIRECTIONS))


def test_it_agrees_with_the_library_over_its_whole_range(calculator):
    cases = [*corners(), *random_cases(60)]
    names = [*SMITH, "alternative"]
    entries = [
        {name: "" if value is None else str(value) for name, value in zip(names, case, strict=True)}
        for case in cases
    ]
    for case, result in zip(cases, calculator.element.evaluate(ENTER_EACH, entries), strict=True):
        t, n1, n2, scale, direction = case
        exact = bf.ttest(t, n1, n2, prior_scale=scale, alternative=direction)
        assert result["log_bf10"] == pytest.approx(exact.log_bf10, abs=1e-4), case
        quantiles = exact.quantile([0.025, 0.5, 0.975])
        shown = [result[name] for name in ("lower", "median", "upper")]
        assert shown == pytest.approx(quantiles, abs=0.01 * np.ptp(quantiles)), case


def test_the_readout_follows_what_is_typed(calculator):
    assert "Two samples, t(18) = 2.1 BF₁₀ = 1.7, BF₀₁ = 0.589 Anecdotal" in calculator.readout()
    calculator.set(**SMITH)
    assert calculator.readout().endswith(
        "BF₀₁ = 6.08 Moderate evidence for H₀ If H₁ holds, median δ = 0.12 "
        "95% central interval: −0.18 to 0.42"
    )
    calculator.set(alternative="less")
    assert "BF₀₁ = 13.8 Strong evidence for H₀" in calculator.readout()
    calculator.set(t_text=" −0.786075 ")  # as pasted from a paper
    assert "BF₀₁ = 3.9 Moderate" in calculator.readout()
    calculator.set(t_text=-90, n1_text=5000)
    assert "BF₁₀ = over 1e+300, BF₀₁ = under 1e-300 Extreme" in calculator.readout()


def test_the_curves_are_the_librarys_densities(calculator):
    calculator.set(t_text=2.5, n1_text=12, n2_text=30, r_text=0.5, alternative="greater")
    exact = bf.ttest(2.5, 12, 30, prior_scale=0.5, alternative="greater")
    lines = calculator.element.evaluate(
        """async figure => {
          await figure.view.runAsync();
          return figure.view.data("layer_0_pathgroup").map(group => group.items[0].items.map(
            ({datum}) => [datum.curve, datum.delta, datum.density]));
        }"""
    )
    densities = {"prior": exact.prior_pdf, "posterior": exact.posterior_pdf}
    assert {line[0][0] for line in lines} == set(densities)
    for line in lines:
        names, delta, density = zip(*line[::20], strict=True)
        assert density == pytest.approx(densities[names[0]](delta), abs=1e-4)


def test_it_refuses_bad_input_and_then_recovers(calculator):
    calculator.set(**SMITH)
    for name, text, message in [
        ("t_text", "", "impossible.*t as a number"),
        ("t_text", "2,1", "impossible.*t as a number"),
        ("t_text", "Infinity", "impossible.*t as a number"),
        ("n1_text", "", "impossible.*whole numbers"),
        ("n1_text", "10.5", "impossible.*whole numbers"),
        ("n1_text", "-4", "impossible.*at least 1"),
        ("n1_text", "1", "impossible.*too few"),
        ("n2_text", "ten", "impossible.*whole numbers"),
        ("n2_text", "0", "impossible.*at least 1"),
        ("r_text", "0", "impossible.*above 0"),
        ("r_text", " ", "impossible.*above 0"),
        ("t_text", "-100.1", "beyond.*±100"),
        ("n1_text", "1000001", "beyond.*1,000,000"),
        ("n2_text", "1e7", "beyond.*1,000,000"),
        ("r_text", "0.009", "beyond.*0.01 to 10"),
        ("r_text", "11", "beyond.*0.01 to 10"),
    ]:
        calculator.set(**{name: text})
        assert re.search(message, calculator.readout()), (name, text)
        assert "BF" not in calculator.readout()
        assert calculator.marks(SUMMARY) == []
        calculator.set(**{name: SMITH[name]})
        assert "BF₀₁ = 6.08" in calculator.readout()
