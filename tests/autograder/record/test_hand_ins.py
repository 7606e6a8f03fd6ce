"""What becomes of each kind of file, and of hand marks when something changes."""

import json

import pytest

from autograder.grader import Grader
from tests.autograder.downloads import ADA, BO, EARLY, NO_PRIOR, STRANGER, entry, notebook, sheet

pytestmark = pytest.mark.usefixtures("cheaply")


def test_what_cannot_be_graded_is_listed_with_its_cause_and_no_score(desk):
    good = notebook(desk.course)
    files = {
        "cut.ipynb": good[:500],
        "page.html": "<!doctype html>",
        "print.pdf": b"%PDF-1.7 \xff",
        "other.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": "x = 1"}]}),
        "script.py": "# -*- coding: utf-8 -*-\ndef mean_rate(k, n):\n    return k / n\n",
        "nobody.ipynb": good,
    }
    roster = desk.file("r.csv", "Username\ncut\npage\nprint\nother\nscript\nabsent\n")
    folder = desk.folder(files)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    desk.run("grade", folder, "--roster", roster)
    rows = desk.rows()
    assert (rows["script"]["status"], rows.pop("script")["auto_score"]) == ("graded", "1")
    assert {row["auto_score"] for row in rows.values()} == {""}
    assert (rows["absent"]["status"], rows["nobody"]["status"]) == ("missing", "unmatched")
    causes = {"cut": "cut short", "page": "web page", "print": "PDF", "other": "another assignment"}
    page = (desk.assignment.reports / "class.html").read_text()
    for student, cause in causes.items():
        assert rows[student]["status"] == "unreadable"
        assert cause in rows[student]["notes"]
        assert cause in page
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    root = desk.course.root
    kept = [*root.glob("originals/t1/*/*"), *root.glob("unmatched/t1/*/*")]
    assert set(before.values()) <= {path.read_bytes() for path in kept}
    assert "unmatched files: nobody" in desk.run("export", "--missing-as-zero", fails=True)


def test_an_empty_folder_or_a_fault_of_ours_is_no_zero_and_stops_nobody(desk, monkeypatch):
    folder = desk.folder({"ada.ipynb": notebook(desk.course), "bo/.DS_Store": ""})
    with monkeypatch.context() as patch:
        patch.setattr(Grader, "grade", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in desk.run("grade", folder)
    assert desk.column("status") == {"ada": "unreadable", "bo": "missing"}
    desk.run("grade", folder)
    assert desk.column("auto_score") == {"ada": "4", "bo": ""}


def test_a_resubmission_sends_only_changed_answers_back_to_the_marker(desk):
    first = notebook(desk.course, NO_PRIOR)
    desk.grade({"ada.ipynb": first, "bo.ipynb": first})
    for student in ("ada", "bo"):
        desk.mark(student, "why", 3, "Say more.")
        desk.mark(student, "mean_rate", 2)
    desk.grade(
        {"ada.ipynb": notebook(desk.course), "bo.ipynb": notebook(desk.course, NO_PRIOR, "New.")}
    )
    assert desk.column("auto_score") == {"ada": "4", "bo": "1"}
    assert desk.column("mean_rate") == {"ada": "4", "bo": "2"}
    assert desk.column("why") == {"ada": "3", "bo": ""}
    assert "mean_rate was changed by hand from 1 to 2" in desk.column("notes")["bo"]
    assert "mark of 3 of 5 for why was given to another answer" in desk.column("notes")["bo"]
    assert "Say more." not in desk.assignment.feedback("bo").read_text()
    assert first in {path.read_text() for path in (desk.assignment.originals / "ada").iterdir()}


def test_an_unreadable_resubmission_leaves_no_score_and_loses_no_mark(desk):
    desk.grade({"ada.ipynb": notebook(desk.course, NO_PRIOR)})
    desk.mark("ada", "why", 3)
    desk.grade({"ada.ipynb": "{"})
    row = desk.rows()["ada"]
    assert (row["status"], row["auto_score"], row["total"]) == ("unreadable", "", "")
    assert desk.exported() == {"ada": ""}
    assert "could not be graded" in desk.assignment.feedback("ada").read_text()
    with desk.gradebook() as gradebook:
        assert gradebook.assignment_submissions("t1") == []
    desk.grade({"ada.ipynb": notebook(desk.course)})
    assert desk.exported() == {"ada": "7"}


def test_a_corrected_key_regrades_everyone_and_keeps_hand_marks(desk):
    desk.grade({"ada.ipynb": notebook(desk.course, NO_PRIOR)})
    desk.mark("ada", "why", 3)
    desk.mark("ada", "rate_model", 1)
    key, source = desk.assignment.key, desk.assignment.source
    key.write_text(key.read_text().replace('proportion.", 0.25', 'proportion.", 0.5'))
    source.write_text(source.read_text().replace("import numpy as np", "import numpy as np  # new"))
    assert "ada: The hand-in or the key is newer" in desk.run("export", fails=True)
    assert desk.column("auto_score") == {"ada": ""}
    desk.grade({"bo.ipynb": "{"})
    assert desk.exported() == {"ada": "6", "bo": ""}


def test_choices_by_hand_outlast_a_rerun_of_the_download(desk):
    files = {
        entry("Blackboard", ADA, "t1.ipynb"): "{",
        entry("Blackboard", STRANGER, "t1.ipynb"): notebook(desk.course, NO_PRIOR),
    }
    desk.grade(files, "--roster", desk.file("r.csv", sheet("Blackboard", [ADA, BO])))
    mended = desk.file("mended.ipynb", notebook(desk.course))
    assert "No student has the id" in desk.run("grade", mended, "--student", "ada", fails=True)
    desk.run("grade", mended, "--student", "aquill")
    (stray,) = desk.assignment.unmatched.glob("*/*.ipynb")
    desk.run("grade", stray, "--student", "b_marsh")
    desk.grade(files)
    assert desk.column("auto_score") == {"aquill": "4", "b_marsh": "1"}
    assert desk.column("handed_in")["b_marsh"] == "2030-02-03 17:10:00"
    desk.grade({entry("Blackboard", STRANGER, "t1.ipynb", EARLY): "an older download"})
    assert desk.column("auto_score") == {"aquill": "4", "b_marsh": "1"}


def test_a_roster_given_later_keeps_the_marks(desk):
    files = {entry("Canvas", ADA, "t1.ipynb"): notebook(desk.course)}
    desk.grade(files)
    desk.mark("quillada_4101", "why", 5)
    desk.grade(files, "--roster", desk.file("r.csv", sheet("Canvas", [ADA, BO])))
    assert desk.exported("--missing-as-zero") == {"quillada_4101": "9", "b_marsh": "0"}


@pytest.mark.parametrize(
    ("path", "message"), [("nowhere.zip", "does not exist"), (".", "holds the course itself")]
)
def test_a_wrong_path_is_refused(desk, path, message):
    assert message in desk.run("grade", desk.course.root.parent / path, fails=True)


def test_a_course_of_another_format_is_refused(desk):
    path = desk.course.root / "course.toml"
    path.write_text(path.read_text().replace("format = 2", "format = 3"))
    assert "has format 3" in desk.run("grade", fails=True)
