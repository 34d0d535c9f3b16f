"""Verify a project's wheels, and record all of them as released, or none."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

from wheelbench.manifest.origin import origin_of
from wheelbench.manifest.releases import Release, append, release_of
from wheelbench.pipeline.contracts import contract_inspection, manifests_folder
from wheelbench.results import Finding, Outcome
from wheelbench.verify import verify_paths
from wheelbench.verify.wheels import with_remark
from wheelbench.wheel import Wheel
from wheelbench.wheel.sdist import is_sdist
from wheelbench.workspace import Workspace

_HOST_BUILD = (
    "it was built with the host's compiler, which cannot promise a platform floor. "
    "Build it with --builder cibuildwheel or --toolchain zig"
)


def release(workspace: Workspace, paths: Sequence[Path], *, strict: bool) -> tuple[Outcome, ...]:
    """Return each file's verification, with what became of a wheel's entry as the reason."""
    check_contract = contract_inspection(workspace)
    wheels: dict[Path, Wheel] = {}

    def inspect(wheel: Wheel) -> Iterable[Finding]:
        wheels[wheel.path] = wheel
        return check_contract(wheel) if check_contract else ()

    verdicts = verify_paths(
        paths, waivers=workspace.waivers, strict=strict, inspect=inspect, together=True, pypi=True
    )
    outcomes = dict(zip(paths, verdicts, strict=True))
    refusals = {path: each.reason for path, each in outcomes.items() if each.status != "passed"}
    paths = [path for path in paths if not is_sdist(path)]
    for path in paths:
        # A waiver can let a wheel pass from which no entry can be made.
        if path not in wheels or wheels[path].record is None:
            refusals.setdefault(path, "it has no readable RECORD")
        elif origin_of(wheels[path]).is_host_build:
            refusals[path] = _HOST_BUILD
    done: dict[Path, str] = {}
    if not refusals:
        entries = {path: release_of(wheels[path], manifests_folder(workspace)) for path in paths}
        done = {path: _news(entry, workspace.root) for path, entry in entries.items()}
        conflicts = append(list(entries.values()))
        refusals = {path: conflicts[each] for path, each in entries.items() if each in conflicts}

    def conclude(path: Path, outcome: Outcome) -> Outcome:
        if path in refusals:
            reason = f"refused: {refusals[path]}"
            return dataclasses.replace(outcome, status="failed", reason=reason)
        if is_sdist(path):
            return outcome
        news = "not recorded, since another file was refused" if refusals else done[path]
        return with_remark(outcome, news)

    return tuple(conclude(path, outcome) for path, outcome in outcomes.items())


def _news(entry: Release, root: Path) -> str:
    folder = entry.path.parent
    shown = folder.relative_to(root).as_posix() if folder.is_relative_to(root) else folder
    return f"{'already recorded' if entry.is_recorded else 'recorded'} in {shown}"
