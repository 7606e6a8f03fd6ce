"""Watch a confined process from outside, and end it when it passes a limit."""

import contextlib
import os
import threading
from pathlib import Path

import psutil

from autograder.run.limits import MEGABYTE, Limits

_INTERVAL_SECONDS = 0.1


class Watch:
    def __init__(self, pid: int, folder: Path, limits: Limits, allowance: float) -> None:
        """`allowance` is what is left of the notebook's total time."""
        self.cause: str | None = None
        self.was_held_up = False  # by someone who stopped the process
        self.spent = 0.0
        self._process, self._folder, self._limits = psutil.Process(pid), folder, limits
        self._allowance, self._idle, self._busy = allowance, 0.0, 0.0
        self._step_began = 0.0
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def next_step(self) -> None:
        with contextlib.suppress(psutil.Error):
            self._step_began = self._clock()

    def stop(self) -> None:
        """End the process, and anything that it started if it ran unconfined."""
        self._stopped.set()
        self._kill()
        self._thread.join()

    def _watch(self) -> None:
        with contextlib.suppress(psutil.Error):
            while not self._stopped.wait(_INTERVAL_SECONDS):
                status = self._count_idle_time()
                if cause := self._excess():
                    self.cause, self.was_held_up = cause, status == psutil.STATUS_STOPPED
                    self._kill()
                    return

    def _count_idle_time(self) -> str:
        """Count our own ticks, which stand still while the grader or the machine is suspended."""
        status, busy = self._process.status(), self._processor_seconds()
        if busy == self._busy and status in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED):
            self._idle += _INTERVAL_SECONDS
        self._busy = busy
        return status

    def _processor_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system

    def _clock(self) -> float:
        """Processor time, which a busy machine does not stretch, and a share of time asleep."""
        self.spent = self._processor_seconds() + self._idle / self._limits.clock_factor
        return self.spent

    def _excess(self) -> str | None:
        limits, now = self._limits, self._clock()
        if now - self._step_began > limits.step_seconds:
            return f"It ran past the limit of {limits.step_seconds:g} seconds."
        if now > self._allowance:
            return f"The notebook ran past its limit of {limits.total_seconds:g} seconds in all."
        if self._process.memory_info().rss > limits.memory_bytes:
            return f"It used more than {limits.memory_bytes // MEGABYTE} MB of memory."
        if self._process.num_threads() > limits.threads:
            return f"It started more than {limits.threads} threads."
        if self._folder_is_full():
            return f"It wrote more than {limits.disk_bytes // MEGABYTE} MB or {limits.files} files."
        return None

    def _folder_is_full(self) -> bool:
        sizes = []
        for folder, folders, files in os.walk(self._folder):
            for name in folders + files:
                with contextlib.suppress(OSError):
                    sizes.append(Path(folder, name).lstat().st_size)
            if len(sizes) > self._limits.files:
                return True
        return sum(sizes) > self._limits.disk_bytes

    def _kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for process in (*self._process.children(recursive=True), self._process):
                with contextlib.suppress(psutil.Error):
                    process.kill()
