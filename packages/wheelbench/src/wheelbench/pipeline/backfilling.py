"""Measure past commits with today's workloads, and record them."""

import dataclasses
import shutil
from collections.abc import Sequence

from wheelbench.bench.step import hardware_for
from wheelbench.build.select import choose_builder
from wheelbench.errors import UsageError
from wheelbench.history.run import BenchRun
from wheelbench.history.series import current_versions
from wheelbench.history.store import Store, read_history, record
from wheelbench.pipeline.graph import Details, Node
from wheelbench.pipeline.options import Options, part_of
from wheelbench.pipeline.planning import plan_project
from wheelbench.pipeline.revisions import build_commit
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.pipeline.stages.bench import BenchNode, BenchSettings, History
from wheelbench.pipeline.stages.wheels import Prebuilt
from wheelbench.results import Commit, Outcome
from wheelbench.workspace.plan import HOST, Case, Plan
from wheelbench.workspace.repository import Repository


def backfill(scheduler: Scheduler, span: str, store: Store) -> tuple[Outcome, ...]:
    """Record each commit as soon as it is measured, so that an interrupted run can go on."""
    project, options = scheduler.project, scheduler.options
    commits = Repository.required(project, "--range").commits_in(span)
    plan = plan_project(project, options, HOST)
    history = read_history(store)
    recorded = Details(status="skipped", reason="it is recorded already", cached=True)
    with scheduler:
        for commit in commits:
            done = [case for case in plan.cases if _is_recorded(history, commit, case, options)]
            scheduler.run(_skips(done, recorded), commit)
            if wanted := [case for case in plan.cases if case not in done]:
                record(store, _measure(scheduler, plan, commit, wanted, store), [scheduler.out])
    return tuple(scheduler.outcomes)


def _measure(
    scheduler: Scheduler, plan: Plan, commit: Commit, cases: Sequence[Case], store: Store
) -> list[Outcome]:
    options = scheduler.options
    names = list(dict.fromkeys(package.name for package, _ in cases))
    revision = build_commit(scheduler, dataclasses.replace(options, packages=names), commit)
    folder = revision.wheels.parent
    try:
        wheels = Prebuilt(plan, revision.wheels, folder, options.builder)
    except UsageError:
        reason = revision.problem or "it has no wheel for this"
        nodes = _skips(cases, Details(status="skipped", reason=reason))
    else:
        settings = part_of(options, BenchSettings)
        history = History(store, scheduler.out)
        nodes = [BenchNode(wheels, *case, settings, commit, (), history) for case in cases]
    outcomes = scheduler.run(nodes, commit)
    shutil.rmtree(folder, ignore_errors=True)
    return outcomes


def _skips(cases: Sequence[Case], details: Details) -> list[Node]:
    return [Node("bench", package.name, target, details) for package, target in cases]


def _is_recorded(history: Sequence[BenchRun], commit: Commit, case: Case, options: Options) -> bool:
    package, target = case
    wanted = part_of(options, BenchSettings).selection(package)
    enough = [wanted] if options.workloads else [wanted, ()]
    counted = options.instructions or not target.is_native
    place = commit, package.name, str(target), hardware_for(target).name
    builder = choose_builder(package, options.builder).name
    current = current_versions(history)
    return any(
        (entry.commit, entry.package, entry.target, entry.hardware.name) == place
        and entry.builder == builder
        and entry.selection in enough
        and (entry.runner != "native") == counted
        and all(each.version in current[entry.package, each.name] for each in entry.measurements)
        for entry in history
    )
