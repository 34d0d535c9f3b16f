"""Test and benchmark each job's wheel on its targets."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from wheelbench.bench.step import BenchRequest, bench_wheel, hardware_for
from wheelbench.bench.suite import suite_of
from wheelbench.errors import UnavailableError
from wheelbench.pipeline import workloads
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.steps import Steps, pending
from wheelbench.pipeline.wheels import Wheels
from wheelbench.process import Task
from wheelbench.results import Commit, Outcome, Step
from wheelbench.results.wording import counted
from wheelbench.storage import sha256_of
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.testing.layout import complete_options
from wheelbench.testing.settings import configured_python
from wheelbench.testing.step import (
    FindingsError,
    Tested,
    TestRequest,
    has_old_cpu_step,
    test_on_old_cpu,
    test_wheel,
)
from wheelbench.workspace import Package

_Action = Callable[[Task, Outcome, Path, Siblings], Outcome]


class Exercises:
    """The steps that install a wheel and run it."""

    def __init__(
        self,
        wheels: Wheels,
        steps: Steps,
        options: Options,
        cases: Sequence[tuple[Package, Target]] = (),
    ) -> None:
        self._options = options
        self._wheels = wheels
        self._steps = steps
        self._root = wheels.plan.workspace.root
        self._cases = cases or [
            (job.package, target) for job in wheels.plan.jobs for target in job.tested_on
        ]

    def test_all(self) -> None:
        """Test every wheel."""
        self._steps.each(lambda case: self._test(*case), self._cases)

    def bench_all(self, commit: Commit | None, *, briefly: bool = False) -> None:
        """Measure every wheel, one at a time so that none disturbs another.

        `briefly` passes over a large suite that nobody has chosen from.
        """
        self._steps.each(lambda case: self._bench(*case, commit, briefly), self._cases, alone=True)

    def _test(self, package: Package, target: Target) -> None:
        configuration = self._wheels.plan.configurations[package.name]
        options = complete_options(package, configuration.test_options(target))

        through_cibuildwheel = self._options.builder == "cibuildwheel"

        def run(task: Task, step: Step, request: TestRequest) -> Tested:
            if step == "old-cpu":
                return test_on_old_cpu(task, request)
            if not through_cibuildwheel:
                return test_wheel(task, request)
            from wheelbench.pipeline.release_tests import test_with_cibuildwheel

            return test_with_cibuildwheel(task, request, configuration.build_options(target))

        def test(task: Task, outcome: Outcome, wheel: Path, siblings: Siblings) -> Outcome:
            request = TestRequest(
                package=package,
                target=target,
                wheel=wheel,
                options=options,
                environment=configuration.build_options(target).environment,
                root=self._root,
                siblings=siblings,
                waivers=self._wheels.plan.workspace.waivers,
                contained=through_cibuildwheel,
            )
            try:
                tested = run(task, outcome.step, request)
            except FindingsError as error:
                return dataclasses.replace(
                    outcome,
                    status="failed",
                    reason=str(error),
                    runner=error.runner,
                    findings=error.findings,
                    log_tail=task.last_lines(),
                )
            return dataclasses.replace(
                outcome, status="passed", runner=tested.runner, reason=tested.summary
            )

        requirements = [f"{package.name}[{','.join(options.extras)}]", *options.requires]
        tested = self._perform("test", package, target, requirements, test)
        wheel = Path(tested.wheel) if tested.wheel else None
        if not has_old_cpu_step(package, self._root, target, wheel):
            return
        if tested.status == "passed":
            self._perform("old-cpu", package, target, requirements, test)
        else:
            reason = "its tests failed" if tested.status == "failed" else tested.reason
            self._steps.skip(pending("old-cpu", package, target, wheel), reason)

    def _bench(
        self, package: Package, target: Target, commit: Commit | None, briefly: bool
    ) -> None:
        extras, requires = workloads.needs(package, target)

        def bench(task: Task, outcome: Outcome, wheel: Path, siblings: Siblings) -> Outcome:
            request = BenchRequest(
                suite=suite_of(package),
                selection=workloads.selection(package, self._options),
                most=workloads.most(package, self._options) if briefly else None,
                instructions=self._options.instructions,
                target=target,
                python=configured_python(package.settings, self._root, target),
                wheel=wheel,
                extras=extras,
                requirements=[*requires, *self._options.requirements],
                root=self._root,
                siblings=siblings,
            )
            started = time.time()
            readings = bench_wheel(task, request)
            count = len(readings.measurements)
            measured = counted(count, "workload")
            return dataclasses.replace(
                outcome,
                status="failed" if readings.failures else "passed",
                reason="; ".join([*readings.failures, *([measured] if count else [])]),
                log_tail=task.last_lines() if readings.failures else "",
                measurements=readings.measurements,
                selection=readings.selection,
                hardware=hardware_for(target),
                commit=commit,
                started=started,
                python=readings.python,
                runner=readings.runner,
                builder=outcome.builder or _builder_of(wheel),
                wheel_sha256=sha256_of(wheel),
                wheel_size=wheel.stat().st_size,
            )

        tests = self._earlier("test", package, target)
        if tests and tests.status == "failed":
            unmeasured = dataclasses.replace(pending("bench", package, target), wheel=tests.wheel)
            self._steps.skip(unmeasured, "its tests failed")
        else:
            itself = f"{package.name}[{','.join(extras)}]"
            self._perform("bench", package, target, [itself, *requires], bench)

    def _perform(
        self,
        step: Step,
        package: Package,
        target: Target,
        requirements: Sequence[str],
        action: _Action,
    ) -> Outcome:
        outcome = pending(step, package, target)
        try:
            wheel = self._wheels.get(package, target)
            builds = (old for old in self._steps.outcomes if old.wheel == wheel.name)
            builder = next((build.builder for build in builds), None)
            outcome = dataclasses.replace(outcome, wheel=wheel.name, builder=builder)
            siblings = self._wheels.siblings(requirements, target)
        except UnavailableError as error:
            return self._steps.skip(outcome, error)
        return self._steps.perform(
            package.settings.timeout, outcome, lambda task: action(task, outcome, wheel, siblings)
        )

    def _earlier(self, step: Step, package: Package, target: Target) -> Outcome | None:
        key = step, package.name, str(target)
        return next((o for o in self._steps.outcomes if (o.step, o.package, o.target) == key), None)


def _builder_of(wheel: Path) -> str | None:
    """Return what the SBOM of a wheel from elsewhere says."""
    from wheelbench.manifest.origin import origin_of
    from wheelbench.wheel import UnreadableError, read_wheel

    try:
        return origin_of(read_wheel(wheel)).builder or None
    except UnreadableError:
        return None
