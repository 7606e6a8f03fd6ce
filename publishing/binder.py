"""Replay the steps by which Binder builds its image, then run a chapter in JupyterLab.

This is a simulation: it follows repo2docker's steps in a virtual environment, with no container.
"""

import json
import os
import re
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Page, sync_playwright

from bayescourse import published
from book.browser import DESKTOP, find_chromium
from publishing.programs import PublishingError, new_environment, outside_variables, run

_PATIENCE_SECONDS = 600
_CELLS = "window.jupyterapp?.shell.currentWidget?.content?.model?.toJSON().cells"
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


def rehearse(tree: Path, chapter: str, picture: Path | None, say: Callable[[str], Any]) -> None:
    files = sorted((tree / published.NOTEBOOKS).glob(f"{chapter}*.ipynb"))
    if len(files) != 1:
        raise PublishingError(f"{len(files)} notebooks have a name that begins with {chapter!r}.")
    notebook = published.notebook_path(files[0].stem)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        say("Following Binder's steps")
        variables = _build_image(tree, notebook, scratch)
        cache = Path(variables["BAYESCOURSE_CACHE"])
        if not (warm := set(cache.glob("*"))):
            raise PublishingError(f"postBuild compiled nothing. Does {notebook} fit a model?")
        say(f"ok   postBuild left {len(warm)} compiled programs")
        with _jupyterlab(scratch, variables) as (address, token):
            link = published.Home("example/course").binder(notebook)
            opened = parse_qs(urlsplit(link).query)["urlpath"][0]
            cells = _run_in_browser(address, f"{opened}?token={token}", picture)
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        if errors := [o for o in outputs if o["output_type"] == "error"]:
            raise PublishingError(f"{notebook} raised {errors[0]['ename']}: {errors[0]['evalue']}")
        expected = [cell for cell in cells if "shows-warning" in cell["metadata"].get("tags", [])]
        others = [cell.get("outputs") for cell in cells if cell not in expected]
        if stray := re.search(r"\w+Warning: .{0,200}", json.dumps(others)):
            raise PublishingError(f"{notebook} shows {stray[0]}")
        if compiled := set(cache.glob("*")) - warm:
            raise PublishingError(f"{notebook} compiled {len(compiled)} programs again.")
        say(f"ok   JupyterLab ran {notebook}, with {len(outputs)} outputs and no new sampler")


def _build_image(tree: Path, notebook: str, scratch: Path) -> dict[str, str]:
    """Follow repo2docker, but warm the cache for one notebook only. Return the variables."""
    home = scratch / "home"
    run("git", "clone", "--quiet", "--branch", published.BRANCH, tree.resolve().as_uri(), home)
    version = (home / "runtime.txt").read_text(encoding="utf-8").strip().removeprefix("python-")
    python = new_environment(scratch / "environment", version, "pip", "jupyterlab")
    path = os.pathsep.join([str(python.parent), os.defpath])
    variables = outside_variables(scratch) | {"PATH": path}
    run(python, "-m", "pip", "install", "-r", "requirements.txt", cwd=home, env=variables)
    if "could not run" in run(home / "postBuild", notebook, cwd=home, env=variables):
        raise PublishingError(f"postBuild could not run {notebook}.")
    return variables


@contextmanager
def _jupyterlab(scratch: Path, variables: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Start a server on a free loopback port, and yield its address and token."""
    token, runtime = secrets.token_hex(16), scratch / "runtime"
    command = [
        *("jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *(
            "--expose-app-in-browser",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    variables = variables | {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(runtime)}
    log = scratch / "jupyterlab.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=scratch / "home", env=variables, stdout=output, stderr=output
        ) as server,
    ):
        try:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while "is running at" not in log.read_text():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise PublishingError(f"JupyterLab did not start:\n{log.read_text()}")
                time.sleep(0.2)
            port = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["port"]
            yield f"http://127.0.0.1:{port}/", token
        finally:
            server.terminate()


def _run_in_browser(address: str, path: str, picture: Path | None) -> list[dict[str, Any]]:
    """Choose Run All Cells from the menu, and return the cells when the last has run."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page(
            viewport=DESKTOP
        )
        page.set_default_timeout(_PATIENCE_SECONDS * 1000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address + path)
        page.wait_for_function(f"{_KERNEL}?.status == 'idle'", polling=500)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        _wait_for_the_last_cell(page)
        if picture:
            page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(0)")
            page.screenshot(path=picture)
        return page.evaluate(_CELLS)


def _wait_for_the_last_cell(page: Page) -> None:
    page.wait_for_function(
        f"""() => {{
          const code = {_CELLS}.filter(cell => cell.cell_type == "code");
          const failed = cell => cell.outputs.some(output => output.output_type == "error");
          const done = code.every(cell => cell.execution_count) && {_KERNEL}.status == "idle";
          return done || code.some(failed);
        }}""",
        polling=1000,
    )
