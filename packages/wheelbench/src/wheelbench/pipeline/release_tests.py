"""The test step under the cibuildwheel builder: its machinery, with the harness's default tests."""

import dataclasses

from wheelbench.build.cibuildwheel.failure import RunError
from wheelbench.build.cibuildwheel.finished import run_tests
from wheelbench.build.cibuildwheel.invocation import Invocation
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.target.installation import top_level_names
from wheelbench.testing import default
from wheelbench.testing.layout import find_tests
from wheelbench.testing.step import Tested, TestRequest
from wheelbench.testing.summary import imports_in, summary_of, with_summary
from wheelbench.workspace.cibw import BuildOptions


def test_with_cibuildwheel(task: Task, request: TestRequest, build: BuildOptions) -> Tested:
    """Run the tests where cibuildwheel would, and raise if they fail."""
    tests = request.options
    if tests.skipped:
        raise UnavailableError(f"test-skip covers {request.target}")
    tool = Invocation(task, request.package, request.target, build, request.root)
    tool.bring_siblings(request.siblings)
    command = tool.command(tests.command, "wheel") or _default_command(tool, request)
    try:
        output = run_tests(
            task, tool, build.tool, request.wheel, dataclasses.replace(tests, command=command)
        )
    except RunError as error:
        raise with_summary(error, error.output) from error
    if not tests.command:
        _account_for_default(task, request)
    return Tested(_runner(tool), summary_of(output) or "the test command passed")


def _default_command(tool: Invocation, request: TestRequest) -> str:
    words = ["python {imports}", request.package.name, *top_level_names(request.wheel)]
    scripts = {"imports": tool.bring(default.IMPORTS_SCRIPT)}
    if folders := find_tests(request.package):
        words += ["&& python {pytest} {package}", *folders]
        scripts["pytest"] = tool.bring(default.PYTEST_SCRIPT)
    return tool.command(" ".join(words), **scripts)


def _account_for_default(task: Task, request: TestRequest) -> None:
    log = task.log.read_text(encoding="utf-8", errors="replace")
    imported, folders = imports_in(log), find_tests(request.package)
    task.note(default.describe(imported, folders))
    default.require_some_test(imported, folders, log, task.note)


def _runner(tool: Invocation) -> str:
    if not tool.container:
        return tool.runner
    engine = tool.container.engine
    return engine if tool.runner == "native" else f"{engine} with {tool.runner}"
