"""Where the course is published. Every link, button and install cell follows `REPOSITORY`."""

import os
import re
from dataclasses import dataclass
from urllib.parse import quote

# The public GitHub repository that students use, as "owner/name". See docs/publishing.md.
REPOSITORY = ""

BRANCH = "gh-pages"
NOTEBOOKS = "notebooks"
INSTALL_CELL_ID = "install"

_INSTALL = """\
# Run this first. It installs the course's library where that is missing, as on Colab.
import importlib.util

if importlib.util.find_spec("bayescourse") is None:
{remedy}"""
_FROM_GIT = """\
    import importlib.metadata, subprocess, sys

    course = "git+{url}@{branch}"
    # Held at their versions, so that a GPU stays in use and no restart is needed.
    # Colab has older copies of some further along the path, and the first is the one in use.
    kept = [f"{{name}}=={{found.version}}"
            for name in ("jax", "jaxlib", "matplotlib", "numpy", "pandas", "scipy", "xarray")
            for found in list(importlib.metadata.distributions(name=name))[:1]]
    print("Installing the course's library...")
    pip = subprocess.run([sys.executable, "-m", "pip", "install", course, *kept],
                         capture_output=True, text=True)
    if pip.returncode:
        raise RuntimeError(f"The installation failed.\\n{{pip.stderr}}")
    importlib.invalidate_caches()
    print("Done.")"""
_FROM_NOWHERE = """\
    raise RuntimeError(
        "This course has no published address to install its library from. Get the "
        "course's folder from your instructor, and run `uv run jupyter lab` in it."
    )"""


@dataclass(frozen=True)
class Home:
    """A public GitHub repository, and the addresses that follow from it."""

    repository: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*/[\w.-]+(?<!\.git)", self.repository, re.ASCII):
            raise ValueError(
                f"The course's repository must be written as owner/name, not {self.repository!r}."
            )

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}"

    @property
    def files(self) -> str:
        return f"{self.url}/tree/{BRANCH}"

    @property
    def site(self) -> str:
        owner, name = self.repository.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}/" if name.lower() == host else f"https://{host}/{name}/"

    def colab(self, path: str) -> str:
        return f"https://colab.research.google.com/github/{self.repository}/blob/{BRANCH}/{path}"

    def binder(self, path: str) -> str:
        opened = quote(f"lab/tree/{path}", safe="")
        return f"https://mybinder.org/v2/gh/{self.repository}/{BRANCH}?urlpath={opened}"


def home() -> Home | None:
    """The course's home, if it has one. ``$BAYESCOURSE_REPOSITORY`` overrides the setting."""
    repository = os.environ.get("BAYESCOURSE_REPOSITORY", REPOSITORY)
    return Home(repository) if repository else None


def notebook_path(name: str) -> str:
    """Where a chapter's or an assignment's notebook lies, in the site and the repository alike."""
    return f"{NOTEBOOKS}/{name}.ipynb"


def install_code(source: Home | None) -> str:
    """The first code cell of every notebook."""
    remedy = _FROM_GIT.format(url=source.url, branch=BRANCH) if source else _FROM_NOWHERE
    return _INSTALL.format(remedy=remedy)
