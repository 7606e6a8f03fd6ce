"""What one submission may use."""

from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    step_seconds: float = 120  # of processor time, for one statement or one check
    memory_bytes: int = 3072 * MEGABYTE
    disk_bytes: int = 256 * MEGABYTE
    files: int = 5000
    threads: int = 256
    restarts: int = 30
    reply_bytes: int = 32 * MEGABYTE
    clock_factor: float = 5  # code that sleeps is stopped after this many times as long

    @property
    def total_seconds(self) -> float:
        """For the whole notebook, restarts included."""
        return 10 * self.step_seconds
