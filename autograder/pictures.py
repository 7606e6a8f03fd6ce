"""Pictures inside Markdown, and the short names that stand for them when texts are compared."""

import hashlib
import re
from dataclasses import dataclass

NAME = "picture-[0-9a-f]{12}"
INLINE = re.compile(r"data:(image/[\w.+-]+);base64,([A-Za-z0-9+/=]+)")
TAG = re.compile(r"""<img\s[^<>]{0,500}?src=["']?((?<=["'])[^"'<>]+|[^"'\s<>]+)[^<>]{0,500}>""")


@dataclass(frozen=True)
class Picture:
    kind: str  # such as image/png
    base64: str


def inside(markdown: str) -> dict[str, Picture]:
    return {name_of(content): Picture(kind, content) for kind, content in INLINE.findall(markdown)}


def name_of(content: str) -> str:
    return f"picture-{hashlib.sha256(content.encode()).hexdigest()[:12]}"


def named(markdown: str) -> str:
    """Put its name in the place of each inline picture, as is done when a hand-in is read."""
    text = INLINE.sub(lambda found: name_of(found[2]), markdown)
    return TAG.sub(lambda tag: f"![]({tag[1]})" if re.fullmatch(NAME, tag[1]) else tag[0], text)
