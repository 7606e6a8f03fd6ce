"""Notebooks made by random edits of the kinds that students make, against a plain run of each."""

import contextlib
import copy
import io
import json
import random
import re

import pytest

RIGHT = {
    "mean_rate": "def mean_rate(k, n):\n    return (k + 1) / (n + extra_trials)",
    "log_odds": "def log_odds(k, n):\n    return math.log(mean_rate(k, n) / (1 - mean_rate(k, n)))",
}
DRAFTS = [
    *RIGHT.values(),
    *(
        f"def {name}(k, n):\n    {body}"
        for name in RIGHT
        for body in ("return k * n", "raise NotImplementedError()")
    ),
    "extra_trials = 5",
    "extra_trials = 2",
    "math = 'hard'",
]
WRITTEN = {"why": "I think that the prior does it.", "when": "Whenever the rates are extreme."}


def draft(cells, rng):
    cells.insert(rng.randint(0, len(cells)), {"cell_type": "code", "source": rng.choice(DRAFTS)})


def duplicate(cells, rng):
    cells.insert(rng.randint(0, len(cells)), copy.deepcopy(rng.choice(cells)))


def move(cells, rng):
    cells.insert(rng.randrange(len(cells)), cells.pop(rng.randrange(len(cells))))


def merge(cells, rng):
    pairs = [
        at for at in range(len(cells) - 1) if cells[at]["cell_type"] == cells[at + 1]["cell_type"]
    ]
    at = rng.choice(pairs)
    source = f"{cells[at]['source']}\n\n{cells[at + 1]['source']}"
    cells[at : at + 2] = [rng.choice(cells[at : at + 2]) | {"source": source}]


def split(cells, rng):
    cuts = [
        (at, m.start())
        for at, c in enumerate(cells)
        for m in re.finditer(r"\n(?=[a-z])", c["source"])
    ]
    at, cut = rng.choice(cuts)
    cell = cells[at]
    cells[at : at + 1] = [
        cell | {"source": cell["source"][:cut]},
        {"cell_type": cell["cell_type"], "source": cell["source"][cut + 1 :]},
    ]


def delete(cells, rng):
    del cells[rng.randrange(len(cells))]


def strip(cells, rng):
    cells[:] = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in cells]


def plain_run(cells, opening):
    """Return the answers that pass a self-check, as Jupyter runs cells, and whether all ran."""
    namespace, printed, is_clean = {}, io.StringIO(), True
    code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    for source in (opening, *code, "self_check.hand_in()"):
        try:
            with contextlib.redirect_stdout(printed):
                exec(source, namespace)
        except Exception:
            is_clean = False
    return set(re.findall(r"✓ (\w+)", printed.getvalue())), is_clean


def fifties(count):
    return [pytest.param(range(at, at + 50), marks=pytest.mark.slow) for at in range(0, count, 50)]


@pytest.mark.parametrize("seeds", [range(500, 510), *fifties(500)], ids=str)
def test_the_grade_agrees_with_a_plain_run_from_the_top(quick, seeds):
    for name, text in WRITTEN.items():
        quick.set(name, text)
    solved = [cell | {"source": "".join(cell["source"])} for cell in quick.cells]
    opening, compared = solved.pop(quick.index("self-checks"))["source"], 0
    for seed in seeds:
        rng, cells = random.Random(seed), copy.deepcopy(solved)
        for edit in rng.choices(
            [draft, draft, duplicate, move, merge, split, delete, strip], k=rng.randint(1, 5)
        ):
            edit(cells, rng)
        result = quick.grade(json.dumps({"cells": cells}).encode())
        full = {mark.question for mark in result.marks if mark.points == mark.maximum}
        passed, is_clean = plain_run(cells, opening)
        everything = "\n".join(cell["source"] for cell in cells)
        assert passed <= full, seed
        assert all(RIGHT[name] in everything for name in full), seed
        # Repair may rescue an answer that lacks a set-up cell or a self-check. Otherwise it is exact.
        ends = [
            (everything.rfind(f"def {name}"), everything.rfind(f'self_check("{name}")'))
            for name in RIGHT
        ]
        if (
            is_clean
            and "extra_trials = 2" in everything
            and "import math" in everything
            and all(a < b for a, b in ends)
        ):
            assert passed == full, seed
            compared += 1
        for name, text in WRITTEN.items():
            assert name not in result.unanswered, seed
            assert text not in everything or any(
                text in found for found in result.written.values()
            ), seed
    assert compared >= len(seeds) // 5
