"""Nothing is overwritten: slips, edits and damage lose no mark."""

import json
import os
import shutil
import time
import zipfile

import nbformat
import pytest

from autograder import grading
from autograder.course import Course
from autograder.run import versions
from tests.autograder.desk import Desk
from tests.autograder.downloads import (
    ADA,
    BO,
    CY,
    DEE,
    EARLY,
    LATE,
    NO_PRIOR,
    SYSTEMS,
    entry,
    notebook,
    sheet,
    worksheet,
)

pytestmark = pytest.mark.usefixtures("cheaply")
POLICY = "[late]\npercent_per_day = 10\n[assignments.t1]\ndue = 2030-02-03 17:30:00\n"
OTHER = json.dumps({"cells": [{"cell_type": "code", "source": "def other(): pass"}]})


@pytest.fixture
def download(desk):
    files = {
        entry("Canvas", ADA, "t1.ipynb", upload=5099): notebook(desk.course, why="By Ada."),
        entry("Canvas", BO, "t1.ipynb", upload=5002): notebook(desk.course, NO_PRIOR, "By Bo."),
    }
    return desk.folder(files)


@pytest.fixture
def marked(desk, download):
    """Ada has 4 + 4.5 points, and Bo 1 + 3."""
    desk.run("grade", download, "--roster", desk.file("r.csv", sheet("Canvas", [ADA, BO])))
    desk.mark("aquill", "why", 4.5, "Well put.")
    desk.mark("b_marsh", "why", 3)
    return desk


GRADES = {"aquill": "8.5", "b_marsh": "4"}


@pytest.mark.parametrize("system", SYSTEMS)
def test_an_older_download_displaces_nothing_in_either_order(desk, system):
    old = desk.folder(
        {entry(system, ADA, "t1.ipynb", EARLY, 1): notebook(desk.course, NO_PRIOR, "Old.")}
    )
    for path in old.rglob("*.ipynb"):
        os.utime(path, (0, time.time() - 3600))
    new = desk.folder({entry(system, ADA, "t1.ipynb", upload=2): notebook(desk.course)})
    desk.run("grade", new, "--roster", desk.file("r.csv", sheet(system, [ADA])))
    desk.mark("aquill", "why", 5)
    for path in (old, new, old):
        desk.run("grade", path)
        assert desk.exported() == {"aquill": "9"}


def test_a_mark_returns_when_its_answer_does(marked):
    marked.grade(
        {entry("Canvas", ADA, "t1.ipynb", upload=6000): notebook(marked.course, why="New.")}
    )
    assert marked.column("why")["aquill"] == ""
    again = notebook(marked.course, NO_PRIOR, "By  Ada.\n")
    output = marked.grade({entry("Canvas", ADA, "t1.ipynb", upload=6001): again})
    assert (
        "aquill, as another hand-in counts: mean_rate 4/4 → 1/4; why unmarked/5 → 4.5/5" in output
    )
    assert "Well put." in marked.assignment.feedback("aquill").read_text()
    with marked.gradebook() as gradebook:
        assert gradebook.find_submission("t1", "aquill").score == 5.5


def test_a_wrong_student_is_undone_and_the_history_tells_it(marked, download):
    marked.run(
        "grade", marked.file("emailed.ipynb", notebook(marked.course)), "--student", "b_marsh"
    )
    assert "autograder undo t1 b_marsh" in marked.run("grade", download)
    marked.run("undo", "b_marsh")
    assert marked.exported() == GRADES
    assert "no hand-in that was given with --student" in marked.run("undo", "b_marsh", fails=True)
    told = marked.run("history", "b_marsh")
    for text in ("was marked 3/5", "emailed.ipynb, given with --student", "was taken back"):
        assert text in told
    assert "Well put" not in told
    assert "By Bo." in marked.assignment.submitted("b_marsh").read_text()


def test_a_hand_in_that_is_taken_back_is_unmatched_and_its_marks_follow_it(marked, download):
    number = marked.run("history", "b_marsh").split()[-2]
    marked.run("undo", "b_marsh", "--hand-in", number)
    marked.run("grade", download)
    assert marked.column("status") == {
        "aquill": "graded",
        "b_marsh": "missing",
        "marshjrbo_4102": "unmatched",
    }
    marked.run("grade", *marked.assignment.unmatched.glob("*/*"), "--student", "b_marsh")
    assert marked.exported() == GRADES
    assert not list(marked.assignment.unmatched.iterdir())


