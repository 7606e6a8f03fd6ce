"""Marks, late penalties and the instructor's own sheet."""

import re
import shutil
import zipfile

import pytest
from click.testing import CliRunner

from autograder.cli import main
from autograder.course import Course
from tests.autograder.desk import Desk
from tests.autograder.downloads import (
    ADA,
    BO,
    CY,
    LATE,
    NO_PRIOR,
    entry,
    notebook,
    sheet,
    worksheet,
)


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
        (DUE + 'waived = ["b_marsh"]', "7.5", "3.5"),
        (POLICY.format("", "2030-02-10") + "extensions.b_marsh = 2030-02-04", "9", "3.5"),
        (DUE + "handed_in.b_marsh = 2030-02-03 17:00:00", "7.5", "3.5"),
    ],
)
def test_late_penalties(desk, settings, ada, bo):
    desk.set(settings, top='timezone = "Europe/Amsterdam"')
    assert desk.exported() == {"aquill": ada, "b_marsh": bo, "cvance": ""}
    with desk.gradebook() as gradebook:
        submission = gradebook.find_submission("t1", "b_marsh")
        assert submission.score - (submission.late_submission_penalty or 0) == float(bo)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (DUE + "extensions.bmarsh = 2030-02-09", "b_marsh: Is late, and course.toml names bmarsh"),
        (DUE + "extension.b_marsh = 2030-02-09", "'extension' under [assignments.t1]"),
        (DUE.replace("t1", "t2"), "'t2' under [assignments]"),
        (DUE.replace("= 10", '= "10%"'), "percent_per_day must be a number"),
        (POLICY.format("", '"03/02/2030"'), "write assignments.t1.due as 2026-02-03"),
        (POLICY.format("", "2030-02-03 16:10:00Z"), "timezone ="),
        (DUE + 'waived = "b_marsh"', "as a list of ids"),
    ],
)
def test_a_slip_in_the_settings_is_refused(desk, settings, message):
    desk.set(settings)
    assert message in desk.run("export", fails=True)


def filled(desk, content, *options):
    output = desk.run("export", "--sheet", desk.file("s.csv", content), *options)
    return (desk.assignment.exports / "filled-s.csv").read_bytes(), output


@pytest.mark.parametrize(
    ("given", "wanted", "encoding"),
    [
        (
            "Título\r\n\r\nUsername;Name;Old;T1\r\naquill;Zoë;1,50;\r\nb_marsh;Bo;;",
            "Username;Name;T1\r\naquill;Zoë;9\r\nb_marsh;Bo;3,5\r\n",
            "cp1252",
        ),
        (
            't1,Username,Old\n,aquill,"a,""b"",\nc"\n,b_marsh,"1,2"\n7,other,2\n\n',
            "t1,Username\r\n9,aquill\r\n3.5,b_marsh\r\n7,other\r\n",
            "utf-8-sig",
        ),
        (
            "Username\tt1\raquill\t\rb_marsh\t\r",
            "Username\tt1\r\naquill\t9\r\nb_marsh\t3.5\r\n",
            "utf-16",
        ),
    ],
)
def test_only_the_identity_and_the_one_column_are_written(desk, given, wanted, encoding):
    assert filled(desk, given.encode(encoding))[0] == wanted.encode(encoding)


@pytest.mark.parametrize("system", ["Blackboard", "Brightspace"])
def test_what_an_importer_needs_is_kept_as_it_came(desk, system):
    wanted = sheet(system, grades={"aquill": 9, "b_marsh": 3.5})
    if system == "Brightspace":
        wanted = re.sub(rb'"([\w\']+)"', rb"\1", wanted)  # It needs no quotation marks.
    assert filled(desk, sheet(system))[0] == wanted


def test_moodles_worksheet_keeps_its_three_columns_in_any_language(desk):
    content, output = filled(desk, worksheet("pt", [ADA, BO], maximum="30,00"), "--out-of", 30)
    assert content.decode().splitlines() == [
        "Identificador,Nome completo,E-mail,Avaliação,Última modificação (nota)",
        "Participante7101,Ada Quill,aquill@example.edu,18,-",
        'Participante7102,"Bo Marsh, Jr",b_marsh@example.edu,7,-',
    ]
    assert "Filled the column “Avaliação”" in output


def cells(content):
    return [line.rpartition(",")[2] for line in content.decode().splitlines()[2:]]


def test_excused_and_filled_cells_change_only_when_they_are_ours_or_on_request(desk):
    theirs = sheet("Canvas", [ADA, BO, CY], {"aquill": "EX", "b_marsh": "12.00", "cvance": "7.00"})
    content, output = filled(desk, theirs, "--missing-as-zero")
    assert cells(content) == ["EX", "12.00", "7.00"]
    assert "b_marsh: the sheet's 12.00 is kept" in output
    content, output = filled(desk, theirs, "--overwrite")
    assert cells(content) == ["EX", "3.5", "7.00"]
    assert "12.00 is replaced by 3.5" in output
    desk.mark("b_marsh", "why", 4)
    assert cells(filled(desk, sheet("Canvas", [ADA, BO], {"b_marsh": "3.50"}))[0]) == ["9", "5"]


