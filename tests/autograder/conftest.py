import json
from dataclasses import replace

import pytest

from autograder import pipeline
from autograder.run.limits import Limits
from tests.autograder.desk import Desk


class HandIn:
    """The solved t1 as raw JSON, to be edited as a student might, and graded."""

    def __init__(self, assignment, grader):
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
        result, self.marked = grader.grade("ada", content, filename)
        self.marks = {mark.question: mark for mark in result.marks}
        return result

    def printed(self):
        outputs = [output for cell in self.marked.cells for output in cell.get("outputs", ())]
        return "".join(output.get("text", "") for output in outputs)


@pytest.fixture(scope="session")
def grader(tiny_course):
    return pipeline.make_grader(tiny_course.assignment("t1"), Limits(), True, print)


@pytest.fixture
def hand_in(tiny_course, grader):
    return HandIn(tiny_course.assignment("t1"), grader)


@pytest.fixture
def desk(fresh_course):
    return Desk(fresh_course)
