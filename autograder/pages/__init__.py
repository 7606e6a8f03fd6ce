"""Fill the HTML templates. Whatever a student wrote is escaped, or passes through `markup`."""

import functools
import re
from typing import Any

import jinja2
from markupsafe import Markup

from autograder.pages import markup, overlay

QUOTED = re.compile("`([^`]+)`")


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("autograder.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=lambda value: "" if value is None else f"{round(value, 2) + 0:g}",
        quoting=_quoting,
        markdown=markup.markdown,
        picture=overlay.picture,
    )
    return environment


def _quoting(text: str) -> Markup:
    """Set a line of hers, which the judge puts between backticks, as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(x) if at % 2 else x
        for at, x in enumerate(QUOTED.split(text))
    )


def render(template: str, **values: Any) -> Markup:
    return Markup(_templates().get_template(template).render(**values))
