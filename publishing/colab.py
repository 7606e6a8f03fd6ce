"""Run the published notebooks on Colab's package versions, and grade what is solved there.

This is a simulation: it has Colab's Python packages, and not its machines or its editor.
"""

import copy
import csv
import json
import re
import sys
import time
import tomllib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from autograder.prepare import demo, release
from bayescourse import published
from book.hooks.kernel import CELL_TIMEOUT_SECONDS, kernel_manager
from publishing import assignments, versions
from publishing.programs import PublishingError, new_environment, outside_variables, run

Say = Callable[[str], Any]

OTHER_ANSWERS = Path(__file__).with_name("other-answers")
# Ubuntu's own packages, which lie behind pip's on Colab's path.
SHADOWED = {"numpy": "1.26.4", "scipy": "1.11.4"}
# Colab has imported some of its other packages already, so replacing one would need a restart.
MAY_CHANGE = {"arviz"}
_STAND_IN = published.Home("example/course")
_QUIET_DEBUGGER = {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}
_ALL_PASS = re.compile(r"\b(\d+) of \1 coded answers pass")


@dataclass(frozen=True)
class Runtime:
    """An environment with Colab's packages, in which git finds the course in a local folder."""

    python: Path
    variables: dict[str, str]

    @classmethod
    def build(cls, tree: Path, scratch: Path) -> "Runtime":
        python = new_environment(scratch / "colab", versions.PYTHON, "pip", *versions.colab())
        (installed,) = scratch.glob("colab/lib/python*/site-packages")
        (installed / "system.pth").write_text(f"{shadowed_packages(scratch)}\n", encoding="utf-8")
        git = {
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{tree.resolve().as_uri()}.insteadOf",
            "GIT_CONFIG_VALUE_0": (published.home() or _STAND_IN).url,
        }
        return cls(python, outside_variables(scratch) | git | _QUIET_DEBUGGER)

    def versions(self) -> dict[str, str]:
        listed = run("uv", "pip", "list", "--format", "json", "--python", self.python)
        return {package["name"]: package["version"] for package in json.loads(listed)}

    def execute(self, notebook: NotebookNode) -> None:
        """Run all cells in one kernel, in an empty folder."""
        with TemporaryDirectory() as sockets, TemporaryDirectory() as folder:
            manager = kernel_manager(sockets)
            manager.kernel_spec.argv[0] = str(self.python)  # type: ignore[union-attr]
            # Colab stops at an error whatever the cell's tags say.
            client = NotebookClient(
                notebook, km=manager, timeout=CELL_TIMEOUT_SECONDS, force_raise_errors=True
            )
            client.execute(cwd=folder, env=self.variables, cleanup_kc=True)


def shadowed_packages(scratch: Path) -> Path:
    """Make a folder of old packages that are listed as installed, and must never be imported."""
    folder = scratch / "dist-packages"
    for name, version in SHADOWED.items():
        (listing := folder / f"{name}-{version}.dist-info").mkdir(parents=True)
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        (listing / "METADATA").write_text(metadata, encoding="utf-8")
        (folder / f"{name}.py").write_text("raise ImportError('shadowed')\n", encoding="utf-8")
    return folder


def solved(name: str, blank: NotebookNode) -> NotebookNode:
    """Answer an assignment in another style than the model answer's, where one is stored."""
    notebook = release.solved(blank, assignments.source(name))
    if not (file := OTHER_ANSWERS / f"{name}.toml").exists():
        return notebook
    return demo.with_answers(notebook, tomllib.loads(file.read_text(encoding="utf-8"))["answers"])


