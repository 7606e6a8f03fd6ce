"""Store what was made from a key, with the files that the key read, and notice any change."""

import contextlib
import functools
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.errors import Say
from autograder.files import (
    DamageError,
    digest,
    file_digest,
    package_folder,
    seal,
    unseal,
    write_atomically,
)

PRACTICE_FILE = "practice.json"
_LIBRARY_DATA = "bayescourse:"
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr")
_watching: list[set[str]] = []


@dataclass(frozen=True)
class Stored:
    made_from: str
    files: dict[str, str]  # digests, by `digest_now`'s names
    content: str

    @property
    def digest(self) -> str:
        return digest(self.content)


def read(path: Path, key: Path, made_from: str, say: Say) -> Stored | None:
    try:
        found = Stored(**unseal(path.read_bytes()))
    except FileNotFoundError:
        return None
    except DamageError:
        say(f"{path} is damaged, so it is made again from the key.")
        return None
    is_same = all(digest_now(key, name) == was for name, was in found.files.items())
    return found if is_same and found.made_from == made_from else None


def make(path: Path, key: Path, made_from: str, content: Callable[[], str]) -> Stored:
    with _files_opened() as opened:
        text = content()
    names = filter(None, (_name(key, Path(file)) for file in opened))
    # A library written in C opens files unseen, so all that lies beside the key counts too.
    files = {name: digest_now(key, name) for name in sorted({".", *names})}
    made = Stored(made_from, files, text)
    write_atomically(path, seal(vars(made)))
    return made


def companions(folder: Path) -> list[Path]:
    """List the files that belong with a key."""
    not_read = {"key.py", "samples.toml", PRACTICE_FILE}
    not_read |= {f"{folder.resolve().name}{ending}" for ending in (".md", ".ipynb")}
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(
        path
        for path in found
        if str(path) not in not_read
        and not any(p[0] == "." or p == "__pycache__" for p in path.parts)
    )


def digest_now(key: Path, name: str) -> str:
    if name == ".":
        return digest([(p.as_posix(), file_digest(key.parent / p)) for p in companions(key.parent)])
    if name.startswith(_LIBRARY_DATA):
        return file_digest(
            package_folder("bayescourse") / "data" / name.removeprefix(_LIBRARY_DATA)
        )
    return file_digest(key.parent / name)


def _name(key: Path, file: Path) -> str:
    """Name a file so that the course can move, or return nothing for one that is not the key's."""
    with contextlib.suppress(ValueError):
        file = Path(importlib.util.source_from_cache(str(file)))
    if file.parent == package_folder("bayescourse") / "data" and file.suffix == ".csv":
        return _LIBRARY_DATA + file.name
    ours = (package_folder("bayescourse"), package_folder("autograder"), key.parent.resolve())
    installed = (*map(Path, (sys.prefix, sys.base_prefix, *_SYSTEM)), *ours)
    is_cache = file.suffix == ".program" or ".cache" in file.parts
    if is_cache or not file.is_file() or any(map(file.is_relative_to, installed)):
        return ""
    course = key.resolve().parents[2]
    return os.path.relpath(file, key.parent) if file.is_relative_to(course) else str(file)


@contextlib.contextmanager
def _files_opened() -> Iterator[set[str]]:
    _listen()
    _watching.append(set())
    try:
        yield _watching[-1]
    finally:
        _watching.pop()


@functools.cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is only ever one."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            file, _, flags = arguments
            if not flags & (os.O_WRONLY | os.O_RDWR):
                _watching[-1].add(os.path.realpath(os.fsdecode(file)))

    sys.addaudithook(note)
