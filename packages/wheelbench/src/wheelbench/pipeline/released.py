"""Tell which versions are out already, so that a later tag leaves them alone."""

import contextlib

from packaging.version import InvalidVersion, Version

from wheelbench.index.releases import Releases
from wheelbench.pipeline.contracts import manifests_folder
from wheelbench.workspace import Workspace


def why_released(workspace: Workspace, package: str, version: object) -> str:
    """Say where a package's version is known as released, or return "" if it is not."""
    try:
        wanted = Version(str(version))
    except InvalidVersion:  # Only its build tells the version.
        return ""
    for record in manifests_folder(workspace).glob(f"releases/{package}/*/*.RECORD"):
        with contextlib.suppress(InvalidVersion):
            if Version(record.parent.name) == wanted:
                return f"{package} {wanted} is recorded as released"
    with Releases() as releases:
        if any(each.name.version == wanted for each in releases.published(package)):
            return f"{package} {wanted} is on {releases.index}"
    return ""
