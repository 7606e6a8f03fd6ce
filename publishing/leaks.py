"""Search a public tree for anything that students must not see."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat

from autograder.course import SETTINGS_FILE
from autograder.prepare import leaks as answers
from bayescourse import published
from book import BOOK
from publishing import assignments

_PRIVATE_NAMES = {
    *("assignments", "autograder", "publishing", "keys", "references", "solutions", "source"),
    *("submitted", "autograded", "feedback", "reports", "_sources"),
    *("key.py", "samples.toml", "gradebook.db", SETTINGS_FILE),
}
_TELLTALES = {
    "a solution's markers": re.compile(r"(BEGIN|END) (SOLUTION|MARK SCHEME|HIDDEN TESTS)"),
    "an assignment's key": re.compile(r"(from|import) autograder\b"),
    "a course's secret": re.compile(r'secret = "\w+"'),
    "hidden references": re.compile(r'"hidden": ?\[ ?\{|"made_from": ?"'),
}
_PACK = re.compile(r'SelfCheck\("([\w+/=]+)"\)')


def find(tree: Path) -> list[str]:
    """One sentence for each leak."""
    secrets = [
        s for name in assignments.names() for s in answers.secrets(assignments.source(name), name)
    ]
    files = [path for path in sorted(tree.rglob("*")) if path.is_file()]
    return [
        f"{path.relative_to(tree).as_posix()} {fault}"
        for path in files
        if path.relative_to(tree).parts[0] != ".git"
        for fault in _faults(path, tree, secrets)
    ]


def _faults(path: Path, tree: Path, secrets: list[answers.Secret]) -> Iterator[str]:
    if _PRIVATE_NAMES & set(path.relative_to(tree).parts):
        yield "has the name of a private file or folder"
    text = _readable_text(path)
    yield from (f"holds {what}" for what, sign in _TELLTALES.items() if sign.search(text))
    is_chapter = path.suffix in (".html", ".ipynb") and (BOOK / f"{path.stem}.md").is_file()
    sought = [secret for secret in secrets if not (is_chapter and secret.may_be_taught)]
    held = {s.subject for s in sought if s.is_in(text)}
    yield from (f"holds {subject}" for subject in sorted(held))
    for pack in _PACK.findall(text):
        if not _is_practice(pack, path, tree):
            yield "holds self-checks that were not made from the practice data"


def _is_practice(pack: str, path: Path, tree: Path) -> bool:
    return (
        path.stem in assignments.names()
        and path == tree / published.notebook_path(path.stem)
        and pack == assignments.practice_pack(path.stem, print)
    )


def _readable_text(path: Path) -> str:
    """A file's text as a reader would meet it, and as it is stored."""
    text = path.read_bytes().decode(errors="ignore")
    if path.suffix == ".ipynb":
        text += "\n".join(cell.source for cell in nbformat.reads(text, as_version=4).cells)
    elif path.suffix == ".html":
        text += html.unescape(re.sub(r"<[^<>]*>", "", text))
    return answers.on_one_line(text)
