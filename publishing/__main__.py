"""``python -m publishing``. Each command imports what it needs, so that --help is quick."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from autograder.errors import CourseError
from book import REPOSITORY
from publishing.programs import PublishingError

_PATH = click.Path(path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (PublishingError, CourseError) as error:
            raise click.ClickException(str(error)) from error

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Make all that is public, and rehearse its use. See docs/publishing.md."""


@main.command()
def build() -> None:
    """Write the site, notebooks and library to _build/public."""
    from bayescourse import published
    from publishing import leaks, tree

    try:
        home = published.home()
    except ValueError as error:
        raise PublishingError(str(error)) from error
    shutil.rmtree(tree.PUBLIC, ignore_errors=True)
    program = Path(sys.executable).with_name("jupyter-book")
    if subprocess.run([program, "build", ".", "-W", "--keep-going"], cwd=REPOSITORY).returncode:
        raise PublishingError("The site did not build cleanly. The reasons are above.")
    tree.assemble(tree.SITE, tree.PUBLIC)
    if found := leaks.find(tree.PUBLIC):
        shutil.rmtree(tree.PUBLIC)
        raise PublishingError("\n".join(["Nothing was written, because of these leaks:", *found]))
    tree.commit(tree.PUBLIC)
    click.echo("All that is public is in _build/public. The search for leaks found none.")
    if home:
        click.echo(f"To publish it at {home.site}:")
        click.echo(f"  git -C _build/public push --force {home.url} {published.BRANCH}")
    else:
        click.echo("For Colab and Binder buttons, set REPOSITORY in bayescourse/published.py.")


@main.command()
def practice() -> None:
    """Bring the stored self-checks up to date with the keys."""
    from publishing import assignments

    assignments.refresh_packs(click.echo)
    click.echo("Each assignment's practice.json is up to date. Commit any change.")


@main.command()
@click.argument("names", metavar="[NOTEBOOK]...", nargs=-1)
@click.option("--course", type=_PATH, help="Grade in this trial course, to reuse its references.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Notebooks to run at once.")
def colab(names: tuple[str, ...], course: Path | None, jobs: int) -> None:
    """Run notebooks, such as 05 a1, on Colab's versions."""
    from publishing.colab import rehearse

    rehearse(_built_tree(), names, course, jobs, click.echo)


@main.command()
@click.argument("chapter", default="03")
@click.option("--picture", type=_PATH, help="Save a screenshot of JupyterLab here.")
def binder(chapter: str, picture: Path | None) -> None:
    """Follow Binder's steps, and run a chapter in JupyterLab."""
    from publishing.binder import rehearse

    rehearse(_built_tree(), chapter, picture, click.echo)


@main.command()
def computer() -> None:
    """Follow a student's steps with uv, and run an assignment."""
    from publishing.own_computer import rehearse

    rehearse(_built_tree(), click.echo)


@main.command()
@click.option("--demo/--no-demo", default=True, help="Whether to run the demo as well as init.")
def installs(demo: bool) -> None:
    """Use the autograder as installed from a wheel and from git."""
    from publishing.installs import rehearse

    rehearse(demo, click.echo)


@main.command()
@click.argument("freeze", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def versions(freeze: Path) -> None:
    """Compare our versions with Colab's pip-freeze.txt."""
    from publishing.versions import moved

    if differences := moved(freeze.read_text(encoding="utf-8", errors="replace")):
        advice = 'To follow them, see "Colab\'s versions" in docs/publishing.md.'
        raise PublishingError("\n".join(["Colab's versions have moved.", *differences, advice]))
    click.echo("Colab's versions are still ours.")


def _built_tree() -> Path:
    from publishing.tree import PUBLIC

    if not (PUBLIC / ".git").is_dir():
        raise PublishingError("Run `python -m publishing build` first.")
    return PUBLIC


if __name__ == "__main__":
    main(prog_name="python -m publishing")
