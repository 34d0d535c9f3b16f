"""The test step: install a wheel in a new environment, and run its package's tests there."""

import contextlib
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import StepError, UnavailableError
from wheelbench.process import CommandError, Task, inherited_variables
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings, create_environment
from wheelbench.target.installation import install_wheel
from wheelbench.testing import default
from wheelbench.testing.old_cpu import OldCpuRun
from wheelbench.testing.settings import configured_python, old_cpu
from wheelbench.testing.summary import summary_of, with_summary
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Assignments, TestOptions

_SLOW_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class TestRequest:
    """One wheel to test on one target. `environment` is the build's, which tests inherit."""

    package: Package
    target: Target
    wheel: Path
    options: TestOptions
    environment: Assignments
    root: Path
    siblings: Siblings


@dataclass(frozen=True)
class Tested:
    """What ran the tests, and what they said."""

    runner: str
    summary: str


def test_wheel(task: Task, request: TestRequest) -> Tested:
    """Run the tests, and raise if they fail."""
    options = request.options
    if options.skipped:
        raise UnavailableError(f"test-skip covers {request.target}")
    variables = request.environment.apply(task, inherited_variables(), request.root)
    variables = options.environment.apply(task, variables, request.root)
    python = configured_python(request.package.settings, request.root, request.target)
    environment = create_environment(
        task, request.target, request.siblings, variables, python=python
    )
    with contextlib.closing(environment):
        if python:
            _check_version(environment, request.target, python)
        _prepare(environment, request)
        try:
            output = _run(environment, request, options.command, "", task.note)
        except CommandError as error:
            raise with_summary(error, error.output) from error
        summaries = [summary_of(output) or "the test command passed"]
        if not request.wheel.name.endswith("-none-any.whl"):
            try:
                summaries += _on_old_cpu(environment, request)
            except UnavailableError as error:
                task.note(f"not tested on an old CPU: {error}")
    return Tested(environment.runner, "; ".join(summaries))


def _check_version(environment: Environment, target: Target, python: Path) -> None:
    """An abi3 or a pure wheel installs on other versions too, and would pass for this one."""
    code = "import sys; print(*sys.version_info[:2], sep='.')"
    version = environment.run_python("starting Python", ["-c", code]).split()[-1]
    if version != target.version:
        raise StepError(f"the pythons setting names {python} for {target}, but it is {version}")
    environment.task.note(f"tested with {python}")


def _places(request: TestRequest) -> dict[str, Path]:
    return {"project": request.root, "package": request.package.folder, "wheel": request.wheel}


def _prepare(environment: Environment, request: TestRequest) -> None:
    options = request.options
    commands = options.before, options.command, request.package.settings.old_cpu_command
    if any(re.search(r"\bpip3?\b", command or "") for command in commands):
        environment.install(["pip"])
    if options.before:
        environment.run_command("before-test", options.before, _places(request), request.root)
    install_wheel(
        environment,
        request.wheel,
        extras=options.extras,
        requirements=options.requires,
        cwd=request.root,
    )


def _run(
    environment: Environment,
    request: TestRequest,
    command: str,
    what: str,
    note: Callable[[str], None],
) -> str:
    """Run a command, or else the default tests, in a folder that no earlier run has touched."""
    folder = Path(tempfile.mkdtemp(prefix="cwd-", dir=environment.task.scratch))
    _copy_sources(request, folder)
    if command:
        what = what or "the test command"
        return environment.run_command(what, command, _places(request), folder)
    return default.run(environment, request.package, request.wheel, folder, what=what, note=note)


def _on_old_cpu(environment: Environment, request: TestRequest) -> list[str]:
    package, task = request.package, environment.task
    cpu = old_cpu(package.settings, request.root, request.target)
    if not cpu:
        return []
    command = package.settings.old_cpu_command or request.options.command

    def tests(what: str) -> str:
        return _run(environment, request, command, what, task.write)

    started = time.monotonic()
    summary = summary_of(OldCpuRun(environment, package, request.target, cpu, tests).perform())
    seconds = time.monotonic() - started
    if seconds > _SLOW_SECONDS and not package.settings.old_cpu_command:
        task.note(
            f"the tests took {seconds:.0f} s on an emulated {cpu}: "
            "`old-cpu-command` in [tool.wheelbench] can name a shorter run"
        )
    if not command and summary.startswith("imported "):
        task.note(
            f"an import alone does not show that the wheel runs on {cpu}: "
            "set test-command or old-cpu-command"
        )
    return [f"on {cpu}: {summary or 'passed'}"]


def _copy_sources(request: TestRequest, folder: Path) -> None:
    for name in request.options.sources:
        source, copy = request.root / name, folder / name
        if not source.exists():
            raise StepError(f"test-sources names {name}, which is not in {request.root}")
        if not copy.resolve().is_relative_to(folder):
            raise StepError(f"test-sources names {name}, which is not a path below the project")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, copy, dirs_exist_ok=True)
        else:
            shutil.copy2(source, copy)
