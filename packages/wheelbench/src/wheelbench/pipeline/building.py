"""Build each wheel once, after the siblings that it needs."""

import dataclasses
import itertools
import threading
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.cibuildwheel.builder import CibuildwheelBuild
from wheelbench.build.local import LocalBuild
from wheelbench.build.request import Build, BuildRequest
from wheelbench.build.sdist import SharedSdist
from wheelbench.build.step import build_wheel
from wheelbench.errors import StepError, UnavailableError
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.steps import Steps, pending
from wheelbench.pipeline.verifying import errors_before_repair
from wheelbench.pipeline.wheels import Wheels
from wheelbench.process import Task
from wheelbench.results import Outcome
from wheelbench.target import ANY, Target, host_target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import Package
from wheelbench.workspace.plan import Job, Plan

BUILDERS: Mapping[str, type[Build]] = {"local": LocalBuild, "cibuildwheel": CibuildwheelBuild}


class Builds(Wheels):
    """Wheels that are built when first asked for. Whoever else asks for one waits for it."""

    def __init__(self, plan: Plan, steps: Steps, options: Options, out: Path) -> None:
        super().__init__(plan)
        self._steps = steps
        self._options = options
        self._out = out
        self._outcomes: dict[tuple[Package, Target], Outcome] = {}
        self._locks: dict[tuple[Package, Target], threading.Lock] = {}
        packages = plan.workspace.packages.values()
        self._sdists = {package: SharedSdist(package, out / "sdists") for package in packages}

    def build_all(self) -> None:
        """Build the plan's jobs. Those of one package and platform go in turn, for abi3 reuse."""
        chains: dict[tuple[Package, str], list[Job]] = defaultdict(list)
        for job in self.plan.jobs:
            chains[job.package, job.target.platform].append(job)

        def build_chain(jobs: list[Job]) -> None:
            for job in jobs:
                self._outcome(job.package, job.target)

        self._steps.each(build_chain, chains.values())

    def find(self, package: Package, target: Target) -> Path:
        """Return the package's wheel for a target, building it if need be."""
        outcome = self._outcome(package, ANY if package.pure else target)
        if outcome.status == "failed":
            raise UnavailableError(f"the build of {package.name} failed")
        if outcome.wheel is None:
            raise UnavailableError(f"{package.name} was not built: {outcome.reason}")
        return self._out / "wheels" / outcome.wheel

    def _outcome(self, package: Package, target: Target) -> Outcome:
        key = package, target
        # Locks are taken along dependencies, which have no cycle.
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                self._outcomes[key] = self._build(package, target)
            return self._outcomes[key]

    def _build(self, package: Package, target: Target) -> Outcome:
        # cibuildwheel refuses a pure package, which has nothing to gain from a container.
        builder = "local" if package.pure else self._options.builder
        outcome = dataclasses.replace(pending("build", package, target), builder=builder)
        if earlier := self._earlier_build(package, target):
            reason = f"the wheel for {earlier.target} serves it too"
            reused = dataclasses.replace(
                outcome, status="passed", wheel=earlier.wheel, reason=reason
            )
            return self._steps.record(reused)
        try:
            request = self._request(package, host_target() if target == ANY else target, outcome)
            self._await_dependencies(package, target)
        except UnavailableError as error:
            return self._steps.skip(outcome, error)

        def build(task: Task) -> Outcome:
            built = build_wheel(task, BUILDERS[builder], request, self._out)
            reason = "from the cache" if built.cached else ""
            return dataclasses.replace(
                outcome,
                status="passed",
                wheel=built.wheel.name,
                wheel_size=built.wheel.stat().st_size,
                cached=built.cached,
                reason=reason,
            )

        return self._steps.perform(package.settings.timeout, outcome, build)

    def _earlier_build(self, package: Package, target: Target) -> Outcome | None:
        """Return a build for an older Python whose wheel, being abi3, installs on the target."""
        planned = {job.target for job in self.plan.jobs if job.package == package}
        # A sibling that is not planned itself is built for the targets of those that need it.
        planned = planned or {each for job in self.plan.jobs for each in job.tested_on}
        listed = self.plan.configurations[package.name].targets
        for other in itertools.takewhile(lambda other: other != target, listed):
            if other in planned and other.platform == target.platform:
                outcome = self._outcome(package, other)
                if outcome.wheel and target.accepts(outcome.wheel):
                    return outcome
        return None

    def _request(self, package: Package, target: Target, outcome: Outcome) -> BuildRequest:
        def check_unrepaired(wheel: Path) -> None:
            if verdict := errors_before_repair(wheel, outcome, self.plan.workspace.waivers):
                self._steps.record(verdict)
                raise StepError(f"the backend wrote a faulty wheel: {verdict.reason}")

        # The local builder runs every backend on this machine, whatever it builds for.
        runs_on = target.on_host() if outcome.builder == "local" else target
        siblings = self.siblings(map(str, package.build_requires), runs_on, building=package)
        return BuildRequest(
            package=package,
            target=target,
            options=self.plan.configurations[package.name].build_options(target),
            root=self.plan.workspace.root,
            siblings=siblings,
            host_siblings=None if outcome.builder == "local" else self._for_host(siblings),
            sdist=self._sdists[package],
            toolchain=self._options.toolchain,
            use_cache=self._options.cache,
            check_reproducible=self._options.check_reproducible,
            check_unrepaired=check_unrepaired,
        )

    def _for_host(self, siblings: Siblings) -> Siblings:
        """Return wheels for the harness's own Python, which makes the sdist for cibuildwheel."""
        host, packages = host_target(), self.plan.workspace.packages
        wheels = {
            name: wheel if host.accepts(wheel.name) else self.get(packages[name], host)
            for name, wheel in siblings.wheels.items()
        }
        return Siblings(siblings.names, wheels)

    def _await_dependencies(self, package: Package, target: Target) -> None:
        """Raise if a sibling that the package needs at run time has no wheel to go with it."""
        targets = [target]
        if target == ANY:
            jobs = [job for job in self.plan.jobs if job.package == package]
            targets = list(jobs[0].tested_on) if jobs else []
        for sibling in self.plan.workspace.needs(package, at_build_time=False):
            failures = []
            for each in (each for each in targets if self.serves(sibling, each)):
                try:
                    self.get(sibling, each)
                except UnavailableError as error:
                    failures.append(error)
            if failures and len(failures) == len(targets):
                raise failures[0]
