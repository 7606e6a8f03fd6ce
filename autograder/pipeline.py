"""Grade a class: each hand-in on a worker, with one writer of the gradebook.

JAX and nbgrader are imported only once there is something to run.
"""

import importlib.metadata
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from autograder.course import Assignment
from autograder.errors import CourseError
from autograder.files import write_atomically
from autograder.intake import NOTHING, Submission
from autograder.record import hand_marks, receipts
from autograder.record.receipts import Receipt
from autograder.record.results import Result, Status, basis
from autograder.report import overview
from autograder.run import confinement
from autograder.run.limits import Limits

if TYPE_CHECKING:
    from autograder.judge import Grader

Say = Callable[[str], Any]
_TRY_AGAIN = "unknown"


def make_grader(assignment: Assignment, limits: Limits, confined: bool, say: Say) -> "Grader":
    """Get ready to grade, and prove on the model answer that grading works on this machine."""
    if confined and (obstacle := confinement.obstacle()):
        raise CourseError(
            f"Student code cannot be confined here: {obstacle}. Grade on a recent Linux (WSL 2 or "
            "a virtual machine will do). Or add --unconfined, which lets every notebook do "
            "whatever you can do on this computer."
        )
    from autograder.run import sandbox

    sandbox.start_server()

    from autograder.judge import Grader
    from autograder.prepare import release
    from autograder.run.child import Setting

    source = release.read_source(assignment)
    rubrics = release.checked_references(assignment, source, say).hidden
    template = release.register(assignment, source)
    setting = Setting(assignment.course.root, assignment.cache, limits, confined)
    grader = Grader(template, source, rubrics, setting)
    versions = map(importlib.metadata.version, ("bayescourse", "jax", "numpyro"))
    stamp, current = assignment.cache / "model-answer", " ".join([basis(assignment), *versions])
    if not stamp.exists() or stamp.read_text() != current:
        say(f"Checking the model answer of {assignment.name}")
        _run_model_answer(grader)
        stamp.write_text(current)
    return grader


def _run_model_answer(grader: "Grader") -> None:
    """This run alone may write the compiled code that every later one reads."""
    import nbformat

    from autograder.prepare import release

    grader.setting.cache.mkdir(parents=True, exist_ok=True)
    trusted = replace(grader, setting=replace(grader.setting, fills_cache=True, limits=Limits()))
    solved = nbformat.writes(release.solved(grader.template, grader.source)).encode()
    result, _ = trusted.grade("model answer", solved, "solutions.ipynb")
    lost = [
        f"{m.question}: {m.finding}. {m.explanation}" for m in result.marks if m.points < m.maximum
    ]
    if lost or result.errors:
        problems = "\n".join([*lost, *result.errors])
        raise CourseError(f"The model answer does not pass, so nothing was graded.\n{problems}")


def grade_class(
    assignment: Assignment,
    submissions: Sequence[Submission],
    say: Say,
    limits: Limits,
    confined: bool = True,
    jobs: int | None = None,
) -> Iterator[Result]:
    """Take in hand-ins, grade them, and write the reports."""
    received = receipts.receive_all(assignment, submissions)
    yield from grade_received(assignment, received, say, limits, confined, jobs)
    overview.write(assignment)


def grade_received(
    assignment: Assignment,
    received: Sequence[Receipt],
    say: Say,
    limits: Limits,
    confined: bool = True,
    jobs: int | None = None,
) -> Iterator[Result]:
    """Yield each result when it is safely stored. Unchanged hand-ins are not run again."""
    key, recorded, pending = basis(assignment), hand_marks.read(assignment), []
    for receipt in received:
        known = Result.load(assignment.result(receipt.student))
        current = known and known.is_current(key, receipt.digest, receipt.student in recorded)
        if known and current and known.limits in ("", repr(limits)):
            yield known
        else:
            pending.append(receipt)
    if pending:
        # If this run is cut short, the reports must not show the grades that it was replacing.
        overview.write(assignment)
        grader = make_grader(assignment, limits, confined, say)
        yield from _grade_all(assignment, grader, pending, key, jobs)


def _grade_all(
    assignment: Assignment, grader: "Grader", pending: Sequence[Receipt], key: str, jobs: int | None
) -> Iterator[Result]:
    from autograder.record import gradebook as record
    from bayescourse.sampling.chains import cores

    def work(receipt: Receipt) -> Result:
        return replace(_grade_one(assignment, grader, receipt), digest=receipt.digest, basis=key)

    with assignment.course.gradebook() as gradebook:
        for result in _in_parallel(work, pending, jobs or cores()):
            path = assignment.result(result.student)
            earlier = Result.load(path)
            if earlier and result.status != "graded":
                result = replace(result, written=earlier.written, code_digest=earlier.code_digest)
            withdrawn = record.record(gradebook, assignment.name, result, earlier)
            result = replace(result, attention=[*result.attention, *withdrawn])
            # Written last: it is what marks a hand-in as done.
            result.save(path)
            yield result


def _in_parallel[A, B](work: Callable[[A], B], items: Sequence[A], jobs: int) -> Iterator[B]:
    """Keep only a few items in hand, so that memory does not grow with the class."""
    pool, waiting = ThreadPoolExecutor(jobs), iter(items)
    running: set[Future[B]] = set()
    try:
        while running := running | {
            pool.submit(work, item) for item in itertools.islice(waiting, 2 * jobs - len(running))
        }:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (task.result() for task in done)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _grade_one(assignment: Assignment, grader: "Grader", receipt: Receipt) -> Result:
    import nbformat

    from autograder.repair.reading import MAX_FILE_BYTES
    from bayescourse.checking.self_check import WRITTEN_PLACEHOLDER

    student, notebook = receipt.student, None
    status: Status = "missing" if receipt.problem == NOTHING else "unreadable"
    result = Result(student, status, cause=receipt.problem)
    if receipt.copy:
        path = assignment.originals / student / receipt.copy
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size, MAX_FILE_BYTES + 1))
        try:
            result, notebook = grader.grade(student, content, receipt.filename)
        except (CourseError, OSError):
            raise
        # A fault of ours that one notebook sets off must not hold up the class.
        except Exception as error:
            cause = f"The autograder failed on this file ({type(error).__name__})."
            result = replace(result, cause=cause, attention=[str(error)[:300]], limits=_TRY_AGAIN)
    if notebook is None:
        # Formgrader would go on showing an earlier hand-in.
        assignment.autograded(student).unlink(missing_ok=True)
        return result
    write_atomically(assignment.autograded(student), nbformat.writes(notebook))
    unanswered = [name for name, text in result.written.items() if text == WRITTEN_PLACEHOLDER]
    return replace(result, unanswered=unanswered, limits=repr(grader.setting.limits))
