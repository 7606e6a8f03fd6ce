"""Judge the coded answers of one hand-in, wherever her notebook checks them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.repair import Work
from autograder.run.child import Setting
from autograder.run.sandbox import CellRun, Checkpoint, Folder, Sandbox, StoppedError
from bayescourse.checking.findings import Finding
from bayescourse.checking.judge import judge
from bayescourse.checking.rubric import Rubric, Verdict

# How many of her self-checks of one answer are repeated.
MAX_TRIES = 20
_MAX_ERRORS = 10
_WITH_DIGITS = re.compile(r"(?<!^Line )(?<![\w.])-?[\w.]*\d[\w.]*((?<=e)[-+]\d+)?")
_NOT_HERS = re.compile(r"JaxRuntimeError|ModuleNotFoundError|FileNotFoundError|PermissionError")

Tries = dict[Checkpoint, Verdict]


@dataclass(frozen=True)
class Judged:
    verdicts: dict[str, Verdict]
    runs: list[CellRun]  # one for each code cell
    errors: list[str]  # raised by her own cells
    attention: list[str]  # for the instructor


def judge_work(work: Work, folder: Folder, rubrics: Sequence[Rubric], setting: Setting) -> Judged:
    """Run her notebook. An answer earns the best verdict that it gets at any self-check."""
    tries: dict[str, Tries] = defaultdict(dict)
    sources = [cell.source for cell in work.cells if cell.is_code]
    modules = [
        path.read_text("utf-8", "replace") for path in folder.files.values() if path.suffix == ".py"
    ]
    code = " ".join("\n".join([*sources, *modules]).split())
    with Sandbox(sources, work.spare, folder, setting) as sandbox:
        for checkpoint in sandbox.checkpoints():
            for rubric in rubrics:
                if sandbox.is_running and _is_due(rubric.name, checkpoint, tries[rubric.name]):
                    is_a_repeat = bool(tries[rubric.name]) and not checkpoint.question
                    tries[rubric.name][checkpoint] = _verdict(rubric, sandbox, code, is_a_repeat)
    verdicts = {rubric.name: _best(tries[rubric.name], sandbox.stops) for rubric in rubrics}
    errors = _errors(sandbox.cells, code)
    attention = [f"Code was stopped. {cause}" for cause in dict.fromkeys(sandbox.stops)]
    attention += _doubts(verdicts, work.passed, errors)
    return Judged(verdicts, sandbox.cells, errors, attention)


def _is_due(name: str, checkpoint: Checkpoint, tries: Tries) -> bool:
    if checkpoint in tries or any(verdict.credit == 1 for verdict in tries.values()):
        return False
    if checkpoint.question:
        return checkpoint.question == name and len(tries) < MAX_TRIES
    return not tries or list(tries.values())[-1].finding != Finding.STOPPED


def _best(tries: Tries, stops: Sequence[str]) -> Verdict:
    if not tries:
        return Verdict(
            0.0, Finding.STOPPED, stops[-1] if stops else "The notebook could not be run."
        )

    def rank(at: Checkpoint) -> tuple[float, ...]:
        one = tries[at]
        is_answered = one.finding != Finding.NO_ANSWER
        return one.credit == 1, one.is_for_the_marker, one.credit, is_answered, bool(at.question)

    return tries[max(reversed(tries), key=rank)]


def _verdict(rubric: Rubric, sandbox: Sandbox, code: str, is_a_repeat: bool) -> Verdict:
    def ask(request: dict[str, Any]) -> dict[str, Any]:
        try:
            reply = sandbox.ask(request)
        except StoppedError as stop:
            return {"finding": Finding.STOPPED, "explanation": str(stop)}
        # Her process has seen the hidden data, so only what she handed in is quoted to her.
        if "evidence" not in reply:
            line = reply["line"][:300] if reply.get("line", "\n") in code else ""
            texts = {part: _cleaned(reply[part], code) for part in ("finding", "explanation")}
            return texts | {"line": line}
        if request["operation"] == "density":
            lines = reply["evidence"]["lines"].items()
            reply["evidence"]["lines"] = {site: x[:300] for site, x in lines if x in code}
        return reply

    try:
        return judge(rubric, ask, pictures=not is_a_repeat)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return Verdict(
            0.0, Finding.UNUSABLE_RESULT, "The result is not of a kind that can be judged."
        )


def _cleaned(text: Any, code: str) -> str:
    """The student's process wrote this, and an error message may quote the hidden data."""
    text = str(text)[:600].encode(errors="replace").decode()
    names = {*re.findall(r"\b[^\W\d]\w*", code), "float32", "float64", "int32", "int64"}

    def kept(found: re.Match[str]) -> str:
        is_a_name = all(part in names or not re.search(r"\d", part) for part in found[0].split("."))
        return found[0] if is_a_name else re.sub(r"-?\d.*", "…", found[0])

    return _WITH_DIGITS.sub(kept, text)


def _errors(runs: Sequence[CellRun], code: str) -> list[str]:
    found = []
    for run in runs:
        opening = run.source.strip().partition("\n")[0][:60]
        problems = [_cleaned(text, code) for kind, text in run.shown() if kind == "error"]
        problems = [f"Part of it was left out. {cause}" for cause in run.stops.values()] + problems
        found += [f"In the cell that starts “{opening}”: {text}" for text in problems[:1]]
    return [text for text in found if "NotImplementedError" not in text][:_MAX_ERRORS]


def _doubts(verdicts: dict[str, Verdict], passed: set[str], errors: list[str]) -> Iterator[str]:
    """Say where points may have been lost through no fault of the student's."""
    lost = {name: verdict for name, verdict in verdicts.items() if verdict.credit < 1}
    if referred := [name for name, verdict in lost.items() if verdict.is_for_the_marker]:
        yield f"The judge leaves {', '.join(referred)} to the marker."
    if surprises := [name for name in lost if name in passed]:
        yield (
            f"The saved notebook shows a passing self-check for {', '.join(surprises)}, but the "
            "grade is not full."
        )
    yield from (
        f"{name} gave an unusable result."
        for name, v in lost.items()
        if v.finding == Finding.UNUSABLE_RESULT
    )
    failures = [
        v.explanation for v in lost.values() if v.finding in (Finding.ERROR, Finding.NO_ANSWER)
    ]
    causes = [text for text in failures + errors * bool(failures) if _NOT_HERS.search(text)]
    # Many notebooks mount a drive, which does not explain an answer that was never written.
    has_failed = any(verdict.finding == Finding.ERROR for verdict in lost.values())
    for text in [text for text in causes if has_failed or "named 'google" not in text][:1]:
        yield f"Points may have been lost for want of something that the student had. {text}"
