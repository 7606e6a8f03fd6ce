"""A correct answer gets its points whatever surrounds it."""

import copy
import json
import random

import nbformat
import pytest

RIGHT = "def mean_rate(k, n):\n    return (k + 1) / (n + 2)"
STUB = "def mean_rate(k, n):\n    raise NotImplementedError()"
WRITTEN = "The prior pulls the estimate towards one half, as two extra trials would."


def test_the_model_answer_and_the_blank(hand_in, tiny_course):
    assert hand_in.grade().score == 10
    nbformat.validate(hand_in.marked)
    blank = hand_in.grade(tiny_course.assignment("t1").release.read_bytes())
    assert (blank.score, blank.errors) == (0, [])
    assert {mark.finding for mark in blank.marks} == {"No answer"}


def test_what_works_in_colab_or_jupyter_costs_nothing(hand_in):
    colab = (
        "from google.colab import drive\ndrive.mount('/content/drive')\n!pip install numpyro\n"
        "%pip install -q arviz\n%matplotlib inline\n%load_ext autoreload\n"
        "numpyro.set_platform('gpu')\nnumpyro.set_host_device_count(4)\n"
        "import warnings, sys, asyncio\nwarnings.warn('loud')\nprint('bar', file=sys.stderr)\n"
        "await asyncio.sleep(0)\nopen('/content/drive/data.csv')\nname = input()\nexit()\n"
    )
    hand_in.set("mean_rate-answer", colab + RIGHT)
    hand_in.set("rate_model-answer", "%%time\n" + hand_in.source("rate_model-answer"))
    hand_in.add("this is not Python", after="mean_rate")
    hand_in.add("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\ndisplay(6 * 7)")
    assert hand_in.grade().score == 10
    assert "42" in hand_in.printed()
    assert any("image/png" in str(cell.get("outputs")) for cell in hand_in.marked.cells)


def test_duplicated_split_and_deleted_cells_and_old_metadata(hand_in):
    at = hand_in.index("mean_rate-answer")
    hand_in.cells.insert(at, copy.deepcopy(hand_in.cells[at]) | {"source": STUB})
    hand_in.cells[at]["metadata"]["nbgrader"]["schema_version"] = 1
    hand_in.add(hand_in.source("fit_rate-answer").replace("bc.fit", "go"), after="fit_rate-answer")
    hand_in.set("fit_rate-answer", "go = bc.fit")
    hand_in.cells[:] = [
        cell
        for cell in hand_in.cells
        if "import numpy as" not in "".join(cell["source"]) and cell.get("id") != "rate_model"
    ]
    assert hand_in.grade().score == 10
    nbformat.validate(hand_in.marked)


@pytest.mark.parametrize("seed", range(3))
def test_stripped_metadata_with_cells_lost_and_added_at_random(hand_in, seed):
    rng = random.Random(seed)
    kept = [c for c in hand_in.cells if c["id"].endswith(("answer", "why")) or rng.random() < 0.6]
    cells = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in kept]
    for _ in range(4):
        cells.insert(rng.randrange(len(cells)), {"cell_type": "code", "source": "x = 1 / 0"})
    result = hand_in.grade(json.dumps({"cells": cells}).encode())
    assert result.score == 10
    assert WRITTEN in result.written["why"]


@pytest.mark.parametrize("after", ["mean_rate-answer", "mean_rate", "hand-in"])
def test_an_answer_in_a_new_cell(hand_in, after):
    assert hand_in.set("mean_rate-answer", STUB).add(RIGHT, after).grade().score == 10


def test_an_answer_and_an_import_typed_into_locked_cells(hand_in):
    hand_in.set("mean_rate-answer", STUB)
    hand_in.set("mean_rate", "def mean_rate(k, n):\n    return F(k + 1, n + 2) * 1.0")
    hand_in.set(
        "self-checks", hand_in.source("self-checks") + "\nfrom fractions import Fraction as F"
    )
    assert hand_in.grade().score == 10


