"""In a browser: what the marker sees, and what her keys do."""

import base64
import io
import json
import re

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.autograder.browsing import Tab, stored, with_attachment
from tests.autograder.desk import Desk
from tests.autograder.downloads import notebook
from tests.autograder.test_verdicts import NO_FIT

SCRIPT = "<script>window.ran=1</script><img src=x onerror='window.ran=1'><a href='/lure'>a</a>"
MARKUP = f"""{SCRIPT}

[b](/lure) [c](javascript:window.ran=1) ![d](http://127.0.0.1/lure) <b onclick="window.ran=1">e</b>
$\\href{{/lure}}{{f}}$ $\\text{{{SCRIPT}}}$ </div></section><style>* {{display: none}}</style>

| Event | Chance |
| --- | --- |
| $P(H|D)$ | **0.36** |

\\begin{{align}}
a &= b \\\\
+ c &= d
\\end{{align}}
"""

pytestmark = pytest.mark.slow


def picture(width):
    Image.new("RGB", (width, 40), "red").save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


def assert_inert(page):
    assert page.evaluate("window.ran") is None
    attributes = page.evaluate(
        "[...document.querySelectorAll('body *')].flatMap(x => [...x.attributes]).map(x => `${x.name}=${x.value}`)"
    )
    assert [x for x in attributes if re.search(r"^on|^src=(?!data:)|lure|javascript:", x)] == []


def test_an_answer_shows_as_in_her_notebook_and_nothing_of_hers_runs(desk, serve, laptop):
    why = f"{MARKUP}\n![one](attachment:a.png) ![two](data:image/png;base64,{picture(3000)})"
    more = f"print({SCRIPT!r})\nprint('row\\n' * 5000)\nimport matplotlib.pyplot as plt\nplt.plot([1, 2])"
    content = with_attachment(
        notebook(desk.course, why=why, more=more), "why", "a.png", picture(30)
    )
    desk.grade({"<img src=x onerror=window.ran=1>'\".ipynb": content})
    server = serve(desk)
    tab = Tab(laptop(), server.address).press("s")

    def assert_shown(answer):
        expect(answer).to_contain_text(SCRIPT)
        expect(answer.locator("td math")).to_be_visible()
        expect(answer.locator("td strong")).to_have_text("0.36")
        upper, lower = (row.bounding_box() for row in answer.locator("mtr").all())
        assert lower["y"] > upper["y"] + 10
        assert answer.locator("img").evaluate_all("all => all.map(x => x.naturalWidth)") == [
            30,
            3000,
        ]
        assert answer.locator("img").last.bounding_box()["width"] < 1000
        assert_inert(answer.page)

    assert_shown(tab["answer"])
    expect(tab["results"].locator("img")).to_have_count(1)
    output = tab["results"].locator("pre.output", has_text=SCRIPT)
    assert output.evaluate("box => box.scrollHeight > 20 * box.clientHeight")
    assert tab.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [
        1366,
        680,
    ]
    for part in ("prompt", "answer", "results", "items", "points", "next"):
        expect(tab[part]).to_be_in_viewport()
    expect(tab.press("w")["cells"]).to_contain_text("def mean_rate")
    assert_inert(tab.page)
    tab.press("Escape").type("c", f"Use $x^2$, *please*. {SCRIPT}", "Escape").press("1").saved()
    assert "Everything is marked" in server.stop()

    tab.page.goto((desk.assignment.reports / "class.html").as_uri())
    assert_inert(tab.page)
    tab.page.locator("table a").first.click()
    assert_shown(tab.page.locator(".text", has_text="Chance"))
    tab.page.go_back()
    tab.page.get_by_role("link", name="feedback").click()
    answer, comment = tab.page.locator("section > blockquote").all()
    assert_shown(answer)
    expect(comment.locator("msup")).to_be_visible()
    expect(comment.locator("em")).to_have_text("please")
    expect(comment).to_contain_text(SCRIPT)


def test_a_class_is_marked_by_keys_alone(three, serve, laptop):
    server = serve(three)
    tab, given = Tab(laptop(), server.address), {}
    expect(tab["title"]).to_have_text("Question 4")
    expect(tab["notes"]).to_have_text("Accept any wording.")
    assert not re.search("Quill|aquill|Marsh|Vance", tab.page.inner_text("body"))
    for keys, points in ((["1", "3"], "3"), (["a", "2"], "3"), (["2", "-"], "1")):
        given[tab.ready()["answer"].inner_text()] = points
        if len(given) == 1:
            tab.type("c", "Say which way.", "Escape")
        else:
            tab.type("u", "way", "Enter")
        tab.press(*keys, "n")
    expect(tab["notice"]).to_have_text("Everything here is marked.")
    expect(tab.find("cy van").press("s")["who"]).to_have_text("Vance, Cý (cvance)")
    tab.saved()
    server.stop()
    assert list(three.column("why").values()) == [given[f"By {x}."] for x in ("Ada", "Bo", "Cý")]
    assert {stored(three, who)[1] for who in three.rows()} == {"Say which way."}


