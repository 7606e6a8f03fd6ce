"""What each question is called in the notebook, what it asks, and what it says to read."""

import re
from dataclasses import dataclass

from autograder.edition import Edition, Given

_HEADING = re.compile(
    r"(?im)^(?P<mark>#+ *|[*_]{0,2})(?P<title>(?:question|q|exercise|problem|task) ?"
    r"(?P<number>\d+(?:\.\d+)*[a-z]?)\b)[*_]{0,2}[.:)]?[*_]{0,2}(?P<rest>.*)"
    r"|^#+ *(?P<numbered>(?P<alone>\d+(?:\.\d+)*[a-z]?)[.:)] .*)"
)
_POINTS = re.compile(r"(?i) *[(\[][^()\[\]]*\b(points?|pts|marks?)\b[^()\[\]]*[)\]]")
_READING = re.compile(r"(?ims)^[*_]*Reading:[*_]* *(.*?)[*_]*[ ]*(?:\n\n|\Z)")


@dataclass(frozen=True)
class Prompt:
    number: str  # empty where the notebook gives none
    title: str
    text: str  # Markdown
    reading: str


def of(edition: Edition) -> dict[str, Prompt]:
    found: dict[str, Prompt] = {}
    above: list[Given] = []
    for cell in edition.cells:
        if cell.role == "given":
            above.append(cell)
        elif cell.role != "answer":
            found[cell.name], above = _prompt(cell.name, above), []
    return found


def _prompt(name: str, above: list[Given]) -> Prompt:
    """It starts at the last numbered heading. Without one it is the last text above the answer."""
    texts = [at for at, cell in enumerate(above) if not cell.is_code]
    headings = [(at, h) for at in texts for h in _HEADING.finditer(above[at].source)]
    # A sentence may happen to start a line with "Question 3".
    headings = [(at, h) for at, h in headings if h[0].startswith("#")] or [
        (at, h) for at, h in headings if above[at].source[: h.start()][-2:] in ("", "\n\n")
    ]
    if not texts:
        return Prompt("", name, "", "")
    at, number, title, text = texts[-1], "", name, above[texts[-1]].source
    for at, heading in headings[-1:]:
        number, text = heading["number"] or heading["alone"], above[at].source[heading.end() :]
        if heading[0].startswith("#"):
            title = _POINTS.sub("", heading[0]).strip("#*_ ")
        else:
            title, text = heading["title"], heading["rest"] + text
    rest = [f"~~~~python\n{c.source}\n~~~~" if c.is_code else c.source for c in above[at + 1 :]]
    text = "\n\n".join([text, *rest]).strip()
    reading = " ".join(" ".join(_READING.findall(text)).split())
    return Prompt(number, title, _READING.sub("", text).strip(), reading)
