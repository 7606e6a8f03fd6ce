"""A marker at a browser, and the class that she marks."""

import json
import re
import signal
import subprocess

from playwright.sync_api import expect

from autograder.record.history import History
from tests.autograder.downloads import ADA, BO, CY, NO_PRIOR, RIGHT, entry, notebook, sheet

SCHEME = (
    '"- 2 points: names the prior.\\n", "- 2 points: says which way\\n", "  it pulls.\\n", '
    '"- 1 point: gives $a + b$.\\n", "\\n", "Accept any wording.\\n"'
)


def grade_three(desk):
    """`why` gets a scheme of three lines. Bo's mean_rate earns 1 of 4."""
    line = '"- 5 points: credits the prior with the shrinkage.\\n"'
    desk.edit(desk.assignment.source, line, SCHEME)
    files = {
        entry("Blackboard", who, "t1.ipynb"): notebook(desk.course, formula, f"By {who.first}.")
        for who, formula in ((ADA, RIGHT), (BO, NO_PRIOR), (CY, RIGHT))
    }
    roster = sheet("Canvas", (ADA, BO, CY)).replace(b"cvance,Section A", b"cvance,Section B")
    desk.grade(files, "--roster", desk.file("roster.csv", roster))


def with_attachment(content, cell, name, base64):
    found = json.loads(content)
    next(c for c in found["cells"] if c["id"] == cell)["attachments"] = {
        name: {"image/png": base64}
    }
    return json.dumps(found)


class Server:
    def __init__(self, desk, *options):
        command = desk.command_line("mark", "--no-browser", *options)
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = next(
            found[0] for x in self.process.stdout if (found := re.search(r"http\S+", x))
        )

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=60)[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Tab:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.page.goto(address)
        self.ready()

    def __getitem__(self, id):
        return self.page.locator(f"#{id}")

    def ready(self):
        expect(self["answer"]).to_have_attribute("data-shows", re.compile(r"\w"))
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def type(self, key, text, *then):
        self.press(key).page.keyboard.type(text)
        return self.press(*then)

    def find(self, name):
        return self.type("/", name, "Enter").ready()

    def saved(self):
        expect(self["status"]).to_have_text("Saved")
        return self

    def download(self, path):
        with self.page.expect_download() as started:
            self.press("d")
        started.value.save_as(path)
        return path


def stored(desk, student, question="why"):
    """The points and the comment in nbgrader's gradebook."""
    with desk.gradebook() as gradebook:
        where = desk.name, desk.name, student
        box = question if question == "why" else f"{question}-answer"
        comment = gradebook.find_comment(box, *where).manual_comment
        return gradebook.find_grade(question, *where).manual_score, comment


def marks_given(desk):
    return [m.event for found in History(desk.assignment, print).marks.values() for m in found]
