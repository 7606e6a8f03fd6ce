"""Who handed in what. Each file's content says whose it really is."""

import json
import os
import re
import time
import zipfile
from datetime import datetime

import pytest

from autograder import intake
from autograder.errors import CourseError
from autograder.roster import tables
from autograder.roster.identity import Identity, match
from autograder.roster.students import Expected
from tests.autograder.downloads import (
    ADA,
    BO,
    CY,
    DEE,
    EARLY,
    LATE,
    STRANGER,
    SYSTEMS,
    WORKSHEETS,
    Student,
    entry,
    sheet,
    worksheet,
    write,
    zipped,
)


@pytest.fixture
def read(tmp_path_factory):
    def run(path, expected=None):
        return intake.collect(path, expected or Expected(), tmp_path_factory.mktemp("scratch"))

    return run


@pytest.fixture
def collect(tmp_path, read):
    def run(files, roster=None, name="download.zip", **options):
        people = tables.roster(write(tmp_path, {"r.csv": roster}) / "r.csv") if roster else ()
        return read(write(tmp_path / name, files), Expected("a1", ["rate"], people, **options))

    return run


def contents(submissions):
    """Return each student's latest attempt."""
    in_order = sorted(submissions, key=lambda s: s.time or datetime.min)
    return {
        student: s.path.read_text() if s.path else s.problem
        for s in in_order
        for student in s.owners.students
    }


def strays(submissions):
    return {s.path.read_text(): s.owners.why_not for s in submissions if not s.owners.students}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(("name", "wrapper"), [("d.zip", ""), ("d", ""), ("d.zip", "Week 1/")])
def test_each_lms_is_recognised_zipped_or_not(collect, system, name, wrapper):
    files = {
        entry(system, ADA, "a1.ipynb", EARLY): "first try",
        entry(system, ADA, "a1 (1).ipynb", upload=880020): "ada",
        entry(system, BO, "work.zip"): zipped(
            {"in.zip": zipped({"a1-1.ipynb": "bo", "__MACOSX/._a1-1.ipynb": "litter"})}
        ),
        entry(system, CY, "a1.ipynb"): "cy",
        entry(system, CY, "a1.pdf", upload=880021): "%PDF",
        entry(system, CY, "a1.py", upload=880022): "script",
        entry(system, STRANGER, "a1.ipynb"): "stranger",
        "__MACOSX/._x.ipynb": "litter",
        ".DS_Store": "litter",
        "index.html": "litter",
    }
    found = collect({wrapper + key: files[key] for key in files}, sheet(system), name)
    assert contents(found) == {"aquill": "ada", "b_marsh": "bo", "cvance": "cy"}
    assert strays(found) == {"stranger": "It fits nobody on the roster."}
    ada = [one for one in found if one.owners.students == ("aquill",)]
    assert {path.read_text() for one in ada for path in one.sent.values()} == {"ada", "first try"}
    has_times = system in ("Blackboard", "Brightspace")
    assert ada[-1].time == (datetime(2030, 2, 3, 17, 10) if has_times else None)


@pytest.mark.parametrize(
    ("name", "student", "late"),
    [
        ("quillada_4101_880011_a1.ipynb", "quillada_4101", False),
        ("marsh_bo_LATE_4102_880012_a1_2030_2_3.ipynb", "marsh_bo_4102", True),
        ("anon_x7Kq2_880013_a1.ipynb", "anon_x7Kq2", False),
        ("LATE_anon_p3Rt9_880014_a1.ipynb", "anon_p3Rt9", True),
        ("vancecy_4103_text.html", "vancecy_4103", False),
        ("Ada Quill_7301_assignsubmission_file/a1.ipynb", "Ada Quill_7301", False),
        ("Ada Quill_7301_assignsubmission_file_a1.ipynb", "Ada Quill_7301", False),
        ("Participant_7301_assignsubmission_file/a1.ipynb", "Participant_7301", False),
        ("Assignment 1_aquill_attempt_2026-02-03-21-15-07_a1.ipynb", "aquill", False),
        ("51001-62002 - Ada Quill - Feb 3, 2026 915 PM - a1.ipynb", "Ada Quill_51001", False),
        ("Devoir 1_aquill_Tentative_2026-02-03-21-15-07_a1.ipynb", "aquill", False),
        ("51001-62002 - 20301 Ada Quill - Feb 3, 2026 915 PM/a1.ipynb", "Ada Quill_51001", False),
        ("51001-62002 - Ada Quill - 3 févr. 2026 21h15/a1.ipynb", "Ada Quill_51001", False),
    ],
)
def test_names_need_no_roster(collect, name, student, late):
    (found,) = collect({name: "work"})
    assert (found.owners.students, found.late) == ((student,), late)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_file_named_like_a_classmates_stays_its_senders(collect, system):
    borrowed = entry(system, BO, "a1.ipynb").replace("/", "_")
    found = collect(
        {entry(system, ADA, borrowed): "ada", entry(system, CY, "a.ipynb"): "cy"}, sheet(system)
    )
    assert contents(found) == {"aquill": "ada", "cvance": "cy"}


