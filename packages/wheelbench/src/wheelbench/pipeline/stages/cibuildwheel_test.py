"""Join the test step's checks to cibuildwheel's machinery: neither layer may import the other."""

import dataclasses
from collections.abc import Sequence

from wheelbench.build.cibuildwheel.failure import RunError
from wheelbench.build.cibuildwheel.finished import BEGUN, run_tests
from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.errors import StepError, UnavailableError
from wheelbench.process import Task
from wheelbench.testing.arguments import named_arguments, with_arguments
from wheelbench.testing.crash import fatal_signal
from wheelbench.testing.imports import ImportCheck, read_report
from wheelbench.testing.layout import PYTEST_SCRIPT, find_tests
from wheelbench.testing.request import Tested, TestRequest
from wheelbench.testing.step import announce_tests
from wheelbench.testing.summary import judged_summary, with_summary
from wheelbench.workspace.cibw import BuildOptions


def test_with_cibuildwheel(task: Task, request: TestRequest, build: BuildOptions) -> Tested:
    """Import the wheel and run its tests where cibuildwheel would. Raise as `test_wheel` does."""
    options = request.options
    check = ImportCheck(task, request)

    def run(extras: Sequence[str] = ()) -> tuple[str, str, RunError | None]:
        """Return the runner, the output and the failure. With extras, only import the wheel."""
        tool = Invocation(task, request.package, request.target, build, request.root)
        tests = dataclasses.replace(options, command="" if extras else _command(tool, request))
        start, failure = task.position, None
        script = check.write_scripts(tool.kit)
        try:
            run_tests(
                task, tool, build.tool, request.wheel, request.siblings, tests, script, extras
            )
        except RunError as error:
            failure = error
        return _runner(tool), task.output(start), failure

    runner, output, failure = run()
    before, begun, output = output.partition(BEGUN)
    report = read_report(before)
    if not (begun and report):
        # cibuildwheel passes over tests that it cannot run, with no more than a warning.
        raise failure or UnavailableError("cibuildwheel ran no test on this machine")
    imported = check.judge(report, runner, lambda extras: read_report(run(extras)[1]))
    uncounted = announce_tests(task, request, imported)
    if failure:
        name = fatal_signal(None, output)
        error = StepError(f"the tests crashed with {name}") if name else failure
        raise with_summary(error, output) from failure
    summary = judged_summary("the test command" if options.command else "pytest", output)
    return Tested(runner, summary or uncounted, check.warnings)


def _command(tool: Invocation, request: TestRequest) -> str:
    given = named_arguments(request.arguments)
    if command := request.options.command:
        return tool.command(with_arguments(command, request.arguments), "wheel", **given)
    if folders := find_tests(request.package):
        words = ["python {script} {package}", *folders, "--", *(f"{{{name}}}" for name in given)]
        return tool.command(" ".join(words), script=tool.bring(PYTEST_SCRIPT), **given)
    return ""


def _runner(tool: Invocation) -> str:
    if not tool.container:
        return tool.runner
    engine = tool.container.engine
    return engine if tool.runner == "native" else f"{engine} with {tool.runner}"