def test_changing_an_items_points_changes_every_mark_that_has_it(three, serve, laptop):
    server = serve(three, "--student", "aquill")
    tab, stale = (Tab(laptop(), server.address) for _ in range(2))
    tab.press("1", "3").find("marsh").press("1", "-").find("vance").press("2")
    for each, points in ((stale, "0,5"), (tab, "3")):
        each.page.get_by_label("Edit item 1").click()
        each["item-points"].fill(points)
    expect(tab["item-use"]).to_contain_text("2 marks")
    expect(tab.press("Enter")["editor"]).to_be_hidden()
    expect(stale.press("Enter")["item-refusal"]).to_contain_text("Someone else has just changed")
    tab.type("i", "Too long.", "Tab").page.keyboard.type("-0.5\n")
    expect(tab["editor"]).to_be_hidden()
    tab.press("4").saved()
    assert [stored(three, who)[0] for who in three.rows()] == [4, 2, 1.5]
    for keys, points in (("x41", "2.5"), ("x14", "2.5"), ("x141", "0"), ("x4", "0"), ("a4", "4.5")):
        expect(tab.press(*keys)["points"]).to_have_value(points)
    assert "aquill, as a rubric item changed: why 3/5 → 4/5" in server.stop()


def test_a_rubric_of_deductions_counts_down_also_with_a_bonus(three, serve, laptop):
    for old, new in (
        ("2 points: names", "-2 points: names"),
        ("2 points: says", "-4 points: says"),
    ):
        three.edit(three.assignment.source, old, new)
    three.set("[assignments.t1]\nshow_rubric = true")
    three.run("grade")
    server = serve(three, "--student", "aquill")
    tab = Tab(laptop(), server.address)
    for keys, points in (
        ("1", "3"),
        ("3", "4"),
        ("31", "5"),
        ("x3", "5"),
        ("x1-3", "3"),
        ("x21", "0"),
    ):
        expect(tab.press(*keys)["points"]).to_have_value(points)
    tab.saved()
    server.stop()
    tab.page.goto(three.assignment.feedback("aquill").as_uri())
    expect(tab.page.locator("td:first-child")).to_have_text(["5", "-2", "-4", "+1"])
    expect(tab.page.locator("td").last).to_have_text("A mark stays between 0 and 5.")
    assert "Missed" not in (three.assignment.reports / "class.html").read_text()


def test_verdicts_overrules_and_requests_have_the_evidence_in_sight(desk, hand_in, serve, laptop):
    hand_in.set("fit_rate-answer", NO_FIT).set(
        "mean_rate-answer", "mean_rate = lambda k, n: k / 1000"
    )
    desk.grade({"ada.ipynb": json.dumps(hand_in.notebook)})
    tab = Tab(laptop(), serve(desk).address)
    expect(tab["results"]).to_contain_text("For the marker")
    expect(tab["results"].locator("svg")).to_be_visible()
    tab.press("a").type("q", "1", "Enter").ready()
    k = hand_in.grader.rubrics[0].data[0]["k"]
    expect(tab["results"]).to_contain_text(f"Hidden input: k={k}, n=8.")
    expect(tab["results"]).to_contain_text(f"Yours is {k / 1000}, and it should be {(k + 1) / 10}.")
    tab.type("r", "She says that it is a typo.", "Escape").press("n", "n").ready().press(
        "0"
    ).saved()
    assert "the request on mean_rate is still open" in desk.run("export")
    assert "She says that it is a typo." in (desk.assignment.reports / "class.html").read_text()
    expect(tab.press("n", "n")["request"]).to_have_value("She says that it is a typo.")
    tab.type("p", "3", "Enter")["close-request"].click()
    tab.saved()
    assert desk.exported() == {"ada": "9"}
    assert "request" not in desk.column("notes")["ada"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_pages_are_accessible(three, serve, laptop, scheme):
    tab = Tab(laptop(color_scheme=scheme), serve(three).address).press("1").saved()

    def faults():
        return [
            (x["id"], x["nodes"][0]["html"]) for x in Axe().run(tab.page).response["violations"]
        ]

    assert faults() == []
    colour = tab.page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (colour == "rgb(255, 255, 255)") == (scheme == "light")
    for keys in (["q"], ["Enter", "/"], ["Escape", "?"]):
        tab.press(*keys)
        assert faults() == []
    for path in (three.assignment.reports / "class.html", three.assignment.feedback("b_marsh")):
        tab.page.goto(path.as_uri())
        assert faults() == []


def test_only_the_holder_of_the_link_gets_in_and_grading_goes_on(three, serve, laptop):
    server = serve(three)
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]
    tab = Tab(context := laptop(), server.address)
    home, hand_in = server.address.partition("/?")[0], tab["answer"].get_attribute("data-shows")
    for query in ("", "?token=", "?token=é", f"?token={'0' * 48}"):
        replies = [
            context.request.get(f"{home}{path}{query}") for path in ("/", f"/work/{hand_in}")
        ]
        replies += [context.request.post(f"{home}{path}{query}") for path in ("/marks", "/item")]
        assert [reply.status for reply in replies] == [403] * 4
    other = Desk(three.course, "q1")
    other.run("grade", three.file("aquill.ipynb", notebook(three.course, name="q1")))
    assert other.column("status")["aquill"] == "graded"
    tab.press("a").saved()
