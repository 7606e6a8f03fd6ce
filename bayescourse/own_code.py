"""Tell a student's own code from that of the libraries which it calls."""

import functools
import sysconfig
import traceback
from pathlib import Path

_LIBRARIES = (Path(__file__).parent, Path(sysconfig.get_path("stdlib")))
_INSTALLED = {"site-packages", "dist-packages"}


@functools.cache
def holds(filename: str) -> bool:
    """Whether a frame's file is a cell or a module of the student's."""
    path = Path(filename)
    if filename.startswith("<frozen") or path.suffix == ".pyx":
        return False
    return _INSTALLED.isdisjoint(path.parts) and not any(map(path.is_relative_to, _LIBRARIES))


def line_behind(error: BaseException | None) -> str:
    """Return her innermost line on the way to an error, if it can be read."""
    while error is not None:
        if hers := [f for f in traceback.extract_tb(error.__traceback__) if holds(f.filename)]:
            line = hers[-1].line or ""
            return line_behind(error.__cause__) or " ".join(line.split())
        error = error.__cause__
    return ""


def stub_behind(error: BaseException | None) -> str | None:
    """Name the unanswered function that caused an error, if one did."""
    while error is not None:
        frames = traceback.extract_tb(error.__traceback__)
        if isinstance(error, NotImplementedError) and frames and holds(frames[-1].filename):
            return frames[-1].name
        error = error.__cause__
    return None
