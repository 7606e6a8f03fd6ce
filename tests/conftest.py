import os
import shutil
import tempfile
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


def pytest_configure(config):
    # Tests start from an empty compile cache, and leave the user's own alone.
    folder = tempfile.TemporaryDirectory(prefix="bayescourse-cache-")
    config.add_cleanup(folder.cleanup)
    os.environ["BAYESCOURSE_CACHE"] = folder.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # A file's tests share fixtures, and all the book's tests share one built site.
    for item in items:
        group = "book" if item.path.parent.name == "book" else str(item.path.relative_to(TESTS))
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def compilations(monkeypatch):
    """A list that gains an entry for each program that the library compiles."""
    from bayescourse.compiling import compiler

    seen, original = [], compiler._compile
    monkeypatch.setattr(compiler, "_compile", lambda *a: seen.append(a) or original(*a))
    return seen


@pytest.fixture(scope="session")
def tiny_course(tmp_path_factory):
    """A course with t1 and q1 released, solved and ready to grade. Do not change it.

    t1 has mean_rate (4 points), rate_model (4), fit_rate (2) and the written answer why (5).
    q1 has mean_rate (4), log_odds (6), and the written answers why (5) and when (5).
    """
    from autograder import grading, pipeline
    from autograder.prepare import references

    course = pipeline.init(tmp_path_factory.mktemp("tiny") / "course")
    for name in ("t1", "q1"):
        history = pipeline.add(course, Path(__file__).with_name(name), False, print)
        pipeline.release(history, True, print)
        grading.make_grader(history, references.hidden(history.assignment, print), True, print)
    return course


@pytest.fixture
def fresh_course(tiny_course, tmp_path):
    """A private copy of `tiny_course`."""
    from autograder.course import Course

    return Course.open(shutil.copytree(tiny_course.root, tmp_path / "course"))
