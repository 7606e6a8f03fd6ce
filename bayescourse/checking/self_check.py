"""Let a student test answers on practice data, with the judge that will grade them."""

import base64
import inspect
import json
import lzma
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from bayescourse.checking import deprecations, evidence, plain, unfinished
from bayescourse.checking.findings import Finding
from bayescourse.checking.judge import judge
from bayescourse.checking.rubric import Rubric, Verdict

WRITTEN_PLACEHOLDER = "YOUR ANSWER HERE"
_LONGEST_SHOWN = 70


def pack(rubrics: Sequence[Rubric]) -> str:
    """Write practice rubrics as the text that `SelfCheck` reads."""
    return base64.b64encode(lzma.compress(plain.dumps(list(map(asdict, rubrics))))).decode()


def unpack(packed: str) -> list[Rubric]:
    return list(map(Rubric.from_plain, plain.loads(lzma.decompress(base64.b64decode(packed)))))


class SelfCheck:
    """The self-checks of one assignment. Call it with the name of an answer."""

    def __init__(self, packed: str) -> None:
        self._rubrics = {rubric.name: rubric for rubric in unpack(packed)}
        unfinished.skip_cells_that_need_a_stub()

    def __call__(self, name: str) -> None:
        """Try one answer on practice data, and print the verdict with a hint."""
        if name not in self._rubrics:
            raise ValueError(f"No question is called {name!r}. There are {list(self._rubrics)}.")
        rubric = self._rubrics[name]
        with deprecations.noted() as notes:
            verdict = _judged(rubric, inspect.stack(0)[1].frame.f_globals)
        print(_report(rubric, verdict), *notes, sep="\n")

    def hand_in(self) -> None:
        """Check every answer, and say what is left to do."""
        namespace = inspect.stack(0)[1].frame.f_globals
        with deprecations.noted() as notes:
            verdicts = {name: _judged(rubric, namespace) for name, rubric in self._rubrics.items()}
        for name, verdict in verdicts.items():
            print(f"{'✓' if verdict.credit == 1 else '✗'} {name}: {verdict.finding}")
        faults = {v.explanation for v in verdicts.values() if v.finding == Finding.LIBRARY_FAULT}
        for note in [*notes, *(textwrap.fill(fault, 88) for fault in sorted(faults))]:
            print(note)
        right = sum(verdict.credit == 1 for verdict in verdicts.values())
        print(f"\n{right} of {len(verdicts)} coded answers pass on the practice data.")
        print(_written_answers())
        print("Restart, run all cells once more, save, and hand in the .ipynb file.")


def _judged(rubric: Rubric, namespace: Mapping[str, Any]) -> Verdict:
    def ask(request: dict[str, Any]) -> dict[str, Any]:
        return evidence.collect_with_warnings(namespace.get(request["name"]), request)

    return judge(rubric, ask)


def _report(rubric: Rubric, verdict: Verdict) -> str:
    if verdict.finding == Finding.CORRECT:
        return f"✓ {rubric.name} is right on the practice data."
    lines = [f"{'✓' if verdict.credit == 1 else '✗'} {rubric.name}: {verdict.finding}."]
    lines.append(verdict.explanation)
    if verdict.credit < 1 and verdict.finding not in (Finding.NO_ANSWER, Finding.LIBRARY_FAULT):
        lines += [f"Hint: {rubric.hint}", f"Reread: {rubric.reading}"]
        lines.append(f"One practice input was {_shown(rubric.data[0])}.")
    return "\n".join(textwrap.fill(line, 88) for line in lines)


def _shown(data: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            source = value.get(evidence.EXPRESSION) or f"<{', '.join(value)}>"
            return source if len(source) <= _LONGEST_SHOWN else "<too long to show>"
        if np.size(value) > 12:
            return f"<array of shape {np.shape(value)}>"
        return str(value.round(4).tolist() if isinstance(value, np.ndarray) else value)

    return ", ".join(f"{name}={text(value)}" for name, value in data.items())


def _written_answers() -> str:
    """Count the empty written answers in the saved notebook, where Jupyter names the file."""
    try:
        cells = json.loads(Path(os.environ["JPY_SESSION_NAME"]).read_bytes())["cells"]
    except (KeyError, OSError, ValueError):
        return f"Make sure that no text cell still says {WRITTEN_PLACEHOLDER}."
    empty = sum("".join(cell["source"]).strip() == WRITTEN_PLACEHOLDER for cell in cells)
    return f"Written answers still empty in the saved file: {empty}."
