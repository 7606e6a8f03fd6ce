"""The first cell's choices. `python -m publishing colab` runs it for real."""

import importlib.util
import subprocess
import sys
from importlib.metadata import distributions, version

import nbformat
import pytest
from packaging.requirements import Requirement

from autograder.course import Course
from autograder.prepare import new_course, release
from bayescourse.published import Home, install_code
from publishing import assignments, colab, versions

HOME = Home("ada/bayes")


@pytest.fixture
def commands(monkeypatch):
    """The commands that the cell tries to run. Each fails, as pip does with no network."""
    seen = []

    def run(command, **options):
        seen.append(command)
        return subprocess.CompletedProcess(command, 1, "", "no route to host")

    monkeypatch.setattr(subprocess, "run", run)
    return seen


@pytest.fixture
def no_library(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)


@pytest.mark.parametrize("home", [HOME, None])
def test_with_the_library_installed_it_does_nothing(commands, capsys, home):
    exec(install_code(home), {})
    assert commands == []
    assert capsys.readouterr() == ("", "")


def test_it_holds_the_versions_in_use_and_shows_why_pip_failed(
    commands, no_library, monkeypatch, tmp_path
):
    needed = {Requirement(line).name for line in versions.project()["dependencies"]} | {"jaxlib"}
    names = needed & versions.by_name("\n".join(versions.shared())).keys()
    held = sorted(f"{name}=={version(name)}" for name in names)
    monkeypatch.setattr(sys, "path", [*sys.path, str(colab.shadowed_packages(tmp_path))])
    assert len({found.version for found in distributions(name="numpy")}) == 2
    with pytest.raises(RuntimeError, match="no route to host"):
        exec(install_code(HOME), {})
    assert commands[0][4:] == ["git+https://github.com/ada/bayes@gh-pages", *held]


def test_it_holds_nothing_that_is_not_installed(commands, no_library, monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    with pytest.raises(RuntimeError, match="no route to host"):
        exec(install_code(HOME), {})
    assert commands[0][5:] == []


def test_with_no_repository_it_says_what_to_do(commands, no_library):
    with pytest.raises(RuntimeError, match="from your instructor"):
        exec(install_code(None), {})
    assert commands == []


def test_a_course_made_earlier_follows_the_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESCOURSE_REPOSITORY", "")
    assignment = new_course.add(Course(tmp_path, {}), assignments.SOURCES / "a1")
    assert "github" not in nbformat.writes(release.read_source(assignment))
    monkeypatch.setenv("BAYESCOURSE_REPOSITORY", "ada/bayes")
    notebook = release.students_copy(release.read_source(assignment), "")
    assert next(c.source for c in notebook.cells if c.cell_type == "code") == install_code(HOME)


@pytest.mark.parametrize(
    "setting", ["bayes", "https://github.com/ada/bayes", "ada/bayes.git", "ada/bayes/", 'a/b"']
)
def test_a_malformed_setting_is_refused(setting):
    with pytest.raises(ValueError, match="owner/name"):
        Home(setting)


def test_an_owners_own_site_has_no_folder():
    assert Home("Ada/ada.github.io").site == "https://ada.github.io/"
