"""How many notebooks this machine, or this container, can run at once."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

# A worker on any of the course's assignments stays under 600 MB.
JOB_BYTES = 2**30


def jobs(root: Path = Path("/")) -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    room = [psutil.virtual_memory().available]
    for group in _control_groups(root):
        quota = _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if quota and quota[0] > 0:
            cores.append(math.ceil(quota[0] / quota[1]))
        # The grader and its fork server take about one job's share.
        if limit := _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes"):
            room.append(limit[0] - JOB_BYTES)
    return max(1, min(*cores, min(room) // JOB_BYTES))


def _control_groups(root: Path) -> Iterator[Path]:
    """Yield this process's groups, of version 1 or 2, and those above, whose limits hold too."""
    listed = root / "proc/self/cgroup"
    for line in listed.read_text().splitlines() if listed.exists() else ():
        _, controllers, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        yield from (root / "sys/fs/cgroup" / controllers / part for part in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Return nothing where a file is absent, or says "max"."""
    try:
        return [int(word) for name in names for word in (group / name).read_text().split()]
    except (OSError, ValueError):
        return []
