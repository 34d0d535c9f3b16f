"""Builds, installs and removes all of a commit's packages for asv, which knows of only one."""

import importlib.metadata
import subprocess
import sys
from pathlib import Path


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True)


def build(checkout: str, wheels: str) -> None:
    """`wheels` is a folder inside asv's cache, since asv refuses several wheels at its top."""
    projects = sorted(Path(checkout).glob("packages/*/pyproject.toml"))
    pip("wheel", "--no-deps", "--wheel-dir", wheels, *(project.parent for project in projects))


def install(wheels: str) -> None:
    # In one call, so that no sibling comes from an index.
    pip("install", *Path(wheels).glob("*.whl"))


def uninstall() -> None:
    installed = (each.name for each in importlib.metadata.distributions())
    if ours := [name for name in installed if name.startswith("spoke-")]:
        pip("uninstall", "--yes", *ours)


if __name__ == "__main__":
    {"build": build, "install": install, "uninstall": uninstall}[sys.argv[1]](*sys.argv[2:])
