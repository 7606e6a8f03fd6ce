"""Write files so that a killed process leaves either the old content or the new."""

import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Put `content` at `path`, in a folder that exists. Only its owner can read the file."""
    # A file left by a killed process has the same suffix, so a cache evicts it in its turn.
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=path.suffix, delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)
