"""What a notebook is run on."""

import functools
import importlib.metadata
import importlib.util
import re

from autograder.files import digest, file_digest, package_folder

_OURS = {
    "bayescourse": ("**/*.py", "data/*.csv"),
    "autograder": (
        "repair/*.py",
        "run/*.py",
        "judge.py",
        "pictures.py",
        "marking/notebook.py",
        "pages/markup.py",
    ),
}


@functools.cache
def judge_version() -> str:
    """Name the code that turns a hand-in into verdicts, without importing it."""
    files = []
    for package, patterns in _OURS.items():
        files += [
            path for pattern in patterns for path in sorted(package_folder(package).glob(pattern))
        ]
    libraries = [_installed(name) for name in (*_on_colab(), "numpyro", "arviz")]
    return digest(list(map(file_digest, files)), libraries)


def differences_from_colab() -> list[str]:
    return [
        f"{name} is {_installed(name)} here, and {version} on Colab"
        for name, version in _on_colab().items()
        if _installed(name) != version
    ]


@functools.cache
def _on_colab() -> dict[str, str]:
    required = "\n".join(importlib.metadata.requires("bayescourse") or ())
    return dict(re.findall(r"""(?m)^([\w-]+)==([\w.]+) ?; extra == ["']colab""", required))


@functools.cache
def _installed(name: str) -> str:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return "missing"
