"""Test a wheel on a target, and then on an old CPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.build.cibuildwheel.machine import check_machine
from wheelbench.errors import UnavailableError
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.options import Options, part_of
from wheelbench.pipeline.stages.cibuildwheel_test import test_with_cibuildwheel
from wheelbench.pipeline.stages.wheels import InstallingNode, WheelSource
from wheelbench.process import Task
from wheelbench.results import Step
from wheelbench.target import Target
from wheelbench.target.runner import check_runner
from wheelbench.testing.layout import complete_options
from wheelbench.testing.request import FindingsError, Tested, TestRequest
from wheelbench.testing.settings import chosen_old_cpu, configured_python
from wheelbench.testing.step import test_on_old_cpu, test_wheel
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Configuration


@dataclass(frozen=True)
class _TestSettings:
    builder: str
    strict: bool
    test_arguments: Sequence[str]


def check_tests(
    task: Task,
    configuration: Configuration,
    package: Package,
    root: Path,
    target: Target,
    builder: str,
) -> str:
    """Name what would run a package's tests on a target, or raise UnavailableError."""
    if configuration.test_options(target).skipped:
        raise UnavailableError(f"test-skip covers {target}")
    if builder == "cibuildwheel":
        return check_machine(task, target, configuration.build_options(target))
    return check_runner(task, target, configured_python(package.settings, root, target))


def test_nodes(
    wheels: WheelSource, package: Package, target: Target, options: Options, out: Path
) -> list[Node]:
    """Return the steps `test` and `old-cpu`."""
    settings = part_of(options, _TestSettings)
    test = _TestNode("test", wheels, package, target, settings, out)
    if not options.old_cpu:
        return [test]
    old_cpu = _OldCpuNode("old-cpu", wheels, package, target, settings, out)
    old_cpu.needs.insert(0, test)
    return [test, old_cpu]


class _TestNode(InstallingNode):
    def __init__(
        self,
        step: Step,
        wheels: WheelSource,
        package: Package,
        target: Target,
        settings: _TestSettings,
        out: Path,
    ) -> None:
        super().__init__(step, wheels, package, target)
        self._builder, self._strict = settings.builder, settings.strict
        self._arguments, self._out = tuple(settings.test_arguments), out
        self._configuration = wheels.plan.configurations[package.name]

    def prepare(self) -> Action | None:
        return self._action(self._test)

    def _test(self, task: Task, request: TestRequest) -> Tested:
        configuration, target = self._configuration, self._target
        check_tests(task, configuration, self._package, self._root, target, self._builder)
        if request.contained:
            return test_with_cibuildwheel(task, request, configuration.build_options(target))
        return test_wheel(task, request)

    def _request(self) -> TestRequest:
        options = complete_options(self._package, self._configuration.test_options(self._target))
        wheel = self._artifact().checked_path()
        return TestRequest(
            package=self._package,
            target=self._target,
            wheel=wheel,
            options=options,
            environment=self._configuration.build_options(self._target).environment,
            root=self._root,
            siblings=self._siblings(options.extras, options.requires),
            waivers=self._wheels.plan.workspace.waivers,
            contained=self._builder == "cibuildwheel",
            strict=self._strict,
            arguments=self._arguments,
            symbols=self._out / "symbols" / wheel.stem,
        )

    def _action(self, run: Callable[[Task, TestRequest], Tested]) -> Action:
        request = self._request()

        def test(task: Task) -> Details:
            try:
                tested = run(task, request)
            except FindingsError as error:
                failure = Details(status="failed", reason=str(error), log_tail=task.excerpt())
                return failure | Details(runner=error.runner, findings=error.findings)
            return Details(runner=tested.runner, reason=tested.summary, findings=tested.warnings)

        return test


class _OldCpuNode(_TestNode):
    def prepare(self) -> Action | None:
        test = self.needs[0].outcome
        assert test
        pure = test.wheel.endswith("-none-any.whl") if test.wheel else self._package.pure
        if pure or not chosen_old_cpu(self._package.settings, self._root, self._target):
            return None
        if test.status != "passed":
            raise UnavailableError("its tests failed" if test.status == "failed" else test.reason)
        if self._arguments and self._package.settings.old_cpu_command:
            raise UnavailableError("the arguments are for the tests, not for old-cpu-command")
        return self._action(test_on_old_cpu)


class ShellNode(_TestNode):
    """Waits for the wheels, and keeps its `request`. It has an outcome only if one is missing."""

    def __init__(
        self, wheels: WheelSource, package: Package, target: Target, options: Options
    ) -> None:
        super().__init__("test", wheels, package, target, part_of(options, _TestSettings), Path())

    def prepare(self) -> None:
        """Keep the request."""
        self.request = self._request()
