"""Take one hand-in through repair, run and judge, to its result and the notebook as it ran."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath

import nbformat
from nbformat import NotebookNode

from autograder import repair
from autograder.edition import Edition, Item
from autograder.errors import CourseError, Say, UnreadableError
from autograder.files import digest, file_digest, write_atomically
from autograder.judge import judge_work
from autograder.marking import notebook as marked
from autograder.prepare import references, release, shipping
from autograder.record.history import History
from autograder.record.results import AutoMark, Result, answer_digest
from autograder.record.standings import rounded
from autograder.repair.written import Answer
from autograder.run.child import Setting
from autograder.run.limits import Limits
from autograder.run.sandbox import CellRun, Folder
from bayescourse.checking import showing
from bayescourse.checking.findings import Finding
from bayescourse.checking.rubric import Rubric, Verdict

Graded = tuple[Result, NotebookNode | None]
_MOST_VALUES_SHOWN = 400


@dataclass(frozen=True)
class Grader:
    editions: Sequence[Edition]
    rubrics: Sequence[Rubric]
    setting: Setting
    shipped: Mapping[str, Path] = field(default_factory=dict)

    def grade(self, path: Path, filename: str, folder: Folder) -> Graded:
        shipped = {PurePosixPath(folder.start_in, n).as_posix(): x for n, x in self.shipped.items()}
        folder = _her_own(folder, shipped)
        beside = {name.removeprefix(f"{folder.start_in}/"): x for name, x in folder.files.items()}
        try:
            work = repair.repair(path, filename, self.editions, beside)
        except UnreadableError as error:
            return Result("unreadable", cause=str(error)), None
        around = replace(folder, files={**shipped, **folder.files})
        judged = judge_work(work, around, self.rubrics, self.setting)
        edition, rubrics = self.editions[-1], {rubric.name: rubric for rubric in self.rubrics}
        coded = [item for item in edition.items if not item.is_written]
        marks = [_mark(item, rubrics[item.name], judged.verdicts[item.name]) for item in coded]
        result = Result(
            "graded",
            marks,
            errors=judged.errors,
            attention=judged.attention,
            written={name: answer.text for name, answer in work.written.items()},
            unanswered=[
                name for name, answer in work.written.items() if answer.state == "untouched"
            ],
            answers=_digests(work, coded, folder, judged.runs),
            code=marked.own_code(work, self.editions),
        )
        return result, marked.compose(work, judged.runs, result, self.editions)

    def grade_notebook(self, notebook: NotebookNode) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            nbformat.write(notebook, path := Path(folder, "notebook.ipynb"))
            return self.grade(path, path.name, Folder())[0]


def make(
    history: History, hidden: references.Stored, setting: Setting, stamp: str, say: Say
) -> Grader:
    """Get ready to grade, and prove on the model answer, once for each `stamp`, that it works."""
    assignment, rubrics = history.assignment, references.as_rubrics(hidden, history.edition)
    source = release.read_source(assignment)
    grader = Grader(history.editions, rubrics, setting, shipping.of(assignment, source))
    proof = assignment.cache / "model-answer"
    if not proof.exists() or proof.read_text() != stamp:
        say(f"Checking the model answer of {assignment.name}")
        _run_model_answer(grader, release.solved(source, source))
        write_atomically(proof, stamp)
    return grader


def _her_own(folder: Folder, shipped: Mapping[str, Path]) -> Folder:
    """A file that she was given, and handed back as it was, is no part of her work."""
    files = {
        name: path
        for name, path in folder.files.items()
        if name not in shipped or file_digest(path) != file_digest(shipped[name])
    }
    return replace(folder, files=files)


def _run_model_answer(grader: Grader, solved: NotebookNode) -> None:
    """This run alone may write the compiled code that every later one reads."""
    grader.setting.cache.mkdir(parents=True, exist_ok=True)
    limits = Limits(step_seconds=max(Limits.step_seconds, grader.setting.limits.step_seconds))
    trusted = replace(grader, setting=replace(grader.setting, fills_cache=True, limits=limits))
    result = trusted.grade_notebook(solved)
    lost = [
        f"{m.question}: {m.finding}. {m.explanation}" for m in result.marks if m.points < m.maximum
    ]
    if problems := "\n".join([*lost, *result.errors, result.cause]).strip():
        raise CourseError(f"The model answer does not pass, so nothing was graded.\n{problems}")


def _mark(item: Item, rubric: Rubric, verdict: Verdict) -> AutoMark:
    overlay = asdict(verdict.overlay) if verdict.overlay else None
    texts = (verdict.finding, verdict.explanation, rubric.hint, rubric.reading)
    points = item.maximum if verdict.credit == 1 else rounded(verdict.credit * item.maximum)
    hidden = showing.arguments(rubric.data[verdict.case], _MOST_VALUES_SHOWN)
    evidence = f"Hidden input: {hidden}.\n" * bool(hidden) + verdict.comparison
    if verdict.credit == 1 or verdict.finding == Finding.NO_ANSWER:
        evidence = ""
    return AutoMark(
        item.name, points, item.maximum, *texts, overlay, verdict.is_for_the_marker, evidence
    )


def _digests(
    work: repair.Work, coded: Sequence[Item], folder: Folder, runs: Sequence[CellRun]
) -> dict[str, str]:
    """A coded answer may lean on any of her code, and one that was not found may be anywhere."""
    code = [cell.source for cell in work.cells if cell.is_code and not cell.is_supplied]
    modules = [file_digest(path) for name, path in folder.files.items() if name.endswith(".py")]
    everything = "\n".join(cell.source for cell in work.cells if not cell.is_supplied)
    files = {name: file_digest(path) for name, path in sorted(folder.files.items())}
    ran = dict(zip((at for at, cell in enumerate(work.cells) if cell.is_code), runs, strict=True))

    def subject(answer: Answer) -> str:
        if answer.state == "not found":
            return " ".join([everything, *files.values()])
        named = [
            x
            for name, x in files.items()
            if Path(name).name in answer.text or "attach" in answer.text
        ]
        # What her code shows is part of the answer, apart from the addresses of objects.
        shown = [re.sub(r" at 0x\w+", "", x) for at in answer.code for _, x in ran[at].shown()]
        return " ".join([answer.text, *named, *shown])

    found = {name: answer_digest(subject(answer)) for name, answer in work.written.items()}
    return found | dict.fromkeys((item.name for item in coded), digest(code, sorted(modules))[:16])
