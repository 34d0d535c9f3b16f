"""The CPUs and memory that a container allows, read from made-up cgroup files."""

import os
import sys

import pytest

from spoke_runtime import Model
from spoke_runtime.decoding import limits


def machine(root, membership, files):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **named}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "cpus"),
    [
        ("0::/", {}, 16),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "350000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/a/b", {"a/cpu.max": "2000 1000", "a/b/cpu.max": "8000 1000"}, 2),
        ("0::/a", {"b/cpu.max": "2000 1000"}, 16),
        ("4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f", version_1("400000"), 4),
        ("4:cpu,cpuacct:/", version_1("-1"), 16),
    ],
)
def test_a_quota_limits_the_cpus(tmp_path, monkeypatch, membership, files, cpus):
    monkeypatch.setattr(limits, "_affinity", lambda: 16)
    assert limits.usable_cpus(machine(tmp_path, membership, files)) == cpus


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a", {"memory.max": "5000000", "a/memory.max": "max"}),
        ("3:memory:/a", {"memory/a/memory.limit_in_bytes": "5000000"}),
    ],
)
def test_a_container_limits_the_memory(tmp_path, membership, files):
    assert limits.usable_memory(machine(tmp_path, membership, files)) == 5_000_000


def test_a_machine_without_cgroups_has_all_that_it_has(tmp_path):
    assert 1 <= limits.usable_cpus(tmp_path) <= os.cpu_count()
    assert limits.usable_memory(tmp_path) > 100_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets affinity from Python")
def test_threads_follow_the_affinity(tiny_folder):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert Model(tiny_folder).threads == 1
    finally:
        os.sched_setaffinity(0, allowed)
