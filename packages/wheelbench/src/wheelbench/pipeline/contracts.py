"""Hand a project's contracts, and a recorded release, to the verifier."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from wheelbench.errors import UsageError, near_miss
from wheelbench.results import Finding
from wheelbench.verify.checks.archive.record import RELEASE_CHANGED
from wheelbench.verify.wheels import Inspection
from wheelbench.wheel import Wheel

if TYPE_CHECKING:
    from wheelbench.workspace import Workspace


def manifests_folder(workspace: "Workspace") -> Path:
    """Return the folder of a project's contracts and releases."""
    return workspace.root / workspace.settings.manifests


def contract_inspection(workspace: "Workspace") -> Inspection | None:
    """Return the check of a wheel against its package's contract, if there are any."""
    from wheelbench.manifest.breaches import find_breaches
    from wheelbench.manifest.contract import contract_paths, read_contract
    from wheelbench.workspace.settings import read_pyproject, table_at

    root, folder = workspace.root, manifests_folder(workspace)
    file = root / "pyproject.toml"
    is_named = "manifests" in table_at(read_pyproject(root), "tool.wheelbench", file)
    if is_named and not folder.exists():
        hint = near_miss(folder.name, (path.name for path in folder.parent.glob("[!.]*/")))
        raise UsageError(
            f"{file}: tool.wheelbench.manifests: there is no folder {folder}. "
            + (hint or "`wheelbench manifest update` creates it.")
        )
    paths = contract_paths(folder, workspace.packages)
    contracts = {name: read_contract(path) for name, path in paths.items()}

    def inspect(wheel: Wheel) -> Iterator[Finding]:
        if contract := contracts.get(wheel.name.package):
            yield from find_breaches(wheel, contract)

    return inspect if contracts else None


def release_inspection(record: Path) -> Inspection | None:
    """Return the check of a wheel's file against the hash beside a RECORD, if there is one."""
    from wheelbench.manifest.releases import recorded_hash
    from wheelbench.storage import sha256_of

    released = recorded_hash(record)

    def inspect(wheel: Wheel) -> Iterator[Finding]:
        if (actual := sha256_of(wheel.path)) != released:
            found = f"The wheel's SHA-256 is {actual}, but the released one's is {released}"
            yield RELEASE_CHANGED.at("", found)

    return inspect if released else None
