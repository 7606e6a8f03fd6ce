import os
import shutil
import tempfile
from pathlib import Path

import pytest


def pytest_configure(config):
    # Tests start from an empty compile cache, and leave the user's own alone.
    folder = tempfile.TemporaryDirectory(prefix="bayescourse-cache-")
    config.add_cleanup(folder.cleanup)
    os.environ["BAYESCOURSE_CACHE"] = folder.name


@pytest.fixture
def compilations(monkeypatch):
    """A list that gains an entry for each program that the library compiles."""
    from bayescourse.compiling import compiler

    seen, original = [], compiler._compile
    monkeypatch.setattr(compiler, "_compile", lambda *a: seen.append(a) or original(*a))
    return seen


@pytest.fixture(scope="session")
def tiny_course(tmp_path_factory):
    """A course with the assignment t1 released, solved and ready to grade. Do not change it.

    t1 has mean_rate (4 points), rate_model (4), fit_rate (2) and the written answer why (5).
    """
    from autograder import pipeline
    from autograder.prepare import new_course, release
    from autograder.run.limits import Limits

    course = new_course.init(tmp_path_factory.mktemp("tiny") / "course")
    assignment = new_course.add(course, Path(__file__).with_name("t1"))
    release.release(assignment, print, solutions=True)
    pipeline.make_grader(assignment, Limits(), True, print)
    return course


@pytest.fixture
def fresh_course(tiny_course, tmp_path):
    """A private copy of `tiny_course`."""
    from autograder.course import Course

    return Course.open(shutil.copytree(tiny_course.root, tmp_path / "course"))
