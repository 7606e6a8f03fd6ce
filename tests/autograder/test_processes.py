"""Grading as a process: killed, interrupted, repeated, at scale, and started by nbgrader."""

import contextlib
import os
import resource
import secrets
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import psutil
import pytest

from autograder.course import Course
from tests.autograder.desk import Desk
from tests.autograder.downloads import NO_PRIOR, RIGHT, notebook, write

pytestmark = pytest.mark.slow


def test_killed_at_20_random_moments_it_ends_with_the_same_grades(desk, tmp_path):
    desk.grade({"s0.ipynb": notebook(desk.course, NO_PRIOR)})
    desk.mark("s0", "why", 3)
    files = {f"s{n}.ipynb": notebook(desk.course, *[NO_PRIOR][: n % 2]) for n in range(4)}
    download = desk.folder(files | {"s4.ipynb": "{"})
    start, seed = shutil.copytree(desk.course.root, tmp_path / "start"), secrets.token_hex(4)
    killer = [sys.executable, Path(__file__).with_name("killer.py"), start, download, seed]
    subprocess.run(killer, check=True, stdout=subprocess.DEVNULL)
    desk.run("grade", download)
    assert desk.column("auto_score") == {"s0": "4", "s1": "1", "s2": "4", "s3": "1", "s4": ""}
    assert desk.column("total")["s0"] == "7"
    resumed = list(tmp_path.glob("resumed*"))
    assert resumed
    for root in resumed:
        assert desk.rows(root / "reports/t1/grades.csv") == desk.rows(), seed
        assert gradebook_scores(Course.open(root)) == gradebook_scores(desk.course), seed


def gradebook_scores(course):
    with Desk(course).gradebook() as gradebook:
        return {one.student_id: one.score for one in gradebook.assignment_submissions("t1")}


def is_running_a_notebook(process):
    with contextlib.suppress(psutil.Error):
        return Path(process.cwd(), "started").exists()


def test_a_second_grader_is_refused_and_ctrl_c_stops_the_first_at_once(desk):
    desk.grade({"ada.ipynb": notebook(desk.course)})
    endless = "open('started', 'w').close()\nimport time\ntime.sleep(500)"
    download = desk.folder({"ada.ipynb": notebook(desk.course, more=endless)})
    with subprocess.Popen(desk.command_line("grade", download), stdout=subprocess.PIPE) as process:
        family, deadline = [], time.monotonic() + 300
        while not any(map(is_running_a_notebook, family)):
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.3)
            family = psutil.Process(process.pid).children(recursive=True)
        assert "Another autograder" in desk.run("grade", download, fails=True)
        process.send_signal(signal.SIGINT)
        assert b"Run the same command again" in process.communicate(timeout=5)[0]
    assert process.returncode == 130
    assert not any(map(is_running_a_notebook, family))
    assert (desk.column("status"), desk.column("auto_score")) == ({"ada": "waiting"}, {"ada": ""})


def when_running(process):
    """Wait for a notebook to say that it has started, and return its process."""
    deadline = time.monotonic() + 300
    while True:
        assert process.poll() is None
        assert time.monotonic() < deadline
        for child in filter(is_running_a_notebook, psutil.Process(process.pid).children(True)):
            return child
        time.sleep(0.05)


def slow_download(desk):
    pause = "import time\ndef slow(x):\n    open('started', 'w').close()\n    time.sleep(1)\n    return x"
    return desk.folder({"ada.ipynb": notebook(desk.course, f"slow({RIGHT})", more=pause)})


@pytest.mark.parametrize(
    "victim", [lambda child: child, psutil.Process.parent], ids=["it", "server"]
)
def test_a_notebook_that_is_killed_from_outside_is_run_again(desk, victim):
    with subprocess.Popen(desk.command_line("grade", slow_download(desk))) as process:
        victim(when_running(process)).kill()
    assert (desk.column("auto_score"), desk.column("notes")) == ({"ada": "4"}, {"ada": ""})


def test_one_that_is_killed_each_time_waits_and_is_never_a_zero(desk):
    with subprocess.Popen(desk.command_line("grade", slow_download(desk))) as process:
        for _ in range(3):
            (child := when_running(process)).kill()
            psutil.wait_procs([child], timeout=10)
    assert (desk.column("status"), desk.column("auto_score")) == ({"ada": "waiting"}, {"ada": ""})
    assert "stopped from outside" in desk.run("export", fails=True)
    desk.run("grade")
    assert desk.column("auto_score") == {"ada": "4"}


