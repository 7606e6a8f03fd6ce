"""The guide's own commands, on a messy generated class in each format, with t1 in place of a1."""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from autograder.cli import main
from autograder.course import Course
from autograder.marking import server
from autograder.report import lms_sheet
from autograder.roster import tables
from tests.autograder.desk import Desk
from tests.autograder.downloads import (
    ADA,
    BO,
    CY,
    DEE,
    EARLY,
    ED,
    LATE,
    NO_PRIOR,
    STRANGER,
    SYSTEMS,
    entry,
    notebook,
    sheet,
    write,
    zipped,
)

GUIDE = Path(__file__).parents[2] / "docs" / "instructors-guide.md"


def messy_class(system, course):
    right, wrong = notebook(course, why="By Ada."), notebook(course, NO_PRIOR, "By Bo.")
    return {
        entry(system, ADA, "t1.ipynb", EARLY): wrong,
        entry(system, ADA, "t1 (1).ipynb", upload=880020): right,
        entry(system, BO, "my work.zip"): zipped({"w/t1-1.ipynb": wrong, "__MACOSX/w/._t": "x"}),
        entry(system, CY, "t1.ipynb", LATE): notebook(course, why="By Cy."),
        entry(system, DEE, "t1.pdf"): "%PDF",
        entry(system, ED, "t1.ipynb"): right[:900],
        entry(system, STRANGER, "t1.ipynb"): right,
        ".DS_Store": "litter",
    }


def add_t1(tiny_course):
    """Take over the references and compiled code too, which are slow to make."""
    for folder in ("source", "keys", "references", ".cache", "history"):
        shutil.copytree(tiny_course.root / folder, Path("course", folder), dirs_exist_ok=True)
    shutil.copytree(tiny_course.root / "originals", "course/originals")
    shutil.copy(tiny_course.root / "course.toml", "course")


def mark_everything(*_):
    for student, points in {"aquill": 5, "b_marsh": 2.5, "cvance": 4}.items():
        Desk(Course.open(Path("course"))).mark(student, "why", points)


@pytest.mark.parametrize("system", SYSTEMS)
def test_from_init_to_the_filled_sheet(system, tiny_course, tmp_path, monkeypatch, cheaply):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "serve", mark_everything)
    write(tmp_path / "submissions.zip", messy_class(system, tiny_course))
    write(tmp_path, {"sheet.csv": sheet(system), "emailed.ipynb": notebook(tiny_course, why="")})
    steps = GUIDE.read_text("utf-8").split("\n## ")[1].replace("a1", "t1")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", steps, re.DOTALL):
        if language == "toml":
            Desk(Course.open(Path("course"))).set(block)
            continue
        for words in map(shlex.split, block.splitlines()):
            if words[1] == "export" and system == "Canvas":
                assert "cvance: It is late" in CliRunner().invoke(main, words[1:]).output
                Desk(Course.open(Path("course"))).set("handed_in.cvance = 2030-02-05 09:00:00")
            result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            if words[1] == "init":
                add_t1(tiny_course)
    assert all(Path(path).exists() for path in re.findall(r"`(course/.*?)`", steps))

    # Cy is in the second day late, which costs 3 of 15 where the download has times.
    grades = {"aquill": 9, "b_marsh": 3.5, "cvance": 8 if system == "Moodle" else 5, "dnovak": 4}
    table = tables.read(Path("course/exports/t1/filled-sheet.csv"))
    column = lms_sheet.find_column(table, None, "t1")[0]
    filled = {person.label: row.cell(column) for row, person in table.people()}
    assert filled == {"eohare": "", "flund": ""} | {who: str(x) for who, x in grades.items()}
    assert ("4 of the hand-ins came with no time" in result.output) == (system == "Moodle")
    for remark in ("eohare: no grade (unreadable)", "flund: no grade (missing)", "(unmatched)"):
        assert remark in result.output

    with zipfile.ZipFile("course/exports/t1/t1-feedback.zip") as archive:
        assert len(archive.namelist()) == 5
        for who, when, text in ((BO, {}, "By Bo."), (CY, {"when": LATE}, "By Cy.")):
            ending = {"Canvas": ".zip" if who == BO else ".ipynb"}.get(system, ".html")
            name = entry(system, who, f"feedback-t1{ending}", **when).replace("_file_/", "_file_")
            name = f"{who.username}/feedback-t1.html" if system == "Blackboard" else name
            assert re.findall(r"By \w+\.", archive.read(name).decode(errors="ignore")) == [text]
