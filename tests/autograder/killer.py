"""Grade again and again, killed at a random moment each time. Run as a script.

Each run is a fork of this process, so that 20 of them need not pay for the imports 20 times.
"""

import importlib
import os
import random
import shutil
import signal
import sys
from multiprocessing import forkserver
from pathlib import Path

from autograder.cli import main
from autograder.run import sandbox

# A moment is the n-th time that a file is opened or replaced, or the gradebook opened.
MOMENTS = {"open": 250, "os.rename": 16, "sqlite3.connect": 5}


def run_until(kind, count, words):
    def note(event, *_):
        nonlocal count
        if event == kind and (count := count - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sandbox.start_server()  # The runs share it, and a kill can take it with them.
    if (pid := os.fork()) == 0:
        forkserver.ensure_running = forkserver.ForkServer.ensure_running = lambda *_: None
        sys.addaudithook(note)
        main(words, standalone_mode=False)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    start, download, seed = sys.argv[1:]
    for module in ("console", "grader", "pipeline"):
        importlib.import_module(f"autograder.{module}")
    chance, kills, rounds = random.Random(seed), 0, 0
    while kills < 20:
        rounds += 1
        course = shutil.copytree(start, Path(start).with_name(f"resumed{rounds}"))
        while True:
            kind = chance.choice(list(MOMENTS))
            count = chance.randint(1, MOMENTS[kind]) if kills < 20 else -1
            code = run_until(kind, count, ["grade", "t1", download, "--course", str(course)])
            if code == 0:
                break
            assert code == -signal.SIGKILL
            kills += 1
