"""Assistants mark in a file on their own laptops, and send their marks back."""

import json

import pytest
from playwright.sync_api import expect

from tests.autograder.browsing import Tab, marks_given, stored
from tests.autograder.desk import Desk
from tests.autograder.downloads import ADA, BO, LATE, entry, notebook


def packet(desk, marker, *options):
    desk.run("share", "--to", marker, *options)
    return max(
        desk.assignment.exports.glob(f"t1-for-{marker}*.html"), key=lambda p: p.stat().st_mtime
    )


def go_to(tab, text):
    for _ in range(3):
        if tab.ready()["answer"].inner_text() == text:
            return tab
        tab.press("ArrowRight")
    raise AssertionError(f"No answer is {text}")


@pytest.mark.slow
def test_marks_come_back_with_names_in_any_order_and_any_number_of_times(three, laptop, tmp_path):
    page = packet(three, "Maya", "--section", "section a")
    assert not any(
        word in page.read_text() for word in ("aquill", "Marsh", "By Cý", "Hidden input")
    )
    tab = Tab(context := laptop(offline=True), page.as_uri())
    go_to(tab, "By Ada.").press("1")
    expect(tab["status"]).to_contain_text("not yet in a file")
    early = tab.download(tmp_path / "early.json")
    expect(tab["status"]).to_contain_text("Saved to a file")
    go_to(tab, "By Bo.").press("3").page.close()
    tab = go_to(Tab(context, page.as_uri()), "By Ada.")
    late = tab.press("2").type("c", "Good.", "Escape").download(tmp_path / "late.json")
    assert "New: 2 from Maya" in three.run("collect", late)
    count = len(marks_given(three))
    assert three.run("collect", early, late).count("New: none") == 2
    assert len(marks_given(three)) == count
    assert three.column("why") == {"aquill": "4", "b_marsh": "1", "cvance": ""}
    assert "marked 4/5 by Maya: “Good.”" in three.run("history", "aquill")
    three.mark("aquill", "why", 5)
    three.run("collect", late)
    assert stored(three, "aquill") == (5, "Good.")


@pytest.mark.slow
def test_two_assistants_on_one_answer_and_a_resubmission(three, laptop, tmp_path):
    files = []
    for marker, keys in (("Maya", "a1a"), ("Noor", "a10")):
        tab = Tab(laptop(), packet(three, marker, "--question", "4").as_uri())
        for name, key in zip(("Ada", "Bo", "Cý"), keys, strict=True):
            go_to(tab, f"By {name}.").press(key)
        files.append(tab.download(tmp_path / f"{marker}.json"))
    three.grade(
        {
            entry("Blackboard", ADA, "t1.ipynb", LATE): notebook(three.course, why="New words."),
            entry("Blackboard", BO, "t1.ipynb", LATE): notebook(three.course, why="By Bo."),
        }
    )
    said = three.run("collect", *files)
    assert "aquill: the answer to why is no longer the one that was marked" in said
    assert "cvance: why has different marks from Maya and Noor" in said
    assert three.column("why") == {"aquill": "", "b_marsh": "2", "cvance": ""}
    tab = go_to(Tab(laptop(), packet(three, "Lead").as_uri()), "By Cý.").press("k", "Tab", "Enter")
    three.run("collect", tab.download(tmp_path / "lead.json"), *files)
    assert three.column("why")["cvance"] == "0"


def test_several_assistants_get_each_hand_in_once(three):
    three.run("share", "--to", "Maya", "--to", "Noor", "--names")
    pages = [path.read_text() for path in three.assignment.exports.glob("*.html")]
    assert [sum(f"({who})" in page for page in pages) for who in three.rows()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--section", "C"], "no section 'C'. It has: Section A; Section B"),
        (["--question", "9"], "4 (why)"),
        (["--to", "maya"], "a name of her own"),
    ],
)
def test_a_share_that_cannot_be_made(three, options, words):
    assert words in three.run("share", "--to", "Maya", *options, fails=True)


def test_a_file_that_is_not_this_assignments_marks_changes_nothing(three):
    page = packet(three, "Maya")
    setup = json.loads(page.read_text().split('type="application/json">')[1].split("</script>")[0])
    one = setup["packet"]["entries"][0]
    mark = {
        "student": "",
        "question": "why",
        "hand_in": one["id"],
        "answer": one["answers"]["why"]["digest"],
        "maximum": 5,
        "points": 9,
        "extra": 0,
        "comment": "",
        "marker": "M",
        "sitting": "s",
        "seen": {"s": 1},
    }
    content = json.dumps({"course": setup["course"], "assignment": "t1", "marks": [mark]})
    assert "outside 0 to 5" in three.run("collect", three.file("m.json", content))
    assert "The page itself holds none" in three.run("collect", page, fails=True)
    assert "not a whole file" in three.run(
        "collect", three.file("m.json", content[:-9]), fails=True
    )
    other = Desk(three.course, "q1")
    assert "has the marks of t1" in other.run("collect", three.file("m.json", content), fails=True)
    assert marks_given(three) == []