def rehearse(tree: Path, wanted: Sequence[str], course: Path | None, jobs: int, say: Say) -> None:
    """Run the notebooks whose names begin with any of `wanted`, or all of them."""
    first, *others = _chosen(tree, wanted)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        say("Making an environment with Colab's versions")
        runtime = Runtime.build(tree, scratch)
        before = runtime.versions()

        def attempt(file: Path) -> bool:
            return _run_notebook(file, runtime, scratch / "hand-ins", say)

        # The first notebook installs the library, and goes on in the same kernel.
        passed = [attempt(first)]
        _check_installation(before, runtime.versions(), say)
        with ThreadPoolExecutor(jobs) as pool:
            passed += pool.map(attempt, others)
        for hand_ins in sorted(scratch.glob("hand-ins/*")):
            passed.append(_gets_full_marks(hand_ins, _course(course, scratch), say))
    if not all(passed):
        raise PublishingError(f"{passed.count(False)} of {len(passed)} steps failed.")


def _chosen(tree: Path, wanted: Sequence[str]) -> list[Path]:
    files = sorted((tree / published.NOTEBOOKS).glob("*.ipynb"))
    for start in wanted:
        if not any(file.name.startswith(start) for file in files):
            raise PublishingError(f"No notebook's name begins with {start!r}.")
    return [file for file in files if file.name.startswith(tuple(wanted) or "")]


def _run_notebook(file: Path, runtime: Runtime, hand_ins: Path, say: Say) -> bool:
    name, notebook = file.stem, nbformat.read(file, as_version=4)
    is_assignment = name in assignments.names()
    if published.home() is None:
        install = next(cell for cell in notebook.cells if cell.id == published.INSTALL_CELL_ID)
        install.source = published.install_code(_STAND_IN)
    start = time.perf_counter()
    try:
        if is_assignment:
            # "Run all" must reach the end of a blank copy too.
            runtime.execute(copy.deepcopy(notebook))
            notebook = solved(name, notebook)
        runtime.execute(notebook)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        say(f"FAIL {name}\n{error}")
        return False
    if is_assignment:
        if not _ALL_PASS.search(checks := _printed(notebook.cells[-1], "stdout")):
            say(f"FAIL {name}: its self-checks say\n{checks}")
            return False
        (hand_ins / name).mkdir(parents=True)
        nbformat.write(notebook, hand_ins / name / "solved-on-colab.ipynb")
    say(f"ok   {name} ran in {time.perf_counter() - start:.0f} s")
    quiet = [c for c in notebook.cells if "shows-warning" not in c.metadata.get("tags", [])]
    complaints = "\n".join(_printed(cell, "stderr") for cell in quiet)
    for warning in dict.fromkeys(re.findall(r"\w*Warning: .*", complaints)):
        say(f"     {name} shows {warning}")
    return True


def _printed(cell: NotebookNode, stream: str) -> str:
    return "".join(o.text for o in cell.get("outputs", []) if o.get("name") == stream)


def _check_installation(before: dict[str, str], after: dict[str, str], say: Say) -> None:
    if "bayescourse" not in after:
        raise PublishingError("The first cell did not install the library.")
    changed = {name for name in before if after.get(name) != before[name]}
    if changed - MAY_CHANGE:
        raise PublishingError(f"The first cell replaced Colab's {sorted(changed - MAY_CHANGE)}.")
    added = ", ".join(sorted(after.keys() - before.keys()))
    say(f"ok   the first cell added {added}, and replaced only {', '.join(sorted(changed))}")


def _course(given: Path | None, scratch: Path) -> Path:
    course = given.resolve() if given else scratch / "course"
    if not course.exists():
        run(sys.executable, "-m", "autograder", "init", course)
    return course


def _gets_full_marks(hand_ins: Path, course: Path, say: Say) -> bool:
    name = hand_ins.name
    run(sys.executable, "-m", "autograder", "grade", name, hand_ins, "--course", course)
    with (course / "reports" / name / "grades.csv").open(encoding="utf-8-sig") as sheet:
        row = next(row for row in csv.DictReader(sheet) if row["student"] == "solved-on-colab")
    is_full = bool(row["auto_score"]) and float(row["auto_score"]) == float(row["auto_max"])
    score = f"{row['auto_score'] or 'nothing'} of {row['auto_max']}"
    say(f"{'ok  ' if is_full else 'FAIL'} {name}, solved there, gets {score} here")
    return is_full
