"""A course stored by release 0.1.0 (commit 4a1a24c) opens whole. Its students are generated."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from autograder.course import Course
from autograder.record import books
from tests.autograder.desk import Desk

STORED = Path(__file__).parents[1] / "format-1.zip"


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(STORED, tmp_path)
    return Desk(Course.open(tmp_path / "course"))


def table(desk):
    """Return all of grades.csv but its notes."""
    return {
        who: row | {"notes": "", "handed_in": row["handed_in"][:19]}
        for who, row in desk.rows().items()
    }


@pytest.mark.parametrize("name", ["t1", "a1"])
def test_it_exports_the_same_grades_with_no_regrading(old, name):
    desk = Desk(old.course, name)
    before, sheet = table(desk), desk.rows(desk.assignment.exports / f"{name}-grades.csv")
    files = {path: path.read_bytes() for path in old.course.root.rglob("*") if path.is_file()}
    assert desk.exported() == {student: row["grade"] for student, row in sheet.items()}
    assert table(desk) == before
    with zipfile.ZipFile(old.course.root / "format-1-copy.zip") as copy:
        assert {old.course.root / name: copy.read(name) for name in copy.namelist()} == files
    page = desk.assignment.feedback("aquill").read_text()
    assert {"t1": "Well put.", "a1": "On report."}[name] in page


@pytest.mark.slow
@pytest.mark.parametrize("name", ["t1", "a1"])
def test_judged_again_it_has_the_same_grades_and_marks(old, name):
    desk = Desk(old.course, name)
    before = table(desk)
    assert "moved" not in desk.run("grade")
    assert table(desk) == before
    if name == "t1":
        assert "Nearly." in desk.assignment.feedback("b_marsh").read_text()


def test_its_downloads_displace_nothing_and_its_unmatched_file_can_be_placed(
    old, cheaply, tmp_path
):
    for name in ("t1-second.zip", "t1-first.zip"):
        old.run("grade", tmp_path / "downloads" / name)
    assert old.column("why") == dict(
        aquill="5.5", b_marsh="2.5", cvance="4", dnovak="3", eohare="", flund="0", gwebb=""
    )
    old.run("grade", *old.assignment.unmatched.glob("*/*.ipynb"), "--student", "eohare")
    assert (old.column("status")["eohare"], "gwebb" in old.rows()) == ("graded", False)


def test_a_mark_entered_after_the_upgrade_is_kept(old):
    books.open_course(old.course.root, print)
    old.mark("cvance", "why", 1)
    assert old.exported()["cvance"] == "2"


@pytest.mark.slow
def test_a_notebook_that_it_released_still_runs(old):
    command = [
        Path(sys.executable).with_name("jupyter-execute"),
        "--inplace",
        old.assignment.solutions,
    ]
    subprocess.run(command, check=True)
    assert "3 of 3 coded answers pass" in old.assignment.solutions.read_text()


def upgrade_until(root, writes):
    def count(event, arguments):
        nonlocal writes
        is_write = event in ("os.rename", "os.remove") or (event == "open" and arguments[1] == "a")
        if is_write and (writes := writes - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    books.open_course(root, lambda _: None)


@pytest.mark.slow
def test_the_upgrade_survives_being_killed_at_any_write(old, tmp_path):
    wanted, context = table(old), multiprocessing.get_context("fork")
    for writes in range(1, 1000):
        root = shutil.copytree(old.course.root, tmp_path / "killed")
        (process := context.Process(target=upgrade_until, args=(root, writes))).start()
        process.join()
        desk = Desk(Course.open(root))
        desk.run("export")
        assert table(desk) == wanted, writes
        shutil.rmtree(root)
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
    assert writes > 30


def test_an_edit_made_just_before_the_upgrade_is_listed(old, cheaply):
    old.edit(old.assignment.source, '"points": 5', '"points": 10')
    assert "cvance, as the assignment changed: why 4/5 → 8/10" in old.run("grade")
