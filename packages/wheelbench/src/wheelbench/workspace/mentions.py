"""Find the files of a workspace that a package's options and build scripts name."""

import fnmatch
import posixpath
import re
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.workspace.package import Package
from wheelbench.workspace.sources import source_files

_DECLARATIONS = ("pyproject.toml", "setup.cfg", "MANIFEST.in", "hatch.toml", "Cargo.toml")
_ENTRY_POINTS = ("setup.py", "hatch_build.py", "pdm_build.py")
_BUILD_FILES = (".cmake", ".mk", "CMakeLists.txt", "Makefile", "build.rs", "meson.build")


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


def build_scripts(package: Package) -> dict[str, str]:
    """Return the text of the files that steer the build, and of the scripts that those name."""
    scripts: dict[str, str] = {}
    stems = {package.backend.partition(":")[0].rpartition(".")[2]}
    while names := [
        name for name in package.files if name not in scripts and _steers_build(name, stems)
    ]:
        for name in names:
            path = package.folder / name
            text = scripts[name] = path.read_text("utf-8", "replace") if path.is_file() else ""
            stems.update(re.findall(r"([\w-]+)\.(?:py|sh)\b", text))
            if name.endswith(".py"):
                imports = re.findall(r"(?m)^\s*(?:from|import) .*", text)
                stems.update(re.findall(r"\w+", " ".join(imports)))
    return scripts


def is_declaration(script: str) -> bool:
    """Whether a build script is data, which can spell a path but not compute one."""
    return posixpath.basename(script) in _DECLARATIONS


def _steers_build(name: str, stems: set[str]) -> bool:
    if is_declaration(name) or name in _ENTRY_POINTS or name.endswith(_BUILD_FILES):
        return True
    stem, suffix = posixpath.splitext(name.removesuffix("/__init__.py"))
    is_script = suffix in (".py", ".sh") or name.endswith("/__init__.py")
    return is_script and posixpath.basename(stem) in stems and not name.startswith("test")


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
