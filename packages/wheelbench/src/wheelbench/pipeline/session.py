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
from wheelbench.storage import write_text
from wheelbench.target import host_target
from wheelbench.workspace import load_workspace
from wheelbench.workspace.plan import HOST, Plan, make_plan
from wheelbench.workspace.sources import OUTPUT_MARKER, is_project


def plan_project(project: Path, options: Options, default_target: str) -> Plan:
    """Plan the packages that are named, or else those that `project` stands for."""
    workspace = load_workspace(project)
    packages = [workspace.named(name) for name in options.packages] or [
        package
        for package in workspace.packages.values()
        if project.resolve() in (workspace.root, package.folder)
    ]
    return make_plan(workspace, packages, options.targets or [default_target])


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
    _prepare(out)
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
        Exercises(wheels, steps).test_all()
    if "bench" in wanted:
        Exercises(wheels, steps).bench_all()
    return _in_order(steps.outcomes, plan)


def _prepare(out: Path) -> None:
    """Create the output folder. One that held nothing before is hidden from git and from builds."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        if is_project(out):
            raise UsageError(f"{out} is a project's own folder. Give --out another one.")
        if not any(out.iterdir()):
            write_text(out / ".gitignore", "*\n")
        write_text(out / OUTPUT_MARKER, "This folder is wheelbench's output, and no source.\n")
    except OSError as error:
        raise UsageError(f"{out} cannot be the output folder: {error.strerror}.") from error


def _in_order(outcomes: Sequence[Outcome], plan: Plan) -> tuple[Outcome, ...]:
    """Sort as planned, since parallel jobs end in any order."""
    packages = list(plan.workspace.packages)

    def place(outcome: Outcome) -> tuple[int, int, int]:
        targets = [str(target) for target in plan.configurations[outcome.package].targets]
        target = targets.index(outcome.target) if outcome.target in targets else -1
        return packages.index(outcome.package), target, get_args(Step).index(outcome.step)

    return tuple(sorted(outcomes, key=place))
