"""Check wheels and installations that were made anywhere."""

from collections.abc import Iterable
from pathlib import Path

from wheelbench import verify
from wheelbench.results import Result, Waiver
from wheelbench.workspace import load_workspace


def verify_wheels(
    paths: Iterable[Path | str] | Path | str,
    *,
    project: Path | str | None = None,
    strict: bool = False,
    root: Path | str | None = None,
    against: Path | str | None = None,
) -> Result:
    """Verify wheels, folders of wheels, or a RECORD whose files are under `root`.

    `project` supplies waivers. `against` is the RECORD of the release that a wheel has to be.
    """
    outcomes = verify.verify_paths(
        [Path(paths)] if isinstance(paths, Path | str) else [Path(path) for path in paths],
        waivers=_waivers(project),
        strict=strict,
        root=None if root is None else Path(root),
        against=None if against is None else Path(against),
    )
    return Result(outcomes)


def verify_installed(
    site_packages: Path | str, *, project: Path | str | None = None, strict: bool = False
) -> Result:
    """Verify each distribution of an environment against its RECORD."""
    return Result(
        verify.verify_installed(Path(site_packages), waivers=_waivers(project), strict=strict)
    )


def _waivers(project: Path | str | None) -> tuple[Waiver, ...]:
    return () if project is None else load_workspace(Path(project)).waivers
