"""How many CPUs and how much memory this process may use."""

import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def usable_cpus(root: Path = _ROOT) -> int:
    count = _affinity() or os.cpu_count() or 1
    for group in _control_groups(root, "cpu"):
        allowance = _numbers(group / "cpu.max", group / "cpu.cfs_quota_us")
        allowance += _numbers(group / "cpu.cfs_period_us")
        if len(allowance) == 2 and min(allowance) > 0:
            quota, period = allowance
            # Rounded down: each layer waits for every thread, so one that is throttled stops all.
            count = min(count, max(1, quota // period))
    return count


def usable_memory(root: Path = _ROOT) -> float:
    """Return bytes. Windows has no limit here, as it refuses an allocation that it cannot back."""
    limits = [math.inf]
    if sys.platform != "win32":
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for group in _control_groups(root, "memory"):
        limits += _numbers(group / "memory.max", group / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)


def _affinity() -> int | None:
    count = None
    if sys.platform == "linux":
        count = len(os.sched_getaffinity(0))
    elif sys.platform == "win32":
        import ctypes

        this_process, allowed, present = ctypes.c_void_p(-1), ctypes.c_size_t(), ctypes.c_size_t()
        ctypes.windll.kernel32.GetProcessAffinityMask(
            this_process, ctypes.byref(allowed), ctypes.byref(present)
        )
        count = allowed.value.bit_count()
    return count


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup, v1 or v2, and of those above it."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        controllers, _, name = line.partition(":")[2].partition(":")
        if controllers and controller not in controllers.split(","):
            continue
        mount = root / "sys/fs/cgroup" / (controller if controllers else "")
        # A container may see the host's name for its group, which is then the mount itself.
        group = PurePosixPath(name.lstrip("/"))
        yield from (mount / each for each in (group, *group.parents))


def _numbers(*files: Path) -> list[int]:
    """The words for no limit, "max" and "-1", are left out."""
    return [int(word) for file in files for word in _read(file).split() if word.isdecimal()]


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
