"""Pack the feedback pages so that an LMS gives each one to its student, in a form that opens."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.course import Assignment
from autograder.files import replacing
from autograder.record.standings import Standing


def pack(assignment: Assignment, returned: Sequence[Standing]) -> tuple[Path, list[str]]:
    """Return the zip, and the students whose page the LMS cannot take from it."""
    names = {one.student: _name(assignment, one) for one in returned}
    uses, by_hand = Counter(name.casefold() for name in names.values()), []
    path = assignment.exports / f"{assignment.name}-feedback.zip"
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for one in returned:
            name, page = names[one.student], assignment.feedback(one.student).read_text("utf-8")
            if not name or uses[name.casefold()] > 1:
                by_hand += [one.student] * bool(one.counted and one.counted.sent.return_prefix)
                name = f"{one.student}/feedback-{assignment.name}.html"
            archive.writestr(name, _FORMS[PurePosixPath(name).suffix](page))
    return path, by_hand


def _name(assignment: Assignment, one: Standing) -> str:
    """Start with the LMS's own prefix for the student, and never use her words."""
    if one.counted is None or not (sent := one.counted.sent).return_prefix:
        return ""
    ending = ".html"
    # Canvas returns a file under the name of the one that she uploaded.
    if sent.sender.system == "Canvas":
        ending = PurePosixPath(sent.filename.partition("/")[0]).suffix.lower()
    return f"{sent.return_prefix}feedback-{assignment.name}{ending}" if ending in _FORMS else ""


def _body(page: str) -> Any:
    """Notebook viewers remove drawings and MathML, so leave out the one and go back to TeX."""
    from bs4 import BeautifulSoup

    body = BeautifulSoup(page.partition("<main>")[2].rpartition("</main>")[0], "html.parser")
    for figure in body.select("figure"):
        figure.decompose()
    for points in body.select("header > span"):
        points.insert(0, "Points: ")
    for formula in body.select("math"):
        signs = "$$" if formula.has_attr("display") else "$"
        source = " ".join("".join(part.get_text() for part in formula.select("annotation")).split())
        source = source.replace("<", r"\lt ").replace(">", r"\gt ")
        formula.string = f"{signs}{source}{signs}"
    return body


def _as_notebook(page: str) -> str:
    """One line of HTML, so that her text is not read as Markdown or as maths a second time."""
    body = _body(page)
    for text in body.find_all(string=True):
        if text.find_parent("pre") is None:
            text.replace_with(text.replace("\n", " "))
    parts = re.split(r"<math[^>]*>(.*?)</math>", str(body).strip().replace("\r", ""))
    line = "".join(
        part.replace("&amp;", "&") if at % 2 else re.sub(r"[$\\`]", r"<span>\g<0></span>", part)
        for at, part in enumerate(parts)
    )
    source = f"<div>{line}</div>".replace("\n", "<br>")
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def _as_script(page: str) -> str:
    body = _body(page)
    for cell in body.select("td, th"):
        cell.append("  ")
    return "".join(f"# {line.rstrip()}\n" for line in body.get_text().splitlines() if line.strip())


def _as_zip(page: str) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("feedback.html", page)
    return stream.getvalue()


_FORMS: dict[str, Callable[[str], str | bytes]] = {
    ".html": str,
    ".ipynb": _as_notebook,
    ".py": _as_script,
    ".txt": _as_script,
    ".zip": _as_zip,
}
