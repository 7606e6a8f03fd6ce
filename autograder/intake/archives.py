"""List the files in a folder or a zip archive, within limits."""

import os
import re
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.errors import UnreadableError

MAX_DEPTH = 3
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "site-packages", "node_modules"}
_ENVIRONMENT_SIGN = "pyvenv.cfg"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # its name in the download, folder by folder
    path: Path
    modified: float

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def shown(self) -> str:
        return "/".join(self.parts)

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")


@dataclass
class Allowance:
    """What may still be unpacked."""

    files: int
    megabytes: float

    def spend(self, members: list[zipfile.ZipInfo], name: str) -> None:
        # zipfile never returns more than a member's stated size, so this can be trusted.
        megabytes = sum(member.file_size for member in members) / 2**20
        if len(members) > self.files:
            raise UnreadableError(f"{name} is past the limit of {self.files:,} files.")
        if megabytes > self.megabytes:
            raise UnreadableError(f"{name} unpacks to over the limit of {self.megabytes:,.0f} MB.")
        self.files -= len(members)
        self.megabytes -= megabytes


def class_allowance() -> Allowance:
    return Allowance(files=50_000, megabytes=4096)


def student_allowance() -> Allowance:
    return Allowance(files=1000, megabytes=200)


def in_folder(folder: Path) -> Iterator[File]:
    """Links are not followed: one from a student's archive could lead to the solutions."""
    for parent, folders, names in folder.walk():
        if _ENVIRONMENT_SIGN in names and parent != folder:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_litter(name))
        for path in (parent / name for name in sorted(names) if not _is_litter(name)):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode):
                yield File(_parts(str(path.relative_to(folder))), path, status.st_mtime)


def empty_folders(folder: Path) -> list[str]:
    inner = (path for path in folder.glob("*/") if not _is_litter(path.name))
    return [path.name for path in inner if not any(in_folder(path))]


def in_zip(archive: File, scratch: Path, allowance: Allowance) -> list[File]:
    """Unpack an archive. Files get names of ours, so none can land outside `scratch`."""
    try:
        with zipfile.ZipFile(archive.path) as opened:
            for member in opened.infolist():
                _check(member, archive.name)
            members = _wanted(opened.infolist())
            allowance.spend(members, archive.name)
            folder = Path(tempfile.mkdtemp(dir=scratch))
            return [_unpack(opened, m, folder / str(number)) for number, m in enumerate(members)]
    except _DAMAGE as error:
        raise UnreadableError(f"{archive.name} cannot be unzipped: {error}.") from error


def unzipped(
    files: list[File], scratch: Path, allowance: Allowance, depth: int = 1
) -> Iterator[File]:
    """Replace each archive among one student's files by what it holds."""
    for file in files:
        if not file.is_zip:
            yield file
        elif depth > MAX_DEPTH:
            raise UnreadableError(f"{file.name} is past the limit of {MAX_DEPTH} nested zips.")
        else:
            inner = in_zip(file, scratch, allowance)
            for found in unzipped(inner, scratch, allowance, depth + 1):
                yield replace(found, parts=file.parts + found.parts)


def _check(member: zipfile.ZipInfo, archive: str) -> None:
    name = member.filename
    if re.match(r"[/\\]|[A-Za-z]:[/\\]", name) or ".." in _parts(name):
        raise UnreadableError(f"{archive} holds a path that leads outside it: {name}")
    if member.flag_bits & 1:
        raise UnreadableError(f"{archive} needs a password.")
    # zipfile inflates the other methods without a bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError(f"{archive} is not compressed in the usual way (Deflate).")


def _wanted(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Leave out litter and virtual environments, which then count towards no limit."""
    signs = (m.filename for m in members if m.filename.endswith(f"/{_ENVIRONMENT_SIGN}"))
    environments = {name.removesuffix(_ENVIRONMENT_SIGN) for name in signs}
    shut = tuple(sorted(environments, key=len)[:100])
    return [m for m in members if _is_wanted(m) and not m.filename.startswith(shut)]


def _is_wanted(member: zipfile.ZipInfo) -> bool:
    parts = _parts(member.filename)
    is_file = not (
        member.filename.endswith(("/", "\\")) or stat.S_ISLNK(member.external_attr >> 16)
    )
    return is_file and bool(parts) and not any(map(_is_litter, parts))


def _unpack(opened: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> File:
    with opened.open(member) as source, path.open("wb") as target:
        while block := source.read(2**20):
            target.write(block)
    try:
        modified = datetime(*member.date_time).timestamp()
    except ValueError:
        modified = 0
    return File(_parts(member.filename), path, modified)


def _parts(name: str) -> tuple[str, ...]:
    text = os.fsencode(name).decode(errors="replace")
    return tuple(part for part in re.split(r"[/\\]", text) if part not in ("", "."))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER
