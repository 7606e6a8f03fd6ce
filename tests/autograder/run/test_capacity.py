"""The default number of jobs, under made-up control groups."""

import os
from types import SimpleNamespace

import psutil
import pytest

from autograder.run import capacity
from tests.autograder.downloads import write

GB = 2**30


@pytest.mark.parametrize(
    ("groups", "files", "free", "jobs"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, 16),
        ("0::/", {}, 3, 3),
        ("0::/", {"cpu.max": "250000 100000"}, 64, 3),
        ("0::/user/me", {"user/memory.max": str(5 * GB)}, 64, 4),
        ("0::/", {"memory.max": str(GB // 2)}, 64, 1),
        (
            "4:cpu,cpuacct:/docker/1",
            {"cpu,cpuacct/cpu.cfs_quota_us": "2", "cpu,cpuacct/cpu.cfs_period_us": "1"},
            64,
            2,
        ),
        ("5:memory:/", {"memory/memory.limit_in_bytes": str(3 * GB)}, 64, 2),
    ],
)
def test_jobs_heed_cores_memory_and_quotas(tmp_path, monkeypatch, groups, files, free, jobs):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free * GB))
    write(
        tmp_path, {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{n}": x for n, x in files.items()}
    )
    assert capacity.jobs(tmp_path) == jobs
