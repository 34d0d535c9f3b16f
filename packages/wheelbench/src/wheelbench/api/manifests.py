"""Draft a project's contracts, and record its releases."""

import contextlib
import dataclasses
from pathlib import Path

from packaging.version import InvalidVersion, Version

from wheelbench.errors import UsageError
from wheelbench.manifest.contract import contract_paths
from wheelbench.manifest.drafting import Draft, draft_contract
from wheelbench.pipeline.contracts import manifests_folder
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder, plan_project
from wheelbench.pipeline.released import why_released
from wheelbench.pipeline.releasing import release
from wheelbench.results import Outcome, Result
from wheelbench.storage import copy_into, write_text
from wheelbench.wheel import FileName, UnreadableError, Wheel, read_wheel
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import parse_file_name
from wheelbench.wheel.sdist import find_sdists, parse_sdist_name
from wheelbench.workspace import Package, Workspace
from wheelbench.workspace.records import current_wheels

_REMEDY = "Run `wheelbench build`, or name a folder of wheels with --wheels."
_NOTHING_NEW = "A release needs a package with a new version."


def update_manifests(
    project: Path | str = ".", options: Options | None = None, *, wheels: Path | str | None = None
) -> tuple[Draft, ...]:
    """Write the contract of each package that has wheels in `wheels`, or in the output folder."""
    workspace, chosen = _choose(Path(project), options or Options(), wheels)
    folder = manifests_folder(workspace)
    existing = contract_paths(folder, workspace.packages)
    drafts = [
        draft_contract(name, existing.get(name, folder / f"{name}.toml"), list(map(_read, paths)))
        for name, paths in chosen.items()
    ]
    for draft in drafts:
        if any(edit.action != "kept" for edit in draft.edits):
            write_text(draft.path.resolve(), draft.text)
    return tuple(drafts)


def record_release(
    project: Path | str = ".",
    options: Options | None = None,
    *,
    wheels: Path | str | None = None,
    dist: Path | str | None = None,
) -> Result:
    """Verify the wheels, then record every one's RECORD and hash. If one is refused, none is.

    They must be fit for PyPI, and so must their sdists in the folder `wheels`. What has passed is
    copied to a folder for each package under `dist`.
    """
    options = options or Options()
    everything = dataclasses.replace(options, unreleased=False)
    if options.unreleased and wheels is not None and not any(Path(wheels).rglob("*.whl")):
        raise UsageError(f"{wheels} holds no wheel. {_NOTHING_NEW}")
    workspace, chosen = _choose(Path(project), everything, wheels)
    skips = []
    for name, own in list(chosen.items()) if options.unreleased else ():
        if reason := why_released(workspace, name, _file_name(own[0]).version):
            skips.append(
                Outcome(step="verify", package=name, target="any", status="skipped", reason=reason)
            )
            del chosen[name]
    if not chosen:
        raise UsageError(f"{'; '.join(each.reason for each in skips)}. {_NOTHING_NEW}")
    if dist is not None and Path(dist).exists() and not Path(dist).is_dir():
        raise UsageError(f"{dist} is a file. Give --dist a folder.")
    if wheels is not None or dist is not None:
        sdists = find_sdists(Path(wheels or output_folder(Path(project), options) / "sdists"))
        for name, own in chosen.items():
            version = _file_name(own[0]).version
            own += (path for path in sdists if parse_sdist_name(path.name) == (name, version))
    paths = [path for own in chosen.values() for path in own]
    result = Result((*release(workspace, paths, strict=options.strict), *skips))
    for name, own in chosen.items() if dist is not None and result.ok else ():
        for path in own:
            copy_into(path, Path(dist or "", name))
    return result


def _choose(
    project: Path, options: Options, wheels: Path | str | None
) -> tuple[Workspace, dict[str, list[Path]]]:
    """Return the selected packages' wheels for the selected targets."""
    plan = plan_project(project, options, "*")
    folder = output_folder(project, options) / "wheels" if wheels is None else Path(wheels)
    names = {path: _file_name(path) for path in sorted(folder.rglob("*.whl")) if path.is_file()}
    usable = set(names if wheels is not None else current_wheels(plan.workspace, folder.parent))
    chosen = {}
    for package in dict.fromkeys(job.package for job in plan.jobs):
        targets = [each for job in plan.jobs if job.package == package for each in job.tested_on]
        own = {path: name for path, name in names.items() if name.package == package.name}
        if own and usable.isdisjoint(own):
            cause = f"No wheel of {package.name} in {folder} was built from the present source."
            raise UsageError(f"{cause} {_REMEDY}")
        own = {path: name for path, name in own.items() if path in usable}
        version = _version(package, {name.version for name in own.values()})
        paths = [path for path, name in own.items() if name.version == version]
        if options.targets:
            paths = [path for path in paths if any(each.accepts(path.name) for each in targets)]
        if paths:
            chosen[package.name] = paths
        elif package.name in {plan.workspace.named(name).name for name in options.packages}:
            raise UsageError(_no_wheels(folder, package.name, options))
    if not chosen:
        raise UsageError(_no_wheels(folder, "this project", options))
    return plan.workspace, chosen


def _version(package: Package, built: set[Version]) -> Version | None:
    """Return the declared version if it was built, and else the newest of those in the folder."""
    with contextlib.suppress(InvalidVersion):
        if (declared := Version(str(package.version))) in built:
            return declared
    return max(built, default=None)


def _no_wheels(folder: Path, owner: str, options: Options) -> str:
    targets = f" for {', '.join(options.targets)}" if options.targets else ""
    return f"{folder} holds no wheel of {owner}{targets}. {_REMEDY}"


def _file_name(path: Path) -> FileName:
    try:
        return parse_file_name(path.name)
    except DamageError as error:
        raise UsageError(f"{path}: {error}") from error


def _read(path: Path) -> Wheel:
    try:
        return read_wheel(path)
    except UnreadableError as error:
        raise UsageError(f"{error}. Build it again, or remove it.") from error
