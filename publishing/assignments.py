"""The students' copies of the assignments, made without a course and so without hidden data."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from autograder.files import write_atomically
from autograder.prepare import authoring, references, release
from book import REPOSITORY

SOURCES = REPOSITORY / "assignments"
# A pack takes up to a minute to make, so current ones are committed.
PACKS = Path(__file__).parent / "practice"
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


def released(name: str, say: Callable[[str], Any]) -> NotebookNode:
    return release.students_copy(source(name), practice_pack(name, say))


def stored_pack(name: str, folder: Path = PACKS) -> str | None:
    """The pack in a folder, if it was made from the key as it now is."""
    file = folder / f"{name}.txt"
    made_from, _, pack = (file.read_text(encoding="ascii") if file.exists() else "").partition("\n")
    return pack.strip() if made_from == _digest(name) else None


def practice_pack(name: str, say: Callable[[str], Any]) -> str:
    """The self-checks' data and expected results, in the form that a notebook carries."""
    packed = stored_pack(name) or stored_pack(name, _UNCOMMITTED_PACKS)
    if packed is None:
        say(f"Making the self-checks of {name}")
        packed = _make_pack(name)
        _store(name, packed, _UNCOMMITTED_PACKS)
    return packed


def refresh_packs(say: Callable[[str], Any]) -> None:
    for name in names():
        _store(name, practice_pack(name, say), PACKS)
    for file in PACKS.glob("*.txt"):
        if file.stem not in names():
            file.unlink()


def _make_pack(name: str) -> str:
    from autograder import keys
    from autograder.prepare.references.rubrics import make_rubric
    from bayescourse.checking.self_check import pack

    secret = f"{references.PRACTICE_SECRET}/{name}"
    return pack([make_rubric(q, secret) for q in keys.load(key_file(name))])


def _digest(name: str) -> str:
    key = key_file(name).read_text(encoding="utf-8")
    return hashlib.sha256(repr((references.VERSION, key)).encode()).hexdigest()


def _store(name: str, packed: str, folder: Path) -> None:
    write_atomically(folder / f"{name}.txt", f"{_digest(name)}\n{packed}\n")
