"""Let "Run all" pass the cells that need an answer which is not written yet."""

import ast
import functools
import sys
import traceback
from types import TracebackType
from typing import Any

from bayescourse import own_code

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def skip_cells_that_need_a_stub() -> None:
    """Take effect for the rest of the kernel's life. Outside IPython, do nothing."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        _watch(shell)


@functools.cache
def _watch(shell: Any) -> None:
    watcher = _Watcher(shell)
    shell.events.register("pre_run_cell", watcher.before_cell)
    shell.events.register("post_run_cell", watcher.after_cell)
    shell.set_custom_exc((Exception, *shell.custom_exceptions), lambda _, *a, **k: watcher(*a, **k))


class _Watcher:
    """Shows an error as usual, unless a stub is its cause."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        # Colab has a handler of its own, which explains failed imports.
        self._their_errors, self._their_handler = shell.custom_exceptions, shell.CustomTB
        self._source = ""
        self._excused: BaseException | None = None
        self._unset: set[str] = set()  # what skipped statements would have set

    def before_cell(self, info: Any) -> None:
        self._source = info.raw_cell

    def __call__(
        self, kind: type, error: BaseException, frames: TracebackType, tb_offset: int | None = None
    ) -> None:
        done, left = self._split(error)
        self._unset -= _set_by(done)
        if reason := self._excuse(error, left):
            print(f"Skipped: {reason}.")
            self._excused = error
            self._unset |= _set_by(left)
            return
        self._unset -= _set_by(left)
        if isinstance(error, self._their_errors):
            self._their_handler(kind, error, frames, tb_offset=tb_offset)
        else:
            self._shell.showtraceback((kind, error, frames), running_compiled_code=True)

    def after_cell(self, result: Any) -> None:
        if result is None:
            return
        if result.success and self._unset:
            self._unset -= _set_by(self._statements())
        if result.error_in_exec is self._excused:
            # The kernel now reports success, so the cells that are queued still run.
            result.error_in_exec = self._excused = None

    def _excuse(self, error: BaseException, left: list[ast.stmt]) -> str | None:
        if stub := own_code.stub_behind(error):
            return f"{'this cell' if stub == '<module>' else stub} is not answered yet"
        cause = error if isinstance(error, NameError) else error.__cause__
        # A name that still has an older value fails in some other way than by NameError.
        needed = {cause.name} if isinstance(cause, NameError) else _read_by(left[:1])
        if missing := sorted(self._unset & needed):
            return f"this cell needs {missing[0]}, from a cell that was skipped"
        return None

    def _split(self, error: BaseException) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """The cell's statements that ran, and those from the one that failed onwards."""
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f.lineno or 0 for f in frames if own_code.holds(f.filename)), 0)
        statements = self._statements()
        ran = sum((statement.end_lineno or 0) < line for statement in statements)
        return statements[:ran], statements[ran:]

    def _statements(self) -> list[ast.stmt]:
        try:
            return ast.parse(self._shell.transform_cell(self._source)).body
        except SyntaxError:
            return []


def _set_by(nodes: list[Any]) -> set[str]:
    """The global names that statements bind, or whose items they assign."""
    names = set()
    for node in nodes:
        if isinstance(node, _DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            names |= _read_by([node.value])
        elif not isinstance(node, ast.comprehension):
            names |= _set_by(list(ast.iter_child_nodes(node)))
    return names


def _read_by(nodes: list[Any]) -> set[str]:
    """The names whose earlier values statements read."""
    names = [name for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name)]
    return {name.id for name in names} - {n.id for n in names if isinstance(n.ctx, ast.Store)}
