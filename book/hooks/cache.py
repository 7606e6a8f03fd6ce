"""Runs of pages, kept for as long as everything that went into them is unchanged."""

import hashlib
import json
import sys
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path

from nbformat import NotebookNode

from book.hooks.kernel import Run, program


def run_file(folder: Path, page: NotebookNode) -> Path:
    """Where a page's run is kept. Prose and captions are no part of the name."""
    steps = [(cell.source, cell.metadata.tags) for cell in program(page)]
    return folder / f"{_digest(json.dumps(steps).encode())}.json"


def load_run(file: Path) -> Run:
    return Run(**json.loads(file.read_text(encoding="utf-8"))["run"])


class Inputs:
    """The state of all that can change a page's outputs, other than the page's own code.

    A page depends on the library modules that it imported, on every other file of the library,
    on the lock file, on the installed packages and on the code that runs it.
    """

    def __init__(self, repository: Path) -> None:
        library = [
            file
            for file in sorted((repository / "bayescourse").rglob("*"))
            if file.is_file() and "__pycache__" not in file.parts
        ]
        shared = [
            *(file for file in library if file.suffix != ".py"),
            *repository.glob("uv.lock"),
            *(Path(__file__).with_name(name) for name in ("kernel.py", "probes.py")),
        ]
        installed = sorted({f"{package.name} {package.version}" for package in distributions()})
        contents = [(str(file), _digest(file.read_bytes())) for file in shared]
        self._shared = _digest(json.dumps([sys.version, installed, contents]).encode())
        self._modules = {
            str(file): _digest(file.read_bytes()) for file in library if file.suffix == ".py"
        }

    def is_current(self, file: Path) -> bool:
        if not file.exists():
            return False
        stored = json.loads(file.read_text(encoding="utf-8"))
        run = Run(**stored["run"])
        return not run.failure and stored["inputs"] == self._fingerprint(run)

    def save(self, file: Path, run: Run) -> None:
        # A page's kernel imports this module, and must not get the library until the page asks.
        from bayescourse.files import write_atomically

        stored = {"inputs": self._fingerprint(run), "run": asdict(run)}
        write_atomically(file, json.dumps(stored).encode())

    def _fingerprint(self, run: Run) -> list[str | None]:
        return [self._shared, *(self._modules.get(file) for file in run.imported_files)]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
