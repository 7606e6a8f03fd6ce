"""Judge each hand-in that has no up-to-date result, several at a time.

JAX is imported only once there is something to run.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from autograder.errors import CourseError, InterruptionError, Say
from autograder.files import digest, write_atomically
from autograder.intake import NOTHING
from autograder.prepare import references
from autograder.record import copies, counting, results
from autograder.record.events import Receipt
from autograder.record.history import History
from autograder.record.results import Basis, Result
from autograder.run import capacity, confinement, versions
from autograder.run.child import Setting
from autograder.run.limits import Limits

if TYPE_CHECKING:
    from autograder.grader import Grader

_RETRIES = 2


@dataclass(frozen=True)
class Options:
    confined: bool = True
    jobs: int | None = None
    force: bool = False
    time_limit: float | None = None


def basis_of(history: History, hidden: references.Stored) -> Basis:
    seconds = history.time_limit or Limits.step_seconds
    task = results.task(history.assignment)
    return Basis(task, hidden.files, hidden.digest, versions.judge_version(), seconds)


def pending(history: History, basis: Basis, force: bool) -> dict[str, Receipt]:
    found, assignment = {}, history.assignment
    for student, placements in sorted(history.placed.items()):
        if counted := counting.hand_in(history, placements):
            known = Result.load(assignment.result(student))
            is_done = known and (known.digest, known.basis) == (counted.receipt.digest, basis)
            is_whole = known and (
                known.status != "graded" or assignment.autograded(student).exists()
            )
            if force or not (known and is_done and is_whole) or known.try_again:
                found[student] = counted.receipt
    return found


def make_grader(history: History, hidden: references.Stored, confined: bool, say: Say) -> "Grader":
    if confined and (obstacle := confinement.obstacle()):
        raise CourseError(
            f"Student code cannot be confined here: {obstacle}. Grade on a recent Linux (WSL 2 or "
            "a virtual machine will do). Or add --unconfined, which lets every notebook do "
            "whatever you can do on this computer."
        )
    if differences := versions.differences_from_colab():
        raise CourseError(
            f"Code that works for the students could fail here, as {'; '.join(differences)}. "
            "Install the autograder again, with its `grader` extra."
        )
    from autograder.run import sandbox

    sandbox.start_server()

    from autograder import grader

    assignment, basis = history.assignment, basis_of(history, hidden)
    setting = Setting(assignment.course.root, assignment.cache, Limits(basis.time_limit), confined)
    stamp = digest(basis.task, basis.files, basis.references, basis.judge)
    try:
        return grader.make(history, hidden, setting, stamp, say)
    except InterruptionError as error:
        raise CourseError(f"The model answer was cut short. {error} Run this again.") from error


def grade_all(
    history: History, grader: "Grader", todo: Mapping[str, Receipt], basis: Basis, jobs: int | None
) -> Iterator[tuple[str, Result]]:
    """Yield each result when it is safely stored."""

    def work(student: str) -> tuple[str, Result]:
        result = _grade_one(history, grader, student, todo[student])
        result = replace(result, digest=todo[student].digest, basis=basis)
        # Written last: it is what marks a hand-in as done.
        result.save(history.assignment.result(student))
        return student, result

    left, jobs = list(todo), jobs or capacity.jobs()
    for retries_left in reversed(range(_RETRIES + 1)):
        students, left = left, []
        for student, result in _in_parallel(work, students, jobs):
            if result.status == "waiting" and retries_left:
                left.append(student)
            else:
                yield student, result
        # Memory may have run short, so those that were killed now run alone.
        jobs = 1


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


def _grade_one(history: History, grader: "Grader", student: str, receipt: Receipt) -> Result:
    import nbformat

    from autograder.run.sandbox import Folder

    assignment, root = history.assignment, history.assignment.course.root
    if receipt.file is None:
        return Result(
            "missing" if receipt.problem == NOTHING else "unreadable", cause=receipt.problem
        )
    for kept in (receipt.file, *receipt.beside):
        if not (copies.is_whole(history, kept) or copies.mend(history, student, kept)):
            cause = f"{kept.copy} is damaged or gone. Grade the download that it came in again."
            return Result("waiting", cause=cause, try_again=True)
    folder = Folder({kept.name: root / kept.copy for kept in receipt.beside}, receipt.start_in)
    try:
        result, notebook = grader.grade(root / receipt.file.copy, receipt.filename, folder)
    except InterruptionError as error:
        cause = f"{error} Memory may be short. Run `autograder grade` again."
        return Result("waiting", cause=cause, try_again=True)
    except CourseError:
        raise
    # A fault of ours that one notebook sets off must not hold up the class.
    except Exception as error:
        cause = f"The autograder failed on this file ({type(error).__name__})."
        return Result("unreadable", cause=cause, attention=[str(error)[:300]], try_again=True)
    if notebook is not None:
        write_atomically(assignment.autograded(student), nbformat.writes(notebook))
    return result
