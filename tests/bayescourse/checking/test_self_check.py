"""The released notebook checks itself, with no autograder."""

import json
import re
import subprocess
import sys

import pytest

from bayescourse.checking.self_check import unpack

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


def test_the_self_check_shows_her_value_beside_the_expected_one(tiny_course):
    printed = printed_by(tiny_course.assignment("t1").solutions, ("(k + 1) / (n + 2)", "k / 100"))
    k = int(re.search(r"Practice input: k=(\d), n=8", printed)[1])
    assert f"Yours is {k / 100}, and it should be {(k + 1) / 10}." in printed


def test_a_released_notebook_does_not_say_what_a_mistake_earns(tiny_course):
    text = tiny_course.assignment("t1").release.read_text()
    rubrics = unpack(re.search(r'SelfCheck\(\\"(.*)\\"\)', text)[1])
    assert [mistake.credit for rubric in rubrics for mistake in rubric.mistakes] == [0, 0]
