"""Read who sent a file, and when, from the name that an LMS gave it."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from autograder.intake.archives import File
from autograder.roster.identity import Identity
from autograder.roster.times import read_time

# Each pattern takes the first fit from the left, as a student chooses only the end of the name.
_PATTERNS = {
    "Moodle": r"(?P<prefix>(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_)"
    r"(?:file|onlinetext)_?/?",
    "Blackboard": r"(?P<name>[^/]+?)_[^\d_/]+_(?P<time>\d{4}(?:-\d\d){5})(?:_|(?=\.txt$))",
    "Brightspace": r"(?P<prefix>(?P<number>\d+)-\d+ - (?:(?P<id>[^ /]*\d[^ /]*)(?: - | ))?"
    r"(?P<name>[^/]+?) - "
    r"(?P<time>[^/]*?\d{4}[^/]*?))(?:/| - )",
    "Canvas": r"(?P<prefix>(?:(?P<name>[^/ A-Z]*?)_)??(?P<late>LATE_)?"
    r"(?P<number>[1-9]\d*|anon_[^\W_]+)_(?:(?P<order>[1-9]\d*)_|(?=(?:text|link)\.html$)))",
}


@dataclass(frozen=True)
class Upload:
    """A file, with what its name in the download says."""

    sender: Identity
    file: File
    name: str  # as the student gave it
    time: datetime | None = None
    order: int = 0  # rises with each upload
    late: bool = False
    return_prefix: str = ""  # how the LMS recognises a feedback file for this sender


def recognise(files: Sequence[File]) -> str:
    """Name the LMS that most of the files come from, or return an empty string."""
    entries = {file.parts[0]: file for file in files if not _is_index(file)}.values()
    counts = {
        system: sum(bool(re.match(pattern, file.shown)) for file in entries)
        for system, pattern in _PATTERNS.items()
    }
    counts["Canvas"] -= _not_from_canvas(entries)
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0 and 2 * counts[best] >= len(entries) else ""


def _not_from_canvas(files: Iterable[File]) -> int:
    """Count names that only look like Canvas's, where an id has one name and one of each file."""
    found = [m for file in files if (m := re.match(_PATTERNS["Canvas"], file.shown))]
    copies = Counter((m["number"], m.string[m.end() :]) for m in found)
    names = Counter(number for number, _ in {(m["number"], m["name"]) for m in found})
    odd = sum(names[m["number"]] > 1 or copies[m["number"], m.string[m.end() :]] > 1 for m in found)
    return odd if 2 * odd > len(found) else 0


def uploads(files: Sequence[File], system: str, usernames: Container[str]) -> list[Upload]:
    found = [_upload(file, system) for file in files if not (system and _is_index(file))]
    return _with_usernames(found, usernames) if system == "Blackboard" else found


def _is_index(file: File) -> bool:
    return file.shown == "index.html"


def _upload(file: File, system: str) -> Upload:
    found = re.match(_PATTERNS[system], file.shown) if system else None
    if found is None:
        label = file.parts[0] if len(file.parts) > 1 else file.name.rsplit(".", 1)[0]
        return Upload(Identity(label), file, "/".join(file.parts[1:]) or file.name)
    fields = {"number": "", "order": "", "late": "", "prefix": "", "time": ""} | found.groupdict("")
    name, number = fields["name"], fields["number"]
    ids = {system: number} | ({"number": fields["id"]} if fields.get("id") else {})
    sender = Identity("_".join(filter(None, [name, number])), name, ids, system)
    ending = {"Moodle": "file_", "Brightspace": "/", "Canvas": "" if fields["order"] else None}
    prefix = "" if (end := ending.get(system)) is None else fields["prefix"] + end
    time, order = _time(fields["time"], system), int(fields["order"] or 0)
    return Upload(
        sender, file, file.shown[found.end() :], time, order, bool(fields["late"]), prefix
    )


def _time(text: str, system: str) -> datetime | None:
    if system != "Blackboard":
        # A file's name cannot hold a colon.
        return read_time(re.sub(r"(\d{4},? \d\d?)[_ ]?(\d\d)\b", r"\1:\2", text))
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _with_usernames(found: list[Upload], usernames: Container[str]) -> list[Upload]:
    """Split Blackboard's TITLE_USERNAME, both of which may hold underscores."""
    stems = {upload.sender.label for upload in found if upload.sender.system}
    title = os.path.commonprefix(list(stems))  # noqa: RUF071
    notes = {u.sender.label: _note(u.file) for u in found if u.sender.system and u.name == ".txt"}
    senders = {}
    for stem in stems:
        endings = [stem[cut.end() :] for cut in re.finditer("_", title)] or [stem]
        name, noted = notes.get(stem, ("", ""))
        known = [noted] if noted in endings else [e for e in endings if e.casefold() in usernames]
        username = stem if len(known) > 1 else (known or endings)[-1]
        senders[stem] = Identity(username, name, {"username": username}, "Blackboard")
    return [
        replace(upload, sender=senders[upload.sender.label]) if upload.sender.system else upload
        for upload in found
    ]


def _note(file: File) -> tuple[str, str]:
    with file.path.open(encoding="utf-8-sig", errors="replace") as note:
        found = re.match(r"[^:：]{1,30}[:：] ?(.*) \((.+)\)", note.readline(500))
    return (found[1], found[2]) if found else ("", "")
