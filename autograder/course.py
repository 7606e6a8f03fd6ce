"""A course folder: nbgrader's layout, with keys, references and reports beside it."""

import contextlib
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import filelock

from autograder.errors import CourseError

FORMAT = 2
SETTINGS_FILE = "course.toml"


@dataclass(frozen=True)
class Course:
    root: Path
    settings: dict[str, Any]

    @classmethod
    def open(cls, root: Path) -> Self:
        path = root / SETTINGS_FILE
        if not path.is_file():
            raise CourseError(
                f"{root} is not a course folder: it has no {SETTINGS_FILE}. Name one with "
                "--course, or make one with `autograder init`."
            )
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise CourseError(f"{path} cannot be read: {error}") from error
        if settings.get("format") not in range(1, FORMAT + 1):
            raise CourseError(
                f"{path} has format {settings.get('format')!r}, and this autograder reads up to "
                f"format {FORMAT}. If a later autograder made the course, upgrade this one."
            )
        if not isinstance(settings.get("secret"), str):
            raise CourseError(f"{path} has lost its secret. Restore that line from a backup.")
        return cls(root.resolve(), settings)

    def assignment(self, name: str) -> "Assignment":
        names = self.assignment_names()
        for known in names:
            if known.casefold() == name.casefold():
                return Assignment(self, known)
        raise CourseError(f"There is no assignment {name!r}. The course has {', '.join(names)}.")

    def assignment_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("keys/*/key.py"))

    @property
    def roster(self) -> Path:
        return self.root / "roster.csv"

    @property
    def db_path(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def db_url(self) -> str:
        from sqlalchemy import URL

        return URL.create("sqlite", database=str(self.db_path)).render_as_string()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out other commands that change hand-ins or assignments. Marking needs no lock."""
        lock = filelock.FileLock(self.root / ".lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise CourseError(
                f"Another autograder is grading or releasing in {self.root}. Try again when it has "
                "finished."
            ) from None
        try:
            yield
        finally:
            lock.release()


@dataclass(frozen=True)
class Assignment:
    """Where one assignment's files lie."""

    course: Course
    name: str

    def _notebook(self, *folders: str) -> Path:
        return self.course.root.joinpath(*folders, self.name, f"{self.name}.ipynb")

    @property
    def source(self) -> Path:
        return self._notebook("source")

    @property
    def release(self) -> Path:
        return self._notebook("release")

    @property
    def solutions(self) -> Path:
        return self._notebook("solutions")

    @property
    def key(self) -> Path:
        # Not in source/, because nbgrader hands every file there to the students.
        return self.course.root / "keys" / self.name / "key.py"

    @property
    def references(self) -> Path:
        return self.course.root / "references" / f"{self.name}.json"

    @property
    def history(self) -> Path:
        return self.course.root / "history" / f"{self.name}.jsonl"

    @property
    def reports(self) -> Path:
        return self.course.root / "reports" / self.name

    @property
    def exports(self) -> Path:
        return self.course.root / "exports" / self.name

    @property
    def originals(self) -> Path:
        return self.course.root / "originals" / self.name

    @property
    def unmatched(self) -> Path:
        return self.course.root / "unmatched" / self.name

    @property
    def cache(self) -> Path:
        return self.course.root / ".cache" / self.name

    def shown(self, path: Path) -> str:
        return path.relative_to(self.course.root).as_posix()

    def submitted(self, student: str) -> Path:
        return self._notebook("submitted", student)

    def autograded(self, student: str) -> Path:
        return self._notebook("autograded", student)

    def result(self, student: str) -> Path:
        return self.autograded(student).with_name("verdicts.json")

    def work(self, student: str) -> Path:
        return self.reports / "work" / f"{student}.html"

    def feedback(self, student: str) -> Path:
        return self._notebook("feedback", student).with_suffix(".html")
