import random

import pytest
from bs4 import BeautifulSoup

from autograder.pages import markup

PIECES = [
    *(
        "$",
        "$$",
        "`",
        "```",
        "\n",
        "\n\n",
        "|",
        "| - | - |\n",
        "<",
        ">",
        '"',
        "'",
        "\\",
        "{",
        "}",
        " ",
    ),
    *(
        "<b",
        "<td colspan=",
        "<script>",
        "</div>",
        "<img src=x ",
        "onerror=alert(1)",
        "<svg>",
        "<!--",
    ),
    *(
        "\\text{",
        "\\begin{align}",
        "\\end{align}",
        "\\href{x}",
        "<math>",
        "[a](b)",
        "\ue0000\ue001",
    ),
    *(
        "&lt;",
        "&#xe000;0&#xe001;",
        "style=position:fixed",
        "<style>",
        "picture-0123456789ab",
        "~~~",
    ),
]


def parsed(text):
    return BeautifulSoup(markup.markdown(text), "html.parser")


def test_no_text_gets_a_script_a_link_or_a_place_outside_its_box():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 14)))
        page = BeautifulSoup(f"<div>{markup.markdown(text)}</div>", "html.parser")
        assert len(page.contents) == 1, text
        for tag in page.find_all():
            assert tag.name not in ("script", "style", "svg", "img", "a"), text
            assert not [x for x in tag.attrs if x.startswith(("on", "href", "src"))], text
            assert "position" not in tag.get("style", ""), text


@pytest.mark.parametrize(
    ("text", "selector", "shown"),
    [
        ("x<sub>1</sub><br>y", "sub", "1"),
        ("$a*b*c$ and $ d $", "math ~ math mi", "d"),
        ("$95% CI$", "mi:last-of-type", "I"),
        ("$$a \\\\ b$$", "mtr + mtr", "b"),
        ("`$x$` y", "code", "$x$"),
        ("$\\nosuch{x}$", "code", "$\\nosuch{x}$"),
        ("It costs $5 and $6.", "p", "It costs $5 and $6."),
        ("if a <b and c> d", "p", "if a <b and c> d"),
        ("| a |\n| --- |\n| P(H|D) is 3 |", "td", "P(H|D) is 3"),
        ("| a |\n| --- |\n| so |x| is 3 |", "p", "| a |\n| --- |\n| so |x| is 3 |"),
    ],
)
def test_what_she_wrote_is_shown(text, selector, shown):
    assert parsed(text).select_one(selector).get_text() == shown


@pytest.mark.parametrize(
    "formula", ["{" * 390 + "}" * 390, "{" * 1990, "\\sqrt" * 390 + " x", "\\def\\a{{{{\\a}}}}\\a"]
)
def test_a_deep_formula_does_not_end_the_process(formula):
    assert parsed(f"$${formula}$$").select("math, code")


def test_the_lines_of_a_faulty_statement_are_marked():
    source = "\ndef f():\n    x = g(\n        '<b>')\n    return x"
    page = BeautifulSoup(markup.code(source, "x = g( '<b>')"), "html.parser")
    assert [line.get_text() for line in page.select("mark")] == ["    x = g(", "        '<b>')"]