@pytest.mark.parametrize("system", ["Canvas", "Moodle", "Brightspace"])
def test_namesakes_are_told_apart_by_number_or_not_at_all(collect, system):
    twin = ADA._replace(username="aquill2", number=4200)
    files = {entry(system, ADA, "a1.ipynb"): "ada", entry(system, twin, "a1.ipynb"): "twin"}
    assert sorted(contents(collect(files)).values()) == ["ada", "twin"]
    for roster in ("Name,Username\nAda Quill,aquill\nAda Quill,aquill2", "Name\nAda Quill"):
        assert set(strays(collect(files, roster))) == {"ada", "twin"}
    numbered = "Name,Username,LMS ID\nAda Quill,aquill,4101\nAda Quill,aquill2,4200"
    roster = numbered if system == "Brightspace" else sheet(system, [ADA, twin])
    assert contents(collect(files, roster)) == {"aquill": "ada", "aquill2": "twin"}


def test_moodles_sheet_of_another_assignment_still_serves_as_roster(collect):
    files = {entry("Moodle", ADA._replace(number=6000), "a1.ipynb"): "ada"}
    assert contents(collect(files, sheet("Moodle"))) == {"aquill": "ada"}


def test_a_blackboard_username_with_an_underscore_is_not_guessed(collect):
    files = {entry("Blackboard", BO, "a1.ipynb"): "bo"}
    assert contents(collect(files, "Username\nb_marsh\nmarsh")) == {}
    files[entry("Blackboard", BO, "")[:-1] + ".txt"] = "Name: Bo Marsh (b_marsh)\n"
    assert contents(collect(files, "Username\nb_marsh\nmarsh")) == {"b_marsh": "bo"}


def test_emailed_notebooks_are_matched_to_the_roster_or_listed(collect):
    files = {
        "A1 - Ada Quill (1).ipynb": "ada",
        "b_marsh_a1_final.ipynb": "bo",
        "cý_vance/a1.ipynb": "cy",
        f"{DEE.number}7.ipynb": "dee",
        "Fay Lund and Ed O'Hare.ipynb": "two",
        "Fay Lund Webb.ipynb": "someone else",
        "a1.ipynb": "nobody",
    }
    found = collect(files, sheet("Canvas"), "mail")
    assert contents(found) == {"aquill": "ada", "b_marsh": "bo", "cvance": "cy", "dnovak": "dee"}
    assert strays(found).keys() == {"two", "someone else", "nobody"}
    assert "eohare and flund" in strays(found)["two"]


@pytest.mark.parametrize("wrapper", ["", "mail/"])
def test_without_a_roster_two_names_are_two_students(collect, wrapper):
    names = ["s-1", "s-2", "ada", "Ada", "ada (1)", "a<b", "a>b", "Quill, Ada", "j.doe", "a1"]
    found = contents(collect({f"{wrapper}{name}.ipynb": name for name in names}))
    assert sorted(found.values()) == sorted(names)
    assert len({student.casefold() for student in found}) == len(names)
    assert all(found[name] == name for name in ["s-1", "ada (1)", "Quill, Ada", "j.doe"])


def test_one_folder_is_one_student_and_one_notebook_is_too(collect, read, tmp_path):
    files = {"ada/a1.ipynb": "old", "ada/a1-1.ipynb": "new"}
    assert contents(collect(files, name="class")) == {"ada": "new"}
    assert contents(read(write(tmp_path, {"bo.ipynb": "bo"}) / "bo.ipynb")) == {"bo": "bo"}


