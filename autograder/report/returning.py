"""Pack the feedback pages so that an LMS gives each one to its student, in a form that opens."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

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


def _body(page: str) -> str:
    """Notebook viewers remove drawings, so leave those out."""
    return re.sub(
        r"(?s)<figure>.*?</figure>", "", page.partition("<main>")[2].partition("</main>")[0]
    )


def _as_notebook(page: str) -> str:
    """One line of HTML, so that none of her text is read as Markdown or as maths."""
    line = re.sub(r">\s*\n\s*<", "><", _body(page).strip()).replace("\n", "<br>").replace("\r", "")
    line = re.sub(
        r"[$\\]", r"<span>\g<0></span>", line.replace("</h3><span>", "</h3><span>Points: ")
    )
    cell = {
        "cell_type": "markdown",
        "id": "feedback",
        "metadata": {},
        "source": f"<div>{line}</div>",
    }
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def _as_script(page: str) -> str:
    from bs4 import BeautifulSoup

    text = BeautifulSoup(_body(page).replace("</h3>", ": "), "html.parser").get_text()
    return "".join(f"# {line.strip()}\n" for line in text.splitlines() if line.strip())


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
