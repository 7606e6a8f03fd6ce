"""Run cells in the confined process, and let the judge in wherever she ran a self-check."""

import ast
import asyncio
import contextlib
import importlib
import inspect
import linecache
from collections.abc import Container, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any

import matplotlib.pyplot as plt
from IPython.core.interactiveshell import ExecutionInfo

import bayescourse.checking
from autograder.run import messages
from autograder.run.outputs import Outputs
from autograder.run.shell import shell
from autograder.run.spare import Spare, only_adding
from bayescourse import own_code
from bayescourse.checking import evidence


class Notebook:
    """It also stands in for the student's ``self_check``."""

    def __init__(self, connection: Connection, spare: Sequence[str]) -> None:
        self._connection, self._namespace = connection, shell().user_ns
        codes = [compile(shell().transform_cell(source), "<given>", "exec") for source in spare]
        self._spare = Spare(codes, self._namespace)
        self._cells = 0
        self._all_checked = False
        self._namespace["self_check"] = self
        bayescourse.checking.SelfCheck = lambda packed: self  # type: ignore[misc, assignment, return-value]

    def __call__(self, name: str) -> None:
        """Answer the judge in the very state that her own self-check saw."""
        messages.send(self._connection, messages.Paused(str(name)))
        while isinstance(message := messages.receive(self._connection), messages.Ask):
            with _unseen():
                answer = self._namespace.get(message.request["name"])
                reply = evidence.collect(answer, message.request)
            messages.send(self._connection, messages.Evidence(reply))

    def hand_in(self) -> None:
        self("")
        self._all_checked = True

    def finish(self) -> None:
        if not self._all_checked:
            self.hand_in()

    def run(self, source: str, skip: Container[int]) -> list[list[str]]:
        """Run a cell. A statement that fails, such as mounting a drive, stops only itself."""
        outputs = Outputs()
        importlib.invalidate_caches()  # She may have written a module a moment ago.
        with _showing(outputs), contextlib.ExitStack() as past_a_stub:
            # %autoreload works through these two events.
            shell().events.trigger("pre_run_cell", ExecutionInfo(source, False, False, True, None))
            filename, statements = self._parse(source, outputs)
            for number, statement in enumerate(statements):
                if number in skip:
                    continue
                messages.send(self._connection, messages.Started(number))
                self._all_checked = False
                shown = statement is statements[-1] and not source.rstrip().endswith(";")
                try:
                    self._execute(statement, filename, shown, outputs)
                except BaseException as error:
                    outputs.add_error(error, statement.lineno)
                    # Her own run never got further, so the rest must override nothing.
                    if own_code.stub_behind(error):
                        past_a_stub.enter_context(only_adding(self._namespace))
                self._namespace["self_check"] = self
            if len(statements) not in skip:
                messages.send(self._connection, messages.Started(len(statements)))
                shell().events.trigger("post_execute")
                outputs.add_figures()
        plt.close("all")
        return outputs.items

    def _parse(self, source: str, outputs: Outputs) -> tuple[str, list[ast.stmt]]:
        self._cells += 1
        filename = f"<cell {self._cells}>"
        try:
            code = shell().transform_cell(source)
            linecache.cache[filename] = (len(code), None, code.splitlines(True), filename)
            return filename, ast.parse(code, filename).body
        except Exception as error:
            outputs.add_error(error, getattr(error, "lineno", 1))
            return filename, []

    def _execute(self, statement: ast.stmt, filename: str, shown: bool, outputs: Outputs) -> None:
        is_value = isinstance(statement, ast.Expr)
        tree = ast.Expression(statement.value) if is_value else ast.Module([statement], [])  # type: ignore[attr-defined]
        mode = "eval" if is_value else "exec"
        # IPython's compiler remembers `from __future__` imports from one statement to the next.
        with shell().compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = shell().compile(tree, filename, mode)
        with _unseen():
            self._spare.supply(code)
        value = eval(code, self._namespace)
        if code.co_flags & inspect.CO_COROUTINE:
            value = asyncio.run(value)
        if shown and value is not None:
            self._namespace["_"] = value
            outputs.add_value(value)


@contextlib.contextmanager
def _showing(outputs: Outputs, figures: bool = True) -> Iterator[None]:
    show = plt.show
    plt.show = lambda *_, **__: outputs.add_figures() if figures else None
    formatter: Any = shell().display_formatter

    def display(value: Any, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        outputs.add_value(value)
        return {}, {}  # So IPython has nothing more to publish.

    formatted, formatter.format = formatter.format, display
    try:
        with contextlib.redirect_stdout(outputs), contextlib.redirect_stderr(outputs):  # type: ignore[type-var]
            yield
    finally:
        plt.show, formatter.format = show, formatted


@contextlib.contextmanager
def _unseen() -> Iterator[None]:
    hers = set(plt.get_fignums())
    with _showing(Outputs(), figures=False):
        yield
    for number in set(plt.get_fignums()) - hers:
        plt.close(number)
