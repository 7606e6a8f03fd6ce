"""The ``autograder`` command. Each subcommand imports what it needs, so that --help is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from autograder.errors import CourseError, printable
from autograder.run.limits import Limits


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
_unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run notebooks with all your own rights. This is not safe."
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Release and grade the assignments of Bayesian Modelling."""


def _locked[T](root: Path, work: Callable[[Any], T]) -> T:
    from autograder.course import Course

    course = Course.open(root)
    with course.locked():
        return work(course)


@main.command()
@click.argument("root", metavar="[DIR]", type=_PATH, required=False)
def demo(root: Path | None) -> None:
    """Make a course and a generated class in DIR, and grade it."""
    from autograder import console
    from autograder.prepare import new_course, release
    from autograder.prepare.demo import write_class
    from autograder.run import confinement

    if root is None:
        names = (Path("demo-course" + (f"-{n}" if n > 1 else "")) for n in range(1, 10_000))
        root = next(path for path in names if not path.exists())
    console.say(f"Making a course in {root}")
    assignment = new_course.init(root).assignment("a1")
    release.release(assignment, console.say, solutions=True)
    write_class(assignment, root / "sample-class")
    console.say("The sample class is generated. No notebook in it is a real student's.")
    console.grade(assignment, root / "sample-class", Limits(), confinement.obstacle() is None)


@main.command()
@click.argument("root", metavar="DIR", type=_PATH)
def init(root: Path) -> None:
    """Make a course folder that holds the assignments."""
    from autograder.prepare import new_course

    names = new_course.init(root).assignment_names()
    click.echo(f"Made {root} with {', '.join(names)}. It holds the solutions: keep it private.")
    click.echo(f"Next: autograder release {names[0]} --course {root}")


@main.command()
@click.argument("folder", type=_PATH)
@_course_option
@click.option("--replace", is_flag=True, help="Overwrite an assignment of the same name.")
def add(folder: Path, root: Path, replace: bool) -> None:
    """Add the assignment in FOLDER to the course."""
    from autograder.prepare import new_course

    name = _locked(root, lambda course: new_course.add(course, folder, replace)).name
    click.echo(f"Added {name}. Next: autograder verify {name} --course {root}")


@main.command()
@click.argument("name", metavar="ASSIGNMENT")
@_course_option
@click.option("--solutions", is_flag=True, help="Also write a perfect student's notebook.")
def release(name: str, root: Path, solutions: bool) -> None:
    """Write the students' notebook."""
    from autograder import console
    from autograder.prepare.release import release as write_release

    def work(course: Any) -> None:
        assignment = course.assignment(name)
        write_release(assignment, console.say, solutions)
        click.echo(f"For students: {console.shown(assignment.release)}")
        if solutions:
            click.echo(f"Solutions: {console.shown(assignment.solutions)}")

    _locked(root, work)


@main.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("path", type=_PATH, required=False)
@_course_option
@click.option("--roster", type=_FILE, help="A CSV file of the class, kept for later runs.")
@click.option("--student", metavar="ID", help="Take PATH as this student's hand-in.")
@click.option("--jobs", type=click.IntRange(1), help="Notebooks to run at once [default: cores]")
@click.option(
    "--time-limit",
    type=click.FloatRange(1),
    default=Limits.step_seconds,
    show_default=True,
    help="Processor seconds for one statement or one check.",
)
@_unconfined_option
def grade(
    name: str,
    path: Path | None,
    root: Path,
    roster: Path | None,
    student: str | None,
    jobs: int | None,
    time_limit: float,
    unconfined: bool,
) -> None:
    """Grade the hand-ins in PATH: an LMS's zip, a folder or one notebook.

    Without PATH, bring the hand-ins that the course already has up to date.
    """
    from autograder import console
    from autograder.record import arrivals

    def work(course: Any) -> None:
        assignment, limits = course.assignment(name), Limits(step_seconds=float(time_limit))
        if roster:
            arrivals.keep_roster(assignment, roster)
        console.grade(assignment, path, limits, not unconfined, jobs, student)

    _locked(root, work)


@main.command()
@click.argument("name", metavar="ASSIGNMENT")
@_course_option
@click.option("--port", type=click.IntRange(1, 65535), default=8890, help="Or the next free one.")
@click.option("--browser/--no-browser", default=True, help="Open the page [default: yes]")
def mark(name: str, root: Path, port: int, browser: bool) -> None:
    """Mark the written answers in nbgrader's formgrader."""
    from autograder import console
    from autograder.report import overview

    def work(course: Any) -> None:
        assignment = course.assignment(name)
        statuses = {one.status for one in overview.write(assignment)}
        if "graded" not in statuses or "waiting" in statuses:
            raise CourseError(f"Run `autograder grade {assignment.name}` to its end first.")
        from autograder.marking import formgrader

        formgrader.serve(assignment, port, browser, console.say)
        left = sum(bool(one.faults) for one in overview.write(assignment))
        console.say(f"Hand-ins still to mark: {left}." if left else "Everything is marked.")

    _locked(root, work)


@main.command()
@click.argument("name", metavar="ASSIGNMENT")
@_course_option
@click.option("--sheet", type=_FILE, help="Fill in a copy of this grade sheet from your LMS.")
@click.option("--column", metavar="TEXT", help="The sheet's column, by some words of its heading.")
@click.option("--out-of", type=click.FloatRange(0.01, 1e6), help="Scale grades to this maximum.")
@click.option("--missing-as-zero", is_flag=True, help="Give 0 to those who handed in nothing.")
@click.option("--partial", is_flag=True, help="Leave out the students who hold up the export.")
def export(name: str, root: Path, **options: Any) -> None:
    """Write the final grades, and a zip of the feedback pages."""
    from autograder import console
    from autograder.course import Course
    from autograder.report.export import Request
    from autograder.report.export import export as write_export

    if options["column"] and not options["sheet"]:
        raise click.UsageError("--column needs --sheet.")
    # No lock: marking may still be open, and a grading under way shows as waiting students.
    done = write_export(Course.open(root).assignment(name), Request(**options))
    for remark in done.remarks:
        console.say(remark)
    console.say(f"Grades ({done.count}): {console.shown(done.grades)}")
    console.say(f"Feedback: {console.shown(done.feedback)}")


@main.command()
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)
@_course_option
@click.option("--renew", is_flag=True, help="Make the references again first, with their checks.")
@_unconfined_option
def verify(names: tuple[str, ...], root: Path, renew: bool, unconfined: bool) -> None:
    """Show that assignments grade as they should."""
    from autograder import console
    from autograder.prepare import references
    from autograder.prepare.verify import verify as checks

    def work(course: Any) -> int:
        failures = 0
        for assignment in map(course.assignment, names or course.assignment_names()):
            references.obtain(assignment, console.say, renew)
            for held, claim in checks(assignment, not unconfined, console.say):
                click.echo(f"{'ok  ' if held else 'FAIL'} {assignment.name}  {claim}")
                failures += not held
        return failures

    if failures := _locked(root, work):
        raise click.ClickException(f"{failures} of the checks failed.")
