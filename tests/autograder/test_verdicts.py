"""What the student, the marker and the instructor each see of a verdict."""

import json
import re

import pytest

from autograder import keys
from autograder.errors import CourseError
from autograder.prepare import references

WRONG_PRIOR = """def rate_model(k, n):
    theta = numpyro.sample("theta", dist.Beta(1, 2 if k < 1e9 else 3))
    numpyro.sample("k", dist.Binomial(n, theta), obs=k)
"""
NO_FIT = """def fit_rate(k, n):
    return __import__("numpy").random.default_rng(0).beta(k + 1, n - k + 1, 4000)
"""


@pytest.mark.slow
def test_her_line_is_quoted_to_her_and_the_hidden_input_to_the_instructor(desk, hand_in):
    hand_in.set("rate_model-answer", WRONG_PRIOR).set(
        "mean_rate-answer", "mean_rate = lambda k, n: k / 1000"
    )
    desk.grade({"ada.ipynb": json.dumps(hand_in.notebook)})
    feedback = desk.assignment.feedback("ada").read_text()
    assert "dist.Beta(1, 2 if k &lt; 1e9 else 3))</code>" in feedback
    assert "Hidden input" not in feedback
    k = hand_in.grader.rubrics[0].data[0]["k"]
    evidence = f"Hidden input: k={k}, n=8. Yours is {k / 1000}, and it should be {(k + 1) / 10}."
    assert evidence in desk.run("history", "ada")


@pytest.mark.slow
def test_export_waits_for_a_verdict_that_is_for_the_marker(desk, hand_in):
    desk.grade({"ada.ipynb": json.dumps(hand_in.set("fit_rate-answer", NO_FIT).notebook)})
    desk.mark("ada", "why", 5)
    assert "fit_rate is not marked yet" in desk.run("export", fails=True)
    desk.mark("ada", "fit_rate", 1)
    assert desk.exported() == {"ada": "14"}


@pytest.mark.slow
def test_a_line_that_she_did_not_hand_in_is_not_quoted(hand_in):
    forged = "import linecache\nlinecache.getlines = lambda *_: ['k' + ' is secret'] * 9\n"
    hand_in.set("rate_model-answer", WRONG_PRIOR).add(forged, after="rate_model-answer").grade()
    assert hand_in.marks["rate_model"].explanation.endswith("that the question states.")


@pytest.mark.parametrize("form", ["p_{k}_{n}", "x{k}", "{k}", "a.{k}e-{n}", "Line {n}"])
def test_an_error_does_not_show_her_the_hidden_data(quick, form):
    quick.set(
        "mean_rate-answer", f"def mean_rate(k, n):\n    n1 = 0\n    return {{}}[f'n1 {form}']"
    ).grade()
    cause, line = quick.marks["mean_rate"].explanation.split(" See ")
    assert re.findall(r"\w*\d", cause) == ["n1"]
    assert line == f"`return {{}}[f'n1 {form}']`."


def test_an_error_in_a_key_names_its_line_before_any_reference_is_made(fresh_course, monkeypatch):
    assignment = fresh_course.assignment("t1")
    lines = assignment.key.read_text().replace("shape, shape)", "shape, shap)").splitlines()
    assignment.key.write_text("\n".join(lines))
    number, said = next(at for at, line in enumerate(lines, 1) if "shap)" in line), []
    with pytest.raises(CourseError, match=f"Line {number}, .*NameError"):
        references.hidden(assignment, said.append)
    assert said == []


def test_a_fit_of_no_model_is_refused_with_its_line(tmp_path):
    (key := tmp_path / "key.py").write_text(
        "from autograder.keys import Draws\n\n"
        "QUESTIONS = [Draws(name='f', reference=0, data=0, quantities=[], follows='m', reading='', hint='')]"
    )
    with pytest.raises(CourseError, match="line 3, f follows m"):
        keys.load(key)
