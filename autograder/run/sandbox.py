"""The grader's side of a running notebook. If the process dies, it goes on without the culprit."""

import contextlib
import multiprocessing
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from unittest import mock

import psutil

from autograder.errors import CourseError, InterruptionError
from autograder.run import child, messages
from autograder.run.watch import Watch

# SIGHUP, SIGINT, SIGKILL and SIGTERM: what a person, or a kernel short of memory, would send.
_KILLED = (-1, -2, -9, -15)
_starting = threading.Lock()
_MAX_OUTPUTS, _MAX_TEXT = 50, 25_000
_PICTURE = re.compile(r"[A-Za-z0-9+/=]{1,2000000}")
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "HOME", "USERPROFILE", "OPENBLAS_CORETYPE")
_ENVIRONMENT = {
    child.CLEAN_SERVER: "1",
    "JAX_PLATFORMS": "cpu",
    "NPROC": "2",  # XLA's thread count: submissions run side by side already
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONSAFEPATH": "1",
    "PYTHONUTF8": "1",
    "TQDM_DISABLE": "1",
    # These halve the time to compile.
    "XLA_FLAGS": "--xla_backend_optimization_level=1 --xla_cpu_parallel_codegen_split_count=1",
}


def start_server() -> Any:
    """Start the process that sandboxes are forked from, unless it is running.

    It is a fresh interpreter, so neither a key nor the instructor's environment is in its memory.
    """
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["autograder.run.preload"])
    with _starting:
        kept = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with mock.patch.dict(os.environ, kept | _ENVIRONMENT, clear=True):
            forkserver.ensure_running()
    return context


class StoppedError(Exception):
    """The process ended before it replied. The message says why."""


@dataclass(frozen=True)
class Folder:
    """The files that a notebook finds around it."""

    files: Mapping[str, Path] = field(default_factory=dict)
    start_in: str = ""


@dataclass(frozen=True)
class Checkpoint:
    """A call of a self-check. It is the same each time that the notebook is run."""

    cell: int
    statement: int | None
    count: int
    question: str  # empty where every answer is checked


@dataclass
class CellRun:
    source: str
    outputs: list[Any] = field(default_factory=list)
    stops: dict[int, str] = field(default_factory=dict)  # causes, by the statement to leave out
    abandoned: bool = False

    def shown(self) -> Iterator[tuple[str, str]]:
        """Yield what the cell showed, taking on trust nothing that the student's process sent."""
        for item in self.outputs[:_MAX_OUTPUTS] if isinstance(self.outputs, list) else ():
            match item:
                case ["text" | "error" | "html" | "markdown" as kind, str(text)]:
                    yield kind, text[:_MAX_TEXT].encode(errors="replace").decode()
                case ["png", str(picture)] if _PICTURE.fullmatch(picture):
                    yield "png", picture


