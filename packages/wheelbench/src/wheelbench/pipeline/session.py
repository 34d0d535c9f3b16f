"""Run one command's steps over a project."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from wheelbench.errors import UsageError
from wheelbench.pipeline.building import Builds
from wheelbench.pipeline.exercising import Exercises
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.steps import Steps
from wheelbench.pipeline.verifying import verify_builds
from wheelbench.pipeline.wheels import Prebuilt, Wheels
from wheelbench.results import Outcome, Progress, Step
from wheelbench.target import host_target
from wheelbench.workspace import load_workspace
from wheelbench.workspace.plan import HOST, Plan, make_plan
from wheelbench.workspace.sources import prepare_output


def plan_project(project: Path, options: Options, default_target: str) -> Plan:
    """Plan the packages that are named, or else those that `project` stands for."""
    workspace = load_workspace(project)
    packages = [workspace.named(name) for name in _words(options.packages, "--package")] or [
        package
        for package in workspace.packages.values()
        if project.resolve() in (workspace.root, package.folder)
    ]
    patterns = _words(options.targets, "--target") or [default_target]
    return make_plan(workspace, packages, patterns, options.changed_since)


def _words(values: Sequence[str], option: str) -> list[str]:
    """One value may hold several words, as an entry of the GitHub matrix does."""
    if not all(value.split() for value in values):
        raise UsageError(f"{option} was given an empty value, which selects nothing.")
    return [word for value in values for word in value.split()]


def output_folder(project: Path, options: Options) -> Path:
    """Return where a command writes."""
    return Path(options.out or project / ".wheelbench").resolve()


def run_steps(
    project: Path,
    options: Options,
    wanted: Sequence[Step],
    prebuilt: Path | None = None,
    progress: Progress | None = None,
) -> tuple[Outcome, ...]:
    """Run the wanted steps. Wheels come from the folder `prebuilt`, or else from a build."""
    plan = plan_project(project, options, HOST)
    out = output_folder(project, options)
    # Compilers run in parallel themselves, so more jobs than a few only compete for memory.
    workers = options.jobs or min(os.cpu_count() or 1, 4)
    steps = Steps(out / "logs", workers, options.timeout, progress)
    wheels: Wheels = Prebuilt(plan, prebuilt) if prebuilt else Builds(plan, steps, options, out)
    if "verify" in wanted:
        from wheelbench.pipeline.contracts import contract_inspection

        contract_inspection(plan.workspace)  # A faulty contract shows before any build.
    prepare_output(out)
    if not options.targets:
        for package in plan.left_out:
            target = str(host_target())
            outcome = Outcome(step=wanted[0], package=package.name, target=target, status="skipped")
            steps.skip(outcome, "this is not one of its targets")
    if isinstance(wheels, Builds):
        wheels.build_all()
    if "verify" in wanted:
        verify_builds(wheels, steps, out / "wheels", strict=options.strict)
    if "test" in wanted:
        Exercises(wheels, steps, options.builder).test_all()
    if "bench" in wanted:
        Exercises(wheels, steps, options.builder).bench_all()
    return _in_order(steps.outcomes, plan)


def _in_order(outcomes: Sequence[Outcome], plan: Plan) -> tuple[Outcome, ...]:
    """Sort as planned, since parallel jobs end in any order."""
    packages = list(plan.workspace.packages)

    def place(outcome: Outcome) -> tuple[int, int, int]:
        targets = [str(target) for target in plan.configurations[outcome.package].targets]
        target = targets.index(outcome.target) if outcome.target in targets else -1
        return packages.index(outcome.package), target, get_args(Step).index(outcome.step)

    return tuple(sorted(outcomes, key=place))
