"""The released notebook checks itself, with no autograder."""

import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from autograder.prepare import references, release
from autograder.prepare.references.rubrics import verdict_on

pytestmark = pytest.mark.slow

WITHOUT_GRADER = (
    "import sys\nsys.modules.update(nbgrader=None, autograder=None, assignments=None)\n"
)


def printed_by(path, *replacements):
    code = [c["source"] for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"]
    script = WITHOUT_GRADER + "\n".join(map("".join, code))
    for old, new in replacements:
        script = script.replace(old, new)
    done = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_self_checks_pass_right_answers_and_give_hints_for_wrong_ones(tiny_course):
    printed = printed_by(tiny_course.assignment("t1").solutions, ("(k + 1) / (n + 2)", "k / n"))
    for line in (
        "✗ mean_rate: No prior",
        "Hint: Mind",
        "Reread: Chapter 3",
        "✓ rate_model",
        "2 of 3",
    ):
        assert line in printed


def test_a_blank_notebook_is_told_what_is_missing(tiny_course):
    printed = printed_by(tiny_course.assignment("t1").release)
    assert "0 of 3" in printed
    assert "YOUR ANSWER HERE" in printed


@pytest.mark.parametrize(
    ("wrap", "credit"),
    [
        (lambda x: {"theta": x.ravel()}, 1),
        (lambda x: {"theta": x, "other": 3}, 1),
        (lambda x: {"theta": x.T.tolist()}, 1),
        (lambda x: {"theta": x.reshape(-1, 1).astype("f4")}, 1),
        (lambda x: x.ravel(), 1),
        (lambda x: xr.Dataset({"theta": (("draw", "chain"), x.T)}), 1),
        (lambda x: {"rate": x}, 0),
        (lambda x: {"theta": x * np.nan}, 0),
        (lambda x: {"theta": []}, 0),
        (lambda x: x.mean(), 0),
        (lambda x: "done", 0),
    ],
)
def test_draws_are_accepted_in_any_usual_form(tiny_course, wrap, credit):
    rubric = references.as_rubrics(
        references.hidden(t1 := tiny_course.assignment("t1"), print), release.edition(t1)
    )[-1]
    rng = np.random.default_rng(0)
    verdict = verdict_on(lambda k, n: wrap(rng.beta(k + 1, n - k + 1, (4, 1000))), rubric)
    assert verdict.credit == credit
