"""The commands, run as an instructor would run them."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from nbgrader.api import Gradebook

from autograder.cli import main

GUIDE = Path(__file__).parents[2] / "docs" / "writing-assignments.md"


def autograder(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.slow
def test_the_demo_grades_its_class(tmp_path):
    command = [Path(sys.executable).with_name("autograder"), "demo"]
    done = subprocess.run(
        command, cwd=tmp_path, env={"PATH": "/usr/bin"}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    course = tmp_path / "demo-course"
    with (course / "reports/a1/grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    scores = {student: row["auto_score"] for student, row in rows.items()}
    expected = {
        "model-answer": "75",
        "plain-mcmc": "75",
        "blank": "0",
        "jeffreys-prior": "70.5",
        "cut-short": "",
    }
    assert scores.items() >= expected.items()
    assert "75/75" in done.stdout
    pages = {student: (course / f"feedback/{student}/a1/a1.html").read_text() for student in rows}
    assert "Beta(0.5, 0.5)" in pages["jeffreys-prior"]
    assert "<svg" in pages["jeffreys-prior"]
    assert "cut short" in pages["cut-short"]
    assert pages["jeffreys-prior"].count("numpyro.sample(") == 1  # her own wrong line
    assert "numpyro.sample(" not in pages["blank"]
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        assert gradebook.find_assignment("a1").max_score == 100
        assert gradebook.find_submission("a1", "jeffreys-prior").score == 70.5


@pytest.mark.slow
def test_a_sixth_assignment_by_the_guide(fresh_course, tmp_path, monkeypatch):
    guide = GUIDE.read_text()
    (tmp_path / "a6").mkdir()
    (tmp_path / "a6/a6.md").write_text(re.search(r"````markdown\n(.*?)````", guide, re.S)[1])
    (tmp_path / "a6/key.py").write_text(re.search(r"```python\n(.*?)```", guide, re.S)[1])
    monkeypatch.chdir(tmp_path)
    output = ""
    for line in re.search(r"```bash\n(.*?)```", guide, re.S)[1].splitlines():
        done = autograder(*line.replace("DIR", str(fresh_course.root)).split()[1:])
        assert done.exit_code == 0, done.output
        output += done.output
    assert "gets 10 of 10" in output
    assert "Scale for rate" in output
    released = fresh_course.assignment("a6").release.read_text()
    assert "YOUR CODE HERE" in released
    assert "Poisson(rate" not in released
    assert "bursts" not in released


@pytest.mark.slow
def test_verify_notices_a_leak_and_a_wrong_alternative(fresh_course):
    assignment = fresh_course.assignment("t1")
    source = json.loads(assignment.source.read_bytes())
    answer = next(cell for cell in source["cells"] if cell["id"] == "rate_model-answer")
    source["cells"][0]["source"] += [line for line in answer["source"] if "SOLUTION" not in line]
    assignment.source.write_text(json.dumps(source))
    key = assignment.key.read_text().replace('"mean_rate",', '"mean_rate", alternatives=[max],')
    assignment.key.write_text(key)
    done = autograder("verify", "t1", "--course", fresh_course.root)
    assert done.exit_code == 1
    assert re.search("FAIL.*the answer to rate_model", done.output)
    assert re.search("FAIL.*right answer max", done.output)


@pytest.mark.slow
def test_nothing_is_graded_while_the_key_fails_the_model_answer(fresh_course):
    assignment = fresh_course.assignment("t1")
    assignment.key.write_text(assignment.key.read_text().replace("(n + 2)", "(n + 3)"))
    done = autograder("grade", "t1", assignment.solutions.parent, "--course", fresh_course.root)
    assert done.exit_code == 1
    assert "model answer does not pass" in done.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("release", "a9", "--course", "COURSE"), "no assignment 'a9'"),
        (("release", "a1", "--course", "."), "not a course folder"),
        (("init", "COURSE"), "not an empty folder"),
        (("add", "COURSE", "--course", "COURSE"), "has no course.md"),
    ],
)
def test_mistaken_commands_name_the_cause(fresh_course, arguments, message):
    done = autograder(*(fresh_course.root if word == "COURSE" else word for word in arguments))
    assert done.exit_code == 1
    assert message in done.output
