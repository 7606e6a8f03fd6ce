"""Grade one hand-in. This is a function of the hand-in and the key, with no shared state."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from nbformat import NotebookNode

from autograder import cells, repair
from autograder.errors import UnreadableError
from autograder.marking import notebook as marked
from autograder.record.results import Mark, Result
from autograder.run.child import Setting
from autograder.run.limits import MAX_VERSIONS
from autograder.run.sandbox import CellRun, Sandbox, StoppedError
from bayescourse.checking.judge import judge
from bayescourse.checking.rubric import Rubric, Verdict

_MAX_ERRORS = 10
_UNUSABLE = "Unusable result"
_NUMBER = re.compile(r"(?<![\w.])-?\d[\d.]*(e[-+]?\d+)?")


@dataclass(frozen=True)
class Grader:
    template: NotebookNode
    source: NotebookNode
    rubrics: Sequence[Rubric]
    setting: Setting

    def grade(
        self, student: str, content: bytes, filename: str
    ) -> tuple[Result, NotebookNode | None]:
        """Return the result, and the notebook as the marker should see it."""
        try:
            notebook = repair.repair(repair.read_cells(content, filename), self.template)
        except UnreadableError as error:
            return Result(student, "unreadable", cause=str(error)), None
        sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        with Sandbox(sources, self.setting) as sandbox:
            verdicts = {rubric.name: _best_verdict(rubric, sandbox) for rubric in self.rubrics}
        rubrics = {rubric.name: rubric for rubric in self.rubrics}
        marks = [
            _mark(rubrics[name], verdicts[name], maximum)
            for name, maximum in cells.points(self.template, cells.is_check).items()
        ]
        attention = [f"Code was stopped. {cause}" for cause in dict.fromkeys(sandbox.stops)]
        attention += [
            f"{m.question} gave an unusable result." for m in marks if m.finding == _UNUSABLE
        ]
        attention += [
            f"{mark.question} failed inside JAX, which may be no fault of the student's."
            for mark in marks
            if "JaxRuntimeError" in mark.explanation
        ]
        result = Result(
            student,
            "graded",
            marks,
            errors=_errors(sandbox.cells),
            attention=attention,
            written={str(cells.name(c)): c.source for c in notebook.cells if cells.is_written(c)},
            code_digest=hashlib.sha256(repr(sources).encode()).hexdigest(),
        )
        return result, marked.notebook(notebook, sandbox.cells, marks, self.source)


def _best_verdict(rubric: Rubric, sandbox: Sandbox) -> Verdict:
    """Judge the answer as it stood at its self-check and, if that differs, at the end."""
    verdicts = [_verdict(rubric, sandbox, 0)]
    if verdicts[0].credit < 1:
        try:
            count = sandbox.ask({"versions": rubric.name}).get("count", 1)
        except StoppedError:
            count = 1
        if count in range(2, MAX_VERSIONS + 1):
            verdicts += [_verdict(rubric, sandbox, version) for version in range(1, int(count))]
    return max(verdicts, key=lambda verdict: (verdict.credit, verdict.finding != "No answer"))


def _verdict(rubric: Rubric, sandbox: Sandbox, version: int) -> Verdict:
    def ask(request: dict[str, Any]) -> dict[str, Any]:
        try:
            reply = sandbox.ask({"request": request, "question": rubric.name, "version": version})
        except StoppedError as stop:
            return {"finding": "Stopped", "explanation": str(stop)}
        if "evidence" in reply:
            return reply
        # The student's process wrote this, and an error message may quote the hidden data.
        texts = {
            part: _NUMBER.sub("…", str(reply[part])[:600]) for part in ("finding", "explanation")
        }
        return {part: text.encode(errors="replace").decode() for part, text in texts.items()}

    try:
        return judge(rubric, ask)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return Verdict(0.0, _UNUSABLE, "The result is not of a kind that can be judged.")


def _mark(rubric: Rubric, verdict: Verdict, maximum: float) -> Mark:
    overlay = asdict(verdict.overlay) if verdict.overlay else None
    texts = (verdict.finding, verdict.explanation, rubric.hint, rubric.reading)
    return Mark(rubric.name, round(verdict.credit * maximum, 2), maximum, *texts, overlay)


def _errors(runs: Sequence[CellRun]) -> list[str]:
    found = []
    for run in runs:
        opening = run.source.strip().partition("\n")[0][:60]
        problems = [text for kind, text in marked.outputs(run) if kind == "error"]
        found += [f"In the cell that starts “{opening}”: {text}" for text in problems[:1]]
    return [text for text in found if "NotImplementedError" not in text][:_MAX_ERRORS]
