"""Supply a name from the assignment's own code, where a student has deleted it and needs it."""

import builtins
import contextlib
import dis
import types
from collections.abc import Iterator, Sequence
from typing import Any

Namespace = dict[str, Any]


class Spare:
    def __init__(self, codes: Sequence[types.CodeType], namespace: Namespace) -> None:
        self._cells = [(code, stored(code)) for code in codes]
        self._namespace = namespace

    def supply(self, code: types.CodeType) -> None:
        """Run the spare cells that set what `code` reads and nothing has set."""
        if self._cells:
            self._supply(code, len(self._cells))

    def _supply(self, code: types.CodeType, before: int) -> None:
        wanted = _names(code, "LOAD_NAME", "LOAD_GLOBAL") - stored(code) - vars(builtins).keys()
        for at, (spare, names) in enumerate(self._cells[:before]):
            if names & (wanted - self._namespace.keys()):
                self._supply(spare, at)
                with only_adding(self._namespace), contextlib.suppress(Exception):
                    exec(spare, self._namespace)


@contextlib.contextmanager
def only_adding(namespace: Namespace) -> Iterator[None]:
    """Undo any change to a name that was set already."""
    before = dict(namespace)
    try:
        yield
    finally:
        namespace.update(before)


def stored(code: types.CodeType) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}


def _names(code: types.CodeType, *operations: str) -> set[str]:
    inner = (const for const in code.co_consts if isinstance(const, types.CodeType))
    own = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    return own.union(*(_names(const, *operations) for const in inner))
