"""Follow the student's guide with uv, on a fresh copy of the public tree."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bayescourse import published
from publishing import versions
from publishing.programs import PublishingError, outside_variables, run


def rehearse(tree: Path, say: Callable[[str], Any]) -> None:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        home, variables = scratch / "home", outside_variables(scratch)
        run("git", "clone", "--quiet", "--branch", published.BRANCH, tree.resolve().as_uri(), home)

        def uv(*arguments: str) -> str:
            return run("uv", *arguments, cwd=home, env=variables)

        python = uv("run", "python", "--version").strip()
        if not python.startswith(f"Python {versions.PYTHON}."):
            raise PublishingError(f"uv chose {python}, not {versions.PYTHON}.")
        # The export lists what uv would install on any system, and not only on this one.
        chosen = versions.by_name(uv("export", "--no-hashes")).items()
        if loose := chosen - versions.by_name("\n".join(versions.locked())).items():
            raise PublishingError(f"uv chose versions that are not pinned: {sorted(loose)}.")
        if absent := versions.by_name("\n".join(versions.shared())).items() - chosen:
            raise PublishingError(f"uv left out Colab's {sorted(absent)}.")
        say(f"ok   uv chose {python} and {len(chosen)} packages, all pinned")
        notebook = published.notebook_path("a1")
        uv("run", "jupyter", "execute", "--inplace", notebook)
        if "Warning" in (home / notebook).read_text(encoding="utf-8"):
            raise PublishingError(f"{notebook} shows a warning.")
        say(f"ok   the blank {notebook} ran to its end, with no warning")
