"""Code that will not stop fails its own question, with the cause, and no other."""

import pytest

pytestmark = pytest.mark.slow
STUBBORN = (
    "while True:\n        try:\n            while True: pass\n        except BaseException: pass"
)


@pytest.mark.parametrize(
    ("body", "limits", "cause"),
    [
        (STUBBORN, {"step_seconds": 3}, "limit of 3 seconds"),
        (
            "__import__('time').sleep(999)",
            {"step_seconds": 3, "clock_factor": 3},
            "limit of 3 seconds",
        ),
        ("input()", {}, "EOFError"),
        ("raise SystemExit", {}, "SystemExit"),
        ("__import__('os')._exit(0)", {}, "crashed"),
        ("__import__('ctypes').string_at(0)", {}, "crashed"),
        (
            "held = []\n    while True: held.append(np.ones(10**7))",
            {"memory_bytes": 2**30},
            "memory",
        ),
        (
            "for i in range(9): open(f'f{i}', 'wb').write(bytes(2**21))\n    while True: pass",
            {"disk_bytes": 2**23},
            "wrote more than 8 MB",
        ),
        ("open('f', 'wb').write(bytes(2**24))", {"disk_bytes": 2**23}, "too large"),
        (
            "import threading, time\n"
            "    while True: threading.Thread(target=time.sleep, args=[99]).start(); "
            "time.sleep(0.002)",
            {"threads": 80},
            "threads",
        ),
    ],
    ids=["loop", "sleep", "input", "exit", "kill", "crash", "memory", "files", "file", "threads"],
)
def test_a_runaway_answer(hand_in, body, limits, cause):
    hand_in.set("mean_rate-answer", f"def mean_rate(k, n):\n    {body}")
    assert hand_in.grade(**limits).score == 6
    assert cause in hand_in.marks["mean_rate"].explanation


def test_a_runaway_statement_beside_a_right_answer(hand_in):
    answer = hand_in.source("mean_rate-answer")
    hand_in.set("mean_rate-answer", f"import os\nos._exit(1)\n{answer}\nwhile True: pass")
    result = hand_in.grade(step_seconds=3)
    assert result.score == 10
    assert len(result.attention) == 2


def test_a_flood_of_output_is_cut(hand_in):
    assert hand_in.add("print('x' * 50_000_000)").grade().score == 10
    assert "output is cut" in hand_in.printed()
    assert len(hand_in.printed()) < 25_000
