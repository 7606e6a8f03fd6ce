import json
import os
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from autograder import grading
from autograder.prepare import references
from autograder.record.history import History
from autograder.run.limits import Limits
from autograder.run.sandbox import Folder
from book.browser import find_chromium
from tests.autograder import browsing, cheap
from tests.autograder.desk import Desk
from tests.autograder.downloads import write


class HandIn:
    """A solved assignment as raw JSON, to be edited as a student might, and graded."""

    def __init__(self, assignment, grader, scratch):
        self.scratch, self.beside = scratch, {}
        self.notebook = json.loads(assignment.solutions.read_bytes())
        self.cells = self.notebook["cells"]
        self.grader = grader

    def index(self, name):
        return next(number for number, cell in enumerate(self.cells) if cell.get("id") == name)

    def source(self, name):
        return "".join(self.cells[self.index(name)]["source"])

    def set(self, name, source):
        self.cells[self.index(name)]["source"] = source
        return self

    def add(self, source, after="why", kind="code"):
        self.cells.insert(self.index(after) + 1, {"cell_type": kind, "source": source})
        return self

    def grade(self, content=None, filename="t1.ipynb", **limits):
        grader = self.grader
        if limits:
            grader = replace(grader, setting=replace(grader.setting, limits=Limits(**limits)))
        content = json.dumps(self.notebook).encode() if content is None else content
        files = write(self.scratch, {filename: content, **self.beside})
        folder = Folder({name: files / name for name in self.beside})
        result, self.marked = grader.grade(files / filename, filename, folder)
        self.marks = {mark.question: mark for mark in result.marks}
        return result

    def printed(self):
        outputs = [output for cell in self.marked.cells for output in cell.get("outputs", ())]
        return "".join(output.get("text", "") for output in outputs)


def grader_of(assignment, confined=True):
    hidden = references.hidden(assignment, print)
    return grading.make_grader(History(assignment, print), hidden, confined, print)


@pytest.fixture(scope="session")
def graders(tiny_course):
    return {name: grader_of(tiny_course.assignment(name)) for name in ("t1", "q1")}


@pytest.fixture
def hand_in(tiny_course, graders, tmp_path):
    return HandIn(tiny_course.assignment("t1"), graders["t1"], tmp_path / "hand-in")


@pytest.fixture
def quick(tiny_course, graders, tmp_path):
    """The solved q1, which is graded in a fraction of a second."""
    return HandIn(tiny_course.assignment("q1"), graders["q1"], tmp_path / "hand-in")


@pytest.fixture
def desk(fresh_course):
    return Desk(fresh_course)


@pytest.fixture
def cheaply(monkeypatch):
    cheap.install(monkeypatch)


@pytest.fixture
def three(desk, cheaply):
    browsing.grade_three(desk)
    return desk


@pytest.fixture(scope="module")
def browser():
    if (program := find_chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def laptop(browser):
    """Call it for a browser with storage of its own. No page may fail, or fetch from elsewhere."""
    contexts, faults = [], []

    def new(**options):
        contexts.append(
            context := browser.new_context(viewport={"width": 1366, "height": 680}, **options)
        )
        context.on("weberror", lambda error: faults.append(error.error))
        elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1:\d+/(\?|marks|item|work/))")
        context.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
        return context

    yield new
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def serve():
    """Call it to start `autograder mark`."""
    servers = []

    def start(desk, *options):
        servers.append(browsing.Server(desk, *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