def test_another_assignments_work_is_refused_or_passed_over(marked):
    files = {entry("Canvas", who, "t2.ipynb", upload=9000 + who.number): OTHER for who in (ADA, BO)}
    assert "another assignment" in marked.run("grade", marked.folder(files), fails=True)
    assert "Not a notebook of this assignment" in marked.grade(dict([files.popitem()]))
    assert marked.exported() == GRADES


def edit_source(desk, change):
    source = nbformat.read(desk.assignment.source, as_version=4)
    change({cell.id: cell for cell in source.cells}, source.cells)
    nbformat.write(source, desk.assignment.source)
    return desk.run("grade")


def test_added_and_reworded_text_changes_no_answer_and_no_grade(marked):
    def change(named, cells):
        named["t1-8"].source = "Question 4. Say why the mean differs from the proportion."
        cells.insert(3, nbformat.v4.new_markdown_cell("A new paragraph, with no metadata."))

    assert "moved" not in edit_source(marked, change)
    marked.grade(
        {
            entry("Canvas", ADA, "t1.ipynb", upload=6000): notebook(
                marked.course, why="By Ada.", more="# new"
            )
        }
    )
    assert marked.exported() == GRADES
    assert "<p>By Ada.</p>" in marked.assignment.feedback("aquill").read_text()


def test_new_points_scale_the_marks_and_each_change_is_listed(marked):
    for points, wanted, move in [
        (10, "13", "4.5/5 → 9/10"),
        (0, "4", "9/10 → 0/0"),
        (5, "8.5", "0/0 → 4.5/5"),
    ]:
        output = edit_source(
            marked, lambda named, _, p=points: named["why"].metadata.nbgrader.update(points=p)
        )
        assert f"aquill, as the assignment changed: why {move}" in output
        assert marked.exported()["aquill"] == wanted


def test_a_question_is_added_dropped_and_put_back(marked):
    original = marked.assignment.source.read_bytes()

    def add(named, cells):
        cells.append(
            nbformat.from_dict(json.loads(json.dumps(named["why"]).replace('"why"', '"how"')))
        )

    assert "how nothing → unmarked/5" in edit_source(marked, add)
    marked.mark("aquill", "how", 1)
    dropped = ("why", "mean_rate", "mean_rate-answer")
    output = edit_source(
        marked, lambda named, cells: [cells.remove(named[name]) for name in dropped]
    )
    assert "mean_rate 4/4 → nothing; why 4.5/5 → nothing" in output
    assert marked.exported("--partial")["aquill"] == "1"
    marked.assignment.source.write_bytes(original)
    marked.run("grade")
    assert marked.exported() == GRADES


def test_a_second_answer_is_accepted(marked):
    marked.edit(marked.assignment.key, 'proportion.", 0.25', 'proportion.", 1')
    assert "b_marsh, as the assignment changed: mean_rate 1/4 → 4/4" in marked.run("grade")


@pytest.mark.parametrize("where", ["keys/q1/credit.txt", "credit.txt", "../credit.txt"])
def test_a_file_that_the_key_reads_is_part_of_the_key(desk, where):
    desk = Desk(desk.course, "q1")
    (path := desk.course.root / where).write_text("0.25")
    desk.edit(desk.assignment.key, "0.25", f"float(open({str(path)!r}).read())")
    desk.grade({"ada.ipynb": notebook(desk.course, NO_PRIOR, name="q1")})
    path.write_text("0.5")
    assert "newer than the last grading" in desk.run("export", fails=True)
    assert "mean_rate 1/4 → 2/4" in desk.run("grade")


def test_a_new_judge_a_new_limit_or_force_judges_again_and_nothing_else_does(marked, monkeypatch):
    assert "[1/2]" not in marked.run("grade")
    assert "[2/2]" in marked.run("grade", "--force")
    assert "[2/2]" in marked.run("grade", "--time-limit", 300)
    assert "[1/2]" not in marked.run("grade")
    limits = []
    make = grading.make_grader
    monkeypatch.setattr(grading, "make_grader", lambda *a: limits.append(make(*a)) or limits[-1])
    monkeypatch.setattr(versions, "judge_version", lambda: "mended")
    assert "[2/2]" in marked.run("grade")
    assert limits[0].setting.limits.step_seconds == 300


