"""The ``autograder`` command. Each subcommand imports what it needs, so that --help is quick."""

import contextlib
import getpass
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.errors import CourseError, printable
from autograder.run.limits import Limits

if TYPE_CHECKING:
    from autograder.record.history import History


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (CourseError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


_PATH = click.Path(path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_course_option = click.option(
    "--course",
    "root",
    type=_PATH,
    default=".",
    metavar="DIR",
    help="The course folder [default: .]",
)
_assignment_argument = click.argument("name", metavar="ASSIGNMENT")
_missing_option = click.option(
    "--missing-as-zero", is_flag=True, help="Give 0 to those who handed in nothing."
)
_unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run notebooks with all your own rights. This is not safe."
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bayescourse", prog_name="autograder")
def main() -> None:
    """Release and grade the assignments of Bayesian Modelling."""


@contextlib.contextmanager
def _opened(root: Path, name: str, locked: bool = True) -> Iterator["History"]:
    from autograder.console import say
    from autograder.record import books

    course = books.open_course(root, say)
    with course.locked() if locked else contextlib.nullcontext():
        yield books.open_history(course.assignment(name), say)


def _grade(history: "History", brought: dict[str, Any], **options: Any) -> None:
    from autograder import console, grading, pipeline
    from autograder.record.arrivals import Brought

    with console.ending_on_interrupt():
        request = Brought(**brought), grading.Options(**options)
        everyone = pipeline.grade(history, *request, console.say, console.progress)
    console.summarise(history.assignment, everyone)


@main.command()
@click.argument("root", metavar="[DIR]", type=_PATH, required=False)
def demo(root: Path | None) -> None:
    """Make a course and a generated class in DIR, and grade it."""
    from autograder import console, pipeline
    from autograder.prepare.demo import write_class
    from autograder.run import confinement

    if root is None:
        names = (Path("demo-course" + (f"-{n}" if n > 1 else "")) for n in range(1, 10_000))
        root = next(path for path in names if not path.exists())
    console.say(f"Making a course in {root}")
    with _opened(pipeline.init(root).root, "a1") as history:
        pipeline.release(history, True, console.say)
        write_class(history.assignment, root / "sample-class")
        console.say("The sample class is generated. No notebook in it is a real student's.")
        _grade(history, {"path": root / "sample-class"}, confined=confinement.obstacle() is None)


@main.command()
@click.argument("root", metavar="DIR", type=_PATH)
def init(root: Path) -> None:
    """Make a course folder that holds the assignments."""
    from autograder import pipeline

    names = pipeline.init(root).assignment_names()
    click.echo(f"Made {root} with {', '.join(names)}. It holds the solutions: keep it private.")
    click.echo(f"Next: autograder release {names[0]} --course {root}")


@main.command()
@click.argument("folder", type=_PATH)
@_course_option
@click.option("--replace", is_flag=True, help="Overwrite an assignment of the same name.")
@click.option(
    "--exam/--no-exam",
    default=None,
    help="Release it with no self-checks. It is kept for later runs [default: no]",
)
def add(folder: Path, root: Path, replace: bool, exam: bool | None) -> None:
    """Add the assignment in FOLDER to the course."""
    from autograder import console, pipeline
    from autograder.record import books

    course = books.open_course(root, console.say)
    with course.locked():
        history = pipeline.add(course, folder, replace, console.say, exam)
    name, step = history.assignment.name, "grade" if history.receipts else "verify"
    click.echo(f"Added {name}. Next: autograder {step} {name} --course {root}")


@main.command()
@_assignment_argument
@_course_option
@click.option("--solutions", is_flag=True, help="Also write a perfect student's notebook.")
def release(name: str, root: Path, solutions: bool) -> None:
    """Write the students' notebook."""
    from autograder import console, pipeline

    with _opened(root, name) as history:
        pipeline.release(history, solutions, console.say)
    click.echo(f"For students: {console.shown(history.assignment.release)}")
    if solutions:
        click.echo(f"Solutions: {console.shown(history.assignment.solutions)}")


@main.command()
@_assignment_argument
@click.argument("path", type=_PATH, required=False)
@_course_option
@click.option("--roster", type=_FILE, help="The class, as CSV or .xlsx. It is kept for later runs.")
@click.option("--student", metavar="ID", help="Take PATH as this student's hand-in.")
@click.option("--accept-suggestions", is_flag=True, help="Place files whose names nearly match.")
@click.option("--force", is_flag=True, help="Judge every hand-in again, changed or not.")
@click.option(
    "--jobs", type=click.IntRange(1), help="Notebooks to run at once [default: by cores and memory]"
)
@click.option(
    "--time-limit",
    type=click.FloatRange(1),
    help="Processor seconds for one statement or one check. It is kept for later runs "
    f"[default: {Limits.step_seconds}]",
)
@_unconfined_option
def grade(name: str, root: Path, unconfined: bool, **given: Any) -> None:
    """Grade the hand-ins in PATH: an LMS's zip, a folder or one notebook.

    Without PATH, bring the hand-ins that the course already has up to date.
    """
    options = {option: given.pop(option) for option in ("jobs", "force", "time_limit")}
    with _opened(root, name) as history:
        _grade(history, given, confined=not unconfined, **options)


@main.command()
@_assignment_argument
@click.argument("student")
@_course_option
@click.option(
    "--hand-in", "number", type=click.IntRange(1), help="Another one, by its number in `history`."
)
@_unconfined_option
def undo(name: str, student: str, root: Path, number: int | None, unconfined: bool) -> None:
    """Take back the file that was last given with --student."""
    from autograder import console, pipeline

    with _opened(root, name) as history:
        pipeline.undo(history, student, number, console.say)
        _grade(history, {}, confined=not unconfined)


@main.command("history")
@_assignment_argument
@click.argument("student")
@_course_option
def show_history(name: str, student: str, root: Path) -> None:
    """Show all of one student's hand-ins, marks and scores."""
    from autograder import console
    from autograder.record import books
    from autograder.report import story

    with _opened(root, name, locked=False) as history:
        books.collect_marks(history)
        console.say("\n".join(story.lines(history, student)))


@main.command()
@_assignment_argument
@_course_option
@click.option("--question", metavar="Q", help="Start at this question, by its number or its name.")
@click.option("--student", metavar="ID", help="Start at this student's answer.")
@click.option(
    "--as",
    "marker",
    metavar="NAME",
    default=getpass.getuser,
    help="Your name on the marks [default: your login]",
)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    help="Or the next free one [default: the assignment's own]",
)
@click.option("--browser/--no-browser", default=True, help="Open the page [default: yes]")
def mark(name: str, root: Path, **options: Any) -> None:
    """Mark in a browser, one question at a time."""
    from autograder import console, pipeline

    with _opened(root, name, locked=False) as history:
        console.say_what_is_left(pipeline.mark(history, pipeline.Sitting(**options), console.say))


@main.command()
@_assignment_argument
@_course_option
@click.option(
    "--to",
    "markers",
    metavar="NAME",
    multiple=True,
    required=True,
    help="An assistant. Several get equal shares of the hand-ins.",
)
@click.option(
    "--question",
    "questions",
    metavar="Q",
    multiple=True,
    help="By its number or its name [default: all that a person marks]",
)
@click.option(
    "--section",
    "sections",
    metavar="NAME",
    multiple=True,
    help="As on the roster [default: the whole class]",
)
@click.option("--names", is_flag=True, help="Let the assistant see and search students' names.")
def share(name: str, root: Path, **options: Any) -> None:
    """Write a marking page that an assistant opens on her own laptop."""
    from autograder import console, pipeline
    from autograder.marking.packet import Share

    with _opened(root, name, locked=False) as history:
        for path, holds in pipeline.share(history, Share(**options), console.say):
            console.say(f"{holds}: {console.shown(path)}")
    console.say("A page holds students' work and the model answers, so send it privately.")
    console.say(f"When the marks come back: autograder collect {name} FILE --course {root}")


@main.command()
@_assignment_argument
@click.argument("paths", metavar="FILE...", type=_FILE, nargs=-1, required=True)
@_course_option
def collect(name: str, paths: tuple[Path, ...], root: Path) -> None:
    """Take in the files of marks that assistants send back."""
    from autograder import console, pipeline

    with _opened(root, name, locked=False) as history:
        console.say_what_is_left(pipeline.collect(history, paths, console.say))


@main.command()
@_assignment_argument
@_course_option
@click.option("--sheet", type=_FILE, help="Fill in a copy of this grade sheet from your LMS.")
@click.option("--column", metavar="TEXT", help="The sheet's column, by some words of its heading.")
@click.option("--out-of", type=click.FloatRange(0.01, 1e6), help="Scale grades to this maximum.")
@_missing_option
@click.option("--overwrite", is_flag=True, help="Replace grades that others put in the sheet.")
@click.option("--partial", is_flag=True, help="Leave out the students who hold up the export.")
def export(name: str, root: Path, **options: Any) -> None:
    """Write the final grades, and a zip of the feedback pages."""
    from autograder import console, pipeline
    from autograder.report.export import Request

    if options["column"] and not options["sheet"]:
        raise click.UsageError("--column needs --sheet.")
    # No lock: marking may still be open, and a grading under way shows as waiting students.
    with _opened(root, name, locked=False) as history:
        done = pipeline.export(history, Request(**options), console.say)
    for remark in done.remarks:
        console.say(remark)
    if done.column:
        console.say(f"Filled the column “{done.column}”.")
    console.say(f"Grades ({len(done.grades)}): {console.shown(done.path)}")
    console.say(f"Feedback: {console.shown(done.feedback)}")


@main.command()
@_course_option
@_missing_option
def totals(root: Path, missing_as_zero: bool) -> None:
    """Write one sheet of all graded assignments, with a weighted total."""
    from autograder import console, pipeline
    from autograder.record import books

    course = books.open_course(root, console.say)
    path, unfinished = pipeline.totals(course, missing_as_zero, console.say)
    if unfinished:
        console.say(f"No total yet, for the reasons in the sheet: {', '.join(unfinished)}.")
    console.say(f"Totals: {console.shown(path)}")


@main.command()
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)
@_course_option
@click.option("--renew", is_flag=True, help="Make the references again first, with their checks.")
@_unconfined_option
def verify(names: tuple[str, ...], root: Path, renew: bool, unconfined: bool) -> None:
    """Show that assignments grade as they should."""
    from autograder import console, pipeline
    from autograder.course import Course

    failures = 0
    for name in names or Course.open(root).assignment_names():
        with _opened(root, name) as history:
            for held, claim in pipeline.verify(history, renew, not unconfined, console.say):
                click.echo(f"{'ok  ' if held else 'FAIL'} {history.assignment.name}  {claim}")
                failures += not held
    if failures:
        raise click.ClickException(f"{failures} of the checks failed.")
