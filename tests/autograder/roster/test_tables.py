"""Rosters and grade sheets, as people and systems save them."""

from datetime import datetime

import openpyxl
import pytest

from autograder.errors import CourseError
from autograder.roster import tables, times
from tests.autograder.downloads import CLASS, SYSTEMS, WORKSHEETS, sheet, worksheet, write, zipped


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_grade_sheet_is_a_roster(tmp_path, system):
    people = tables.roster(write(tmp_path, {"r.csv": sheet(system)}) / "r.csv")
    assert [person.label for person in people] == [student.username for student in CLASS]


def test_canvas_rows_that_are_no_students_are_left_out_in_any_column_order(tmp_path):
    text = 't1 (55),ID,Student\n15,,Points\xa0Possible\n,41,Ada Quill\n,9,"Student, Test"\n7,,Total'
    (ada,) = tables.roster(write(tmp_path, {"r.csv": text}) / "r.csv")
    assert ada.ids == {"Canvas": "41"}


ROSTER = "Student ID,First name,Last name\n007,Zoë,Müller\n12,Bo,Marsh\n"


@pytest.mark.parametrize(
    "content",
    [
        *(ROSTER.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(ROSTER.replace(",", gap) for gap in (";", "\t", ", ")),
        *(ROSTER.replace("\n", end) for end in ("\r\n", "\r", ",,\n,,,,\n")),
        "sep=;\n" + ROSTER.replace(",", ";"),
        "Statistics 2, spring\n\n" + ROSTER + "12,Bo,Marsh\n",
        ROSTER.replace("Student ID", " STUDENT_ID ").replace("007", '="007"').replace("12", "12.0"),
    ],
)
def test_a_roster_is_read_as_spreadsheets_save_it(tmp_path, content):
    people = tables.roster(write(tmp_path, {"r.csv": content}) / "r.csv")
    assert [(p.label, p.name) for p in people] == [("007", "Zoë Müller"), ("12", "Bo Marsh")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no heading"),
        ("7,Ada,Quill\n", "no heading"),
        ("Name\n", "no students"),
        ("ID,Name\n7,Ada\n7,Bo\n", "Lines 2 and 3"),
        ("Name\nAda Quill\nAda Quill\n", "Lines 2 and 3"),
        ("ID,Name\n1.23457E+11,Ada\n", "line 2.*rounded"),
        ('ID,Name\n7,"Ada\n8,Bo\n', "line 2 is never closed"),
        (zipped({"xl/workbook.xml": ""}), "cannot be read as a workbook"),
    ],
)
def test_a_faulty_roster_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(CourseError, match=message):
        tables.roster(write(tmp_path, {"r.csv": content}) / "r.csv")


def test_a_workbook_is_a_roster(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes for the registrar"])
    students = book.create_sheet()
    for row in (
        ["Statistics 2"],
        [],
        ["Student ID", "Name"],
        [20301, "Zoë Müller"],
        [123456789012, "Bo"],
    ):
        students.append(row)
    book.save(tmp_path / "r.xlsx")
    people = tables.roster(tmp_path / "r.xlsx")
    assert [(p.label, p.name) for p in people] == [("20301", "Zoë Müller"), ("123456789012", "Bo")]


def test_blackboards_sheet_is_read_in_any_language(tmp_path):
    text = '"Nom","Prénom","Nom d\'utilisateur","t1 [Total des points : 15 Note] |66"\n"Quill","Ada","aq",""'
    (ada,) = tables.roster(write(tmp_path, {"r.csv": text}) / "r.csv")
    assert (ada.label, ada.name) == ("aq", "Ada Quill")


def test_a_roster_of_numbered_ids_is_not_taken_for_moodles(tmp_path):
    text = "ID,Name,Section,Marks,Year\nstudent1,Ada,A,,2030\nstudent2,Bo,A,,2030"
    people = tables.roster(write(tmp_path, {"r.csv": text}) / "r.csv")
    assert [person.label for person in people] == ["student1", "student2"]


@pytest.mark.parametrize("language", WORKSHEETS)
def test_moodles_times_are_read_in_any_language(tmp_path, language):
    table = tables.read(write(tmp_path, {"r.csv": worksheet(language, late=["aquill"])}) / "r.csv")
    assert times.submissions(table) == {
        "7101": times.Submitted(datetime(2030, 2, 5, 21, 15), False, "")
    }


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("2030-02-03 17:10:00", datetime(2030, 2, 3, 17, 10)),
        ("13/02/2030 17:10", datetime(2030, 2, 13, 17, 10)),
        ("2/13/30 5:10 PM", datetime(2030, 2, 13, 17, 10)),
        ("subota, 3. listopada 2026., 18:00", datetime(2026, 10, 3, 18)),
        ("sobota, 3 listopada 2029, 18:00", datetime(2029, 11, 3, 18)),
        ("martes, 5 de marzo de 2030, 21:15", datetime(2030, 3, 5, 21, 15)),
        ("martedì, 5 febbraio 2030, 21:15", datetime(2030, 2, 5, 21, 15)),
        ("dinsdag, 5 februari 2030, 21:15", datetime(2030, 2, 5, 21, 15)),
        ("03/02/2030 17:10", None),
        ("3 February 2030", None),
    ],
)
def test_day_and_month_are_never_guessed(text, wanted):
    assert times.read_time(text) == wanted
