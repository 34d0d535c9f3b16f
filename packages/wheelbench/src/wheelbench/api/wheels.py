"""Check wheels and installations that were made anywhere."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from wheelbench import verify
from wheelbench.pipeline.contracts import contract_inspection, release_inspection
from wheelbench.results import Result

if TYPE_CHECKING:
    from wheelbench.workspace import Workspace


def verify_wheels(
    paths: Iterable[Path | str] | Path | str,
    *,
    project: Path | str | None = None,
    strict: bool = False,
    root: Path | str | None = None,
    against: Path | str | None = None,
    pypi: bool = False,
    since: Path | str | None = None,
) -> Result:
    """Verify wheels, sdists, folders of them, or a RECORD whose files are under `root`.

    `project` supplies waivers and contracts. `against` is the RECORD of the release that a wheel
    has to be. It takes the place of the contracts, which may have changed since that release.
    `pypi` also fails what PyPI would refuse. `since` also fails what would break the users of an
    earlier release: a wheel, a folder, "NAME==VERSION", or "latest" on the index.
    """
    workspace = _workspace(project)
    waivers = workspace.waivers if workspace else ()
    if against is None:
        inspect = contract_inspection(workspace) if workspace else None
    else:
        inspect = release_inspection(Path(against))
        waivers = tuple(each for each in waivers if not each.code.startswith("manifest-"))
    outcomes = verify.verify_paths(
        [Path(paths)] if isinstance(paths, Path | str) else [Path(path) for path in paths],
        waivers=waivers,
        inspect=inspect,
        strict=strict,
        root=None if root is None else Path(root),
        against=None if against is None else Path(against),
        pypi=pypi,
        # A path is never taken for a release on the index.
        since=str(since.absolute()) if isinstance(since, Path) else since,
    )
    return Result(outcomes)


def verify_installed(
    site_packages: Path | str, *, project: Path | str | None = None, strict: bool = False
) -> Result:
    """Verify each distribution of an environment against its RECORD."""
    workspace = _workspace(project)
    waivers = workspace.waivers if workspace else ()
    return Result(verify.verify_installed(Path(site_packages), waivers=waivers, strict=strict))


def _workspace(project: Path | str | None) -> "Workspace | None":
    if project is None:
        return None
    from wheelbench.workspace import load_workspace

    return load_workspace(Path(project))
