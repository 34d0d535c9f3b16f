"""The test steps: install a wheel in a new environment, import it, and run its tests there."""

import functools
import time
from collections.abc import Sequence

from wheelbench.errors import MissingToolError, StepError, UnavailableError
from wheelbench.platforms.host import join_command
from wheelbench.process import CommandError, Task
from wheelbench.storage import copy_into
from wheelbench.target.environment import Argument, Environment
from wheelbench.target.installation import requirement_for
from wheelbench.testing.arguments import named_arguments, with_arguments
from wheelbench.testing.crash import crash_site, fatal_signal
from wheelbench.testing.imports import ImportCheck, ImportReport
from wheelbench.testing.layout import PYTEST_SCRIPT, find_tests
from wheelbench.testing.old_cpu import OldCpuRun
from wheelbench.testing.preparation import (
    new_environment,
    new_working_folder,
    placeholders,
    prepare,
    without_system_installs,
)
from wheelbench.testing.request import Tested, TestRequest
from wheelbench.testing.settings import check_old_cpu
from wheelbench.testing.summary import judged_summary, with_summary

_SLOW_SECONDS = 60


def test_wheel(task: Task, request: TestRequest) -> Tested:
    """Import the wheel and run its tests. Raise FindingsError or StepError if either fails."""
    check = ImportCheck(task, request)

    def import_apart(extras: Sequence[str]) -> ImportReport:
        with task.elsewhere():
            report = _import_alone(new_environment(task, request), request, check, extras)
        # Only before-test or a test requirement may know where a dependency comes from.
        wheel = f"{request.wheel.name}[{','.join(extras)}]"
        return report or check.run(environment, "--not-alone", wheel)

    environment = new_environment(task, request)
    # before-test expects no wheel yet, and may supply a system library that the wheel needs.
    report = None if request.options.before else _import_alone(environment, request, check)
    prepare(environment, request)
    imported = check.judge(report or import_apart(()), environment.runner, import_apart)
    uncounted = announce_tests(task, request, imported)
    start = task.position
    try:
        summary = _run(environment, request, request.options.command, "")
    except CommandError as error:
        output, shown = task.output(start), task.excerpt()
        failure = with_summary(error, output)
        if name := fatal_signal(error.returncode, output):
            again = functools.partial(_run, environment, request, request.options.command, "")
            site = crash_site(environment, list(filter(None, [request.symbols])), again)
            failure = with_summary(StepError(f"the tests crashed with {name}{site}"), output)
        failure.excerpt = shown
        raise failure from error
    return Tested(environment.runner, summary or uncounted, check.warnings)


def announce_tests(task: Task, request: TestRequest, imported: str) -> str:
    """Note what stands in for a test command. Return the summary of a run that prints no counts."""
    if request.arguments:
        if not (request.options.command or find_tests(request.package)):
            raise UnavailableError("there is no test-command and no tests/ to take the arguments")
        task.note(f"the tests got the arguments {join_command(request.arguments)}")
    if request.options.command:
        return "the test command passed"
    if folders := find_tests(request.package):
        task.note(f"no test-command: {imported}, then ran pytest on {'/, '.join(folders)}/")
    elif imported.startswith("imported 0 "):
        raise UnavailableError("there is no test, and the wheel has nothing to import")
    else:
        task.note(f"no test-command and no tests/: {imported}")
    return imported


def test_on_old_cpu(task: Task, request: TestRequest) -> Tested:
    """Repeat tests that have passed on an old CPU. Raise UnavailableError if they cannot end."""
    package, target = request.package, request.target
    cpu = check_old_cpu(task, package.settings, request.root, target)
    command = package.settings.old_cpu_command or request.options.command
    request = without_system_installs(task, request)
    check = ImportCheck(task, request)

    def tests(what: str) -> str:
        imported = "" if command else check.require_as_before(environment, what)
        return _run(environment, request, command, what) or imported or "passed"

    try:
        environment = new_environment(task, request)
        # Under qemu, compiling bytecode takes many times as long.
        environment.variables["UV_COMPILE_BYTECODE"] = "1"
        prepare(environment, request)
    except (StepError, MissingToolError) as error:
        raise UnavailableError(f"no environment for qemu could be made: {error}") from error
    started = time.monotonic()
    summary = OldCpuRun(environment, package, target, cpu, tests).perform()
    seconds = time.monotonic() - started
    if seconds > _SLOW_SECONDS and not package.settings.old_cpu_command:
        task.note(
            f"the tests took {seconds:.0f} s on an emulated {cpu}: "
            "`old-cpu-command` in [tool.wheelbench] can name a shorter run"
        )
    if not (command or find_tests(package)):
        task.note(
            f"an import alone does not show that the wheel runs on {cpu}: "
            "set test-command or old-cpu-command"
        )
    return Tested(f"qemu-{target.architecture}", f"on {cpu}: {summary}")


def _import_alone(
    environment: Environment, request: TestRequest, check: ImportCheck, extras: Sequence[str] = ()
) -> ImportReport | None:
    """Install and import the wheel. Return None if its dependencies do not install unaided."""
    try:
        environment.install([requirement_for(request.wheel, extras)], request.root)
    except CommandError:
        return None
    return check.run(environment)


def _run(environment: Environment, request: TestRequest, command: str, what: str) -> str:
    """Run a command, or else pytest on the package's tests. Return the counts that it prints."""
    task, folder = environment.task, new_working_folder(environment, request)
    start = task.position
    if command:
        what = what or "the test command"
        places: dict[str, Argument] = {
            **placeholders(request),
            **named_arguments(request.arguments),
        }
        environment.run_command(what, with_arguments(command, request.arguments), places, folder)
    elif folders := find_tests(request.package):
        what = what or "pytest"
        # On a copy, tests find the files around them, and leave nothing in the source tree.
        request.package.copy_files(folder)
        script = copy_into(PYTEST_SCRIPT, task.scratch)
        environment.run_python(what, [script, folder, *folders, "--", *request.arguments], folder)
    return judged_summary(what, task.output(start))
