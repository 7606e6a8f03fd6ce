"""Notice when an answer calls a library that its question rules out."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

from bayescourse.checking.findings import Finding
from bayescourse.checking.rubric import AnswerError


@contextlib.contextmanager
def without(modules: Sequence[str]) -> Iterator[None]:
    used: set[str] = set()

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            name = f"{frame.f_globals.get('__name__')}."
            used.update(module for module in modules if name.startswith(f"{module}."))

    before = sys.getprofile()
    sys.setprofile(note if modules else before)
    try:
        yield
    finally:
        sys.setprofile(before)
    if used:
        text = f"This calls {min(used)}, and the question asks you to do without it."
        raise AnswerError(Finding.RULED_OUT, text)
