"""Let a student test answers on practice data, with the judge that will grade them."""

import base64
import inspect
import json
import lzma
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bayescourse.checking import deprecations, evidence, plain, showing, unfinished
from bayescourse.checking.findings import Finding
from bayescourse.checking.judge import judge
from bayescourse.checking.rubric import Rubric, Verdict, from_plain

WRITTEN_PLACEHOLDER = "YOUR ANSWER HERE"


def pack(rubrics: Sequence[Rubric]) -> str:
    """Write practice rubrics as the text that `SelfCheck` reads."""
    return base64.b64encode(
        lzma.compress(plain.dumps([asdict(_public(r)) for r in rubrics]))
    ).decode()


def _public(rubric: Rubric) -> Rubric:
    """Leave out what each mistake earns, and an answer that is the same in grading."""
    if rubric.is_fixed:
        return replace(rubric, expected=[], mistakes=[], hint="")
    mistakes = [replace(m, credit=float(m.credit == 1), parts=[]) for m in rubric.mistakes]
    return replace(rubric, mistakes=mistakes)


def unpack(packed: str) -> list[Rubric]:
    return from_plain(plain.loads(lzma.decompress(base64.b64decode(packed))))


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
            print(f"{_sign(verdict)} {name}: {verdict.finding}")
        faults = {v.explanation for v in verdicts.values() if v.finding == Finding.LIBRARY_FAULT}
        for note in [*notes, *(textwrap.fill(fault, 88) for fault in sorted(faults))]:
            print(note)
        checked = [v.credit == 1 for v in verdicts.values() if v.finding != Finding.NOT_CHECKED]
        print(f"\n{sum(checked)} of {len(checked)} coded answers pass on the practice data.")
        print(_written_answers())
        print("Restart, run all cells once more, save, and hand in the .ipynb file.")


def _judged(rubric: Rubric, namespace: Mapping[str, Any]) -> Verdict:
    def ask(request: dict[str, Any]) -> dict[str, Any]:
        return evidence.collect_with_warnings(namespace.get(request["name"]), request)

    return judge(rubric, ask)


def _sign(verdict: Verdict) -> str:
    if verdict.finding in (Finding.NOT_CHECKED, Finding.FOR_THE_MARKER):
        return "?"
    return "✓" if verdict.credit == 1 else "✗"


def _report(rubric: Rubric, verdict: Verdict) -> str:
    if verdict.finding == Finding.CORRECT:
        lines = [f"✓ {rubric.name} is right on the practice data.", verdict.comparison]
    else:
        lines = [f"{_sign(verdict)} {rubric.name}: {verdict.finding}.", verdict.explanation]
    is_hers = verdict.finding not in (Finding.NO_ANSWER, Finding.LIBRARY_FAULT)
    if verdict.credit < 1 and is_hers and not rubric.is_fixed:
        lines.append(f"Practice input: {showing.arguments(rubric.data[verdict.case])}.")
        lines += [verdict.comparison, f"Hint: {rubric.hint}", f"Reread: {rubric.reading}"]
    return "\n".join(textwrap.fill(line, 88) for line in lines if line)


def _written_answers() -> str:
    """Count the empty written answers in the saved notebook, where Jupyter names the file."""
    try:
        cells = json.loads(Path(os.environ["JPY_SESSION_NAME"]).read_bytes())["cells"]
    except (KeyError, OSError, ValueError):
        return f"Make sure that no text cell still says {WRITTEN_PLACEHOLDER}."
    empty = sum("".join(cell["source"]).strip() == WRITTEN_PLACEHOLDER for cell in cells)
    return f"Written answers still empty in the saved file: {empty}."
