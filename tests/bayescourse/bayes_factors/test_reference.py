"""Values that were each derived twice, outside this library."""

import csv
from pathlib import Path

import pytest
from pytest import approx

from bayescourse import bayes_factors as bf

ROWS = list(csv.DictReader(Path(__file__).with_name("reference.csv").read_text().splitlines()))
INFORMED = {"prior_loc": 0.35, "prior_scale": 0.102, "prior_df": 3}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["test"])
def test_reference_table(row):
    numbers = {k: float(v) for k, v in row.items() if v and k not in ("test", "alternative")}
    log_bf10 = numbers.pop("log_bf10")
    quantiles = [numbers.pop(name) for name in list(numbers) if name.startswith("post_")]
    result = getattr(bf, row["test"])(**numbers, alternative=row["alternative"])
    assert result.log_bf10 == approx(log_bf10, rel=1e-8, abs=1e-8)
    if quantiles:
        low, high = result.interval()
        assert [low, result.median, high] == approx(quantiles, abs=1e-7 * (high - low))


@pytest.mark.parametrize(
    ("test", "data", "options", "bf10"),
    [
        (bf.binomial, (5, 18), {}, 1.61030026),
        (bf.binomial, (9, 10), {}, 9.309090909),
        (bf.binomial, (123, 280), {}, 1 / 1.702838162),
        (bf.binomial, (123, 280), {"alternative": "greater"}, 1 / 40.21704512),
        (bf.ttest, (0.7860753684, 41), {"prior_scale": 1}, 1 / 6.080737514),
        (bf.ttest, (0.7860753684, 41), {"prior_scale": 1, "alternative": "less"}, 1 / 13.78596474),
        (bf.ttest, (0.7860753684, 41), {"prior_scale": 1, "alternative": "greater"}, 1 / 3.9006135),
        (bf.ttest, (2.1, 10, 10), {"prior_scale": 1}, 1.591007516),
        (bf.ttest, (2.1, 18, 19), {"prior_scale": 1}, 1.507130869),
        (bf.ttest, (3.55, 65), {"prior_scale": 0.707}, 34.70152215),
        (bf.ttest, (3.55, 65), {"prior_scale": 0.707, "alternative": "greater"}, 69.37130271),
        (bf.ttest, (3.547393409, 65), {}, 34.44099365),
        (bf.ttest, (3.55, 65), INFORMED, 203.0930661),
        (bf.ttest, (3.55, 65), {**INFORMED, "alternative": "greater"}, 207.3920159),
        (bf.anova, (2.17, 1, 226), {}, 0.1968540469),
        (bf.anova, (6.21, 2, 349), {}, 1.337599652),
        (bf.anova, (2.76, 3, 96), {}, 0.06258776927),
        (bf.anova, (1.336, 1, 22), {"repeated": True}, 0.4107513863),
    ],
)
def test_course_examples(test, data, options, bf10):
    result = test(*data, **options)
    assert (result.bf10, result.bf01) == approx((bf10, 1 / bf10), rel=1e-7)


def test_informed_posterior():
    quantiles = bf.ttest(3.55, 65, **INFORMED).quantile([0.025, 0.5, 0.975])
    assert quantiles == approx([0.2255315634, 0.3863187607, 0.5732177664])
