import pytest
from scipy import special

from bayescourse.interactive.expressions import log_gamma

pytestmark = pytest.mark.slow


def test_log_gamma_in_the_browser(open_page):
    points = [1e-6, 0.05, 0.5, 1, 2.5, 11, 171, 5000]
    signals = [{"name": f"at{i}", "update": log_gamma(str(x))} for i, x in enumerate(points)]
    values = open_page("01-what-is-a-model").evaluate(
        """async signals => {
          const {view} = await vegaEmbed(document.createElement("div"), {signals}, {mode: "vega"});
          return signals.map(signal => view.signal(signal.name));
        }""",
        signals,
    )
    assert values == pytest.approx(special.gammaln(points), abs=1e-9)
