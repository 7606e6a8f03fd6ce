"""Capture what a cell shows, as text, tables and PNG pictures, up to a limit."""

import base64
import contextlib
import io
import re
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

MAX_CHARACTERS = 20_000
MAX_FIGURES = 6
_FIGURE_DPI = 80
_RICH = {"_repr_markdown_": "markdown", "_repr_latex_": "markdown", "_repr_html_": "html"}


class Outputs(io.TextIOBase):
    """A text stream that gathers one cell's outputs, each as ``[kind, content]``."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.items: list[list[str]] = []
        self._room = MAX_CHARACTERS

    def write(self, text: str) -> int:
        if self._room > 0:
            kept = text[: self._room].encode(errors="replace").decode()
            self._room -= len(kept)
            if not self.items or self.items[-1][0] != "text":
                self.items.append(["text", ""])
            self.items[-1][1] += kept if self._room else f"{kept}\n[The output is cut here.]\n"
        return len(text)

    def add_value(self, value: Any) -> None:
        """Take a value's rich form where its plain one hides columns, or is only its type."""
        plain = repr(value)
        is_rich = isinstance(value, pd.DataFrame) or re.fullmatch(r"<[\w.]+ object.*>", plain)
        for method, kind in _RICH.items() if is_rich and not isinstance(value, type) else ():
            with contextlib.suppress(Exception):
                rich = getattr(value, method)()
                # Without what differs from run to run, and what only takes room.
                rich = re.sub(r'(?s)<style.*?</style>| (id|class)="[^"]*"', "", rich)
                if len(rich) < self._room:
                    self._room -= len(rich)
                    self.items.append([kind, rich])
                    return
        self.write(f"{plain}\n")

    def add_error(self, error: BaseException, line: int | None) -> None:
        self.items.append(["error", f"Line {line}: {type(error).__name__}: {str(error)[:1000]}"])

    def add_figures(self) -> None:
        for number in plt.get_fignums():
            if sum(kind == "png" for kind, _ in self.items) < MAX_FIGURES:
                with contextlib.suppress(Exception):
                    picture = io.BytesIO()
                    plt.figure(number).savefig(picture, format="png", dpi=_FIGURE_DPI)
                    self.items.append(["png", base64.b64encode(picture.getvalue()).decode()])
        plt.close("all")
