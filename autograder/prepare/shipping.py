"""The files that students get. They travel inside the notebook, which may be all that she has."""

from __future__ import annotations

import base64
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from autograder import cells
from autograder.course import Assignment
from autograder.errors import CourseError
from autograder.files import digest, file_digest
from autograder.prepare.references import stored

if TYPE_CHECKING:
    from nbformat import NotebookNode

FOLDER = "files"
# The first keeps a notebook easy to upload, and the others leave room in the sandbox's folder.
MAX_ZIPPED_MB, MAX_MB, MAX_FILES = 5, 50, 500
UNPACKING = f"""\
# Files: run this cell. It writes the assignment's files to the folder {FOLDER}/.
def {cells.UNPACK}(packed):
    import base64, io, pathlib, zipfile

    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
    for path in map(pathlib.Path, archive.namelist()):
        if not path.exists():
            archive.extract(path.as_posix())
        elif path.read_bytes() != archive.read(path.as_posix()):
            print(f"Your own {{path}} is kept. Delete it to get the assignment's.")"""


def in_folder(folder: Path) -> dict[str, Path]:
    """List what is for students in an assignment's folder, by the names that they will use."""
    found = (path for path in stored.companions(folder) if path.parts[:-1][:1] == (FOLDER,))
    return {path.as_posix(): folder / path for path in found}


def of(assignment: Assignment, source: NotebookNode) -> dict[str, Path]:
    """A folder beside a key is private, whatever its name, unless `add` has said otherwise."""
    return in_folder(assignment.key.parent) if cells.has(source, cells.FILES) else {}


def wording_digest(assignment: Assignment) -> str:
    """Name all that the text of the students' copy is made from."""
    files = {name: file_digest(path) for name, path in in_folder(assignment.key.parent).items()}
    source = file_digest(assignment.source)
    return digest(source, files) if files else source


def unpacking_call(files: Mapping[str, Path]) -> str:
    """Return the line of code that carries the files."""
    megabytes = sum(path.stat().st_size for path in files.values()) / 2**20
    if len(files) > MAX_FILES or megabytes > MAX_MB:
        raise _too_much(files, f"{megabytes:.1f} MB in {len(files)} files")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, path in files.items():
            # A ZipInfo has a fixed date, so the same files give the same notebook.
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
    if (zipped := stream.tell() / 2**20) > MAX_ZIPPED_MB:
        raise _too_much(files, f"{zipped:.1f} MB when zipped")
    return f'{cells.UNPACK}("{base64.b64encode(stream.getvalue()).decode()}")'


def _too_much(files: Mapping[str, Path], amount: str) -> CourseError:
    largest = max(files, key=lambda name: files[name].stat().st_size)
    return CourseError(
        f"{FOLDER}/ holds {amount}, and a notebook can carry {MAX_ZIPPED_MB} MB zipped, "
        f"{MAX_MB} MB unzipped and {MAX_FILES} files. The largest is {largest}."
    )
