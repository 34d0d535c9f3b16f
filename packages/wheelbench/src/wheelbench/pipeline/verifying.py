"""Verify wheels, with their project's waivers and contracts."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from wheelbench.pipeline.steps import Steps
from wheelbench.pipeline.wheels import Wheels
from wheelbench.results import Outcome, Waiver
from wheelbench.results.wording import counted


def errors_before_repair(wheel: Path, build: Outcome, waivers: Sequence[Waiver]) -> Outcome | None:
    """Return a failed outcome if the wheel's RECORD or archive is faulty."""
    from wheelbench.verify import check_contents, waive

    findings = waive(check_contents(wheel), waivers)
    errors = sum(finding.severity == "error" for finding in findings)
    if not errors:
        return None
    reason = f"{counted(errors, 'error')} before repair"
    return dataclasses.replace(
        build, step="verify", wheel=wheel.name, status="failed", reason=reason, findings=findings
    )


def verify_builds(wheels: Wheels, steps: Steps, folder: Path, *, strict: bool) -> None:
    """Verify each wheel that was built, once, and keep those that fail from later steps."""
    from wheelbench.pipeline.contracts import contract_inspection
    from wheelbench.verify import verify_paths

    judged = {(old.package, old.target) for old in steps.outcomes if old.step == "verify"}
    builds: dict[str, Outcome] = {}
    for build in [outcome for outcome in steps.outcomes if outcome.step == "build"]:
        if build.wheel:
            builds.setdefault(build.wheel, build)
        elif (build.package, build.target) not in judged and build not in wheels.plan.unsupported:
            unverified = Outcome(
                step="verify", package=build.package, target=build.target, status="skipped"
            )
            steps.skip(unverified, "no wheel was built")
    if not builds:
        return
    paths = [folder / name for name in builds]
    workspace = wheels.plan.workspace
    inspect = contract_inspection(workspace)
    verdicts = verify_paths(paths, waivers=workspace.waivers, strict=strict, inspect=inspect)
    for (name, build), verdict in zip(builds.items(), verdicts, strict=True):
        steps.record(dataclasses.replace(verdict, target=build.target, builder=build.builder))
        if verdict.status == "failed":
            wheels.reject(name)
