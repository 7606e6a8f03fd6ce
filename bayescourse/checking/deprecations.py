"""Tell a student which of her lines a later NumPy, pandas or JAX will refuse."""

import contextlib
import linecache
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

from bayescourse import own_code

_CATEGORIES = (DeprecationWarning, FutureWarning)


@contextlib.contextmanager
def noted() -> Iterator[list[str]]:
    """Hide all warnings. On leaving, the list has a note for each deprecation in her own code."""
    seen: dict[tuple[str, int, str], None] = {}

    def record(message: Any, category: type, filename: str, lineno: int, *_: Any) -> None:
        if issubclass(category, _CATEGORIES):
            seen[filename, lineno, f"{category.__name__}: {message}"] = None

    notes: list[str] = []
    with warnings.catch_warnings(action="ignore"):
        for category in _CATEGORIES:
            warnings.simplefilter("always", category)
        warnings.showwarning = record  # type: ignore[assignment]
        yield notes
    notes += [_note(*warning) for warning in seen if own_code.holds(warning[0])]


def _note(filename: str, lineno: int, message: str) -> str:
    line = linecache.getline(filename, lineno).strip()
    advice = textwrap.fill(message, 88, initial_indent="  ", subsequent_indent="  ")
    return f"! Your line {lineno} may stop working in a later version: {line}\n{advice}"
