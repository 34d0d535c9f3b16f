"""Turn a command's options into a plan, and say where the command writes."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.pipeline.options import Options
from wheelbench.results import Outcome
from wheelbench.workspace import load_workspace
from wheelbench.workspace.plan import Plan, make_plan


def plan_project(project: Path, options: Options, default_target: str) -> Plan:
    """Plan the packages that are named, or else those that `project` stands for."""
    workspace = load_workspace(project)
    packages = [workspace.named(name) for name in words(options.packages, "--package")] or [
        package
        for package in workspace.packages.values()
        if project.resolve() in (workspace.root, package.folder)
    ]
    patterns = words(options.targets, "--target") or [default_target]
    out = output_folder(project, options)
    plan = make_plan(workspace, packages, patterns, options.changed_since, out)
    return _without_released(plan) if options.unreleased else plan


def _without_released(plan: Plan) -> Plan:
    """Give each released package one skipped outcome in place of its jobs."""
    from wheelbench.pipeline.released import why_released

    packages = dict.fromkeys(job.package for job in plan.jobs)
    reasons = {
        each.name: why_released(plan.workspace, each.name, each.version) for each in packages
    }
    skips = [
        Outcome(step="build", package=name, target="any", status="skipped", reason=reason)
        for name, reason in reasons.items()
        if reason
    ]
    jobs = tuple(job for job in plan.jobs if not reasons[job.package.name])
    return dataclasses.replace(plan, jobs=jobs, unsupported=(*plan.unsupported, *skips))


def words(values: Sequence[str], option: str) -> list[str]:
    """One value may hold several words, as an entry of the GitHub matrix does."""
    if not all(value.split() for value in values):
        raise UsageError(f"{option} was given an empty value, which selects nothing.")
    return [word for value in values for word in value.split()]


def output_folder(project: Path, options: Options) -> Path:
    """Return where a command writes."""
    return Path(options.out or project / ".wheelbench").resolve()
