"""Random days at the instructor's desk, against a model of what should count.

The model knows who really wrote each answer, and what was given for it. It shares no code with
the record.
"""

import contextlib
import csv
import json
import os
import random
import shutil
import sqlite3
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from autograder import grading, pipeline
from autograder.course import Course
from autograder.errors import CourseError
from autograder.marking import content
from autograder.record import books, marks
from autograder.record.arrivals import Brought
from autograder.record.events import Marked
from autograder.report.export import Request
from tests.autograder.downloads import ADA, BO, NO_PRIOR, RIGHT, SYSTEMS, entry, sheet, write

TWIN = ADA._replace(username="aquill2", number=4200)
OTHER = json.dumps({"cells": [{"cell_type": "code", "source": "def other(): pass"}]})
PROMPT = "Question 2. Why is the posterior mean not the observed proportion?"
MARK = """
    UPDATE grade SET manual_score = ? WHERE cell_id IN (SELECT id FROM base_cell WHERE name = 'why')
    AND notebook_id IN (SELECT notebook.id FROM submitted_notebook AS notebook
    JOIN submitted_assignment AS work ON work.id = notebook.assignment_id WHERE student_id = ?)"""


@dataclass(frozen=True)
class Work:
    text: str
    is_right: bool
    number: int

    def content(self):
        code = f"def mean_rate(k, n):\n    return {RIGHT if self.is_right else NO_PRIOR}\n# {self.number}"
        cells = [("code", code), ("markdown", PROMPT), ("markdown", self.text)]
        return json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]})


class Day:
    def __init__(self, root, rng):
        self.root, self.rng, self.system = root, rng, rng.choice(SYSTEMS)
        self.people = [ADA, BO] if self.system == "Brightspace" else [ADA, BO, TWIN]
        self.roster = write(root.parent, {"r.csv": sheet(self.system, self.people)}) / "r.csv"
        self.sent = {}  # what the LMS holds: each student's latest work
        self.downloads, self.clock, self.maximum, self.said = [], 0, 5, []
        # The model: her latest work that was brought in, files given by hand, and shares by answer.
        self.latest, self.by_hand, self.marks = {}, {}, {}

    def history(self):
        return books.open_history(Course.open(self.root).assignment("q1"), self.said.append)

    def grade(self, path=None, student=None):
        brought = Brought(
            path, None if (self.root / "roster.csv").exists() else self.roster, student
        )
        unseen = contextlib.nullcontext(lambda student, result: None)
        options = grading.Options(jobs=1)
        pipeline.grade(self.history(), brought, options, self.said.append, lambda _: unseen)

    def work(self, who):
        self.clock += 1
        return Work(
            f"{who.username} wrote {self.rng.randrange(2)}.", self.rng.random() < 0.5, self.clock
        )

    def folder(self, works):
        self.clock += 1
        folder = self.root.parent / f"download{self.clock}"
        for who, (number, text) in works.items():
            when = (f"2030-02-03-10-{number:02}-00", f"Feb 3, 2030 10{number:02} AM")
            name = entry(self.system, who, "q1.ipynb", when, number)
            os.utime(write(folder, {name: text}) / name, (0, 2e9 + 3600 * number))
        return folder

    def counted(self, student):
        hand = self.by_hand.get(student, [])
        latest = self.latest.get(student)
        # A file given by hand stands until something newer of hers has come in.
        return hand[-1][0] if hand and hand[-1][1] == latest else latest

    def new_download(self):
        for _ in range(self.rng.choice([1, 1, 2])):  # One may be left for later.
            for who in self.rng.sample(self.people, self.rng.randint(1, 2)):
                self.sent[who] = self.work(who)
            works = {who: (work.number, work.content()) for who, work in self.sent.items()}
            self.downloads.append((self.folder(works), dict(self.sent)))
        self.bring(*self.downloads[-1])

    def old_download(self):
        self.bring(*self.rng.choice(self.downloads))

    def bring(self, folder, works):
        self.grade(folder)
        for who, work in works.items():
            known = self.latest.get(who.username, work)
            self.latest[who.username] = max(known, work, key=lambda one: one.number)

    def wrong_download(self):
        works = {who: (self.clock + at + 1, OTHER) for at, who in enumerate(self.people)}
        self.clock += len(works)
        with pytest.raises(CourseError, match="another assignment"):
            self.grade(self.folder(works))

    def place(self):
        student, work = (
            self.rng.choice(self.people).username,
            self.work(self.rng.choice(self.people)),
        )
        name = f"mail{self.clock}.ipynb"
        self.grade(write(self.root.parent, {name: work.content()}) / name, student)
        self.by_hand.setdefault(student, []).append((work, self.latest.get(student)))

    def undo(self):
        for student in [student for student, given in self.by_hand.items() if given][:1]:
            pipeline.undo(self.history(), student, None, self.said.append)
            self.grade()
            self.by_hand[student].pop()

    def mark(self):
        student = self.rng.choice(self.people).username
        if (work := self.counted(student)) and self.maximum:
            self.marks[student, work.text] = share = self.rng.randrange(6) / 5
            with (
                contextlib.closing(sqlite3.connect(self.root / "gradebook.db")) as database,
                database,
            ):
                assert database.execute(MARK, [share * self.maximum, student]).rowcount == 1

    def mark_on_the_page(self):
        """She sees the marks that stand, and hers arrives twice."""
        student, history = self.rng.choice(self.people).username, self.history()
        if (work := self.counted(student)) and self.maximum:
            self.marks[student, work.text] = share = self.rng.randrange(6) / 5
            shown = content.entry(
                [s for s in books.balance(history, print) if s.student == student]
            )
            answer, sitting = shown["answers"]["why"], f"{self.rng.random()}"
            seen = {sitting: 1} | (answer["marks"][0]["seen"] if answer["marks"] else {})
            subject = "", "why", shown["id"], answer["digest"], self.maximum
            mark = Marked(*subject, share * self.maximum, 0, "", "Jo", sitting=sitting, seen=seen)
            assert [len(marks.take(history, [mark]).new) for _ in range(2)] == [1, 0]
            books.balance(history, print)

    def edit_source(self):
        path = self.root / "source/q1/q1.ipynb"
        source, before = json.loads(path.read_bytes()), self.maximum
        at = next(at for at, cell in enumerate(source["cells"]) if cell.get("id") == "why")
        self.maximum = self.rng.choice([0, 5, 10, 20])
        source["cells"][at]["metadata"]["nbgrader"]["points"] = self.maximum
        source["cells"][at - 1]["source"] = f"Question 2, as it was reworded at {self.clock}."
        path.write_text(json.dumps(source))
        self.said.clear()
        self.grade()
        for student in filter(self.counted, (who.username for who in self.people)):
            assert (f"  {student}, as the assignment" in "".join(self.said)) == (
                before != self.maximum
            )

    def export(self):
        pipeline.export(self.history(), Request(partial=True), self.said.append)
        with (self.root / "exports/q1/q1-grades.csv").open(encoding="utf-8") as file:
            rows = {row["student"]: row["grade"] for row in csv.DictReader(file)}
        assert rows.keys() == {who.username for who in self.people}
        for student, grade in rows.items():
            work = self.counted(student)
            share = self.marks.get((student, work.text)) if work else None
            if work and (share is not None or not self.maximum):
                assert float(grade) == (4 if work.is_right else 1) + (share or 0) * self.maximum
            else:
                assert grade == ""
            page = self.root / f"feedback/{student}/q1/q1.html"
            assert f"<p>{work.text}<" in page.read_text() if work else not page.exists()


