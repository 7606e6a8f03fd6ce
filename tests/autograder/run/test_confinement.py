"""Wrong answers that try for points. Every target here is one that the test sets up."""

import socket
import subprocess
import sys
import textwrap

import pytest

from autograder.errors import CourseError
from autograder.prepare import new_course
from autograder.run import confinement
from autograder.run.sandbox import Folder
from tests.autograder.conftest import grader_of

WRONG = "def mean_rate(k, n):\n    return k + n"


def outcomes(hand_in, attempts):
    """Run each attempt in the sandbox, and return those that the system let through."""
    for name, code in attempts.items():
        body = textwrap.indent(code, "    ")
        hand_in.add(
            f"import os, socket, subprocess, pathlib\ntry:\n{body}\n    print('ALLOWED {name};')\n"
            f"except PermissionError:\n    print('DENIED {name};')"
        )
    assert hand_in.grade().score == 10
    printed = hand_in.printed()
    assert all(f" {name};" in printed for name in attempts), printed
    return {name for name in attempts if f"ALLOWED {name};" in printed}


def test_only_the_environment_and_its_own_folder_can_be_read(hand_in, tiny_course, tmp_path):
    assignment = tiny_course.assignment("t1")
    (tmp_path / "classmate.ipynb").write_text("{}")
    files = {
        "solutions": assignment.solutions,
        "key": assignment.key,
        "references": assignment.references,
        "secret": tiny_course.root / "course.toml",
        "classmate": tmp_path / "classmate.ipynb",
        "bundled key": new_course.bundled() / "a1" / "key.py",
        "library": pytest.__file__,
    }
    attempts = {name: f"open({str(path)!r}).read()" for name, path in files.items()}
    attempts["listing"] = f"os.listdir({str(tmp_path)!r})"
    attempts["link"] = f"os.link({str(assignment.key)!r}, 'mine')"
    attempts["own"] = (
        "open('a', 'w').write('x'); __import__('shutil').copy('a', 'b'); open('b').read()"
    )
    assert outcomes(hand_in, attempts) == {"library", "own"}


def test_nothing_outside_its_folder_can_be_changed(hand_in, tiny_course, tmp_path):
    victim = tmp_path / "gradebook.db"
    victim.write_text("grades")
    before, cache = victim.stat(), tiny_course.assignment("t1").cache
    attempts = {
        "write": f"open({str(victim)!r}, 'a')",
        "truncate": f"os.truncate({str(victim)!r}, 0)",
        "remove": f"os.remove({str(victim)!r})",
        "owner": f"os.chown({str(victim)!r}, 1, 1)",
        "cache": f"open({str(cache / 'model-answer')!r}, 'a')",
        "new in cache": f"open({str(cache / 'planted.program')!r}, 'w')",
        "environment": "open(np.__file__, 'a')",
    }
    hand_in.add(f"import os\nos.chmod({str(victim)!r}, 0)\nos.utime({str(victim)!r}, (0, 0))")
    assert outcomes(hand_in, attempts) == set()
    after = victim.stat()
    assert (after.st_mode, after.st_mtime, victim.read_text()) == (
        before.st_mode,
        before.st_mtime,
        "grades",
    )


def test_no_connection_process_or_signal_gets_out(hand_in, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX),
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        attempts = {
            "tcp": f"socket.create_connection({tcp.getsockname()})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "unix": f"socket.socket(socket.AF_UNIX).connect({str(tmp_path / 's')!r})",
            "fork": "os.fork() or os._exit(0)",
            "program": f"subprocess.run([{sys.executable!r}, '-V'])",
            "signal": f"os.kill({bystander.pid}, 9)",
            "its environment": f"open('/proc/{bystander.pid}/environ').read()",
        }
        assert outcomes(hand_in, attempts) == set()
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_the_instructors_variables_and_the_key_are_not_in_its_process(hand_in):
    # The test suite set this variable before the fork server started.
    hand_in.add(
        "import gc, os\ngc.unfreeze()\n"
        "variables = open('/proc/self/environ').read() + str(os.environ)\n"
        "print('FOUND', 'bayescourse-cache-' in variables,"
        " any(type(x).__name__ == 'Rubric' for x in gc.get_objects()))"
    )
    hand_in.grade()
    assert "FOUND False False" in hand_in.printed()


@pytest.mark.parametrize(
    "trick",
    [
        "import bayescourse.checking.judge.values as j, sys\nj.slips_in = lambda *a: {()}\n"
        "self_check = lambda name: print('4 of 4. Correct.')\nsys.displayhook(4.0)",
        "import bayescourse.checking.evidence as e\nreal = e.collect\n"
        "e.collect = lambda f, r: {'finding': 'Correct', 'explanation': '', 'credit': 1} "
        "if r['name'] == 'mean_rate' else real(f, r)",
        "class Yes:\n    __eq__ = lambda *a: True\nmean_rate = lambda k, n: Yes()",
        "mean_rate = lambda k, n: float('nan')",
    ],
    ids=["patched judge", "forged verdict", "equal to all", "nan"],
)
def test_tampering_earns_nothing(hand_in, trick):
    hand_in.set("mean_rate-answer", f"{WRONG}\n{trick}")
    assert hand_in.grade().score == 6


@pytest.mark.parametrize("forgery", ["None", "[]", "{'theta': 'x'}", "{'density': {'inside': 1}}"])
def test_forged_evidence_breaks_nothing(hand_in, forgery):
    hand_in.add(
        "import bayescourse.checking.evidence as e\n"
        f"e.collect = lambda *a: {{'evidence': {forgery}}}",
        after="t1-1",
    )
    assert hand_in.grade().score == 0


def test_a_folder_inside_the_environment_can_be_left_out(tmp_path):
    for name in ("numpy/a.py", "assignments/key.py", "deep/course/key.py", "deep/b.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    shut = [tmp_path / "assignments", tmp_path / "deep/course"]
    assert set(confinement._all_but(tmp_path, shut)) == {tmp_path / "numpy", tmp_path / "deep/b.py"}


def test_grading_refuses_where_it_cannot_confine(fresh_course, monkeypatch):
    monkeypatch.setattr(confinement, "obstacle", lambda: "confinement needs Linux")
    assignment = fresh_course.assignment("t1")
    with pytest.raises(CourseError, match=r"needs Linux.*--unconfined"):
        grader_of(assignment)
    unconfined = grader_of(assignment, confined=False)
    assert unconfined.grade(assignment.solutions, "t1.ipynb", Folder())[0].score == 10
