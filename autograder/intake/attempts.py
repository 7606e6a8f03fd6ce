"""Choose which of the files in one attempt to grade, and which lie beside it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.errors import UnreadableError
from autograder.files import file_digest
from autograder.intake import archives
from autograder.intake.formats import Upload

_COPY_NUMBER = re.compile(r"(?: ?\((\d+)\)|-(\d+))$")
# Files that were unzipped or saved together differ by seconds, in no meaningful order.
CLEARLY_LATER_SECONDS = 60
_ENOUGH_BYTES = 2**24
_STUB = re.compile(rb"YOUR CODE HERE[\s\",\\nr]{1,40}raise NotImplementedError")
_DRAFT = re.compile(r"(?<![a-z])(draft|old|backup|scratch|template|blank)(?![a-z])", re.I)


@dataclass(frozen=True)
class Choice:
    upload: Upload
    note: str = ""
    beside: dict[str, Path] = field(default_factory=dict)  # by their names in her folder
    start_in: str = ""  # where her notebook lies in that folder


def choose(uploads: Sequence[Upload], questions: Sequence[str], scratch: Path) -> Choice:
    files, refusals = _opened(uploads, scratch)
    runnable = [upload for upload in files if _suffix(upload) in (".ipynb", ".py")]
    tried = _attempts_only(runnable, questions) if len(runnable) > 1 else runnable
    if not (candidates := [u for u in tried if _suffix(u) == ".ipynb"] or tried):
        if refusals or not files:
            raise UnreadableError(refusals[0] if refusals else "The zip holds no files.")
        # It will be listed with what it is. Blackboard's own note is the last resort.
        return Choice(max(files, key=lambda upload: (upload.name != ".txt", upload.order)))
    chosen = _latest(_best(candidates, lambda upload: not _DRAFT.search(upload.name)))
    notes = list(refusals)
    rivals = [u for u in runnable if u in candidates or _suffix(u) == ".ipynb"]
    if others := [upload.name for upload in rivals if upload is not chosen]:
        notes.append(
            f"Of {len(rivals)} files {chosen.name} counts. "
            f"Not graded: {', '.join(others[:5])}{', and more' if others[5:] else ''}."
        )
    start_in = str(PurePosixPath(_unzipped_name(chosen)).parent)
    return Choice(chosen, " ".join(notes), _beside(chosen, files), start_in)


def _beside(chosen: Upload, files: Sequence[Upload]) -> dict[str, Path]:
    """Take modules first, and then data, for as long as they fit."""
    found: dict[str, Path] = {}
    allowance = archives.student_allowance()
    for upload in sorted(files, key=lambda upload: (_suffix(upload) != ".py", upload.order)):
        name, megabytes = _unzipped_name(upload), upload.file.path.stat().st_size / 2**20
        is_wanted = upload is not chosen and name != ".txt"  # Blackboard's own note
        if is_wanted and len(found) < allowance.files and megabytes <= allowance.megabytes:
            found[name] = upload.file.path
            allowance.megabytes -= megabytes
    # Canvas and browsers number a file whose name was used before: helper-1.py was helper.py.
    for name in [name for name in found if name.endswith(".py")]:
        found.setdefault(_COPY_NUMBER.sub("", name.removesuffix(".py")) + ".py", found[name])
    return found


def _unzipped_name(upload: Upload) -> str:
    parts = upload.name.split("/")
    return "/".join(p for p in parts if p not in ("", ".", "..") and not p.lower().endswith(".zip"))


def _opened(uploads: Sequence[Upload], scratch: Path) -> tuple[list[Upload], list[str]]:
    files, refusals, allowance = [], [], archives.student_allowance()
    for upload in uploads:
        try:
            found = list(archives.unzipped([upload.file], scratch, allowance))
        except UnreadableError as error:
            refusals.append(str(error))
            continue
        for file in found:
            name = "/".join([upload.name, *file.parts[len(upload.file.parts) :]])
            files.append(replace(upload, file=file, name=name))
    return files, refusals


def _attempts_only(uploads: list[Upload], questions: Sequence[str]) -> list[Upload]:
    """Leave out blanks, scratch work and other tasks, but not a damaged copy of an attempt."""
    counts = [_count(upload.file.path, questions) for upload in uploads]
    begun = [
        (u, named)
        for u, (named, stubs) in zip(uploads, counts, strict=True)
        if not 0 < named <= stubs
    ]
    most = max((named for _, named in begun), default=0)
    wanted = {_stem(upload) for upload, named in begun if 2 * named > most}
    return [upload for upload, _ in begun if _stem(upload) in wanted] or uploads


def _count(path: Path, questions: Sequence[str]) -> tuple[int, int]:
    """Return how many of the questions a file names, and how many stubs it still has."""
    with path.open("rb") as file:
        content = file.read(_ENOUGH_BYTES)
    if len(content) == _ENOUGH_BYTES:
        return len(questions), 0
    return sum(name.encode() in content for name in questions), len(_STUB.findall(content))


def _latest(uploads: list[Upload]) -> Upload:
    newest = max(upload.file.modified for upload in uploads)
    # The times of an LMS's own files are those of the download.
    is_telling = not any(upload.order and "/" not in upload.name for upload in uploads)
    recent = [
        u for u in uploads if newest - u.file.modified < CLEARLY_LATER_SECONDS or not is_telling
    ]
    if len({_stem(upload) for upload in recent}) == 1:
        recent = _best(recent, lambda upload: (upload.order, _copy_number(upload)))
    if len(recent) > 1 and len({file_digest(upload.file.path) for upload in recent}) > 1:
        raise UnreadableError(
            f"Nothing shows which of {', '.join(upload.name for upload in recent[:5])} is the "
            "latest. Grade one of them with --student."
        )
    return recent[0]


def _best(uploads: list[Upload], rank: Callable[[Upload], Any]) -> list[Upload]:
    top = max(map(rank, uploads))
    return [upload for upload in uploads if rank(upload) == top]


def _suffix(upload: Upload) -> str:
    name = upload.file.name.lower()
    # Some browsers and mail programs add a second ending.
    return ".ipynb" if re.search(r"\.ipynb\.(txt|json)$", name) else Path(name).suffix


def _stem(upload: Upload) -> str:
    return _COPY_NUMBER.sub("", Path(upload.name).stem).casefold()


def _copy_number(upload: Upload) -> int:
    found = _COPY_NUMBER.search(Path(upload.name).stem)
    return int(found[1] or found[2]) if found else 0