DAMAGE = {
    "gradebook.db is missing": lambda root: (root / "gradebook.db").unlink(),
    "gradebook.db is damaged,": lambda root: (root / "gradebook.db").write_text(""),
    "gradebook.db is damaged": lambda root: (root / "gradebook.db").write_text(
        "not a database" * 99
    ),
    "history/t1.jsonl was damaged": lambda root: shutil.rmtree(root / "history"),
    "t1.jsonl was damaged": lambda root: swap(
        root / "history/t1.jsonl", '"points": 4.5', '"points": 1.5'
    ),
    "history.jsonl was damaged": lambda root: (root / "originals/t1/history.jsonl").write_text(""),
    "t1.json is damaged": lambda root: swap(root / "references/t1.json", "617", "618"),
    "[2/2]": lambda root: shutil.rmtree(root / "autograded"),
    "[1/1]": lambda root: swap(
        root / "autograded/aquill/t1/verdicts.json", '"points": 4', '"points": 3'
    ),
}


def swap(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named_and_repaired(marked, message):
    marked.run("grade")
    DAMAGE[message](marked.course.root)
    assert message in marked.run("grade")
    assert marked.exported() == GRADES
    with marked.gradebook() as gradebook:
        assert gradebook.find_comment("why", "t1", "t1", "aquill").manual_comment == "Well put."


def test_damage_to_both_copies_of_the_history_is_refused(marked):
    for path in (marked.assignment.history, marked.assignment.originals / "history.jsonl"):
        swap(path, "quillada", "quillida")
    assert "Restore either from a backup" in marked.run("export", fails=True)


def test_without_any_history_the_gradebook_and_the_download_restore_the_marks(marked, download):
    marked.run("grade")
    for path in (marked.assignment.history, marked.assignment.originals / "history.jsonl"):
        path.unlink()
    assert "is gone" in marked.run("grade", download)
    assert marked.exported() == GRADES


def test_an_old_gradebook_that_is_put_back_undoes_no_mark(marked):
    marked.run("grade")
    backup = marked.course.db_path.read_bytes()
    marked.mark("aquill", "why", 2)
    marked.run("grade")
    marked.course.db_path.write_bytes(backup)
    assert marked.exported()["aquill"] == "6"


def test_a_damaged_hand_in_is_restored_or_waits(marked, download):
    (kept,) = (marked.assignment.originals / "aquill").iterdir()
    swap(kept, "(n + 2)", "(n + 3)")
    marked.run("grade", "--force")
    assert marked.exported() == GRADES
    kept.unlink()
    marked.assignment.submitted("aquill").unlink()
    assert "damaged or gone" in marked.run("grade", "--force")
    marked.run("grade", download)
    assert marked.exported() == GRADES


@pytest.mark.parametrize("name", ["what?", "Bayes%202027"])
def test_any_folder_can_hold_a_course(desk, name, tmp_path):
    (tmp_path / "only").mkdir()
    desk = Desk(Course.open(desk.course.root.rename(tmp_path / "only" / name)))
    desk.grade({"ada.ipynb": notebook(desk.course)})
    desk.mark("ada", "why", 5)
    assert desk.exported() == {"ada": "9"}
    assert {path.name for path in (tmp_path / "only").iterdir()} == {name, "download1"}


def test_a_canvas_group_shares_its_grade_and_its_marks(desk):
    files = {"redteam_4101_5001_t1.ipynb": notebook(desk.course)}
    desk.grade(files, "--roster", desk.file("r.csv", sheet("Canvas", [ADA, BO, CY])))
    desk.mark("aquill", "why", 5)
    assert "perhaps a group's" in desk.run("export", "--missing-as-zero", fails=True)
    groups = "canvas_user_id,login_id,group_name\n4101,aquill,Red Team\n4102,b_marsh,Red Team\n4103,cvance,"
    desk.run("grade", "--roster", desk.file("groups.csv", groups))
    assert desk.exported("--missing-as-zero") == {"aquill": "9", "b_marsh": "9", "cvance": "0"}
    desk.grade({"redteam_4102_5002_t1.ipynb": notebook(desk.course, NO_PRIOR)})
    desk.run("export", "--sheet", desk.file("s.csv", sheet("Canvas", [ADA, BO, CY])))
    rows = (desk.assignment.exports / "filled-s.csv").read_text().splitlines()[2:]
    assert [row.rpartition(",")[2] for row in rows] == ["6", "6", ""]


def test_a_new_name_in_canvas_is_the_same_student(desk):
    desk.grade({entry("Canvas", ADA, "t1.ipynb"): notebook(desk.course, NO_PRIOR)})
    desk.grade(
        {
            entry("Canvas", ADA._replace(last="Pen"), "t1.ipynb", upload=990000): notebook(
                desk.course
            )
        }
    )
    assert desk.column("auto_score") == {"quillada_4101": "4"}


def test_an_anonymous_class_is_marked_and_the_marks_follow_the_names(desk):
    roster = desk.file("r.csv", sheet("Canvas", [ADA, BO]))
    desk.grade(
        {"anon_x7Kq2_880011_t1.ipynb": notebook(desk.course, why="$5 *and* <b>")},
        "--roster",
        roster,
    )
    desk.mark("anon_x7Kq2", "why", 5)
    assert desk.exported("--missing-as-zero") == {"anon_x7Kq2": "9"}
    with zipfile.ZipFile(desk.assignment.exports / "t1-feedback.zip") as archive:
        page = nbformat.reads(archive.read("anon_x7Kq2_880011_feedback-t1.ipynb").decode(), 4)
    nbformat.validate(page)
    assert "9 of 15" in page.cells[0].source
    assert "<span>$</span>5 <em>and</em>" in page.cells[0].source
    assert "anonymous" in desk.run("export", "--sheet", roster, fails=True)
    desk.grade({entry("Canvas", ADA, "t1.ipynb"): notebook(desk.course, why="$5 *and* <b>")})
    assert desk.exported() == {"aquill": "9", "b_marsh": ""}


def test_a_mended_roster_places_what_was_unmatched(desk):
    files = {entry("Blackboard", who, "t1.ipynb"): notebook(desk.course) for who in (ADA, DEE)}
    desk.grade(files, "--roster", desk.file("r.csv", "Username\naquill"))
    desk.run("grade", "--roster", desk.file("r.csv", "Username\naquill\ndnovak"))
    assert desk.column("auto_score") == {"aquill": "4", "dnovak": "4"}


@pytest.mark.parametrize(
    ("setting", "grade"),
    [('waived = ["aquill"]', "4"), ("handed_in.aquill = 2030-02-04 09:00:00", "2.5")],
)
def test_late_with_no_time_stops_the_export_until_it_is_settled(desk, setting, grade):
    desk.set(POLICY)
    files = {entry("Canvas", ADA, "t1.ipynb", LATE): notebook(desk.course, why="")}
    desk.grade(files, "--roster", desk.file("r.csv", sheet("Canvas", [ADA])))
    assert "aquill: It is late" in desk.run("export", fails=True)
    desk.set(setting)
    assert desk.exported() == {"aquill": grade}


def test_a_mended_file_stays_late_and_a_repeated_one_stays_on_time(desk):
    desk.set(POLICY)
    work = notebook(desk.course, why="")
    sent = [(ADA, LATE, work), (ADA, EARLY, work), (BO, LATE, "{")]
    desk.grade({entry("Blackboard", who, "t1.ipynb", when): content for who, when, content in sent})
    desk.run("grade", desk.file("mended.ipynb", work), "--student", "b_marsh")
    assert desk.exported() == {"aquill": "4", "b_marsh": "1"}


def test_moodles_times_come_from_its_worksheet_and_never_from_an_older_one(desk):
    desk.set(POLICY)
    roster = worksheet("en", [ADA], ["aquill"], status="Draft (not submitted)")
    path = entry("Moodle", ADA, "t1.ipynb")
    desk.grade({path: notebook(desk.course, why="")}, "--roster", desk.file("r.csv", roster))
    assert desk.column("late_penalty") == {"aquill": "4.5"}
    assert "Draft (not submitted)" in desk.run("export")
    desk.grade({path: notebook(desk.course, why="", more="# again")})
    assert "aquill: It is late" in desk.run("export", fails=True)
    desk.run("export", "--sheet", desk.file("s.csv", roster.replace("5 February", "6 February")))
    assert desk.column("late_penalty") == {"aquill": "6"}


def test_a_time_given_for_one_hand_in_is_not_a_later_ones(desk):
    desk.set(POLICY + "handed_in.quillada_4101 = 2030-02-04 09:00:00")
    desk.grade({entry("Canvas", ADA, "t1.ipynb", LATE): notebook(desk.course, why="")})
    assert desk.exported() == {"quillada_4101": "2.5"}
    desk.grade(
        {
            entry("Canvas", ADA, "t1.ipynb", LATE, 990000): notebook(
                desk.course, why="", more="x = 1"
            )
        }
    )
    assert "It is late" in desk.run("export", fails=True)
    desk.edit(desk.course.root / "course.toml", "4101 = 2030-02-04", "4101 = 2030-02-05")
    assert desk.exported() == {"quillada_4101": "1"}


def test_her_earlier_attempt_keeps_its_own_time_however_it_is_chosen(desk):
    desk.set(POLICY)
    first, second = notebook(desk.course, why=""), notebook(desk.course, NO_PRIOR, "")
    desk.grade(
        {
            entry("Blackboard", ADA, "t1.ipynb"): first,
            entry("Blackboard", ADA, "t1.ipynb", LATE): second,
        }
    )
    desk.run("grade", desk.file("first.ipynb", first), "--student", "aquill")
    assert desk.exported() == {"aquill": "4"}
    desk.run("undo", "aquill")
    desk.run("undo", "aquill", "--hand-in", desk.run("history", "aquill").split()[-2])
    assert (desk.exported(), desk.column("status")) == ({"aquill": "4"}, {"aquill": "graded"})


def test_another_assignments_worksheet_is_not_filled(desk):
    files = {entry("Moodle", ADA, "t1.ipynb"): notebook(desk.course, why="")}
    desk.grade(files, "--roster", desk.file("r.csv", worksheet("en", [ADA])))
    other = desk.file("s.csv", worksheet("en", [ADA._replace(number=1)]))
    assert "another assignment" in desk.run("export", "--sheet", other, fails=True)


@pytest.mark.parametrize(
    ("system", "first", "second"),
    [
        ("Brightspace", "Username,Name\naq1,Ada Quill", "Username,Name\naq2,Ada Quill"),
        ("Moodle", "Email,Name\naq1@a.edu,Ada Quill", "Email,Name\naq2@a.edu,Ada Quill"),
        ("Moodle", "Email,Name\naq1@a.edu,Ada Quill", "Email,Name\naq1@b.edu,Ann Quill"),
    ],
)
def test_a_later_roster_gives_her_work_to_nobody_else(desk, system, first, second):
    desk.grade(
        {entry(system, ADA, "t1.ipynb"): notebook(desk.course, why="")},
        "--roster",
        desk.file("r.csv", first),
    )
    desk.run("grade", "--roster", desk.file("r.csv", second))
    assert sorted(desk.column("status").values()) == ["graded", "missing"]
    assert desk.column("name")["aq1"] == "Ada Quill"
    later = desk.file("s.csv", second.replace("Name\n", "Name,t1\n"))
    assert "aq1: Has no row" in desk.run("export", "--sheet", later, fails=True)


def test_a_mark_follows_a_file_from_the_wrong_student_to_the_right_one(marked):
    emailed = marked.file("emailed.ipynb", notebook(marked.course))
    marked.run("grade", emailed, "--student", "b_marsh")
    marked.mark("b_marsh", "why", 1)
    assert "why 1/5 → 3/5" in marked.run("undo", "b_marsh")
    marked.run("grade", emailed, "--student", "aquill")
    assert marked.exported() == {"aquill": "5", "b_marsh": "4"}


def test_two_students_equal_files_are_marked_apart(desk):
    desk.grade({entry("Canvas", who, "t1.ipynb"): notebook(desk.course) for who in (ADA, BO)})
    desk.mark("quillada_4101", "why", 5)
    assert desk.exported("--partial") == {"quillada_4101": "9", "marshjrbo_4102": ""}


def test_what_nbgrader_has_collected_is_left_until_it_is_graded(marked):
    working, again = (
        marked.assignment.submitted("aquill"),
        notebook(marked.course, NO_PRIOR, "By Ada."),
    )
    working.write_text(again)
    assert "does not count yet" in marked.run("grade")
    assert working.read_text() == again
    marked.run("grade", marked.course.root / "submitted")
    assert marked.exported() == GRADES | {"aquill": "5.5"}
