"""Gather all that is public into one folder, as a git repository that is ready to push."""

import json
import shutil
from pathlib import Path
from string import Template

from bayescourse import published
from book import REPOSITORY
from publishing import versions
from publishing.programs import run

SITE = REPOSITORY / "_build" / "html"
PUBLIC = REPOSITORY / "_build" / "public"

_TEMPLATES = Path(__file__).parent / "public"
_AUTHOR = ("-c", "user.name=Bayesian Modelling", "-c", "user.email=course@example.invalid")


def assemble(site: Path, tree: Path) -> None:
    """Copy in only what is named here, so that a new private file stays private."""
    shutil.copytree(site, tree, ignore=shutil.ignore_patterns(".*"))
    not_library = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(REPOSITORY / "bayescourse", tree / "bayescourse", ignore=not_library)
    shutil.copy(REPOSITORY / "LICENSE", tree)
    shutil.copy(versions.PYTHON_VERSION_FILE, tree)
    shutil.copy(_TEMPLATES / "postBuild", tree)
    (tree / "postBuild").chmod(0o755)
    written = {
        # GitHub Pages would otherwise leave out the folders whose names begin with an underscore.
        ".nojekyll": "",
        "README.md": _readme(),
        "pyproject.toml": _pyproject(),
        "requirements.txt": _filled("requirements.txt.in", companions="\n".join(_companions())),
        "constraints.txt": "\n".join([*versions.locked(), ""]),
        "runtime.txt": f"python-{versions.PYTHON}\n",
    }
    for name, text in written.items():
        (tree / name).write_text(text, encoding="utf-8")


def commit(tree: Path) -> None:
    """Make the folder a repository of one commit, so that it shares no history with this one."""
    run("git", "init", "--quiet", "--initial-branch", published.BRANCH, cwd=tree)
    run("git", "add", "--all", "--force", cwd=tree)
    run("git", *_AUTHOR, "commit", "--quiet", "--no-gpg-sign", "-m", "Publish the course", cwd=tree)


def _filled(name: str, **values: str) -> str:
    return Template((_TEMPLATES / name).read_text(encoding="utf-8")).substitute(values)


def _readme() -> str:
    home = published.home()
    return _filled("README.md.in", site=home.site if home else "index.html")


def _pyproject() -> str:
    project = versions.project()
    return _filled(
        "pyproject.toml.in",
        version=project["version"],
        # With no upper bound, so that Colab can move to a later Python.
        python=project["requires-python"].partition(",")[0],
        pinned_python=versions.PYTHON,
        dependencies=json.dumps(project["dependencies"], indent=4),
        companions=json.dumps([*_companions(), "jupyterlab"], indent=4),
        constraints=json.dumps(versions.locked(), indent=4),
    )


def _companions() -> list[str]:
    """What Colab has, and a student elsewhere gets beside the library."""
    # Without ipywidgets, importing NumPyro in a notebook shows a warning from tqdm.
    return [*versions.shared(), "ipywidgets"]
