"""In a browser: what is typed is stored as meant or refused, and nothing is lost."""

import pytest
from playwright.sync_api import expect

from tests.autograder.browsing import Tab, marks_given, stored
from tests.autograder.downloads import ADA, LATE, entry, notebook

pytestmark = pytest.mark.slow


@pytest.fixture
def server(three, serve):
    return serve(three, "--student", "aquill", "--as", "Ines")


@pytest.fixture
def tab(server, laptop):
    return Tab(laptop(), server.address)


def test_points_are_stored_as_meant_or_refused_in_words(three, tab):
    meant = {"3,5": 3.5, "0,5": 0.5, "4/5": 4, " 2.25 ": 2.25, "1½": 1.5, ".5": 0.5, "３": 3}
    for typed, points in meant.items():
        tab.type("p", typed, "Enter").saved()
        assert stored(three, "aquill")[0] == points
    refused = {
        "12": "outside 0 to 5",
        "4/10": "out of 5, not 10",
        "-1": "outside",
        "1e0": "not a number",
        "1,000": "two decimals",
        "50%": "not a number",
    }
    for typed, words in refused.items():
        tab.type("p", typed, "Enter", "Control+Enter")
        expect(tab["refusal"]).to_contain_text(words)
        expect(tab["status"]).to_contain_text("Not saved")
        expect(tab["answer"]).to_have_text("By Ada.")
        expect(tab.press("Escape")["points"]).to_have_value("3")
    tab.saved()
    assert [mark.points for mark in marks_given(three)] == list(meant.values())


def test_the_wheel_and_the_arrows_change_no_mark(three, tab):
    tab["points"].click()
    tab.page.keyboard.type("4")
    tab.page.mouse.wheel(0, 300)
    tab.press("ArrowDown", "ArrowUp", "ArrowUp", "Enter").saved()
    assert stored(three, "aquill")[0] == 4


def test_a_stale_tab_makes_a_conflict_and_erases_nothing(three, server, tab, laptop, serve):
    stale = Tab(laptop(), serve(three, "--student", "aquill", "--as", "Jo").address)
    stale.page.route("**/marks*", lambda route: route.abort())
    tab.press("1", "2").type("c", "Newer.", "Escape").saved()
    stale.type("c", "Older.", "Escape").type("r", "Ask her.", "Escape")
    stale.press("3").page.unroute("**/marks*")
    for each in (stale, tab):
        expect(each["conflict"]).to_contain_text("Ines: 4 of 5, ticked #1 #2, “Newer.”")
        expect(each["conflict"]).to_contain_text("Jo: 1 of 5, ticked #3, “Older.”")
    stale.type("c", " More.", "Escape").saved()
    assert "different marks from Ines and Jo" in three.run("export", fails=True)
    expect(tab["conflict"]).to_contain_text("More.")
    tab.press("k", "Enter").saved()
    expect(stale["conflict"]).to_be_hidden()
    assert stored(three, "aquill") == (4, "Newer.")
    expect(stale["request"]).to_have_value("Ask her.")


def test_a_tab_that_has_seen_a_mark_changes_it_with_no_conflict(three, server, tab):
    second = Tab(tab.page.context, server.address)
    tab.press("1").saved()
    expect(second["points"]).to_have_value("2")
    second.press("3").saved()
    three.mark("b_marsh", "why", 1.5, "From nbgrader.")
    expect(tab.find("marsh")["comment"]).to_have_value("From nbgrader.")
    tab.press("+").saved()
    assert [stored(three, who) for who in ("aquill", "b_marsh")] == [
        (3, None),
        (2.5, "From nbgrader."),
    ]


@pytest.mark.parametrize("leave", ["reload", "back", "close"])
def test_leaving_while_typing_loses_nothing(three, server, laptop, leave):
    tab = Tab(context := laptop(), server.address).find("marsh")
    tab.type("c", "Half a tho", "Escape").type("p", "2,5")
    if leave == "close":
        with tab.page.expect_event("close"):
            tab.page.close(run_before_unload=True)
        tab = Tab(context, server.address)
    else:
        tab.page.reload() if leave == "reload" else tab.page.go_back()
    expect(tab["answer"]).to_have_text("By Bo." if leave == "reload" else "By Ada.")
    tab.saved()
    assert [stored(three, who) for who in ("aquill", "b_marsh")] == [
        (None, None),
        (2.5, "Half a tho"),
    ]


def test_leaving_with_a_refused_number_asks_first(tab):
    with tab.type("p", "12").page.expect_event("dialog") as asked:
        tab.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()


@pytest.mark.parametrize("is_closed", [False, True])
def test_marks_wait_in_the_browser_while_the_server_is_stopped(
    three, server, tab, serve, is_closed
):
    server.kill()
    tab.press("1").type("c", "Typed in the dark.", "Escape")
    expect(tab["status"]).to_contain_text("Not saved yet: 1 mark kept in this browser")
    if is_closed:
        tab.page.close()
    Tab(tab.page.context, serve(three).address).saved()
    assert stored(three, "aquill") == (2, "Typed in the dark.")
    if not is_closed:
        tab.saved().press("2").saved()
        assert stored(three, "aquill")[0] == 4


def test_marks_for_a_server_that_never_returns_go_to_a_file(three, server, tab, tmp_path):
    server.kill()
    expect(tab.press("a")["download"]).to_be_visible()
    assert "New: 1 from Ines" in three.run("collect", tab.download(tmp_path / "marks.json"))
    assert three.column("why")["aquill"] == "5"


def test_a_hand_in_that_is_replaced_on_the_screen_does_not_take_the_mark(three, tab):
    three.grade({entry("Blackboard", ADA, "t1.ipynb", LATE): notebook(three.course, why="Again.")})
    expect(tab["notice"]).to_contain_text("has been replaced")
    expect(tab["answer"]).to_have_text("By Ada.")
    tab.press("a").saved()
    assert stored(three, "aquill")[0] is None
    expect(tab.find("ada")["answer"]).to_have_text("Again.")
