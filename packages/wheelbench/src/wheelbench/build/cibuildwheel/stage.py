"""Lay out the folder that cibuildwheel takes for the project, and copies into its container."""

import fnmatch
import glob
import posixpath
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.workspace import Package
from wheelbench.workspace.sources import is_generated, source_files


class Stage:
    """A copy of chosen files of the project. Their names are POSIX paths from its root."""

    def __init__(self, root: Path, package: Package, folder: Path) -> None:
        self.root = root if package.folder.is_relative_to(root) else package.folder
        self.folder = folder
        self.package_path = package.folder.relative_to(self.root)
        self._package = package

    def sources(self) -> list[str]:
        """Return the project's source files, and the package's `build-inputs`."""
        package = self._package
        names = list(package.files)
        for pattern in package.settings.build_inputs:
            names += glob.glob(pattern, root_dir=package.folder, recursive=True)  # noqa: PTH207
        own = {posixpath.normpath(f"{self.package_path.as_posix()}/{name}") for name in names}
        inside = {name for name in own if not name.startswith("../")}
        files = {name for name in inside if (self.root / name).is_file()}
        return sorted(files.union(source_files(self.root)))

    def named_in(self, text: str) -> list[str]:
        """Return the source files that options name, themselves or by a folder."""
        package = self.package_path.as_posix()
        text = text.replace("\\", "/").replace("{package}/", f" {package}/")
        text = text.replace("{project}/", " ").replace("/project/", " ")
        words = re.findall(r"[\w./*+@-]+", text)
        # The package's own folder stands for its sdist.
        paths = set(map(posixpath.normpath, words)) - {".", "*", package}
        patterns = [*paths, *(f"{path}/*" for path in paths)]
        if not patterns:
            return []
        named = re.compile("|".join(map(fnmatch.translate, patterns)))
        return list(filter(named.match, self.sources()))

    def add(self, names: Iterable[str]) -> None:
        """Copy each of these files that is not here yet."""
        for name in names:
            copy = self.folder / name
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.root / name, copy)

    def add_test_sources(self, names: Iterable[str]) -> None:
        """Copy `test-sources`, also those that git ignores."""
        for name in names:
            source = self.root / name
            if not source.exists():
                raise StepError(f"test-sources names {name}, which is not in {self.root}")
            if not (self.folder / name).resolve().is_relative_to(self.folder):
                raise StepError(f"test-sources names {name}, which is not a path below the project")
            if not source.is_dir():
                self.add([name])
            elif source.resolve() != self.root:
                shutil.copytree(source, self.folder / name, dirs_exist_ok=True, ignore=_generated)


def _generated(parent: str, names: list[str]) -> list[str]:
    paths = (Path(parent, name) for name in names)
    return [path.name for path in paths if path.is_dir() and is_generated(path)]
