"""Projects whose speed is known, and histories that need no measuring."""

import dataclasses

from samples import commit, git, package, write
from wheelbench import Hardware, Measurement, Outcome
from wheelbench.workspace.repository import Repository

X86 = Hardware("Linux", "x86_64", "Some CPU", 2, "f6m85s4")
ARM = Hardware("Linux", "aarch64", "Other CPU", 4)

SUITE = """
import demo

def test_work(benchmark):
    benchmark.extra_info["bytes"] = 1000
    benchmark.pedantic(demo.work, rounds=5)
"""


def module(steps):
    return f"def work():\n    return sum(range({steps}))\n"


def project(folder, steps=10_000, suite=SUITE, settings=""):
    files = {"src/demo/__init__.py": module(steps), "speed/test_it.py": suite}
    return package(folder, toml=f'[tool.wheelbench]\nbench = "speed"\n{settings}', files=files)


def committed(folder, files=None):
    """Commit a change, and return its hash."""
    commit(write(folder, files or {}))
    return git(folder, "rev-parse", "HEAD").strip()


def commits(folder, count):
    folder.mkdir(exist_ok=True)
    hashes = [committed(folder) for _ in range(count)]
    return list(map(Repository(folder).commit, hashes))


def outcome(at, hardware=X86, version="v1", started=None, **seconds):
    """A bench outcome in which each workload does a megabyte in so many seconds."""
    base = Measurement("", 1, 1, 0, 9, work=1e6, unit="bytes", version=version)
    measurements = [
        dataclasses.replace(base, name=name, median=value, minimum=value, iqr=value / 100)
        for name, value in seconds.items()
    ]
    return Outcome(
        step="bench",
        package="demo",
        target=f"cp312-manylinux_{hardware.architecture}",
        status="passed",
        measurements=tuple(measurements),
        hardware=hardware,
        commit=at,
        started=started or float(at.date + at.depth),
        builder="local",
        runner="native",
    )