class Sandbox:
    """One submission's cells, running in a confined process."""

    def __init__(
        self, sources: Sequence[str], spare: list[str], folder: Folder, setting: child.Setting
    ) -> None:
        self.cells = [CellRun(source) for source in sources]
        self.stops: list[str] = []
        self._spare, self._folder, self._setting = spare, folder, setting
        self._spent = 0.0
        self._resources = contextlib.ExitStack()
        self._watch: Watch | None = None
        self._statement: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    @property
    def is_running(self) -> bool:
        return self._watch is not None

    def checkpoints(self) -> Iterator[Checkpoint]:
        """Run the notebook, and wait at each self-check. After a stop, begin at the top again."""
        limits = self._setting.limits
        while self._spent < limits.total_seconds and len(self.stops) < limits.restarts:
            self._begin()
            with contextlib.suppress(StoppedError):
                for number, cell in enumerate(self.cells):
                    if not cell.abandoned:
                        yield from self._run(number, cell)
                yield from self._run(len(self.cells), None)
                return
        self.stops.append("The notebook used up its time, or was stopped too often.")

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Pass on a request of the judge's, at a checkpoint."""
        reply = self._exchange(messages.Ask(request))
        # Her answer may itself call a self-check.
        while isinstance(reply, messages.Paused):
            reply = self._exchange(messages.Resume())
        return reply.reply if isinstance(reply, messages.Evidence) else {}

    def _run(self, number: int, cell: CellRun | None) -> Iterator[Checkpoint]:
        self._statement, count = None, 0
        message: messages.Message = messages.Finish()
        if cell:
            message = messages.RunCell(cell.source, list(cell.stops))
        while isinstance(reply := self._step(message, cell), messages.Paused):
            count += 1
            yield Checkpoint(number, self._statement, count, str(reply.question))
            message = messages.Resume()
        if cell and isinstance(reply, messages.Done):
            cell.outputs = reply.outputs

    def _step(self, message: messages.Message, cell: CellRun | None) -> messages.Message:
        was_running = self.is_running
        try:
            return self._exchange(message)
        except StoppedError as stop:
            # If it stopped while it was being judged, the cell is not to blame.
            if cell and was_running:
                at = -1 if self._statement in (None, *cell.stops) else self._statement
                cell.stops[at or 0], cell.abandoned = str(stop), at == -1
            raise

    def _begin(self) -> None:
        limits, context = self._setting.limits, start_server()
        temporary = tempfile.TemporaryDirectory(prefix="submission-", ignore_cleanup_errors=True)
        folder = Path(self._resources.enter_context(temporary))
        start_in = _fill(folder, self._folder)
        self._connection, theirs = context.Pipe()
        self._resources.callback(self._connection.close)
        arguments = (theirs, folder, start_in, self._spare, self._setting)
        self._process = context.Process(target=child.serve, args=arguments)
        try:
            with theirs:
                self._process.start()
            self._resources.callback(self._process.join)
            greeting = messages.receive(self._connection)
            if isinstance(greeting, messages.Ready) and greeting.failure:
                raise CourseError(f"A process for student code cannot start: {greeting.failure}")
            self._server = psutil.Process(psutil.Process(self._process.pid).ppid())
            self._watch = Watch(
                self._process.pid, folder, limits, limits.total_seconds - self._spent
            )
        except (EOFError, ConnectionError, psutil.Error) as error:
            raise InterruptionError("Its process was ended as it started.") from error

    def _exchange(self, message: messages.Message) -> messages.Message:
        if (watch := self._watch) is None:
            raise StoppedError(self.stops[-1])
        try:
            watch.next_step()
            messages.send(self._connection, message)
            most = self._setting.limits.reply_bytes
            while isinstance(reply := messages.receive(self._connection, most), messages.Started):
                self._statement = int(reply.statement)
                watch.next_step()
        # Student code can put anything on the line, so any failure here may be the notebook's.
        except Exception as error:
            interrupted = watch.was_held_up or (not watch.cause and self._was_killed(error))
            self._end()
            if interrupted:
                raise InterruptionError("Its process was stopped from outside.") from error
            self.stops.append(watch.cause or "Python crashed or was ended.")
            raise StoppedError(self.stops[-1]) from error
        return reply

    def _was_killed(self, error: Exception) -> bool:
        if not isinstance(error, EOFError | OSError):
            return False
        self._process.join(5)
        try:
            return self._process.exitcode in _KILLED or self._server.status() == "zombie"
        except psutil.Error:
            return True

    def _end(self) -> None:
        if self._watch is not None:
            self._watch.stop()
            self._spent += self._watch.spent
            self._watch = None
        self._resources.close()


def _fill(root: Path, folder: Folder) -> Path:
    """Copy in her files, and return where her notebook lay among them."""
    (root / folder.start_in).mkdir(parents=True, exist_ok=True)
    for name, path in folder.files.items():
        # A zip can hold names that no disk can, such as a file and a folder of one name.
        with contextlib.suppress(NotADirectoryError, IsADirectoryError, FileExistsError):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, root / name)
    return root / folder.start_in
