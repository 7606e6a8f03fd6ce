"""Put a text cell's images into its text, the one form that both Jupyter and Colab show."""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from nbformat import NotebookNode

from autograder.errors import CourseError

_IMAGE = re.compile(
    r"""
    (?s:(?P<ticks>`+|~{3,}).*?(?P=ticks) | <!--.*?-->)  # quoted, so no image
    | !\[(?:[^\[\]]|\[[^\[\]]*\])*\]\(\s*
      (?P<link> <[^<>\n]+> | (?:[^()\n"]|\([^()\n]*\))+?) (?=\s*(?:"[^"\n]*"\s*)?\))
    | <img\s[^<>]*?src=["']?(?P<tag> (?<=["'])[^"'<>]+ | [^"'\s<>]+)
    | ^\ {0,3}\[[^\]\n]+\]:\ *(?P<label> \S+\.(?:png|jpe?g|gif|svg|webp))\b
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_NOT_LOCAL = ("http:", "https:", "data:", "//")


def embed(cells: Iterable[NotebookNode], files: Mapping[str, Path]) -> None:
    """Embed attachments and `files`. An attachment then goes wherever its line of text goes."""
    for cell in cells:
        attachments = cell.pop("attachments", {})
        for found in reversed(_local(cell)):
            name = _name(found)
            if attached := attachments.get(name.removeprefix("attachment:")):
                kind, content = next(iter(attached.items()))
                is_plain_svg = content.lstrip().startswith("<")
                content = _base64(content.encode()) if is_plain_svg else "".join(content.split())
            elif name in files and (kind := mimetypes.guess_type(name)[0] or "")[:6] == "image/":
                content = _base64(files[name].read_bytes())
            else:
                continue
            start, end = found.span(str(found.lastgroup))
            cell.source = f"{cell.source[:start]}data:{kind};base64,{content}{cell.source[end:]}"


def linked(cells: Iterable[NotebookNode]) -> list[str]:
    """Name the local images that are not embedded."""
    return list(dict.fromkeys(_name(found) for cell in cells for found in _local(cell)))


def refuse_missing(cells: Iterable[NotebookNode]) -> None:
    if missing := linked(cells):
        raise CourseError(
            f"The notebook shows {', '.join(missing)}, and the assignment's folder files/ has no "
            "such image. Put it there, link to it as files/NAME, and run `autograder add`."
        )


def _local(cell: NotebookNode) -> list[re.Match[str]]:
    found = _IMAGE.finditer(cell.source) if cell.cell_type == "markdown" else ()
    images = (one for one in found if one.lastgroup in ("link", "tag", "label"))
    return [one for one in images if not _address(one).lower().startswith(_NOT_LOCAL)]


def _address(found: re.Match[str]) -> str:
    return found[str(found.lastgroup)].strip("<>")


def _name(found: re.Match[str]) -> str:
    return posixpath.normpath(unquote(_address(found)))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
