"""Write files so that a killed process leaves the old content or the new, and damage shows."""

import contextlib
import functools
import hashlib
import importlib.util
import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class DamageError(Exception):
    """Sealed data are not as they were written."""


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def update(path: Path, text: str) -> None:
    """Write a file unless it is that already."""
    content = text.encode(errors="replace")
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)


def digest(*facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """Return a file's SHA-256, or an empty string if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(fields: dict[str, Any]) -> bytes:
    """Write one line of JSON that carries its own checksum."""
    return json.dumps(fields | {"seal": digest(fields)[:16]}, default=str).encode() + b"\n"


def unseal(content: bytes) -> dict[str, Any]:
    try:
        fields = dict(json.loads(content))
    except (ValueError, TypeError) as error:
        raise DamageError from error
    if fields.pop("seal", None) != digest(fields)[:16]:
        raise DamageError
    return fields


@functools.cache
def package_folder(name: str) -> Path:
    """Find a package without importing it."""
    spec = importlib.util.find_spec(name)
    return Path(str(spec and spec.origin)).parent.resolve()