STEPS = ["new_download", "old_download", "wrong_download", "place", "undo", "edit_source", "export"]
STEPS += ["mark"] * 3 + ["mark_on_the_page"]


@pytest.fixture(scope="module")
def start(tiny_course, tmp_path_factory):
    """q1 alone, with no points for its second written answer."""
    root = tmp_path_factory.mktemp("start")
    for pattern in (
        "course.toml",
        "gradebook.db",
        "*/q1.json*",
        "*/q1/*",
        ".cache/q1/model-answer",
    ):
        write(
            root,
            {
                p.relative_to(tiny_course.root): p.read_bytes()
                for p in tiny_course.root.glob(pattern)
                if p.is_file()
            },
        )
    source = json.loads((root / "source/q1/q1.ipynb").read_bytes())
    next(cell for cell in source["cells"] if cell["id"] == "when")["metadata"]["nbgrader"][
        "points"
    ] = 0
    (root / "source/q1/q1.ipynb").write_text(json.dumps(source))
    books.note_edition(books.open_history(Course.open(root).assignment("q1"), print))
    return root


def hundreds(count):
    return [
        pytest.param(range(at, at + 100), marks=pytest.mark.slow) for at in range(0, count, 100)
    ]


@pytest.mark.parametrize("seeds", [range(2000, 2015), *hundreds(2000)], ids=str)
def test_no_mark_is_lost_and_no_grade_goes_to_the_wrong_student(start, cheaply, seeds):
    # Most of the time would go to waiting for a disk.
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    for seed in seeds:
        rng = random.Random(seed)
        steps = ["new_download", "mark", *rng.choices(STEPS, k=rng.randint(2, 7)), "export"]
        with tempfile.TemporaryDirectory(dir=in_memory) as folder:
            day = Day(shutil.copytree(start, Path(folder, "course")), rng)
            try:
                for step in steps:
                    getattr(day, step)()
            except AssertionError as error:
                error.add_note(f"seed {seed} on {day.system}: {steps}")
                raise
