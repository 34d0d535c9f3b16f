"""Test and benchmark each job's wheel on its targets."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from wheelbench.bench.step import BenchRequest, bench_wheel
from wheelbench.errors import UnavailableError
from wheelbench.pipeline.steps import Steps, pending
from wheelbench.pipeline.wheels import Wheels
from wheelbench.process import Task
from wheelbench.results import Outcome, Step
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.testing.step import TestRequest, complete_options, test_wheel
from wheelbench.workspace import Package

_Action = Callable[[Task, Outcome, Path, Siblings], Outcome]


class Exercises:
    """The steps that install a wheel and run it."""

    def __init__(self, wheels: Wheels, steps: Steps, builder: str) -> None:
        self._builder = builder
        self._wheels = wheels
        self._steps = steps
        self._root = wheels.plan.workspace.root
        self._cases = [
            (job.package, target) for job in wheels.plan.jobs for target in job.tested_on
        ]

    def test_all(self) -> None:
        """Test every wheel."""
        self._steps.each(lambda case: self._test(*case), self._cases)

    def bench_all(self) -> None:
        """Measure every wheel, one at a time so that none disturbs another."""
        self._steps.each(lambda case: self._bench(*case), self._cases, alone=True)

    def _test(self, package: Package, target: Target) -> None:
        configuration = self._wheels.plan.configurations[package.name]
        options = complete_options(package, configuration.test_options(target))

        def test(task: Task, outcome: Outcome, wheel: Path, siblings: Siblings) -> Outcome:
            build = configuration.build_options(target)
            request = TestRequest(
                package=package,
                target=target,
                wheel=wheel,
                options=options,
                environment=build.environment,
                root=self._root,
                siblings=siblings,
            )
            if self._builder == "cibuildwheel":
                from wheelbench.pipeline.release_tests import test_with_cibuildwheel

                tested = test_with_cibuildwheel(task, request, build)
            else:
                tested = test_wheel(task, request)
            return dataclasses.replace(outcome, runner=tested.runner, reason=tested.summary)

        itself = f"{package.name}[{','.join(options.extras)}]"
        self._perform("test", package, target, [itself, *options.requires], test)

    def _bench(self, package: Package, target: Target) -> None:
        extras, requires = tuple[str, ...](), package.settings.bench_requires
        if package.settings.bench is None:
            # Workloads that no setting names are written beside the tests, and import what they do.
            configuration = self._wheels.plan.configurations[package.name]
            options = complete_options(package, configuration.test_options(target))
            extras, requires = options.extras, (*options.requires, *requires)

        def bench(task: Task, outcome: Outcome, wheel: Path, siblings: Siblings) -> Outcome:
            request = BenchRequest(
                package=package,
                target=target,
                wheel=wheel,
                extras=extras,
                requirements=requires,
                root=self._root,
                siblings=siblings,
            )
            readings = bench_wheel(task, request)
            count = len(readings.measurements)
            return dataclasses.replace(
                outcome,
                reason=f"{count} workload{'' if count == 1 else 's'}",
                measurements=readings.measurements,
                hardware=readings.hardware,
                runner="native",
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
    ) -> None:
        outcome = pending(step, package, target)
        try:
            wheel = self._wheels.get(package, target)
            builds = (old for old in self._steps.outcomes if old.wheel == wheel.name)
            builder = next((build.builder for build in builds), None)
            outcome = dataclasses.replace(outcome, wheel=wheel.name, builder=builder)
            siblings = self._wheels.siblings(requirements, target)
        except UnavailableError as error:
            self._steps.skip(outcome, error)
        else:
            self._steps.perform(
                package, outcome, lambda task: action(task, outcome, wheel, siblings)
            )

    def _earlier(self, step: Step, package: Package, target: Target) -> Outcome | None:
        key = step, package.name, str(target)
        return next((o for o in self._steps.outcomes if (o.step, o.package, o.target) == key), None)
