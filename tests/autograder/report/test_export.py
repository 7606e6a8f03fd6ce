"""Marks, late penalties and the instructor's own sheet."""

import shutil
import zipfile

import pytest

from autograder.course import Course
from tests.autograder.desk import Desk
from tests.autograder.downloads import ADA, BO, CY, LATE, NO_PRIOR, entry, notebook, sheet


@pytest.fixture(scope="module")
def marked(tiny_course, tmp_path_factory):
    """Ada has 4 + 5 points, 10 minutes after 17:00. Bo has 1 + 2.5, 40 hours after."""
    root = shutil.copytree(tiny_course.root, tmp_path_factory.mktemp("marked") / "course")
    desk = Desk(Course.open(root))
    files = {
        entry("Blackboard", ADA, "t1.ipynb"): notebook(desk.course, why="Ada wrote this."),
        entry("Blackboard", BO, "t1.ipynb", LATE): notebook(
            desk.course, NO_PRIOR, "Bo wrote this."
        ),
    }
    desk.grade(files, "--roster", desk.file("r.csv", sheet("Blackboard", [ADA, BO, CY])))
    desk.mark("aquill", "why", 5, "Well put, <b>Ada</b>.")
    desk.mark("b_marsh", "why", 2.5)
    return root


@pytest.fixture
def desk(marked, tmp_path):
    return Desk(Course.open(shutil.copytree(marked, tmp_path / "course")))


def test_the_plain_table_leaves_the_missing_empty_and_quotes_commas(desk):
    assert desk.exported() == {"aquill": "9", "b_marsh": "3.5", "cvance": ""}
    assert desk.rows(desk.assignment.exports / "t1-grades.csv")["b_marsh"]["name"] == "Bo Marsh, Jr"
    assert desk.exported("--out-of", 10, "--missing-as-zero") == {
        "aquill": "6",
        "b_marsh": "2.33",
        "cvance": "0",
    }


@pytest.mark.parametrize(
    ("points", "extra", "message"),
    [
        (None, None, "why is not marked yet"),
        (50, None, "why has 50 points, outside 0 to 5"),
        (-1, None, "why has -1 points"),
        (5, 50, "why has 50 extra points"),
    ],
)
def test_an_unmarked_or_impossible_mark_is_refused_by_name(desk, points, extra, message):
    desk.mark("b_marsh", "why", points, extra=extra)
    assert f"b_marsh: {message}" in desk.run("export", fails=True)
    assert not desk.assignment.exports.exists()
    assert desk.exported("--partial") == {"aquill": "9", "b_marsh": "", "cvance": ""}


def test_each_feedback_page_has_its_own_students_marks_and_no_rubric(desk):
    desk.run("export")
    with zipfile.ZipFile(desk.assignment.exports / "t1-feedback.zip") as archive:
        pages = {name: archive.read(name).decode() for name in archive.namelist()}
    ada, bo = pages.pop("aquill/feedback-t1.html"), pages.pop("b_marsh/feedback-t1.html")
    assert not pages
    assert all(text in ada for text in ["9 of 15", "Ada wrote", "Well put, &lt;b&gt;Ada"])
    assert "3.5 of 15" in bo
    assert not any(text in bo for text in ["Ada", "shrinkage", "two extra trials", "(n + 2)"])


POLICY = "[late]\npercent_per_day = 10\n{}\n[assignments.t1]\ndue = {}\n"
DUE = POLICY.format("", "2030-02-03 17:00:00")


