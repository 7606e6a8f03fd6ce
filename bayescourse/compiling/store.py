"""A folder of compiled programs that is bounded in size and safe to lose or share."""

import contextlib
import hashlib
import os
from pathlib import Path

from bayescourse.files import write_atomically

MAX_BYTES = 256 * 2**20
_SUFFIX = ".program"
_SEAL_BYTES = hashlib.sha256().digest_size


def folder() -> Path:
    """Return ``$BAYESCOURSE_CACHE``, or else ``bayescourse`` in the user's cache folder."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return Path(os.environ.get("BAYESCOURSE_CACHE") or user_cache / "bayescourse")


def read(name: str) -> bytes | None:
    """Return what was written under `name`, or None if it is absent or damaged."""
    path = folder() / (name + _SUFFIX)
    try:
        sealed = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    seal, content = sealed[:_SEAL_BYTES], sealed[_SEAL_BYTES:]
    return content if seal == _seal(name, content) else None


def write(name: str, content: bytes) -> None:
    """Keep `content` if the folder can be written, and drop the least recently used entries."""
    with contextlib.suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(folder() / (name + _SUFFIX), _seal(name, content) + content)
        _evict()


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def _evict() -> None:
    entries = [(path.stat(), path) for path in folder().glob("*" + _SUFFIX)]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
