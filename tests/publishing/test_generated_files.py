"""Committed files that are made from others."""

import os
import shutil

import pytest

from autograder.prepare import references
from bayescourse.checking.self_check import unpack
from book import REPOSITORY
from publishing import assignments
from publishing.programs import run

EXPORT = "uv export --frozen --no-hashes --no-dev --all-extras --no-annotate --no-header"


@pytest.mark.skipif(not (shutil.which("uv") or os.environ.get("CI")), reason="needs uv")
def test_requirements_are_those_of_the_lock_file():
    committed = (REPOSITORY / "requirements.txt").read_text(encoding="utf-8")
    assert committed == run(*EXPORT.split()), f"Run: {EXPORT} > requirements.txt"


def refuse(message):
    raise AssertionError(f"{message}. Run: python -m publishing practice")


@pytest.mark.parametrize("name", assignments.names())
def test_the_stored_self_checks_are_those_of_the_key(name, tmp_path):
    packed = references.practice(assignments.key_file(name), tmp_path / "unused", refuse)
    assert unpack(packed)


def test_stored_self_checks_lapse_when_the_key_changes(tmp_path):
    key = shutil.copytree(assignments.SOURCES / "a1", tmp_path / "a1") / "key.py"
    references.practice(key, tmp_path / "unused", refuse)
    key.write_text(key.read_text() + "QUESTIONS.pop()\n")
    with pytest.raises(AssertionError, match="Making the self-checks"):
        references.practice(key, tmp_path / "unused", refuse)
