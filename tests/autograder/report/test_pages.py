"""The class report and the feedback, in a browser."""

import json
import re
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.autograder.browsing import Tab
from tests.autograder.downloads import ADA, DEE, EARLY, ED, LATE, STRANGER, entry, notebook, sheet
from tests.autograder.test_verdicts import WRONG_PRIOR

pytestmark = pytest.mark.slow


@pytest.fixture
def page(laptop):
    return laptop(offline=True).new_page()


def report(desk, page):
    desk.run("grade")
    page.goto((desk.assignment.reports / "class.html").as_uri())
    return page.locator("main")


def feedback(desk, page, student):
    desk.run("grade")
    page.goto(desk.assignment.feedback(student).as_uri())
    return {card.locator("h2").inner_text(): card for card in page.locator("section").all()}


def test_the_report_leads_to_each_students_work_and_says_whose_waits(three, page):
    files = {
        entry("Blackboard", DEE, "t1.html"): "<script>1</script>",
        entry("Blackboard", ED, "t1 #1.ipynb"): "{",
        entry("Blackboard", STRANGER, "t1.ipynb"): notebook(three.course),
    }
    three.grade(files, "--roster", three.file("all.csv", sheet("Canvas")))
    three.mark("aquill", "why", 5)
    three.mark("cvance", "why", 5)
    main = report(three, page)
    targets = [
        unquote(urlsplit(x).path)
        for x in main.locator("a").evaluate_all("all => all.map(a => a.href)")
    ]
    assert all(three.course.root.joinpath(target).exists() for target in targets)
    for ending in (
        r"originals/t1/dnovak/$",
        r"originals/t1/eohare/.*\.ipynb",
        r"unmatched/t1/.*\.ipynb",
    ):
        assert any(re.search(ending, target) for target in targets)
    waiting = main.locator("section", has_text="Answers to mark: 1")
    expect(waiting).to_contain_text("autograder mark t1 --question why")
    waiting.get_by_role("link", name="b_marsh").click()
    expect(page.locator("main")).to_contain_text("By Bo.")


def test_every_figure_includes_overrules(three, page):
    three.mark("b_marsh", "mean_rate", 4)
    three.mark("aquill", "mean_rate", 0)
    three.mark("cvance", "mean_rate", 2)
    main = report(three, page)
    expect(main).to_contain_text("The median is 2 of 10")
    expect(main.locator("table tr td:nth-child(4)")).to_have_text(["0", "4", "2"])
    assert main.locator("svg").get_attribute("aria-label").endswith("1, 0, 1, 0, 1, 0, 0, 0, 0, 0")
    question = main.locator("section", has_text="Question 1")
    expect(question).to_contain_text("mean 2 of 4")
    expect(question.locator("summary")).to_have_text(["2 × Marked down by hand."])


def test_a_mark_that_is_given_again_is_no_longer_listed(three, page):
    three.mark("aquill", "why", 3)
    three.grade({entry("Blackboard", ADA, "t1.ipynb", LATE): notebook(three.course, why="New.")})
    expect(report(three, page)).to_contain_text("was given to another answer")
    three.mark("aquill", "why", 4)
    expect(report(three, page)).not_to_contain_text("another answer")


def test_alike_hand_ins_stand_side_by_side_and_lose_nothing(desk, cheaply, page):
    words = "the prior counts as two more trials and one of them is a success so the mean of the posterior lies between one half and the share that we saw"
    whys = {
        "ada": f"I think {words}.",
        "bo": f"Well, {words}, clearly.",
        "cy": "Mine.",
        "dee": "Mine.",
        "ed": "No idea.",
        "fay": "",
        "gus": "",
    }
    desk.grade({f"{who}.ipynb": notebook(desk.course, why=why) for who, why in whys.items()})
    cards = report(desk, page).locator("#alike ~ section")
    expect(cards.locator("h3")).to_have_text(["cy, dee", "ada, bo"])
    expect(cards.first).to_contain_text("byte for byte")
    expect(cards.last.locator("mark")).to_have_text([words, words])
    left, right = (side.bounding_box() for side in cards.last.locator("pre").all())
    assert left["y"] == right["y"]
    assert set(desk.column("auto_score").values()) == {"4"}


def test_feedback_has_her_numbers_her_code_and_its_faulty_line(desk, hand_in, page):
    hand_in.set("mean_rate-answer", "def mean_rate(k, n):\n    a = 1\n    return (k + a) / (m + 2)")
    desk.grade({"ada.ipynb": json.dumps(hand_in.set("rate_model-answer", WRONG_PRIOR).notebook)})
    cards = feedback(desk, page, "ada")
    assert list(cards) == [f"Question {n}" for n in (1, 2, 3, 4)]
    expect(cards["Question 1"].locator("details")).to_contain_text("Return the posterior mean")
    expect(cards["Question 1"].locator("mark")).to_have_text("return (k + a) / (m + 2)")
    expect(cards["Question 2"].locator("mark")).to_contain_text("dist.Beta(1, 2 if")


def test_feedback_adds_up_and_shows_the_rubric_only_if_asked(three, serve, laptop, page):
    three.edit(
        three.assignment.source,
        "observed proportion?",
        "observed proportion?\\n\\n*Reading: Chapter 3.*",
    )
    three.set(f"[late]\npercent_per_day = 10\n[assignments.t1]\ndue = {EARLY[0][:10]}")
    three.run("grade")
    three.mark("aquill", "mean_rate", 3, extra=1.5)
    Tab(laptop(), serve(three, "--student", "aquill").address).press("1", "2", "-").saved()
    cards = feedback(three, page, "aquill")
    expect(page.locator("header > span")).to_have_text(
        ["3 of 4, and 1.5 extra", "0 of 4", "0 of 2", "3 of 5"]
    )
    expect(page.locator(".total")).to_have_text("Your score: 4.5 of 15")
    expect(page.locator("main")).to_contain_text(
        "Your answers earn 7.5 points, and the penalty of 3"
    )
    expect(cards["Question 1"]).not_to_contain_text("Correct")
    expect(cards["Question 4"]).to_contain_text("Reread: Chapter 3.")
    assert "names the prior" not in page.content()
    with three.gradebook() as gradebook:
        submission = gradebook.find_submission("t1", "aquill")
        assert submission.score - submission.late_submission_penalty == 4.5
    three.set("show_rubric = true")
    rows = feedback(three, page, "aquill")["Question 4"].locator("td:first-child")
    expect(rows).to_have_text(["✓ 2 of 2", "✓ 2 of 2", "✗ 0 of 1", "-1"])
    three.mark("b_marsh", "mean_rate", 2)
    feedback(three, page, "b_marsh")
    expect(page.locator(".total")).to_contain_text("2 of 10")
