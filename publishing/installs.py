"""Install the whole project outside the checkout, as an instructor would, and use it there."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from book import REPOSITORY
from publishing import versions
from publishing.programs import PublishingError, new_environment, outside_variables, run


def rehearse(with_demo: bool, say: Callable[[str], Any]) -> None:
    """Try a built wheel, and the last commit by its git URL."""
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        run("uv", "build", "--wheel", "--out-dir", scratch)
        sources = {
            "wheel": next(scratch.glob("*.whl")).as_uri(),
            "git": f"git+{REPOSITORY.as_uri()}",
        }
        for kind, source in sources.items():
            work = scratch / kind
            requirement = f"bayescourse[book,grader] @ {source}"
            python = new_environment(work / "environment", versions.PYTHON, requirement)
            # The environment is not active, and its programs are not on PATH.
            variables = outside_variables(work) | {"PATH": os.defpath}
            uses = {("init", "course"): "course/source/a1/a1.ipynb"}
            if with_demo:
                uses["demo", "demo"] = "demo/reports/a1/grades.csv"
            for arguments, result in uses.items():
                run(python.with_name("autograder"), *arguments, cwd=work, env=variables)
                if not (work / result).is_file():
                    raise PublishingError(f"`autograder {arguments[0]}` did not write {result}.")
                say(f"ok   autograder {arguments[0]}, installed from {kind}")
