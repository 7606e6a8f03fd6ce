"""Time `autograder grade` against stock nbgrader: ``python -m benchmarks.grading [PART ...]``."""

import argparse
import contextlib
import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import nbformat
import psutil

from autograder import cells, pipeline
from autograder.course import Assignment, Course
from autograder.prepare import new_course
from autograder.prepare.demo import with_answers

Answers = dict[str, str]
_SCRIPTS = Path(sys.executable).parent
_ENVIRONMENT = os.environ | {"PATH": f"{_SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
CLASS, SMALL_CLASS, PLAIN_CLASS, STOCK_CLASS = 40, 12, 4, 2
LARGE_CLASSES = (300, 3000)
QUICK = Path(__file__).parents[1] / "tests" / "q1"


def timed(*command: Any, folder: Path | None = None) -> float:
    began = time.perf_counter()
    subprocess.run(
        list(map(str, command)), cwd=folder, env=_ENVIRONMENT, check=True, capture_output=True
    )
    return time.perf_counter() - began


def released(course: Course, name: str) -> Assignment:
    timed("autograder", "release", name, "--course", course.root, "--solutions")
    return course.assignment(name)


def samples(name: str) -> tuple[Answers, list[Answers]]:
    """Return the answers written with plain NumPyro, and sets of answers with mistakes."""
    path = new_course.bundled() / name / "samples.toml"
    found = tomllib.loads(path.read_text()) if path.exists() else {}
    plain = found.pop("plain-mcmc", {}).get("answers", {})
    return plain, [sample["answers"] for sample in found.values() if "answers" in sample]


def write_class(assignment: Assignment, label: str, answers: Sequence[Answers]) -> Path:
    """Write notebooks that all differ, in their code and in their seeds."""
    folder = assignment.course.root.parent / f"{assignment.name}-{label}"
    folder.mkdir()
    for number, own in enumerate(answers):
        notebook = with_answers(nbformat.read(assignment.solutions, as_version=4), own)
        for cell in filter(cells.is_answer, notebook.cells):
            cell.source = cell.source.replace("key(0)", f"key({number})") + f"\n# {label} {number}"
        seeded = f"import functools\nbc.fit = functools.partial(bc.fit, seed={number})"
        for imports in (c for c in notebook.cells if "import bayescourse as bc" in c.source):
            imports.source += f"\n{seeded}"
        nbformat.write(notebook, folder / f"{label}-{number:04}.ipynb")
    return folder


def mixed(name: str, size: int) -> list[Answers]:
    """A third of the class makes mistakes, where the assignment has samples of them."""
    wrong = samples(name)[1] or [{}]
    return [wrong[number // 3 % len(wrong)] if number % 3 == 0 else {} for number in range(size)]


def varied(name: str, size: int) -> list[Answers]:
    """Each coded answer is one of the labelled ones, right or wrong, so few models are alike."""
    path = Path(__file__).parent / "fairness" / "labelled-answers" / f"{name}.toml"
    codes, rng = defaultdict(list), random.Random(0)
    for answer in tomllib.loads(path.read_text(encoding="utf-8"))["answer"]:
        if "MCMC" not in answer["code"]:
            codes[answer["question"]].append(answer["code"])
    return [{question: rng.choice(codes[question]) for question in codes} for _ in range(size)]


def grade_command(assignment: Assignment, folder: Path) -> list[Any]:
    return ["autograder", "grade", assignment.name, folder, "--course", assignment.course.root]


def full_marks(assignment: Assignment, label: str) -> int:
    with (assignment.reports / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["student"].startswith(label)]
    return sum(row["auto_score"] == row["auto_max"] for row in rows)


def stock_seconds(assignment: Assignment) -> float:
    """Seconds a submission for stock nbgrader, whose tests here do no work of their own."""
    root, name = assignment.course.root.parent / "stock", assignment.name
    notebook = with_answers(nbformat.read(assignment.solutions, as_version=4), samples(name)[0])
    notebook.cells = [
        c for c in notebook.cells if cells.is_check(c) or "self_check" not in c.source
    ]
    for cell in filter(cells.is_check, notebook.cells):
        cell.source = f"assert callable({cells.name(cell)})"
    students = [root / "submitted" / f"student-{number}" for number in range(STOCK_CLASS)]
    for folder in (root / "source", *students):
        (folder / name).mkdir(parents=True)
        nbformat.write(notebook, folder / name / f"{name}.ipynb")
    timed("nbgrader", "generate_assignment", name, folder=root)
    whole, start_up = (timed("nbgrader", "autograde", name, folder=root) for _ in range(2))
    return (whole - start_up) / STOCK_CLASS


def against_stock(course: Course) -> Iterator[str]:
    assignment = released(course, "a3")
    stock = stock_seconds(assignment)
    yield f"Stock nbgrader, a3 with plain NumPyro | {stock:.1f} s a submission"
    plain = [samples("a3")[0]] * PLAIN_CLASS
    for label, answers, kind in (
        ("class", mixed("a3", CLASS), "with `bc.fit`, from an empty cache"),
        ("varied", varied("a3", SMALL_CLASS), "in which every answer has a style of its own"),
        ("plain", plain, "with plain NumPyro"),
    ):
        command = grade_command(assignment, write_class(assignment, label, answers))
        each = timed(*command) / len(answers)
        yield (
            f"{len(answers)} submissions of a3 {kind} | {each:.2f} s a submission, "
            f"{stock / each:.1f}x stock; {full_marks(assignment, label)} got full marks"
        )
    yield f"A rerun with nothing changed | {timed(*command):.2f} s"
    yield f"`autograder --help` | {timed('autograder', '--help'):.2f} s"


def each_assignment(course: Course) -> Iterator[str]:
    for name in course.assignment_names():
        assignment = released(course, name)
        first = timed(*grade_command(assignment, write_class(assignment, "first", [{}])))
        folder = write_class(assignment, "small", mixed(name, SMALL_CLASS))
        each = timed(*grade_command(assignment, folder)) / SMALL_CLASS
        yield f"{name}, {SMALL_CLASS} submissions | {each:.2f} s each, after {first:.0f} s for one"


def large_class(course: Course) -> Iterator[str]:
    """The assignment is quick, so that what grows with the class is not hidden behind the fits."""
    timed("autograder", "add", QUICK, "--course", course.root)
    released(course, QUICK.name)
    for size in LARGE_CLASSES:
        copy = shutil.copytree(course.root, course.root.parent / str(size) / "course")
        assignment = Course.open(copy).assignment(QUICK.name)
        command = grade_command(assignment, write_class(assignment, "large", [{}] * size))
        seconds, grader, worker = watched(command)
        yield (
            f"{size:,} submissions | {seconds / size:.3f} s each; the grader {grader} MB and a "
            f"worker {worker} MB at most; {full_marks(assignment, 'large')} got full marks; "
            f"a rerun {timed(*command):.1f} s"
        )


def watched(command: list[Any]) -> tuple[float, int, int]:
    """Return a command's seconds, and the most megabytes of it and of any of its children."""
    began, own, childs = time.perf_counter(), 0, 0
    grader = psutil.Popen(list(map(str, command)), env=_ENVIRONMENT, stdout=subprocess.DEVNULL)
    while grader.poll() is None:
        with contextlib.suppress(psutil.Error):
            own = max(own, grader.memory_info().rss)
            childs = max([childs, *(child.memory_info().rss for child in grader.children(True))])
        time.sleep(0.5)
    if grader.returncode:
        raise SystemExit("Grading failed.")
    return time.perf_counter() - began, own >> 20, childs >> 20


PARTS = {"stock": against_stock, "each": each_assignment, "large": large_class}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(PARTS), help="default: all")
    parts = parser.parse_args().parts or PARTS
    print("| Case | Result |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        course = pipeline.init(Path(folder) / "course")
        for part in parts:
            for row in PARTS[part](course):
                print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
