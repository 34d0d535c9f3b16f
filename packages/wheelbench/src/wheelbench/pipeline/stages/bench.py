"""Measure a wheel on a target, while nothing else runs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.bench.sides import Side
from wheelbench.bench.step import BenchRequest, Reference, bench_wheel, hardware_for
from wheelbench.bench.suite import suite_of
from wheelbench.errors import UnavailableError
from wheelbench.history.references import latest_reference, offer
from wheelbench.history.store import Store, read_history
from wheelbench.manifest.origin import origin_of
from wheelbench.pipeline.graph import Action, Details, Node
from wheelbench.pipeline.stages.wheels import InstallingNode, WheelSource, best_wheels
from wheelbench.process import Task
from wheelbench.results import Commit
from wheelbench.results.wording import counted
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.testing.layout import complete_options
from wheelbench.testing.settings import configured_python
from wheelbench.wheel import UnreadableError, read_wheel
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Configuration

# Of a suite that no setting names, `run` takes only so many workloads: some suites take hours.
_MOST_UNCHOSEN = 30


@dataclass(frozen=True)
class BenchSettings:
    """The options that benchmarks obey."""

    workloads: Sequence[str]
    all_workloads: bool
    requirements: Sequence[str]
    instructions: bool

    def selection(self, package: Package) -> tuple[str, ...]:
        """Return the patterns of the workloads to run. None at all means every workload."""
        return tuple(self.workloads) or (() if self.all_workloads else package.settings.bench_quick)


@dataclass(frozen=True)
class History:
    """Where the reference wheels are, and the output folder in which a new one is offered."""

    store: Store
    out: Path


class BenchNode(InstallingNode):
    """Measures the wheel of `commit`, unless one of its `tests` failed."""

    alone = True

    def __init__(
        self,
        wheels: WheelSource,
        package: Package,
        target: Target,
        settings: BenchSettings,
        commit: Commit | None,
        tests: Sequence[Node] = (),
        history: History | None = None,
    ) -> None:
        super().__init__("bench", wheels, package, target)
        self._settings, self._commit, self._tests = settings, commit, tests
        # Counts repeat by themselves, and need no reference.
        self._history = history if target.is_native and not settings.instructions else None
        self.needs += tests

    def prepare(self) -> Action:
        """Return the measurement."""
        package, target, settings = self._package, self._target, self._settings
        artifact = self._artifact()
        if any(test.outcome and test.outcome.status == "failed" for test in self._tests):
            raise UnavailableError("its tests failed")
        extras, requires = workload_requirements(package, target)
        siblings = self._siblings(extras, requires)
        is_chosen = settings.all_workloads or package.settings.bench is not None

        def bench(task: Task) -> Details:
            request = BenchRequest(
                suite=suite_of(package),
                selection=settings.selection(package),
                most=_MOST_UNCHOSEN if self._tests and not is_chosen else None,
                instructions=settings.instructions,
                target=target,
                python=configured_python(package.settings, self._root, target),
                wheel=artifact.checked_path(),
                extras=extras,
                requirements=[*requires, *settings.requirements],
                root=self._root,
                siblings=siblings,
                reference=self._reference(task, extras, siblings),
            )
            started = time.time()
            readings = bench_wheel(task, request)
            count = len(readings.measurements)
            new_reference = ""
            wants_reference = not request.reference or readings.outgrows_reference
            is_clean = self._commit and not self._commit.dirty
            if self._history and wants_reference and count and is_clean:
                new_reference = offer(siblings.wheels.values(), self._history.out)
            measured = [counted(count, "workload")] if count else []
            return Details(
                status="failed" if readings.failures else "passed",
                reason="; ".join([*readings.failures, *measured]),
                log_tail=task.excerpt() if readings.failures else "",
                measurements=readings.measurements,
                selection=readings.selection,
                new_reference=new_reference,
                hardware=hardware_for(target),
                commit=self._commit,
                started=started,
                python=readings.python,
                runner=readings.runner,
                builder=artifact.builder or _builder_of(artifact.path),
                wheel_size=artifact.path.stat().st_size,
            )

        return bench

    def _reference(self, task: Task, extras: Sequence[str], own: Siblings) -> Reference | None:
        if not self._history:
            return None
        store, target = self._history.store, self._target
        machine = hardware_for(target).name
        name = latest_reference(read_history(store), self.package, str(target), machine)
        wheels = best_wheels(
            store.reference(name, task.scratch / "reference") if name else (), target
        )
        if not name or self.package not in wheels:
            return None
        siblings = Siblings(own.names, wheels, own.sources)
        return Reference(name, Side({wheels[self.package]: extras}, siblings))


def workload_requirements(package: Package, target: Target) -> tuple[Sequence[str], Sequence[str]]:
    """Return the extras of the package, and the other requirements, that its workloads import."""
    if package.settings.bench is not None:
        return (), package.settings.bench_requires
    # Workloads that no setting names are written beside the tests, and import what they do.
    options = complete_options(package, Configuration(package).test_options(target))
    return options.extras, (*options.requires, *package.settings.bench_requires)


def _builder_of(wheel: Path) -> str | None:
    """Return what the SBOM of a wheel from elsewhere says."""
    try:
        return origin_of(read_wheel(wheel)).builder or None
    except UnreadableError:
        return None