def test_attempts_in_no_known_order_are_not_guessed(collect, tmp_path):
    files = {
        "ada/first.ipynb": "rate 1",
        "ada/final.ipynb": "rate 2",
        "ada/z.ipynb": "scratch",
        "bo.ipynb": "b",
    }
    assert (
        "Nothing shows which of final.ipynb, first.ipynb"
        in contents(collect(files, name="c"))["ada"]
    )
    os.utime(tmp_path / "c/ada/first.ipynb", (0, time.time() - 3600))
    assert contents(collect({}, name="c"))["ada"] == "rate 2"


def test_nbgraders_submitted_folder_gives_this_assignment_and_its_times(collect):
    files = {
        "ada/a1/a1.ipynb": "ada",
        "ada/a1/timestamp.txt": "2030-02-03 16:00:00.5 UTC",
        "ada/a2/a2.ipynb": "other",
        "bo/a2/a2.ipynb": "other",
    }
    (found,) = collect(files, name="submitted")
    assert contents([found]) == {"ada": "ada"}
    assert found.time.isoformat() == "2030-02-03T16:00:00.500000+00:00"


def test_row_numbers_in_two_lists_do_not_make_one_person():
    ada, bo = (Identity("1", name, {"number": "1"}) for name in ("Ada Quill", "Bo Quill"))
    fits = match([ada, bo], [Identity("1", "Quill, Ada M.", {"number": "001"})])
    assert [one.exact for one in fits] == [[0], []]


def test_links_are_not_followed(collect, tmp_path):
    write(tmp_path, {"c/ada.ipynb": "ada", "solutions.ipynb": "secret"})
    (tmp_path / "c/bo.ipynb").symlink_to(tmp_path / "solutions.ipynb")
    assert contents(collect({}, name="c")) == {"ada": "ada"}


