"""The library reference lists all that the library offers."""

import pytest

import bayescourse
from bayescourse import bayes_factors, data, graphs

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("module", [bayescourse, bayes_factors, data, graphs])
def test_every_public_name_is_documented(read_article, module):
    entries = {term["id"] for term in read_article("library-reference").select("dt[id]")}
    assert {f"{module.__name__}.{name}" for name in module.__all__} <= entries
