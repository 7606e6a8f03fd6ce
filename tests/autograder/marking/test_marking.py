"""Formgrader and the pages, in a browser."""

import os
import re
import signal
import subprocess
import urllib.parse

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from book.browser import find_chromium
from tests.autograder.downloads import notebook

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
SCRIPT = "<script>window.ran=1</script><img src=x onerror='window.ran=1'><a href='/lure'>a</a>"
ANSWER = f"""The **prior** on $\\theta_1 < a_2$ matters. ![mine](data:image/png;base64,{PIXEL})

{SCRIPT}

[b](/lure) [c](javascript:window.ran=1) ![d](/lure) [e][r] <http://127.0.0.1/lure>
http://127.0.0.1/lure $\\href{{/lure}}{{f}}$ $\\mmlToken{{mi}}[href="/lure"]{{g}}$ ${SCRIPT}$

[r]: /lure

```mermaid
</div>{SCRIPT}

```"""

pytestmark = pytest.mark.slow


@pytest.fixture
def page():
    program = find_chromium()
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(60_000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        yield page


@pytest.fixture
def server(desk):
    """`autograder mark` on one hand-in that is full of markup, and the address that it gives."""
    output = (
        f"print({SCRIPT!r})\nfrom IPython.display import HTML, display\ndisplay(HTML({SCRIPT!r}))"
    )
    content = notebook(desk.course, why=ANSWER, more=output)
    desk.grade({"<img src=x onerror=window.ran=1>'\".ipynb": content})
    command = desk.command_line("mark", "--no-browser")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def assert_inert(page):
    assert page.evaluate("window.ran") is None
    targets = page.evaluate(
        """[...document.querySelectorAll("*")].flatMap(element => [...element.attributes])
            .filter(at => ["href", "src"].includes(at.localName)).map(at => at.value)"""
    )
    assert [target for target in targets if re.search(r"^x$|/lure|^javascript:w", target)] == []


def test_a_mark_reaches_the_export_and_markup_stays_text(desk, server, page):
    process, address = server
    parts = urllib.parse.urlsplit(address)
    listening = [c for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
    home = f"http://{parts.netloc}"
    assert "/login?" in page.request.get(f"{home}/formgrader/api/students").url
    assert "Another autograder" in desk.run("grade", fails=True)

    errors = []
    page.on("pageerror", errors.append)
    page.goto(address)
    page.get_by_role("link", name="Submission #1").wait_for()
    assert_inert(page)
    page.get_by_role("link", name="Submission #1").click()
    page.wait_for_function("window.MathJax?.loaded")
    answer = page.locator(".tex2jax_ignore")
    expect(answer.locator("strong")).to_have_text("prior")
    expect(answer.locator("mjx-container").first).to_be_visible()
    expect(answer).to_contain_text(SCRIPT)
    expect(page.locator(".output_stdout", has_text=SCRIPT)).to_be_visible()
    expect(page.get_by_text("credits the prior with the shrinkage")).to_be_visible()
    assert_inert(page)
    assert page.request.get(f"{home}/api/kernels").status == 404

    for box, text in (("input#why", "3.5"), ("#why-comment", f"Good. {SCRIPT}")):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(box, text)
            page.locator(box).blur()
    assert errors == []
    assert "Good." in desk.assignment.history.read_text()
    assert answer.locator("img").evaluate("picture => picture.naturalWidth") == 1
    process.send_signal(signal.SIGINT)
    assert "Everything is marked" in process.communicate(timeout=60)[0]
    assert list(desk.column("total").values()) == ["7.5"]
    assert list(desk.exported().values()) == ["7.5"]

    page.goto((desk.assignment.reports / "class.html").as_uri())
    assert_inert(page)
    page.locator("table a").click()
    expect(page.locator("main")).to_contain_text(f"Your marker writes: Good. {SCRIPT}")
    assert_inert(page)
