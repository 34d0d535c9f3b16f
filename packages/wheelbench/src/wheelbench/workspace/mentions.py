"""Find the files of a workspace that a package's options name, such as a `before-build` script."""

import fnmatch
import posixpath
import re
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.workspace.package import Package
from wheelbench.workspace.sources import source_files


def project_root(root: Path, package: Package) -> Path:
    """Return the folder that `{project}` stands for. A package outside the root has its own."""
    return root if package.folder.is_relative_to(root) else package.folder


def project_files(root: Path, package: Package) -> list[str]:
    """Return the source files below `root`, and the package's `build-inputs` there."""
    folder = package.folder.relative_to(root).as_posix()
    names = [*package.files, *package.extra_inputs]
    own = {posixpath.normpath(f"{folder}/{name}") for name in names}
    return sorted({name for name in own if not name.startswith("../")}.union(source_files(root)))


def checked_test_source(root: Path, name: str, destination: Path) -> Path:
    """Return one of the `test-sources`, once sure that it exists and can be copied there."""
    if not (root / name).exists():
        raise StepError(f"test-sources names {name}, which is not in {root}")
    if not (destination / name).resolve().is_relative_to(destination):
        raise StepError(f"test-sources names {name}, which is not a path below the project")
    return root / name


def mentioned_paths(root: Path, package: Package, text: str) -> set[str]:
    """Return each word of the text that may be a path or a glob from `root`."""
    folder = package.folder.relative_to(root).as_posix()
    text = text.replace("\\", "/").replace("{package}/", f" {folder}/")
    text = text.replace("{project}/", " ").replace("/project/", " ")
    words = re.findall(r"[\w./*+@-]+", text)
    # The package's own folder stands for its sdist.
    return set(map(posixpath.normpath, words)) - {".", "*", folder}


def mentioned_files(root: Path, package: Package, text: str) -> list[str]:
    """Return the source files that the text names, themselves or by a folder."""
    paths = mentioned_paths(root, package, text)
    if not paths:
        return []
    patterns = [*paths, *(f"{path}/*" for path in paths)]
    named = re.compile("|".join(map(fnmatch.translate, patterns)))
    return list(filter(named.match, project_files(root, package)))