def claiming(size):
    """A small zip whose directory says that it unpacks to `size` bytes."""
    content = bytearray(zipped({"a1.ipynb": "x", "b.ipynb": "x"}))
    for at in (content.index(b"PK\x01\x02"), content.rindex(b"PK\x01\x02")):
        content[at + 24 : at + 28] = (size // 2).to_bytes(4, "little")
    return bytes(content)


def nested(depth):
    return zipped({"a1.ipynb": "x"} if depth == 1 else {"in.zip": nested(depth - 1)})


REFUSED = {
    "leads outside it: ../escaped": lambda: zipped({"../escaped.ipynb": "x"}),
    "leads outside it: a.b": lambda: zipped({"a\\b\\..\\..\\..\\escaped.ipynb": "x"}),
    "leads outside it: /escaped": lambda: zipped({zipfile.ZipInfo("/escaped.ipynb"): "x"}),
    "limit of [0-9,]+ files": lambda: zipped(dict.fromkeys(map(str, range(50_001)), "")),
    "limit of [0-9,]+ MB": lambda: claiming(5 * 2**30),
    "cannot be unzipped": lambda: zipped({"a1.ipynb": "x" * 99})[:-30],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_zip_is_refused_and_costs_no_classmate(collect, read, tmp_path, cause):
    content = REFUSED[cause]()
    with pytest.raises(CourseError, match=cause):
        read(write(tmp_path, {"bad.zip": content}) / "bad.zip")
    found = contents(collect({"ada.zip": content, "bo.ipynb": "bo"}))
    assert found["bo"] == "bo"
    assert re.search(cause, found["ada"])


def test_nesting_has_a_limit(collect):
    found = contents(collect({"ada.zip": nested(3), "bo.zip": nested(4)}))
    assert found["ada"] == "x"
    assert "limit of 3 nested zips" in found["bo"]


def test_a_bad_latest_attempt_does_not_let_an_earlier_one_count(collect):
    files = {
        entry("Blackboard", ADA, "a1.ipynb"): "old",
        entry("Blackboard", ADA, "a.zip", LATE): "cut",
    }
    assert "cannot be unzipped" in contents(collect(files))["aquill"]


def test_a_copy_number_never_makes_another_students_id(collect):
    roster = "Username,Name\njsmith,Jo Smith\njsmith2,Jay Smith"
    for name in ("jsmith (2)", "jsmith-2", "jsmith_2", "jsmith(2)"):
        assert contents(collect({f"{name}.ipynb": "jo", "x.ipynb": ""}, roster)) == {"jsmith": "jo"}


@pytest.mark.parametrize("form", ["STAT_510_{}_a1", "stat_510_{}_a1", "s{}_2030_11_a1"])
def test_names_that_only_look_like_canvas_stay_apart(collect, form):
    found = contents(collect({f"{form.format(n)}.ipynb": str(n) for n in (20301, 20302, 20303)}))
    assert sorted(found.values()) == ["20301", "20302", "20303"]


@pytest.mark.parametrize("system", ["Canvas", "Moodle", "Brightspace"])
def test_a_near_name_is_only_a_suggestion(collect, system):
    roster = "Username,Name\nu1,Li Wei\nu2,Nguyễn Thị Thúy\nu3,Ada Quill"
    senders = [Student("Wei", "Li", "", 1), Student("Nguyễn Thị", "Thùy", "", 2), ADA]
    files = {entry(system, who, "a1.ipynb", upload=who.number): who.first for who in senders}
    found = collect(files, roster)
    assert contents(found) == {"u3": "Ada"}
    assert "It may be u1 (Li Wei)" in strays(found)["Wei"]
    assert "It may be u2" in strays(found)["Nguyễn Thị"]
    assert contents(collect(files, roster, accept_suggestions=True)).keys() == {"u1", "u2", "u3"}


def test_a_moodle_groups_number_is_not_a_participants(collect):
    files = {f"Red Team_{ADA.number + 3000}_assignsubmission_file/a1.ipynb": "red"}
    assert strays(collect(files, sheet("Moodle"))) == {"red": "It fits nobody on the roster."}
    groups = worksheet("de", groups={"b_marsh": "Red Team", "cvance": "Red Team"})
    assert contents(collect(files, groups)) == {"b_marsh": "red", "cvance": "red"}


@pytest.mark.parametrize("language", WORKSHEETS)
def test_moodle_is_matched_by_number_in_any_language(collect, language):
    twin = ADA._replace(username="aquill2", number=4200)
    files = {entry("Moodle", who, "a1.ipynb"): who.username for who in (ADA, twin)}
    found = contents(collect(files, worksheet(language, [ADA, twin, BO])))
    assert found == {"aquill": "aquill", "aquill2": "aquill2"}


def test_in_one_canvas_submission_a_draft_never_counts_and_a_tie_is_not_guessed(collect):
    files = {
        entry("Canvas", ADA, "a1.ipynb", upload=1): "rate",
        entry("Canvas", ADA, "a1_old_draft.ipynb", upload=2): "rate, a draft",
        entry("Canvas", BO, "a1.ipynb", upload=3): "rate",
        entry("Canvas", BO, "a1_mine.ipynb", upload=4): "rate, again",
    }
    found = contents(collect(files, sheet("Canvas")))
    assert found["aquill"] == "rate"
    assert "Nothing shows which" in found["b_marsh"]


@pytest.mark.parametrize("folder", [".venv", "venv"])
def test_a_virtual_environment_counts_towards_no_limit(collect, folder):
    litter = {f"work/{folder}/lib/{n}.py": "rate" for n in range(1500)}
    files = {f"work/{folder}/pyvenv.cfg": "", "work/a1.ipynb": "ada", "work/lib/h.py": "", **litter}
    ada, _ = collect({"ada.zip": zipped(files), "bo.ipynb": "bo"})
    assert (ada.path.read_text(), ada.start_in, list(ada.beside)) == (
        "ada",
        "work",
        ["work/lib/h.py"],
    )


@pytest.mark.parametrize(
    ("name", "rival"),
    [("a1.ipynb", "a1 (1).ipynb"), ("a1.py", "a1.ipynb"), ("a1.ipynb", "Untitled.ipynb")],
)
def test_a_newer_blank_or_scratch_notebook_does_not_displace_her_work(read, tmp_path, name, rival):
    stub = json.dumps(["    # YOUR CODE HERE\n", "    raise NotImplementedError()"], indent=1)
    other = "rate" if rival.startswith("Untitled") else f"rate {stub} mean {stub}"
    folder = write(
        tmp_path / "class", {f"ada/{name}": "rate mean", f"ada/{rival}": other, "bo.ipynb": ""}
    )
    os.utime(folder / "ada" / name, (0, time.time() - 3600))
    assert contents(read(folder, Expected("a1", ["rate", "mean"])))["ada"] == "rate mean"