@pytest.mark.parametrize("whole_group", [True, False])
def test_a_suspended_grader_or_notebook_costs_nothing(desk, whole_group):
    command = desk.command_line("grade", slow_download(desk), "--time-limit", 1.5)
    with subprocess.Popen(command, start_new_session=True) as process:
        child = when_running(process)
        os.killpg(process.pid, signal.SIGSTOP) if whole_group else child.suspend()
        time.sleep(9)
        if whole_group:
            os.killpg(process.pid, signal.SIGCONT)
    assert desk.column("auto_score") == {"ada": "4"}


def timed(command):
    """Return a command's processor seconds, and the libraries that it imported."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_memory_stays_flat_over_300_long_submissions(desk, cheaply):
    """Their written answers add up to 30 MB."""
    files = {f"s{n}.ipynb": notebook(desk.course, why=f"{n} " + "x" * 100_000) for n in range(300)}
    download = desk.folder(files)
    desk.grade({"first.ipynb": notebook(desk.course)})
    tracemalloc.start()
    try:
        desk.run("grade", download)
        assert tracemalloc.get_traced_memory()[1] < 15e6
    finally:
        tracemalloc.stop()
    assert list(desk.column("auto_score").values()) == ["4"] * 301


def test_help_and_an_unchanged_rerun_are_quick(desk):
    download = desk.folder(
        {f"s{n}.ipynb": "{" for n in range(199)} | {"a.ipynb": notebook(desk.course)}
    )
    desk.run("grade", download)
    rerun = desk.command_line("grade", download)
    for command, limit in ((rerun, 5), ([rerun[0], "--help"], 0.5)):
        seconds, imported = timed(command)
        assert "click" in imported
        assert not {"jax", "nbgrader"} & imported
        assert seconds < limit


def nbgrader(desk, *words):
    program = Path(sys.executable).with_name("nbgrader")
    subprocess.run([program, *words], cwd=desk.course.root, check=True)


def test_nbgraders_autograde_gives_the_same_grades_under_the_same_confinement(desk):
    private = desk.file("private.txt", "1")
    prying = f"(k + int(open({str(private)!r}).read())) / (n + 2)"
    files = {
        "ada/t1/t1 (1).ipynb": notebook(desk.course),
        "ada/t1/timestamp.txt": "2030-02-03 16:30:00 UTC",
        "bo/t1/t1.ipynb": notebook(desk.course, NO_PRIOR),
        "cy/t1/t1.ipynb": "{",
        "dee/t1/t1.ipynb": notebook(desk.course, prying),
    }
    submitted = write(desk.course.root / "submitted", files)
    desk.set("[assignments.t1]\ndue = 2030-02-03 17:00:00", top='timezone = "Europe/Amsterdam"')
    nbgrader(desk, "autograde", "t1", "--force")
    assert desk.column("auto_score") == {"ada": "4", "bo": "1", "cy": "", "dee": "0"}
    assert gradebook_scores(desk.course) == {"ada": 4, "bo": 1, "dee": 0}
    assert "Late by 1 day" in desk.column("notes")["ada"]
    found = {str(p.relative_to(submitted)): p.read_text() for p in submitted.rglob("*.*")}
    assert found == files
    nbgrader(desk, "generate_feedback", "t1", "--force")
    page = desk.assignment.feedback("bo").read_text()
    assert "No prior" in page
    assert "shrinkage" not in page


def test_nbgraders_generate_assignment_gives_the_same_release(desk):
    wanted = desk.assignment.release.read_bytes()
    desk.assignment.release.unlink()
    desk.assignment.source.with_name("notes.txt").write_text("For the staff.")
    nbgrader(desk, "generate_assignment", "t1", "--force")
    assert [path.read_bytes() for path in desk.assignment.release.parent.iterdir()] == [wanted]


def test_nbgrader_stops_where_the_autograder_cannot_be_imported(desk, monkeypatch, capfd):
    write(desk.course.root / "submitted", {"ada/t1/t1.ipynb": notebook(desk.course)})
    monkeypatch.setenv("PYTHONPATH", str(desk.folder({"autograder.py": "raise ImportError"})))
    with pytest.raises(subprocess.CalledProcessError):
        nbgrader(desk, "autograde", "t1")
    assert "where the autograder is installed" in capfd.readouterr().err
    assert not desk.assignment.autograded("ada").exists()