def test_later_cells_that_reuse_names_or_try_other_priors(hand_in):
    hand_in.set("mean_rate-answer", "a = 1\ndef mean_rate(k, n):\n    return (k + a) / (n + 2 * a)")
    hand_in.add(hand_in.source("rate_model-answer").replace("1, 1", "9, 9"))
    hand_in.add("a = 5\ndist = [0.1, 0.9]\nfit_rate = 'done'\nself_check = None")
    assert hand_in.grade().score == 10


def test_an_error_in_a_model_costs_only_its_own_question(hand_in):
    hand_in.set("rate_model-answer", "def rate_model(k, n):\n    raise KeyError(f'{n} trials')")
    assert [mark.points for mark in hand_in.grade().marks] == [4, 0, 2]
    assert "KeyError" in hand_in.marks["rate_model"].explanation
    hand_in.set("mean_rate-answer", "def mean_rate(k, n):\n    assert n < 99, n\n    return 1")
    hand_in.grade()
    assert "AssertionError" in hand_in.marks["mean_rate"].explanation
    assert "617" not in hand_in.marks["mean_rate"].explanation


def test_a_wrong_model_is_named_and_its_draws_keep_their_points(hand_in):
    model = hand_in.source("rate_model-answer")
    hand_in.set("rate_model-answer", model.replace("1, 1", "0.5, 0.5")).grade()
    assert (hand_in.marks["rate_model"].finding, hand_in.marks["rate_model"].points) == (
        "Jeffreys prior",
        2,
    )
    assert hand_in.set("rate_model-answer", model.replace("1, 1", "2, 20")).grade().score == 8
    assert hand_in.marks["fit_rate"].finding == "Correct for your model"


@pytest.mark.parametrize("where", ["new cell", "prompt", "comment"])
def test_a_written_answer_outside_its_cell_reaches_the_marker(hand_in, where):
    prompt = hand_in.cells[hand_in.index("why") - 1]["id"]
    hand_in.set("why", "YOUR ANSWER HERE")
    if where == "prompt":
        hand_in.set(prompt, hand_in.source(prompt) + "\n\nShrinkage.")
    else:
        hand_in.add(
            *(("Shrinkage.", "why", "markdown") if where == "new cell" else ("# Shrinkage.",))
        )
    assert hand_in.grade().written["why"].lstrip("# ") == "Shrinkage."


def test_a_script_exported_from_colab(hand_in):
    parts = [
        "".join(cell["source"])
        if cell["cell_type"] == "code"
        else f'"""{"".join(cell["source"])}"""'
        for cell in hand_in.cells
    ]
    script = "# -*- coding: utf-8 -*-\n!pip install numpyro\n\nbroken code\n\n" + "\n\n".join(parts)
    result = hand_in.grade(script.replace("\n", "\r\n").encode(), "t1.py")
    assert (result.score, result.written["why"]) == (10, WRITTEN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"cells": [{"cell_type": "co', "cut short"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"%PDF-1.7", "PDF"),
        (b"\x89PNG\xff\x00", "not a whole notebook"),
        (b"[1, 2]", "no list of cells"),
        (b"[" * 200_000, "not a whole notebook"),
        (json.dumps({"cells": [{}] * 2001}).encode(), "limit of 2,000 cells"),
        (
            b'{"cells": [{"cell_type": "code", "source": "def other(): pass"}]}',
            "another assignment",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_has_a_cause_and_no_score(hand_in, content, cause):
    result = hand_in.grade(content)
    assert (result.status, result.score) == ("unreadable", None)
    assert cause in result.cause


def test_unseeded_randomness_gives_the_same_result_each_time(hand_in):
    hand_in.add(
        "import random\nrng = np.random.default_rng()\n"
        "print(rng.random(), np.random.rand(), random.random(), hash('a'))"
    )
    first = (hand_in.grade(), hand_in.printed())
    assert (hand_in.grade(), hand_in.printed()) == first
    assert first[0].errors == []
