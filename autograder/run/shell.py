"""An IPython for the confined process. It can start no program, and installs nothing."""

import contextlib
import functools
import glob
import shlex
import shutil
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

_IGNORED_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib")


@functools.cache
def shell() -> InteractiveShell:
    instance: Any = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    instance.system = _arrange_files
    instance.getoutput = lambda *_, **__: []
    instance.enable_matplotlib = lambda *_: ("inline", "agg")
    for name in _IGNORED_MAGICS:
        instance.register_magic_function(lambda line: None, magic_name=name)
    return instance


def _arrange_files(line: str) -> None:
    """Carry out the `!` commands with which students put a module in place, and skip the rest."""
    for command in shell().var_expand(line, depth=1).split("&&"):
        with contextlib.suppress(OSError, ValueError):
            program, *names = (word for word in shlex.split(command) if not word.startswith("-"))
            _arrange(program, names)


def _arrange(program: str, names: list[str]) -> None:
    if program in ("mkdir", "touch"):
        for path in map(Path, names):
            path.touch() if program == "touch" else path.mkdir(parents=True, exist_ok=True)
    elif program in ("cp", "mv"):
        *patterns, target = names
        for source in (name for pattern in patterns for name in glob.glob(pattern)):  # noqa: PTH207
            if program == "mv":
                shutil.move(source, target)
            elif Path(source).is_dir():
                shutil.copytree(
                    source, Path(target, Path(source).name) if Path(target).is_dir() else target
                )
            else:
                shutil.copy(source, target)
