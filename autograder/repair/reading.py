"""Read the cells of a hand-in, trusting nothing else in the file."""

import base64
import json
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from autograder.cells import UNPACK
from autograder.errors import UnreadableError
from autograder.pictures import INLINE, TAG, Picture, name_of
from autograder.repair import scripts

MAX_FILE_BYTES = 100 * 2**20
MAX_CELLS = 2000
MAX_SOURCE_CHARACTERS = 2_000_000
# Each value in a notebook's JSON takes about a hundred bytes once it is parsed.
MAX_JSON_VALUES = 5_000_000
_MAX_DISPLAYED = 20_000
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"<": "a web page",
    b"PK\x03\x04": "a zip archive or an office document",
    b"{\\rtf": "a rich-text document",
}
_PICTURE_LINK = re.compile(r"(?<=\]\()<?([^()<>\n]{1,300})>?(?=\))")
# The practice data are of no use in grading, and long.
_PRACTICE = re.compile(
    r"^(# (@title )?Self-checks|from bayescourse.checking import SelfCheck$"
    r"|self_check = SelfCheck\(.*\)$).*",
    re.MULTILINE,
)
# Grading supplies the assignment's files as they now are. A formatter may have wrapped this line.
_PACKED_FILES = re.compile(rf"""^{UNPACK}\(\s*["'][A-Za-z0-9+/=]*["'],?\s*\)""", re.MULTILINE)
_PASSED = re.compile(r"^✓ (\w+)(?: is right|: Correct)", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    is_code: bool
    source: str
    names: tuple[str, ...] = ()  # its nbgrader id and its cell id, where it has them
    is_supplied: bool = False  # by repair
    displayed: str = ""  # the Markdown and pictures in a code cell's saved outputs


@dataclass(frozen=True)
class Saved:
    cells: list[Cell]
    pictures: dict[str, Picture]  # by the name that stands in their place in the text
    passed: set[str]


def normal(source: str) -> str:
    return " ".join(source.split())


def read(path: Path, filename: str, beside: Mapping[str, Path]) -> Saved:
    """Read a notebook, or a script exported from one. Pictures may lie `beside` it."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableError(f"{filename} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    content = path.read_bytes()
    if not (opening := content.lstrip()[:8]):
        raise UnreadableError(f"{filename} is empty.")
    for sign, kind in _OTHER_FORMATS.items():
        if opening.startswith(sign):
            raise UnreadableError(f"{filename} is {kind}, not a notebook.")
    if filename.lower().endswith(".py") and not opening.startswith(b"{"):
        text = _tidy(content.decode("utf-8-sig", "replace"))
        _check_size(filename, text.count("\n\n") // 10, [text])
        raw = [{"cell_type": kind, "source": source} for kind, source in scripts.cells(text)]
    else:
        raw = _notebook(content, filename)
    _check_size(filename, len(raw), [_text(cell, "source") for cell in raw])
    pictures: dict[str, Picture] = {}
    found = [_without_pictures(_cell(cell), cell, beside, pictures) for cell in raw]
    outputs = (output for cell in raw for output in _list(cell, "outputs"))
    passed = {name for output in outputs for name in _PASSED.findall(_text(output, "text"))}
    return Saved([cell for cell in found if cell.source.strip()], pictures, passed)


def _check_size(filename: str, count: int, sources: list[str]) -> None:
    characters = sum(len(_PACKED_FILES.sub("", INLINE.sub("", source))) for source in sources)
    if count > MAX_CELLS or characters > MAX_SOURCE_CHARACTERS:
        raise UnreadableError(
            f"{filename} is past the limit of {MAX_CELLS:,} cells or "
            f"{MAX_SOURCE_CHARACTERS:,} characters of code and text."
        )


def _notebook(content: bytes, filename: str) -> list[Any]:
    if sum(map(content.count, (b",", b"{", b"["))) > MAX_JSON_VALUES:
        raise UnreadableError(
            f"{filename} is past the limit of {MAX_JSON_VALUES:,} values. Clear its outputs."
        )
    # nbformat would refuse metadata that has no bearing on the grade.
    try:
        found = _field(json.loads(content), "cells")
    except (ValueError, RecursionError) as error:
        raise UnreadableError(
            f"{filename} is not a whole notebook. It may have been cut short ({error})."
        ) from error
    if not isinstance(found, list):
        raise UnreadableError(f"{filename} is not a notebook: it has no list of cells.")
    return found


def _cell(cell: Any) -> Cell:
    paths = (("metadata", "nbgrader", "grade_id"), ("id",), ("metadata", "id"))
    names = tuple(name for path in paths if isinstance(name := _field(cell, *path), str))
    source = _PRACTICE.sub("", _PACKED_FILES.sub("", _tidy(_text(cell, "source"))))
    return Cell(_field(cell, "cell_type") == "code", source, names)


def _without_pictures(
    cell: Cell, raw: Any, beside: Mapping[str, Path], pictures: dict[str, Picture]
) -> Cell:
    """Name each picture of a text cell by its content, so that a new picture is a new answer."""

    def keep(kind: str, content: str) -> str:
        name = name_of(content)
        if content.lstrip().startswith("<"):  # A notebook may hold an SVG as plain text.
            content = base64.b64encode(content.encode()).decode()
        pictures[name] = Picture(kind, "".join(content.split()))
        return name

    def linked(link: re.Match[str]) -> str:
        name = unquote(link[1].split(' "')[0]).removeprefix("./")
        attached = _field(raw, "attachments", name.removeprefix("attachment:"))
        if isinstance(attached, dict) and (kind := next(iter(attached), "")):
            return keep(kind, _tidy(_text(attached, kind)))
        # She may link to it by its place on her computer, where case may not matter.
        alike = [path for known, path in beside.items() if _base(known) == _base(name)]
        for path in [beside[name]] if name in beside else alike[:1]:
            if (kind := mimetypes.guess_type(name)[0] or "").startswith("image/"):
                return keep(kind, base64.b64encode(path.read_bytes()).decode())
        return link[0]

    def tagged(tag: re.Match[str]) -> str:
        name = tag[1] if tag[1] in pictures else linked(tag)
        return f"![]({name})" if name in pictures else tag[0]

    def displayed(output: Any) -> str:
        data = _field(output, "data")
        for kind in (kind for kind in ("image/png", "image/jpeg") if _field(data, kind)):
            return f"![]({keep(kind, _tidy(_text(data, kind)))})"
        text = _tidy(_text(data, "text/markdown") or _text(data, "text/latex"))
        return text[:_MAX_DISPLAYED]

    if cell.is_code:
        return replace(
            cell, displayed="\n\n".join(map(displayed, _list(raw, "outputs")[:20])).strip()
        )
    text = INLINE.sub(lambda found: keep(*found.groups()), cell.source)
    return replace(cell, source=_PICTURE_LINK.sub(linked, TAG.sub(tagged, text)))


def _base(name: str) -> str:
    return PureWindowsPath(name).name.lower()


def _field(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _list(value: Any, name: str) -> list[Any]:
    return found if isinstance(found := _field(value, name), list) else []


def _text(value: Any, name: str) -> str:
    found = _field(value, name) or ""
    return "".join(map(str, found)) if isinstance(found, list) else str(found)


def _tidy(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\r\n", "\n")
