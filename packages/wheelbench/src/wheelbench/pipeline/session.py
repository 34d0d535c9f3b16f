"""Run one command's steps over a project."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from wheelbench.history.store import Store, record
from wheelbench.pipeline.building import Builds
from wheelbench.pipeline.exercising import Exercises
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder, plan_project
from wheelbench.pipeline.steps import Steps
from wheelbench.pipeline.verifying import verify_builds
from wheelbench.pipeline.wheels import Prebuilt, Wheels
from wheelbench.results import Outcome, Progress, Step
from wheelbench.target import host_target
from wheelbench.workspace.output import prepare_output
from wheelbench.workspace.plan import HOST, Plan
from wheelbench.workspace.repository import Repository


def run_steps(
    project: Path,
    options: Options,
    wanted: Sequence[Step],
    prebuilt: Path | None = None,
    progress: Progress | None = None,
    history: Store | None = None,
) -> tuple[Outcome, ...]:
    """Run the wanted steps. Wheels come from the folder `prebuilt`, or else from a build.

    Measurements are appended to `history`.
    """
    plan = plan_project(project, options, HOST)
    out = output_folder(project, options)
    steps = Steps.for_options(options, out, progress)
    wheels: Wheels = Prebuilt(plan, prebuilt) if prebuilt else Builds(plan, steps, options, out)
    if "verify" in wanted:
        from wheelbench.pipeline.contracts import contract_inspection

        contract_inspection(plan.workspace)  # A faulty contract shows before any build.
    prepare_output(out)
    repository = Repository.find(project) if "bench" in wanted else None
    if history:
        repository = Repository.required(project, "--record")
    commit = repository.present() if repository else None
    if not options.targets:
        for package in plan.left_out:
            target = str(host_target())
            outcome = Outcome(step=wanted[0], package=package.name, target=target, status="skipped")
            steps.skip(outcome, "this is not one of its targets")
    for outcome in plan.unsupported:
        steps.record(outcome)
    if isinstance(wheels, Builds):
        wheels.build_all()
    if "verify" in wanted:
        verify_builds(wheels, steps, out / "wheels", strict=options.strict)
    if "test" in wanted:
        Exercises(wheels, steps, options).test_all()
    if "bench" in wanted:
        Exercises(wheels, steps, options).bench_all(commit, briefly="test" in wanted)
    if history:
        record(history, steps.outcomes)
    return _in_order(steps.outcomes, plan)


def _in_order(outcomes: Sequence[Outcome], plan: Plan) -> tuple[Outcome, ...]:
    """Sort as planned, since parallel jobs end in any order."""
    packages = list(plan.workspace.packages)

    def place(outcome: Outcome) -> tuple[int, int, int]:
        targets = [str(target) for target in plan.configurations[outcome.package].targets]
        target = targets.index(outcome.target) if outcome.target in targets else -1
        return packages.index(outcome.package), target, get_args(Step).index(outcome.step)

    return tuple(sorted(outcomes, key=place))
