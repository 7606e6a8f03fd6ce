"""An assignment's events on disk: two copies of numbered, sealed lines, only ever added to."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import filelock
import msgspec

from autograder.course import Assignment
from autograder.errors import CourseError, Say
from autograder.files import DamageError, seal, unseal, write_atomically
from autograder.record.events import Event

_KINDS = {kind.__name__: kind for kind in Event.__args__}


@dataclass(frozen=True)
class Entry:
    number: int
    at: datetime
    event: Event


class Journal:
    def __init__(self, assignment: Assignment, say: Say) -> None:
        self._assignment, self._say = assignment, say
        self.paths = (assignment.history, assignment.originals / "history.jsonl")
        self._count = self._size = 0

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """An export may run beside the marking, and both add to the journal."""
        with filelock.FileLock(self._assignment.course.root / ".history.lock"):
            yield

    def read_on(self) -> Iterator[Entry]:
        """Yield what has been added since the last call. Hold the lock."""
        if [path.stat().st_size if path.exists() else 0 for path in self.paths] == [self._size] * 2:
            return
        lines = self._mended()
        yield from (_entry(line) for line in lines[self._count :])
        self._count, self._size = len(lines), sum(map(len, lines))

    def append(self, events: Sequence[Event]) -> list[Entry]:
        """Hold the lock, and read on first."""
        now = datetime.now().astimezone().replace(microsecond=0)
        entries = [Entry(self._count + at, now, event) for at, event in enumerate(events, start=1)]
        content = b"".join(map(_line, entries))
        for path in self.paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._count, self._size = self._count + len(entries), self._size + len(content)
        return entries

    def _mended(self) -> list[bytes]:
        """Return every line, from whichever copy has it whole, and make the copies agree."""
        contents = [path.read_bytes() if path.exists() else b"" for path in self.paths]
        found = {content: _whole_lines(content) for content in set(contents)}
        whole = found[contents[0]][0] | found[contents[1]][0]
        lines = [whole.get(number, b"") for number in range(1, max(whole, default=0) + 1)]
        # Both copies end in a damaged line, which was written whole.
        if not all(lines) or all(last > len(lines) for _, last in found.values()):
            first, second = self.paths
            raise CourseError(
                f"{first} is damaged at line {[*lines, b''].index(b'') + 1}, and so is its copy, "
                f"{second}. Restore either from a backup."
            )
        mended = b"".join(lines)
        for path, content in zip(self.paths, contents, strict=True):
            if content == mended:
                continue
            # A process that is killed as it writes leaves the second copy behind, or half a line.
            is_behind = path == self.paths[1] and content and mended.startswith(content)
            if not (is_behind or content.startswith(mended)):
                self._say(
                    f"{self._assignment.shown(path)} was damaged, and is repaired from its copy."
                )
            write_atomically(path, mended)
        return lines


def _whole_lines(content: bytes) -> tuple[dict[int, bytes], int]:
    """Return the undamaged lines by number, and the number that the last line should have."""
    found, number = {}, 0
    for line in filter(bytes.strip, content.split(b"\n")[:-1]):
        try:
            number = unseal(line)["number"]
            found[number] = line.rstrip() + b"\n"
        except DamageError:
            number += 1
    return found, number


def _line(entry: Entry) -> bytes:
    fields = msgspec.json.decode(msgspec.json.encode(entry))
    return seal({"kind": type(entry.event).__name__, **fields})


def _entry(line: bytes) -> Entry:
    fields = msgspec.json.decode(line)
    event = msgspec.convert(fields["event"], _KINDS[fields["kind"]])
    return Entry(fields["number"], datetime.fromisoformat(fields["at"]), event)
