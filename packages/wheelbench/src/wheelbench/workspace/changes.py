"""Find the packages that a change in git touches, and those that depend on them."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError
from wheelbench.process import query
from wheelbench.workspace.cibw import BuildOptions, Configuration
from wheelbench.workspace.declared import package_requirements
from wheelbench.workspace.discovery import Workspace
from wheelbench.workspace.inputs import Input
from wheelbench.workspace.mentions import (
    build_scripts,
    is_declaration,
    mentioned_paths,
    project_root,
)
from wheelbench.workspace.package import Package
from wheelbench.workspace.records import read_records
from wheelbench.workspace.settings import read_pyproject, table_at

_OWN_FOLDER = re.compile(
    r"__file__\)(\.resolve\(\)|\.absolute\(\))?\.parent\b"
    r"|dirname\((os\.path\.)?(abspath\(|realpath\()?__file__"
)
_COMPUTED_PATH = re.compile(
    r"""\.parents?\b|dirname\b|pardir|["']\.\.["']|show-toplevel|PARENT_PATH|fs\.parent"""
    r"""|(environ|getenv|ENV)\W+(get\W+)?\w*(DIR|FILE|PATH|ROOT|WORKSPACE)\b"""
)
_INSTALLS = re.compile(r"\s*(python3? -m |uv |sudo )?(pip3?|apk|apt|apt-get|brew|dnf|yum) [^/]*")


def affected_packages(
    workspace: Workspace,
    configurations: Mapping[str, Configuration],
    revision: str,
    out: Path | None = None,
) -> set[str]:
    """Return the names of the packages whose results may differ from those at `revision`.

    `out` is the output folder, whose records say what earlier builds read.
    """
    records = read_records(out or workspace.root / ".wheelbench").values()
    changed = _changed_files(workspace.root, revision)
    affected = set()
    uses = {}
    for name, package in workspace.packages.items():
        tests = list(map(configurations[name].test_options, configurations[name].targets))
        builds = list(map(configurations[name].build_options, configurations[name].targets))
        texts = {f"{each.before_all} {each.text}" for each in builds}
        texts |= {" ".join([each.before, each.command, *each.requires]) for each in tests}
        root = project_root(workspace.root, package)
        named = mentioned_paths(root, package, " ".join(texts))
        named |= {source for each in tests for source in each.sources}
        # An absolute path, such as /usr/include or a lone slash, is no part of the project.
        watched = [root / path for path in named if not path.startswith("/")]
        watched += _watched(workspace, package)
        read = (item for each in records if each.package == name for item in each.states)
        watched += _reached(package, builds, read)
        if any(_covers(pattern, path) for pattern in watched for path in changed):
            affected.add(name)
        uses[name] = _used(package, [line for each in tests for line in each.requires])
    while dependents := {name for name in uses if uses[name] & affected} - affected:
        affected |= dependents
    return affected


def _changed_files(root: Path, revision: str) -> list[Path]:
    """Return what differs from the point where HEAD left `revision`, committed or not."""
    top = query(["git", "rev-parse", "--show-toplevel"], root)
    if top is None:
        raise UsageError(f"--changed-since needs a git repository, and {root} is not in one.")
    folder = Path(top.strip()).resolve()
    base = query(["git", "merge-base", "--end-of-options", revision, "HEAD"], folder)
    changed = base and query(
        ["git", "diff", "--name-only", "--no-renames", "-z", base.strip()], folder
    )
    if changed is None:
        raise UsageError(
            f"git finds no commit that HEAD shares with '{revision}'. "
            "Check its spelling; a shallow clone needs `git fetch --unshallow`."
        )
    new = query(["git", "ls-files", "--others", "--exclude-standard", "-z"], folder) or ""
    return [folder / name for name in (changed + new).split("\0") if name]


def _watched(workspace: Workspace, package: Package) -> list[Path]:
    root, settings = workspace.root, package.settings
    watched = [package.folder, root / "pyproject.toml", root / ".github" / "workflows"]
    watched.append(root / workspace.settings.manifests / f"{package.name}.toml")
    watched += (package.folder / pattern for pattern in settings.build_inputs)
    watched += (
        up / name for up in package.folder.parents for name in (".gitignore", ".gitattributes")
    )
    if settings.bench is not None:
        suite = package.folder / settings.bench
        watched.append(suite.parent if suite.is_file() else suite)
    return [Path(os.path.normpath(path)) for path in watched]


def _reached(package: Package, builds: list[BuildOptions], read: Iterable[Input]) -> Iterator[Path]:
    """Yield what the build may read outside the package: everything, where that cannot be told."""
    folder = package.folder
    everything = Path(folder.anchor)
    for options in builds:
        commands = re.split(r"&&|;|\n", f"{options.before_all};{options.before_build}")
        runs_script = re.search(
            r"\.(py|sh)\b", f"{options.repair_command} {options.tool.environment}"
        )
        if runs_script or not all(_INSTALLS.fullmatch(each) for each in commands if each.strip()):
            yield everything
    for name, text in build_scripts(package).items():
        if not is_declaration(name) and _COMPUTED_PATH.search(_OWN_FOLDER.sub("", text)):
            yield everything
        for word in re.findall(r"(?<![\w.])\.\.(?![\w.])[\w./*+@-]*", text.replace("\\", "/")):
            # Python runs in the package's folder. Other scripts start from their own.
            bases = [(folder / name).parent, *([folder] if name.endswith(".py") else [])]
            yield from (Path(os.path.normpath(base / word)) for base in bases)
    links = {up for name in package.files for up in (Path(name), *Path(name).parents)}
    yield from ((folder / link).resolve() for link in links if (folder / link).is_symlink())
    for item in read:
        path = Path(os.path.normpath(folder / item.name))
        if item.kind in ("file", "sources") or not folder.is_relative_to(path):
            yield path


def _covers(pattern: Path, path: Path) -> bool:
    glob = pattern.as_posix().replace("**/", "*").replace("[", "[[]")
    # A submodule changes as one path.
    is_nested = path.is_relative_to(pattern) or pattern.is_relative_to(path)
    return is_nested or fnmatch.fnmatch(path.as_posix(), glob)


def _used(package: Package, test_requires: list[str]) -> set[str]:
    """Return every name that the package's build, tests or benchmarks may install."""
    file = package.folder / "pyproject.toml"
    document = read_pyproject(package.folder)
    lines = [*test_requires, *package.settings.bench_requires]
    for key in "project.optional-dependencies", "dependency-groups":
        groups = [group for group in table_at(document, key, file).values() if type(group) is list]
        lines += (line for group in groups for line in group if isinstance(line, str))
    requirements = [*package.build_requires, *package.requires, *package_requirements(lines)]
    return {canonicalize_name(requirement.name) for requirement in requirements}
