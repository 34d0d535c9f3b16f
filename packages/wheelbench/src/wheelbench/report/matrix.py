"""A plan as a GitHub Actions matrix."""

import math
from collections import defaultdict
from collections.abc import Sequence

from wheelbench.target import ANY, Target
from wheelbench.workspace.plan import Job

MAXIMUM_JOBS = 256
_LINUX, _LINUX_ARM = "ubuntu-24.04", "ubuntu-24.04-arm"
_RUNNERS = {
    ("linux", "x86_64"): _LINUX,
    ("linux", "i686"): _LINUX,
    ("linux", "aarch64"): _LINUX_ARM,
    ("linux", "armv7l"): _LINUX_ARM,
    ("windows", "amd64"): "windows-2025",
    ("windows", "32"): "windows-2025",
    ("windows", "arm64"): "windows-11-arm",
    ("macos", "x86_64"): "macos-15-intel",
    ("macos", "arm64"): "macos-15",
    ("macos", "universal2"): "macos-15",
}


def matrix_entries(jobs: Sequence[Job]) -> list[dict[str, object]]:
    """Return one entry for each package and platform, so that an abi3 wheel is built once.

    Where that is more than GitHub allows, the packages of a platform share entries.
    """
    platforms: dict[str, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        platforms[job.target.platform if job.target != ANY else "any"][job.package.name].append(job)
    size = 1
    while sum(math.ceil(len(packages) / size) for packages in platforms.values()) > MAXIMUM_JOBS:
        size += 1
    entries = []
    for platform, packages in platforms.items():
        names = list(packages)
        for start in range(0, len(names), size):
            batch = names[start : start + size]
            targets = list(dict.fromkeys(job.target for name in batch for job in packages[name]))
            entries.append(_entry(batch, platform, targets))
    return entries


def _entry(packages: list[str], platform: str, targets: list[Target]) -> dict[str, object]:
    first = targets[0]
    runner = _LINUX if first == ANY else _RUNNERS.get((first.system, first.architecture))
    return {
        "name": f"{packages[0]}-{platform}",
        "package": " ".join(packages),
        "target": " ".join(map(str, targets)),
        "runner": runner or _LINUX,
        "emulated": runner is None,
    }