@pytest.mark.parametrize(
    ("settings", "ada", "bo"),
    [
        (DUE, "7.5", "0.5"),
        (POLICY.format("grace_minutes = 10", "2030-02-03 17:00:00"), "9", "0.5"),
        (POLICY.format("", "2030-02-03"), "9", "0.5"),
        (POLICY.format("", "2030-02-03 16:10:00Z"), "9", "0.5"),
        (POLICY.format("", "2030-02-01"), "6", "0"),
        (DUE + "extensions.b_marsh = 2030-02-04", "7.5", "2"),
        (DUE + "handed_in.b_marsh = 2030-02-03 17:00:00", "7.5", "3.5"),
    ],
)
def test_late_penalties(desk, settings, ada, bo):
    desk.set(settings, top='timezone = "Europe/Amsterdam"')
    assert desk.exported() == {"aquill": ada, "b_marsh": bo, "cvance": ""}
    with desk.course.gradebook() as gradebook:
        submission = gradebook.find_submission("t1", "b_marsh")
        assert submission.score - (submission.late_submission_penalty or 0) == float(bo)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (DUE + "extensions.bmarsh = 2030-02-09", "bmarsh: Has a date in course.toml"),
        (DUE + "extension.b_marsh = 2030-02-09", "'extension' under [assignments.t1]"),
        (DUE.replace("t1", "t2"), "'t2' under [assignments]"),
        (DUE.replace("= 10", '= "10%"'), "percent_per_day must be a number"),
        (POLICY.format("", '"03/02/2030"'), "write assignments.t1.due as 2026-02-03"),
        (POLICY.format("", "2030-02-03 16:10:00Z"), "timezone ="),
    ],
)
def test_a_slip_in_the_settings_is_refused(desk, settings, message):
    desk.set(settings)
    assert message in desk.run("export", fails=True)


@pytest.mark.parametrize(
    ("template", "encoding"),
    [
        ("Título\r\n\r\nUsername;Name;Old;T1\r\naquill; Zoë ;1,50;{}\r\nb_marsh;=x;;{}", "cp1252"),
        ('t1,Username,Old\n{},aquill,"a,""b"",\nc"\n{},b_marsh,"1,2"\n7,other,2\n\n', "utf-8-sig"),
        ("Username\tt1\raquill\t{}\rb_marsh\t{}\r", "utf-16"),
    ],
)
def test_only_the_one_column_changes(desk, template, encoding):
    path = desk.file("my.csv", template.format("", "0").encode(encoding))
    desk.run("export", "--sheet", path)
    wanted = template.format("9", "3,5" if ";" in template else "3.5")
    assert (desk.assignment.exports / "filled-my.csv").read_bytes() == wanted.encode(encoding)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (sheet("Canvas", title="Week 1"), "--column:\n  Section\n  Quiz (5500)\n  Week 1 (5501)"),
        (sheet("Canvas", [ADA]), "b_marsh: Has no row"),
        (sheet("Canvas", [ADA, BO, BO]), "b_marsh: Fits lines 4 and 5"),
        (sheet("Canvas", [ADA, BO._replace(username="namesake")]), "b_marsh: Has no row"),
        *(
            (sheet(lms, maximum=100), "--out-of 100")
            for lms in ("Canvas", "Moodle", "Blackboard", "Brightspace")
        ),
    ],
    ids=range(8),
)
def test_a_sheet_that_does_not_fit_is_refused(desk, content, message):
    assert message in desk.run("export", "--sheet", desk.file("s.csv", content), fails=True)


def test_a_column_can_be_named_and_scaled(desk):
    path = desk.file("s.csv", sheet("Canvas", title="Week 1", maximum=30))
    desk.run("export", "--sheet", path, "--column", "week 1", "--out-of", 30)
    wanted = sheet("Canvas", grades={"aquill": 18, "b_marsh": 7}, title="Week 1", maximum=30)
    assert (desk.assignment.exports / "filled-s.csv").read_bytes() == wanted


def test_names_that_look_like_formulas_stay_text(desk):
    desk.file("course/roster.csv", 'Username,Name\naquill,=1+1\nb_marsh,"x;@SUM(1)"\n-c,+C\n')
    desk.run("export")
    for path in (None, desk.assignment.exports / "t1-grades.csv"):
        names = {student: row["name"] for student, row in desk.rows(path).items()}
        assert names == {"aquill": "'=1+1", "b_marsh": "x;'@SUM(1)", "'-c": "'+C"}
