"""The marking page, as one file of HTML that fetches no script, style or font."""

import base64
import hashlib
import importlib.resources
from typing import Any

import jinja2
from markupsafe import Markup

from autograder import pages

_SCRIPTS = ("outbox", "link", "model", "numbers", "dialogs", "view", "actions")


def _read(name: str) -> str:
    return importlib.resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def render(setup: dict[str, Any]) -> str:
    """`setup` has a ``packet`` if the page is to work with no server."""
    script = "\n".join(['"use strict";', *(_read(f"{name}.js") for name in _SCRIPTS)])
    checksum = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{checksum}'; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return jinja2.Template(_read("page.html"), autoescape=True).render(
        setup=setup,
        policy=policy + "; connect-src 'self'" * ("packet" not in setup),
        style=pages.render("content.css") + Markup(_read("page.css")),
        script=Markup(script),
    )