def test_halves_round_up(desk):
    desk.mark("aquill", "why", 4.55)  # 8.55 of 15 is 12.825 of 22.5
    desk.mark("b_marsh", "why", 4.35)  # and 5.35 is 8.025
    assert desk.exported("--out-of", 22.5) == {"aquill": "12.83", "b_marsh": "8.03", "cvance": ""}


@pytest.mark.parametrize(
    ("handed_in", "grade"), [("02:15:00+01:00", "7.5"), ("02:25:00+02:00", "9")]
)
def test_the_repeated_hour_of_autumn(desk, handed_in, grade):
    late = (
        POLICY.format("", "2030-10-27 02:30:00+02:00")
        + f"handed_in.aquill = 2030-10-27 {handed_in}"
    )
    desk.set(late, top='timezone = "Europe/Amsterdam"')
    assert desk.exported()["aquill"] == grade
    desk.edit(desk.course.root / "course.toml", "02:30:00+02:00", "02:30:00")
    assert "comes twice" in desk.run("export", fails=True)


def test_a_mistyped_extension_holds_back_everyone_who_is_late(desk):
    desk.set(POLICY.format("", "2030-02-04") + "extensions.bmarsh = 2030-02-09")
    assert desk.exported("--partial") == {"aquill": "9", "b_marsh": "", "cvance": ""}


def test_the_total_weighs_each_assignment_and_leaves_out_the_excused(desk, cheaply):
    other = Desk(desk.course, "q1")
    other.grade({f"{who}.ipynb": notebook(desk.course, name="q1") for who in ("aquill", "cvance")})
    other.mark("aquill", "why", 1)
    desk.set('[assignments.q1]\nweight = 3\nexcused = ["b_marsh"]')
    done = CliRunner().invoke(main, ["totals", "--course", str(desk.course.root)])
    assert "No total yet, for the reasons in the sheet: cvance" in done.output
    rows = desk.rows(desk.course.root / "exports/totals.csv")
    # Ada has 5 of 20 three times over, and 9 of 15.
    assert {who: list(row.values())[2:] for who, row in rows.items()} == {
        "aquill": ["25", "60", "33.75"],
        "b_marsh": ["excused", "23.33", "23.33"],
        "cvance": ["not final", "missing", ""],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (sheet("Canvas", title="Week 1"), "--column:\n  Section\n  Quiz (5500)\n  Week 1 (5501)"),
        (sheet("Canvas", [ADA]), "b_marsh: Has no row"),
        (sheet("Canvas", [ADA, BO, BO]), "b_marsh: Fits lines 4 and 5"),
        (sheet("Canvas", [ADA, BO._replace(username="namesake")]), "b_marsh: Has no row"),
        (sheet("Canvas", grades={"aquill": 11}, title="Quiz T1"), "has grades already: aquill 11"),
        (worksheet("pt", maximum="100,00"), "--out-of 100"),
        ("Username,Assignment: t1 (Percentage)\naquill,-", "--out-of 100"),
        (
            "LastName,FirstName,ID,Section,t1 (9)\nPoints Possible,,,,100.00\nQuill,Ada,1,A,",
            "--out-of 100",
        ),
        *(
            (sheet(lms, maximum=100), "--out-of 100")
            for lms in ("Canvas", "Moodle", "Blackboard", "Brightspace")
        ),
    ],
    ids=range(12),
)
def test_a_sheet_that_does_not_fit_is_refused(desk, content, message):
    assert message in desk.run("export", "--sheet", desk.file("s.csv", content), fails=True)


def test_a_column_can_be_named_and_scaled(desk):
    path = desk.file("s.csv", sheet("Canvas", title="Week 1", maximum=30))
    assert "--out-of 30" in desk.run(
        "export", "--sheet", path, "--column", "week", "--out-of", 15, fails=True
    )
    content, _ = filled(desk, path.read_bytes(), "--column", "week 1", "--out-of", 30)
    assert content.decode().splitlines()[:4] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (5501)",
        "Points Possible,,,,,30.00",
        '"Quill, Ada",4101,0041017,aquill,Section A,18',
        '"Marsh, Jr, Bo",4102,0041027,b_marsh,Section A,7',
    ]


def test_names_that_look_like_formulas_stay_text(desk):
    desk.file("course/roster.csv", 'Username,Name\naquill,=1+1\nb_marsh,"x;@SUM(1)"\n-c,+C\n')
    desk.run("export")
    for path in (None, desk.assignment.exports / "t1-grades.csv"):
        names = {student: row["name"] for student, row in desk.rows(path).items()}
        assert names == {"aquill": "'=1+1", "b_marsh": "x;'@SUM(1)", "'-c": "'+C"}
