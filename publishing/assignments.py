"""The students' copies of the assignments, made without a course and so without hidden data."""

from pathlib import Path

from nbformat import NotebookNode

from autograder.errors import Say
from autograder.prepare import authoring, images, references, release, shipping
from autograder.prepare.references.stored import PRACTICE_FILE
from book import REPOSITORY

SOURCES = REPOSITORY / "assignments"
_UNCOMMITTED_PACKS = REPOSITORY / "_build" / "practice"


def names() -> list[str]:
    folders = [key.parent for key in sorted(SOURCES.glob("*/key.py"))]
    return [folder.name for folder in folders if text_file(folder.name).is_file()]


def text_file(name: str) -> Path:
    return SOURCES / name / f"{name}.md"


def key_file(name: str) -> Path:
    return SOURCES / name / "key.py"


def source(name: str) -> NotebookNode:
    return authoring.source_notebook(text_file(name))


def released(name: str, say: Say) -> NotebookNode:
    notebook, files = source(name), shipping.in_folder(SOURCES / name)
    images.embed(notebook.cells, files)
    return release.students_copy(notebook, practice_pack(name, say), files)


def practice_pack(name: str, say: Say) -> str:
    """The self-checks' data and expected results, in the form that a notebook carries."""
    return references.practice(key_file(name), _UNCOMMITTED_PACKS / f"{name}.json", say)


def refresh_packs(say: Say) -> None:
    """A pack takes up to a minute to make, so a current one is committed beside each key."""
    for key in map(key_file, names()):
        references.practice(key, key.with_name(PRACTICE_FILE), say)
