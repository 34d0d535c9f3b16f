"""Make the graph of one command's steps over a project, and run it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from wheelbench.history.store import Store, record
from wheelbench.pipeline.graph import Details, Node
from wheelbench.pipeline.options import Options, part_of
from wheelbench.pipeline.planning import plan_project
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.pipeline.stages.build import Builds, BuildSettings
from wheelbench.pipeline.stages.verify import Verification
from wheelbench.pipeline.stages.wheels import Prebuilt, WheelSource
from wheelbench.results import Outcome, Step
from wheelbench.target import host_target
from wheelbench.workspace.plan import HOST, Case, Plan
from wheelbench.workspace.repository import Repository


def run_steps(
    scheduler: Scheduler, wanted: Sequence[Step], prebuilt: Path | None, history: Store | None
) -> tuple[Outcome, ...]:
    """Run the wanted steps. Wheels come from the folder `prebuilt`, or else from a build.

    Workloads are timed beside the reference of `history`, and with `record` appended to it.
    """
    project, options = scheduler.project, scheduler.options
    plan = plan_project(project, options, HOST)
    verification = Verification(plan.workspace, options.strict) if "verify" in wanted else None
    if history and options.record:
        Repository.required(project, "--record")
    with scheduler:
        nodes = list(_unserved(plan, options, wanted[0]))
        wheels = wheel_source(scheduler, plan, prebuilt, verification)
        nodes += wheels.planned() if isinstance(wheels, Builds) else ()
        nodes += _installed_steps(scheduler, wheels, wanted, history)
        outcomes = scheduler.run(nodes)
    if history and options.record:
        record(history, outcomes, [scheduler.out])
    return _in_order(outcomes, plan)


def wheel_source(
    scheduler: Scheduler,
    plan: Plan,
    prebuilt: Path | None,
    verification: Verification | None = None,
) -> WheelSource:
    """Return the wheels of the folder `prebuilt`, or else those that the scheduler will build."""
    if prebuilt:
        scheduler.given = "--wheels", str(prebuilt)
        return Prebuilt(plan, prebuilt, scheduler.scratch)
    settings = part_of(scheduler.options, BuildSettings)
    return Builds(plan, settings, scheduler.out, scheduler.scratch, verification)


def _unserved(plan: Plan, options: Options, step: Step) -> Iterator[Node]:
    for package in () if options.targets else plan.left_out:
        skip = Details(status="skipped", reason="this is not one of its targets")
        yield Node(step, package.name, host_target(), skip)
    for each in plan.unsupported:
        skip = Details(status="skipped", reason=each.reason)
        yield Node(step, each.package, each.target, skip)


def _installed_steps(
    scheduler: Scheduler, wheels: WheelSource, wanted: Sequence[Step], history: Store | None
) -> Iterator[Node]:
    """Yield the tests and the benchmarks. A plain build does not wait for their imports."""
    project, options = scheduler.project, scheduler.options
    tests: dict[Case, list[Node]] = {}
    if "test" in wanted:
        from wheelbench.pipeline.stages.test import test_nodes

        for case in wheels.plan.cases:
            tests[case] = test_nodes(wheels, *case, options, scheduler.out)
            yield from tests[case]
    if "bench" in wanted:
        from wheelbench.pipeline.stages.bench import BenchNode, BenchSettings, History

        repository = Repository.find(project)
        commit = repository.present() if repository else None
        settings = part_of(options, BenchSettings)
        place = History(history, scheduler.out) if history else None
        for case in wheels.plan.cases:
            yield BenchNode(wheels, *case, settings, commit, tests.get(case, []), place)


def _in_order(outcomes: Sequence[Outcome], plan: Plan) -> tuple[Outcome, ...]:
    """Sort as planned, since parallel jobs end in any order."""
    packages = list(plan.workspace.packages)

    def place(outcome: Outcome) -> tuple[int, bool, int, int]:
        targets = [str(target) for target in plan.configurations[outcome.package].targets]
        targets += (str(target) for _, target in plan.cases)
        target = targets.index(outcome.target) if outcome.target in targets else -1
        step = get_args(Step).index(outcome.step)
        return packages.index(outcome.package), outcome.target != "sdist", target, step

    return tuple(sorted(outcomes, key=place))
