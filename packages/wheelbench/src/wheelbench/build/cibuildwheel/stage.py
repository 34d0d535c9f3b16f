"""Lay out the folder that cibuildwheel takes for the project, and copies into its container."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from wheelbench.workspace import Package
from wheelbench.workspace.mentions import (
    checked_test_source,
    mentioned_files,
    project_files,
    project_root,
)
from wheelbench.workspace.sources import copy_missing, is_generated


class Stage:
    """A copy of chosen files of the project. Their names are POSIX paths from its root."""

    def __init__(self, root: Path, package: Package, folder: Path) -> None:
        self.root = project_root(root, package)
        self.folder = folder
        self.package_path = package.folder.relative_to(self.root)
        self._package = package

    def sources(self) -> list[str]:
        """Return the project's source files, and the package's `build-inputs`."""
        return project_files(self.root, self._package)

    def named_in(self, text: str) -> list[str]:
        """Return the source files that options name, themselves or by a folder."""
        return mentioned_files(self.root, self._package, text)

    def add(self, names: Iterable[str]) -> None:
        """Copy each of these files that is not here yet."""
        copy_missing(self.root, names, self.folder)

    def add_test_sources(self, names: Iterable[str]) -> None:
        """Copy `test-sources`, also those that git ignores."""
        for name in names:
            source = checked_test_source(self.root, name, self.folder)
            if not source.is_dir():
                self.add([name])
            elif source.resolve() != self.root:
                shutil.copytree(source, self.folder / name, dirs_exist_ok=True, ignore=_generated)


def _generated(parent: str, names: list[str]) -> list[str]:
    paths = (Path(parent, name) for name in names)
    return [path.name for path in paths if path.is_dir() and is_generated(path)]
