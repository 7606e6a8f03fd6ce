"""What the pages show, against independently computed values for the course's examples."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from book.hooks.held import Claim, numbers_in

pytestmark = pytest.mark.slow

ENTRIES = [
    pytest.param(file.stem, entry, id=f"{file.stem}:{entry['id']}")
    for file in sorted(Path(__file__).with_name("lecture-values").glob("*.toml"))
    for entry in tomllib.loads(file.read_text(encoding="utf-8"))["number"]
]


def check_prose(article, expression, values):
    claims = [Claim.parse(span["data-held"]) for span in article.select("[data-held]")]
    matching = [claim for claim in claims if claim.expression == expression]
    assert matching, f"nothing in the prose is held to `{expression}`"
    for claim in matching:
        assert claim.agrees_with(values), f"the prose says {claim.shown}"


def check_output(article, code, values, tolerance):
    cells = [cell for cell in article.select("div.cell") if cell.select(".cell_input")]
    matching = [cell for cell in cells if code in cell.select_one(".cell_input").text]
    assert len(matching) == 1, f"{len(matching)} cells contain {code!r}"
    printed = iter(numbers_in(matching[0].select_one(".cell_output").get_text(" ")))
    for value in values:
        # Row labels and the like must not pass for a fraction rounded to no digits.
        assert any(
            number.agrees_with(value, tolerance) and (value.is_integer() or not number.is_whole)
            for number in printed
        ), f"{value} is not in the output, or is out of order"


@pytest.mark.parametrize(("name", "entry"), ENTRIES)
def test_the_page_shows_the_reference_value(read_article, name, entry):
    values = np.ravel(entry["value"]).astype(float).tolist()
    if "held" in entry:
        check_prose(read_article(name), entry["held"], values)
    else:
        check_output(read_article(name), entry["printed_by"], values, entry.get("tolerance", 0))
