"""Read the lists of pinned versions, and compare Colab's with what it has today."""

import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from book import REPOSITORY

PYTHON_VERSION_FILE = REPOSITORY / ".python-version"
PYTHON = PYTHON_VERSION_FILE.read_text(encoding="utf-8").split()[0]
_REHEARSAL_ONLY = Path(__file__).with_name("colab-packages.txt")
# pip freeze gives a version after ==, or inside the address of a wheel.
_PIN = re.compile(r"^([\w.-]+)(?:==| @ \S*/\w+-)(\d[\w.!]*)", re.MULTILINE)


def project() -> dict[str, Any]:
    return tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def shared() -> list[str]:
    """Colab's versions of the packages that students have on every route."""
    return project()["optional-dependencies"]["colab"]


def colab() -> list[str]:
    """Those, and the others that make the rehearsal's kernel like Colab's."""
    return [*shared(), *_pinned_lines(_REHEARSAL_ONLY)]


def locked() -> list[str]:
    """Every package of the lock file, with its version and markers."""
    return _pinned_lines(REPOSITORY / "requirements.txt")


def by_name(requirements: str) -> dict[str, str]:
    """The version of each package, less any suffix for its build, such as +cuda12."""
    pins = _PIN.findall(unquote(requirements))
    return {re.sub(r"[-_.]+", "-", name).lower(): version for name, version in pins}


def moved(freeze: str) -> list[str]:
    """Say where the output of `pip freeze` on Colab differs from our lists."""
    theirs = by_name(freeze)
    return [
        f"{name}: we have {version}, Colab has {theirs.get(name, 'none')}"
        for name, version in sorted(by_name("\n".join(colab())).items())
        if theirs.get(name) != version
    ]


def _pinned_lines(path: Path) -> list[str]:
    return list(filter(_PIN.match, path.read_text(encoding="utf-8").splitlines()))
