"""Fill the HTML templates. Whatever a student wrote is escaped."""

import functools
import re
from typing import Any

import jinja2
from markupsafe import Markup


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("autograder.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: "" if value is None else f"{round(value, 2):g}"
    environment.filters["quoting"] = _quoting
    return environment


def _quoting(text: str) -> Markup:
    """Set a line of hers, which the judge puts between backticks, as code."""
    parts = re.split("`([^`]+)`", text)
    return Markup().join(
        Markup("<code>{}</code>").format(x) if at % 2 else x for at, x in enumerate(parts)
    )


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)
