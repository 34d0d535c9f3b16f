"""The bench step: run a package's workloads under pytest-benchmark, against its installed wheel."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.bench.readings import Readings, read_readings, skip_reasons
from wheelbench.errors import StepError, UnavailableError
from wheelbench.process import CommandError, Task
from wheelbench.target import Target
from wheelbench.target.environment import Siblings, create_environment
from wheelbench.target.installation import install_wheel
from wheelbench.workspace import Package

_USUAL_FOLDERS = ("bench", "benchmarks", "benchmark", "tests")
_USES_FIXTURE = re.compile(rb"def test\w*\([^)]*\bbenchmark\b")
_NO_TESTS_COLLECTED = 5


@dataclass(frozen=True, kw_only=True)
class BenchRequest:
    """One wheel to measure on one target."""

    package: Package
    target: Target
    wheel: Path
    extras: Sequence[str]
    requirements: Sequence[str]
    root: Path
    siblings: Siblings


def bench_wheel(task: Task, request: BenchRequest) -> Readings:
    """Run the workloads. Raise UnavailableError if none of them ran."""
    suite = _find_suite(request.package)
    if not request.target.is_native:
        raise UnavailableError(f"only {request.target.platform} hardware gives a true time")
    environment = create_environment(task, request.target, request.siblings)
    requirements = ["pytest-benchmark>=5", *request.requirements]
    install_wheel(
        environment,
        request.wheel,
        extras=request.extras,
        requirements=requirements,
        cwd=request.root,
    )
    readings, cases = task.scratch / "benchmark.json", task.scratch / "cases.xml"
    arguments = ["-m", "pytest", str(suite), "-p", "no:cacheprovider", "-rs", "--benchmark-only"]
    arguments += ["--benchmark-enable", f"--benchmark-json={readings}", f"--junitxml={cases}"]
    try:
        environment.run_python("running the workloads", arguments)
    except CommandError as error:
        if error.returncode != _NO_TESTS_COLLECTED:
            raise
    skipped = skip_reasons(cases)
    result = read_readings(readings)
    if result is None:
        raise UnavailableError("; ".join(skipped) or f"{suite} holds no pytest-benchmark test")
    for reason in skipped:
        task.note(f"a workload was skipped: {reason}")
    return result


def _find_suite(package: Package) -> Path:
    if package.settings.bench is not None:
        suite = (package.folder / package.settings.bench).resolve()
        if not suite.exists():
            raise StepError(f"the bench setting names {suite}, which does not exist")
        return suite
    for folder in _USUAL_FOLDERS:
        names = (name for name in package.files if re.fullmatch(rf"{folder}/.*\.py", name))
        if any(_USES_FIXTURE.search((package.folder / name).read_bytes()) for name in names):
            return package.folder / folder
    raise UnavailableError("no pytest-benchmark tests; name them with `bench` in [tool.wheelbench]")
