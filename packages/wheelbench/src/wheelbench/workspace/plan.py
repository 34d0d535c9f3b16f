"""Choose the jobs: which packages are built for which targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Outcome
from wheelbench.results.wording import some
from wheelbench.target import ANY, Target, host_target
from wheelbench.workspace.changes import affected_packages
from wheelbench.workspace.cibw import Configuration, known_targets, matches
from wheelbench.workspace.discovery import Workspace
from wheelbench.workspace.package import Package

HOST = "host"
Case = tuple[Package, Target]


@dataclass(frozen=True)
class Job:
    """One wheel to build. A pure package has one job, for the target `any`."""

    package: Package
    target: Target
    tested_on: tuple[Target, ...]
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """The selected jobs, each after those of the siblings that it needs.

    `left_out` holds the selected packages that have none of the selected targets.
    `unsupported` holds a skipped build for each selected target that no builder knows, and for
    each package that is left out as released.
    """

    workspace: Workspace
    configurations: Mapping[str, Configuration]
    jobs: tuple[Job, ...]
    left_out: tuple[Package, ...]
    unsupported: tuple[Outcome, ...]

    @property
    def cases(self) -> list[Case]:
        """Each package, with each target that it is tested on."""
        return [(job.package, target) for job in self.jobs for target in job.tested_on]


def make_plan(
    workspace: Workspace,
    packages: Sequence[Package],
    patterns: Sequence[str],
    changed_since: str | None = None,
    out: Path | None = None,
) -> Plan:
    """Plan each of the packages' targets that a pattern selects. `out` has builds' records."""
    configurations = {name: Configuration(package) for name, package in workspace.packages.items()}
    selected = [package for package in workspace.packages.values() if package in packages]
    offered = [target for package in selected for target in configurations[package.name].targets]
    if any(package.pure for package in selected):
        offered.append(ANY)
    others = [name for package in selected for name in configurations[package.name].unsupported]
    known: list[Target | str] = [*offered, *others]
    served = [
        each for package in selected for each in _served(package, configurations[package.name])
    ]
    for pattern in patterns:
        if not any(_selects([pattern], target) for target in [*known, *served]):
            raise UsageError(_why_nothing(pattern, offered, selected, configurations))
    if changed_since:
        affected = affected_packages(workspace, configurations, changed_since, out)
        selected = [package for package in selected if package.name in affected]
    jobs = [
        job
        for package in selected
        for job in _jobs(workspace, package, configurations[package.name], patterns)
    ]
    planned = {job.package for job in jobs}
    left_out = tuple(package for package in selected if package not in planned)
    unsupported = tuple(
        Outcome(
            step="build",
            package=package.name,
            target=target,
            status="skipped",
            reason=f"wheelbench cannot build for {system}",
        )
        for package in selected
        for target, system in configurations[package.name].unsupported.items()
        if _selects(patterns, target)
    )
    return Plan(workspace, configurations, tuple(jobs), left_out, unsupported)


def _jobs(
    workspace: Workspace, package: Package, configuration: Configuration, patterns: Sequence[str]
) -> list[Job]:
    targets = tuple(target for target in configuration.targets if _selects(patterns, target))
    for target in targets:
        configuration.build_options(target)  # A fault in an override shows before any build.
    needs = tuple(sibling.name for sibling in workspace.needs(package))
    if not package.pure:
        tested_on = {target: [target] for target in targets}
        unmet = [each for each in patterns if not any(_selects([each], t) for t in targets)]
        for target, built_for in _served(package, configuration).items():
            if _selects(unmet, target):
                tested_on.setdefault(built_for, []).append(target)
        return [Job(package, target, tuple(each), needs) for target, each in tested_on.items()]
    if not targets and _selects(patterns, ANY):
        targets = (host_target(),)
    return [Job(package, ANY, targets, needs)] if targets else []


def _served(package: Package, configuration: Configuration) -> dict[Target, Target]:
    """Map each target that is not configured, and that an abi3 wheel serves, to that wheel's."""
    if package.pure or not package.uses_stable_abi:
        return {}
    served, configured = {}, set(configuration.targets)
    # By platform, the newest configured target so far.
    latest: dict[str, Target] = {}
    with_gil = (e for e in known_targets() if e.implementation == "cp" and not e.free_threaded)
    for target in sorted(with_gil, key=lambda each: each.minor):
        if target in configured:
            latest[target.platform] = target
        elif target.platform in latest:
            served[target] = latest[target.platform]
    return served


def _selects(patterns: Sequence[str], target: Target | str) -> bool:
    return any(target == host_target() if p == HOST else matches(p, target) for p in patterns)


def _why_nothing(
    pattern: str,
    offered: Sequence[Target],
    packages: Sequence[Package],
    configurations: Mapping[str, Configuration],
) -> str:
    shown = f"This machine's target, {host_target()}," if pattern == HOST else f"'{pattern}'"
    files = some((str(configurations[package.name].file) for package in packages), 3)
    cause = f"is left out by requires-python, or by build, skip or archs, in {files}."
    if not offered:
        return f"Every target {cause}"
    names = [str(target) for target in offered]
    if any(_selects([pattern], target) for target in known_targets()):
        nearest = suggestion(str(host_target()) if pattern == HOST else pattern, names)
        return f"{shown} {cause} Choose another with --target. {nearest}"
    globs = [f"{t.python}-*" for t in offered] + [f"*-{t.platform}" for t in offered if t != ANY]
    partial = "*" in pattern or "-" not in pattern
    nearest = suggestion(pattern, [*globs, HOST] if partial else names)
    return f"No target matches {shown}. {nearest} `wheelbench plan` lists all targets."
