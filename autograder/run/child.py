"""The confined process: it runs cells, and answers the judge's requests."""

import contextlib
import io
import os
import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from autograder.run import confinement
from autograder.run.limits import Limits

CLEAN_SERVER = "AUTOGRADER_CLEAN_SERVER"


@dataclass(frozen=True)
class Setting:
    """Where and how notebooks run."""

    course: Path
    cache: Path  # compiled code from the model answer
    limits: Limits
    confined: bool = True
    fills_cache: bool = False  # only ever for the model answer


def serve(
    connection: Connection, folder: Path, start_in: Path, spare: list[str], setting: Setting
) -> None:
    from autograder.run import messages
    from autograder.run.notebook import Notebook

    try:
        _enter(connection, folder, setting)
        os.chdir(start_in)
        _act_as_a_kernel(folder)
        notebook = Notebook(connection, spare)
    except Exception as error:
        messages.send(connection, messages.Ready(repr(error)))
        raise
    messages.send(connection, messages.Ready())
    while isinstance(message := messages.receive(connection), messages.RunCell):
        messages.send(connection, messages.Done(notebook.run(message.source, message.skip)))
    notebook.finish()
    messages.send(connection, messages.Done([]))


def _act_as_a_kernel(folder: Path) -> None:
    import pandas as pd
    from matplotlib.figure import Figure

    from autograder.run.shell import shell

    # Outside a notebook it leaves out the columns that a terminal has no room for.
    pd.set_option("display.max_columns", 20)
    # Where IPython puts her folder: after the standard library, and before other packages.
    packages = [at for at, entry in enumerate(sys.path) if entry.endswith("-packages")]
    sys.path.insert(min(packages, default=0), "")
    # She may have added a folder of modules by its place on her own computer.
    sys.path += sorted({str(module.parent) for module in folder.rglob("*.py")})
    sys.modules["__main__"] = shell().user_module
    # A figure that she saves to a folder of her own computer is no part of her answer.
    Figure.savefig = _ignoring_missing_folders(Figure.savefig)  # type: ignore[method-assign]
    kill = os.kill

    def kill_another(pid: int, signal: int) -> None:
        # Colab users restart their runtime this way, and it would look like a kill from outside.
        if pid != os.getpid():
            kill(pid, signal)

    os.kill = kill_another  # type: ignore[assignment]


def _ignoring_missing_folders(save: Callable[..., None]) -> Callable[..., None]:
    def saving(*arguments: Any, **options: Any) -> None:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            save(*arguments, **options)

    return saving


def _enter(connection: Connection, folder: Path, setting: Setting) -> None:
    if setting.confined and CLEAN_SERVER not in os.environ:
        # multiprocessing replaces a dead fork server by one with the instructor's variables.
        raise RuntimeError("the fork server was ended. Run the command again")
    os.chdir(folder)
    os.environ.update(HOME=str(folder), TMPDIR=str(folder), BAYESCOURSE_CACHE=str(setting.cache))
    tempfile.tempdir = str(folder)
    sys.dont_write_bytecode = True
    sys.argv, sys.stdin = ["notebook"], io.StringIO()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    if setting.confined:
        # The others lead to the fork server and its helpers.
        os.closerange(3, connection.fileno())
        os.closerange(connection.fileno() + 1, 2**16)
    confinement.set_limits(setting.limits)
    if setting.confined:
        writable = [folder, setting.cache] if setting.fills_cache else [folder]
        confinement.confine(writable, [setting.cache], hidden=[setting.course])
    _start_jax(setting)
    _fix_randomness()


def _start_jax(setting: Setting) -> None:
    import jax
    import numpyro

    jax.config.update("jax_compilation_cache_dir", str(setting.cache / "jax"))
    jax.config.update(
        "jax_persistent_cache_min_compile_time_secs", 0 if setting.fills_cache else 1e9
    )
    # With a device each, plain NumPyro compiles its chains once and not once a chain.
    jax.config.update("jax_num_cpu_devices", 4)
    jax.devices()
    # A notebook from a GPU runtime, or one that asks for more devices, runs here all the same.
    numpyro.set_platform = numpyro.set_host_device_count = lambda *_, **__: None


def _fix_randomness() -> None:
    """Seed what a notebook leaves unseeded, so that it always gets the same grade."""
    import numpy as np

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    np.random.bit_generator.randbits = random.Random(0).getrandbits  # type: ignore[attr-defined]
