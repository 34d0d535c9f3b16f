"""The test step: install a wheel in a new environment, and run its package's tests there."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import StepError, UnavailableError
from wheelbench.process import CommandError, Task, inherited_variables
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings, create_environment
from wheelbench.target.installation import install_wheel
from wheelbench.testing import default
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Assignments, TestOptions

_PYTEST_SUMMARY = re.compile(r"^(?:=+ )?(\d+ [a-z]+[a-z\d, ]*) in [\d.]+s", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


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


def complete_options(package: Package, options: TestOptions) -> TestOptions:
    """Return the options with what the default tests need, where there is no test command."""
    return options if options.command else default.with_requirements(package, options)


def test_wheel(task: Task, request: TestRequest) -> Tested:
    """Run the tests, and raise if they fail."""
    options = request.options
    if options.skipped:
        raise UnavailableError(f"test-skip covers {request.target}")
    variables = request.environment.apply(task, inherited_variables(), request.root)
    variables = options.environment.apply(task, variables, request.root)
    environment = create_environment(task, request.target, request.siblings, variables)
    places = {"project": request.root, "package": request.package.folder, "wheel": request.wheel}
    if re.search(r"\bpip\b", f"{options.before} {options.command}"):
        environment.install(["pip"])
    if options.before:
        environment.run_command("before-test", options.before, places, request.root)
    install_wheel(
        environment,
        request.wheel,
        extras=options.extras,
        requirements=options.requires,
        cwd=request.root,
    )
    folder = task.scratch / "cwd"
    _copy_sources(request, folder)
    with _naming_failed_tests():
        output = _run(environment, request, places, folder)
    return Tested(environment.runner, _summary(output) or "the test command passed")


def _run(environment: Environment, request: TestRequest, places: dict[str, Path], cwd: Path) -> str:
    if request.options.command:
        return environment.run_command("the test command", request.options.command, places, cwd)
    return default.run(environment, request.package, request.wheel, cwd)


def _copy_sources(request: TestRequest, folder: Path) -> None:
    folder.mkdir()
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


@contextlib.contextmanager
def _naming_failed_tests() -> Iterator[None]:
    try:
        yield
    except CommandError as error:
        if summary := _summary(error.output):
            raise StepError(f"{error}: {summary}") from error
        raise


def _summary(output: str) -> str:
    plain = _COLOUR.sub("", output)
    found = _PYTEST_SUMMARY.findall(plain) or re.findall(r"^imported \d+ [\w -]+", plain, re.M)
    return found[-1] if found else ""
