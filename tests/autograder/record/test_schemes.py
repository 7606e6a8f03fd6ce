import pytest

from autograder.prepare import authoring, new_course, release
from autograder.record import schemes
from autograder.record.events import Marked
from autograder.record.history import History


@pytest.mark.parametrize(
    ("text", "lines", "notes"),
    [
        ("Be kind.\n\n- 2 points: a\n  b.\n* 1,5 pts - c", [("a b.", 2), ("c", 1.5)], "Be kind."),
        (
            "1. Has 2 points of view (1 point)\n2. **1 mark:** b",
            [("Has 2 points of view", 1), ("b", 1)],
            "",
        ),
        (
            "2 points for a\n−1 point: b\n\nAt most 3 points.",
            [("for a", 2), ("b", -1)],
            "At most 3 points.",
        ),
        ("- 2 points: a, or give\n  1 point if vague", [("a, or give 1 point if vague", 2)], ""),
        ("- be fair", [], "- be fair"),
    ],
)
def test_lines_are_read_as_authors_write_them(text, lines, notes):
    assert schemes.read(text) == schemes.Scheme(lines, notes)


@pytest.mark.parametrize("name", ["a1", "a2", "a3", "a4", "a5"])
def test_each_scheme_of_the_course_adds_up_and_has_a_key_for_each_line(name):
    source = authoring.source_notebook(new_course.bundled() / name / f"{name}.md")
    points = {item.name: item.maximum for item in release.as_edition(source).items}
    for question, (_, text) in release.mark_schemes(source).items():
        lines = schemes.read(text).lines
        assert (sum(x for _, x in lines), len(lines) <= 7) == (points[question], True)


def test_marks_follow_their_lines_through_edits_of_the_notebook(three):
    history, source = History(three.assignment, print), three.assignment.source
    first, _, third = (id for id, line in history.lines["why"].items() if line.is_listed)
    subject = history.placed["aquill"][0].hand_in, history.scored["aquill"].event.answers["why"]
    history.add(
        Marked("", "why", *subject, 5, 3, 0, "", "Jo", [first, third], sitting="s", seen={"s": 1})
    )

    said = []

    def after(old, new):
        three.edit(source, old, new)
        said.append(three.run("grade"))
        return three.column("why")["aquill"]

    assert after("- 2 points: names", "- 3 points: names") == "4"
    assert "aquill, as the assignment changed: why 3/5 → 4/5" in said[0]
    assert after("- 3 points: names the prior.", "- 2 points: names the prior, too.") == "3"
    assert after('"- 2 points: names', '"- 1 point: is brief.\\n", "- 1 point: names') == "2"
    assert after('"points": 5', '"points": 10') == "4"
    assert after('"points": 10', '"points": 5') == "2"
    assert after("- 1 point: gives $a + b$.", "- 1 point: something else entirely.") == "2"
    three.edit(source, "Accept any wording.", "- 1 point: names the model, too.")
    assert after("- 1 point: names the prior, too.", "") == "2"
    assert not History(three.assignment, print).lines["why"][first].is_listed
