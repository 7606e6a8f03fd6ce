import csv
import sys
from pathlib import Path

from click.testing import CliRunner
from nbgrader.api import Gradebook

from autograder.cli import main
from tests.autograder.downloads import write


class Desk:
    """An instructor at work on one assignment."""

    def __init__(self, course, name="t1"):
        self.course, self.assignment = course, course.assignment(name)
        self.name = name
        self.downloads = 0

    def words(self, command, *options):
        return [command, self.name, *map(str, options), "--course", str(self.course.root)]

    def command_line(self, *words):
        return [Path(sys.executable).with_name("autograder"), *self.words(*words)]

    def run(self, *words, fails=False):
        result = CliRunner().invoke(main, self.words(*words), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    def file(self, name, content):
        return write(self.course.root.parent, {name: content}) / name

    def folder(self, files):
        self.downloads += 1
        return write(self.course.root.parent / f"download{self.downloads}", files)

    def grade(self, files, *options):
        return self.run("grade", self.folder(files), *options)

    def gradebook(self):
        return Gradebook(self.course.db_url)

    def mark(self, student, question, points, comment=None, extra=None):
        with self.gradebook() as gradebook:
            grade = gradebook.find_grade(question, self.name, self.name, student)
            grade.manual_score, grade.extra_credit = points, extra
            if comment:
                gradebook.find_comment(
                    question, self.name, self.name, student
                ).manual_comment = comment
            gradebook.db.commit()

    def rows(self, path=None):
        with (path or self.assignment.reports / "grades.csv").open(encoding="utf-8") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def column(self, name):
        return {student: row[name] for student, row in self.rows().items()}

    def exported(self, *options):
        self.run("export", *options)
        rows = self.rows(self.assignment.exports / f"{self.name}-grades.csv")
        return {student: row["grade"] for student, row in rows.items()}

    def set(self, text, top=""):
        path = self.course.root / "course.toml"
        path.write_text(f"{top}\n{path.read_text()}\n{text}")

    def edit(self, path, old, new):
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))
