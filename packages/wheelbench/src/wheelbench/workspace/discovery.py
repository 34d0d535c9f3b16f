"""Find a project's packages, and put them in the order of their dependencies."""

import glob
import graphlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Waiver
from wheelbench.schema import convert
from wheelbench.workspace.package import Package, is_required, read_package
from wheelbench.workspace.settings import Settings, read_pyproject, read_settings, table_at
from wheelbench.workspace.sources import is_project


@dataclass(frozen=True)
class Workspace:
    """The packages under one root, each after the siblings that it needs."""

    root: Path
    settings: Settings
    packages: Mapping[str, Package]

    @property
    def waivers(self) -> tuple[Waiver, ...]:
        """The waivers of the root and of every package."""
        tables = [self.settings, *(package.settings for package in self.packages.values())]
        return tuple(dict.fromkeys(waiver for table in tables for waiver in table.ignore))

    def named(self, name: str) -> Package:
        """Return a package by any spelling of its name."""
        package = self.packages.get(canonicalize_name(name))
        if package is None:
            hint = suggestion(name, self.packages)
            raise UsageError(f"{self.root} has no package named '{name}'. {hint}")
        return package

    def needs(self, package: Package, *, at_build_time: bool = True) -> tuple[Package, ...]:
        """Return the siblings that a package declares for run time, and for its build."""
        return tuple(self.packages[name] for name in _needed(package, self.packages, at_build_time))


def load_workspace(project: Path) -> Workspace:
    """Read the workspace that `project` is the root of, or a member of."""
    project = project.resolve()
    if not project.is_dir():
        raise UsageError(f"{project} is not a folder. Give the folder of a project.")
    if not is_project(project):
        raise UsageError(f"{project} has no pyproject.toml or setup.py. Give a project's folder.")
    root = _root_of(project)
    settings = read_settings(root)
    folders = _member_folders(root, settings)
    packages: dict[str, Package] = {}
    for folder in [root] if folders is None else folders:
        own_settings = settings if folder == root else read_settings(folder, settings)
        package = read_package(folder, own_settings)
        if package.name in packages:
            other = packages[package.name].folder
            raise UsageError(f"{other} and {folder} are both named '{package.name}'. Rename one.")
        packages[package.name] = package
    if not packages:
        raise UsageError(f"{root / 'pyproject.toml'} selects no package.")
    return Workspace(root, settings, _ordered(packages))


def _root_of(project: Path) -> Path:
    for parent in project.parents:
        try:
            if project in (_member_folders(parent, read_settings(parent)) or ()):
                return parent
        except UsageError:
            continue  # A faulty file further up is no concern of a project that it may not list.
    return project


def _member_folders(root: Path, settings: Settings) -> list[Path] | None:
    file = root / "pyproject.toml"
    if settings.packages is not None:
        for pattern in settings.packages:
            if not _matching(root, [pattern]):
                nearby = _matching(root, ["*", "*/*", "*/*/*"])
                hint = suggestion(pattern, (_shown(path, root) for path in nearby))
                raise UsageError(
                    f"{file}: tool.wheelbench.packages: no package at '{pattern}'. {hint}"
                )
        return _matching(root, settings.packages)
    document = read_pyproject(root)
    table = table_at(document, "tool.uv.workspace", file)
    if not table:
        return None
    members, excluded = (
        _matching(
            root, convert(tuple[str, ...], table.get(key, []), file, f"tool.uv.workspace.{key}")
        )
        for key in ("members", "exclude")
    )
    if "build-system" in document and root not in members:
        members.insert(0, root)
    return [folder for folder in members if folder not in excluded and not _is_virtual(folder)]


def _shown(folder: Path, root: Path) -> str:
    return folder.relative_to(root).as_posix() if folder.is_relative_to(root) else str(folder)


def _is_virtual(folder: Path) -> bool:
    table = table_at(read_pyproject(folder), "tool.uv", folder / "pyproject.toml")
    return table.get("package") is False


def _matching(root: Path, patterns: Iterable[str]) -> list[Path]:
    # Path.glob refuses "." and absolute patterns.
    names = (
        name
        for pattern in patterns
        for name in sorted(glob.glob(pattern.replace("\\", "/"), root_dir=root, recursive=True))  # noqa: PTH207
    )
    folders = dict.fromkeys((root / name).resolve() for name in names)
    return [folder for folder in folders if is_project(folder)]


def _needed(package: Package, packages: Iterable[str], at_build_time: bool = True) -> list[str]:
    declared = package.requires + (package.build_requires if at_build_time else ())
    names: set[str] = {canonicalize_name(each.name) for each in declared if is_required(each)}
    return sorted(names.intersection(packages) - {package.name})


def _ordered(packages: Mapping[str, Package]) -> dict[str, Package]:
    graph = {name: _needed(package, packages) for name, package in sorted(packages.items())}
    try:
        return {name: packages[name] for name in graphlib.TopologicalSorter(graph).static_order()}
    except graphlib.CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise UsageError(
            f"The packages depend on each other in a cycle: {cycle}. "
            "Remove one of these dependencies, or make it an extra."
        ) from error
