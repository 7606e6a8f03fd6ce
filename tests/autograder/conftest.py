import json
from dataclasses import replace

import pytest

from autograder import grading
from autograder.prepare import references
from autograder.record.history import History
from autograder.run.limits import Limits
from autograder.run.sandbox import Folder
from tests.autograder import cheap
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
