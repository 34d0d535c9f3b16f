"""Measure past commits with today's workloads, and record them."""

import dataclasses
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from wheelbench.bench.step import hardware_for
from wheelbench.errors import UsageError
from wheelbench.history.run import BenchRun
from wheelbench.history.series import current_versions
from wheelbench.history.store import Store, read_history, record
from wheelbench.pipeline import workloads
from wheelbench.pipeline.exercising import Exercises
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder, plan_project
from wheelbench.pipeline.revisions import build_revision
from wheelbench.pipeline.steps import Steps, pending
from wheelbench.pipeline.wheels import Prebuilt
from wheelbench.results import Commit, Outcome, Progress
from wheelbench.target import Target
from wheelbench.workspace import Package
from wheelbench.workspace.output import prepare_output
from wheelbench.workspace.plan import HOST, Plan
from wheelbench.workspace.repository import Repository

_Case = tuple[Package, Target]


def backfill(
    project: Path, options: Options, span: str, store: Store, progress: Progress | None
) -> tuple[Outcome, ...]:
    """Record each commit as soon as it is measured, so that an interrupted run can go on."""
    commits = Repository.required(project, "--range").commits_in(span)
    plan = plan_project(project, options, HOST)
    out = output_folder(project, options)
    prepare_output(out)
    steps = Steps.for_options(options, out, progress)
    history = read_history(store)
    cases = [(job.package, target) for job in plan.jobs for target in job.tested_on]
    with tempfile.TemporaryDirectory(prefix="wheelbench-", ignore_cleanup_errors=True) as scratch:
        for commit in commits:
            own = steps.about(commit)
            done = [case for case in cases if _is_done(history, commit, case, options)]
            for case in done:
                recorded = dataclasses.replace(pending("bench", *case), cached=True)
                own.skip(recorded, "it is recorded already")
            if wanted := [case for case in cases if case not in done]:
                folder = Path(scratch).resolve() / "commit"
                _measure(project, plan, options, own, commit, wanted, folder)
                record(store, own.outcomes)
                shutil.rmtree(folder, ignore_errors=True)
    return tuple(map(_forgiven, steps.outcomes))


def _measure(
    project: Path,
    plan: Plan,
    options: Options,
    steps: Steps,
    commit: Commit,
    cases: Sequence[_Case],
    scratch: Path,
) -> None:
    names = list(dict.fromkeys(package.name for package, _ in cases))
    only = dataclasses.replace(options, packages=names)
    revision = build_revision(project, commit, only, steps, scratch)
    try:
        wheels = Prebuilt(plan, revision.wheels)
    except UsageError:
        for case in cases:
            steps.skip(pending("bench", *case), revision.trouble or "it has no wheel for this")
    else:
        Exercises(wheels, steps, options, cases).bench_all(commit)


def _is_done(history: Sequence[BenchRun], commit: Commit, case: _Case, options: Options) -> bool:
    package, target = case
    wanted = workloads.selection(package, options)
    enough = [wanted] if options.workloads else [wanted, ()]
    counted = options.instructions or not target.is_native
    place = commit, package.name, str(target), hardware_for(target).name
    builder = "local" if package.pure else options.builder
    current = current_versions(history)
    return any(
        (entry.commit, entry.package, entry.target, entry.hardware.name) == place
        and entry.builder == builder
        and entry.selection in enough
        and (entry.runner != "native") == counted
        and all(each.version in current[entry.package, each.name] for each in entry.measurements)
        for entry in history
    )


def _forgiven(outcome: Outcome) -> Outcome:
    """The past cannot be mended: what did not build or run there is skipped, with the reason."""
    if outcome.status != "failed":
        return outcome
    ran = bool(outcome.measurements)
    return dataclasses.replace(outcome, status="passed" if ran else "skipped", log_tail="")
