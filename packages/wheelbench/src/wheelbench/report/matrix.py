"""A plan as a GitHub Actions matrix."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Sequence

from wheelbench.platforms.table import DEFAULT_RUNNER, MEASURED
from wheelbench.target import Target, host_target
from wheelbench.workspace.plan import Job

MAXIMUM_JOBS = 256


def as_in_matrix(job: Job) -> Job:
    """Narrow a pure package's tests to one target for each of its Pythons on each system."""
    platforms: dict[str, list[Target]] = defaultdict(list)
    for target in job.tested_on:
        platforms[target.platform].append(target)

    def rank(platform: str) -> tuple[int, bool]:
        return -len(platforms[platform]), not platforms[platform][0].facts.is_usual

    chosen: dict[tuple[str, str], Target] = {}
    for platform in sorted(platforms, key=rank):
        for target in platforms[platform]:
            chosen.setdefault((target.system, target.python), target)
    tested_on = tuple(target for target in job.tested_on if target in chosen.values())
    return dataclasses.replace(job, tested_on=tested_on)


def matrix_entries(jobs: Sequence[Job]) -> list[dict[str, object]]:
    """Return one entry for each package and platform, so that an abi3 wheel is built once.

    Where that is more than GitHub allows, the packages of a platform share entries.
    """
    platforms: dict[str, dict[str, list[Target]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        for target in as_in_matrix(job).tested_on:
            platforms[target.platform][job.package.name].append(target)
    size = 1
    while sum(math.ceil(len(packages) / size) for packages in platforms.values()) > MAXIMUM_JOBS:
        size += 1
    entries = []
    for platform, packages in platforms.items():
        names = list(packages)
        for start in range(0, len(names), size):
            batch = names[start : start + size]
            targets = list(dict.fromkeys(target for name in batch for target in packages[name]))
            entries.append(_entry(batch, platform, targets))
    return entries


def benchmark_entries(jobs: Sequence[Job]) -> list[dict[str, str]]:
    """Return each usual runner that can measure some of these jobs' packages with this Python."""
    host = host_target()
    packages: dict[str, dict[str, None]] = defaultdict(dict)
    for job in jobs:
        for target in job.tested_on:
            is_older = job.package.uses_stable_abi and target.minor < host.minor
            serves = target.python == host.python or (is_older and not target.free_threaded)
            if serves and target.platform in MEASURED:
                packages[str(target.facts.runner)][job.package.name] = None
    return [{"runner": runner, "package": " ".join(names)} for runner, names in packages.items()]


def _entry(packages: list[str], platform: str, targets: list[Target]) -> dict[str, object]:
    runner = targets[0].facts.runner
    return {
        "name": f"{packages[0]}-{platform}",
        "package": " ".join(packages),
        "target": " ".join(map(str, targets)),
        "runner": runner or DEFAULT_RUNNER,
        "emulated": runner is None,
    }
