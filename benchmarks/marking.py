"""Mark one question by keyboard, and time it against formgrader: ``python -m benchmarks.marking``.

Four notebooks of a1 are really run. The class is made of copies of them, each with written answers
of its own, and takes over their outputs and verdicts.
"""

import argparse
import contextlib
import random
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import nbformat
import psutil
from playwright.sync_api import Page, sync_playwright

from autograder import cells, grader, grading, pipeline
from autograder.course import Assignment
from autograder.prepare.demo import with_answers
from autograder.record import books
from autograder.record.arrivals import Brought
from benchmarks.grading import mixed
from book.browser import DESKTOP, find_chromium

SIZES, ANSWERS, FORMGRADER_PAGES, KINDS = (150, 1500), 150, 10, 4
QUESTION = "report"
_SCRIPTS = Path(sys.executable).parent
# From the key to the frame after the one in which another answer is drawn.
_NEXT = """() => { window.shown = new Promise(done => {
  const box = document.getElementById("answer"), before = box.dataset.shows;
  addEventListener("keydown", key => {
    const look = () => (box.dataset.shows && box.dataset.shows !== before)
      ? setTimeout(() => done(performance.now() - key.timeStamp)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, {once: true, capture: true});
}); }"""


def graded_class(root: Path, size: int, judged: dict[str, Any]) -> Assignment:
    assignment = books.open_course(root, print).assignment("a1")
    (folder := root.with_name(f"class-{size}")).mkdir()
    solved, rng = nbformat.read(assignment.solutions, as_version=4), random.Random(size)
    kinds = [with_answers(solved, answers) for answers in mixed("a1", 3 * KINDS)[::3]]
    models = {cells.name(cell): cell.source.split() for cell in solved.cells}
    for number in range(size):
        for cell in filter(cells.is_written, kinds[number % KINDS].cells):
            words = models[cells.name(cell)]
            cell.source = " ".join(rng.sample(words, len(words))) + r" So $P(\delta > 0) = 0.98$."
        nbformat.write(kinds[number % KINDS], folder / f"student-{number:04}.ipynb")
    really = grader.judge_work

    def once(work: Any, *rest: Any) -> Any:
        code = "".join(cell.source for cell in work.cells if cell.is_code)
        return judged.get(code) or judged.setdefault(code, really(work, *rest))

    with mock.patch.object(grader, "judge_work", once):
        history, quiet = books.open_history(assignment, print), lambda *_: None
        progress: Any = lambda _: contextlib.nullcontext(quiet)  # noqa: E731
        pipeline.grade(history, Brought(folder), grading.Options(), quiet, progress)
    return assignment


@contextlib.contextmanager
def serving(folder: Path, *command: Any) -> Iterator[tuple[str, psutil.Popen]]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = psutil.Popen(list(map(str, command)), cwd=folder, text=True, **pipes)
    try:
        links = (re.search(r"http://127.0.0.1\S+token=\S+", line) for line in process.stdout)
        yield next(filter(None, links))[0], process
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()


def keys_for(ticked: set[int], items: int) -> list[str]:
    """Tick the items that were earned, or take full marks and untick the others."""
    up, down = ticked or {0}, set(range(1, items + 1)) - ticked
    return min([*map(str, up)], ["a", *map(str, down)], key=len)


def ours(page: Page, assignment: Assignment) -> tuple[list[float], str]:
    began, rng, times, presses, given = time.perf_counter(), random.Random(0), [], [], {}
    command = _SCRIPTS / "autograder", "mark", "a1", "--question", QUESTION, "--no-browser"
    with serving(assignment.course.root, *command) as (address, process):
        page.goto(address)
        page.wait_for_selector("#answer[data-shows]:not([data-shows=''])")
        start = time.perf_counter() - began
        worths = [float(x) for x in page.locator("#items strong").all_inner_texts()]
        for number in range(ANSWERS):
            ticked = {at + 1 for at in range(len(worths)) if rng.random() < 0.6}
            hand_in = str(page.get_attribute("#answer", "data-shows"))
            given[hand_in] = sum(worths[at - 1] for at in ticked)
            for key in (keys := keys_for(ticked, len(worths))):
                page.keyboard.press(key)
            presses.append(len(keys) + 1)
            if number < ANSWERS - 1:
                page.evaluate(_NEXT)
                page.keyboard.press("n")
                times.append(page.evaluate("window.shown") / 1000)
        page.get_by_text("Saved", exact=True).wait_for()
        memory = process.memory_info().rss >> 20
    everyone = books.balance(books.open_history(assignment, print), print)
    scores = ((one.counted, score) for one in everyone for score in one.scores)
    stored = {c.receipt.id: s.points for c, s in scores if c and s.mark}
    right = sum(stored.get(id) == points for id, points in given.items())
    return times, (
        f"{statistics.mean(presses):.1f} keys an answer, and at most {max(presses)}; "
        f"{right} of {ANSWERS} marks stored "
        f"as given; {start:.1f} s to start; the server {memory} MB"
    )


def formgrader(page: Page, assignment: Assignment) -> list[float]:
    """Its MathJax is on the web, and is left out, which is in its favour."""
    options = "--allow-root", "--no-browser", "--ip=127.0.0.1", "-y"
    command, times = (_SCRIPTS / "jupyter-server", *options), []
    with serving(assignment.course.root, *command) as (address, _):
        home, _, token = address.partition("?")
        home = "/".join(home.split("/")[:3])
        page.goto(f"{home}/api/contents?{token}")
        page.goto(f"{home}/formgrader/gradebook/a1/a1?{token}")
        page.get_by_role("link", name="Submission #1", exact=True).click()
        for _ in range(FORMGRADER_PAGES + 1):
            page.wait_for_load_state()
            began = time.perf_counter()
            with page.expect_navigation():
                page.locator("li.next a").first.click()
            times.append(time.perf_counter() - began)
    return times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES)
    sizes, judged = parser.parse_args().sizes, dict[str, Any]()
    with tempfile.TemporaryDirectory() as folder:
        blank = pipeline.init(Path(folder, "course"))
        pipeline.release(books.open_history(blank.assignment("a1"), print), True, lambda _: None)
        for size in sizes:
            assignment = graded_class(
                shutil.copytree(blank.root, Path(folder, str(size))), size, judged
            )
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=find_chromium()).new_page(
                    viewport=DESKTOP
                )
                own, remarks = ours(page, assignment)
                page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
                peer = statistics.median(formgrader(page, assignment))
            median, slow = statistics.median(own), statistics.quantiles(own, n=20)[-1]
            print(
                f"{size:,} students: the next answer in {median * 1000:.0f} ms (95% within "
                f"{slow * 1000:.0f} ms), formgrader {peer:.2f} s, {peer / median:.0f}x; {remarks}",
                flush=True,
            )


if __name__ == "__main__":
    main()
