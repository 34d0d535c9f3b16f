"""Observe a build, and turn what its programs logged into inputs."""

import ast
import os
import re
import sysconfig
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wheelbench.build.programs import Event, Programs
from wheelbench.build.variables import describes_shell
from wheelbench.build.work_copy import WorkCopy
from wheelbench.storage import payload
from wheelbench.target.environment import Environment
from wheelbench.workspace import Package
from wheelbench.workspace.declared import applying
from wheelbench.workspace.inputs import Input
from wheelbench.workspace.mentions import build_scripts

_OBSERVER = payload("build", "observe.py")
LOG_FOLDER = "observed"
_NO_FILES = tuple(map(Path, ("/dev", "/proc", "/sys")))
_MOST_IN_TREE = 5000
_INCLUDE_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_LIBRARY_VARIABLES = ("LIBRARY_PATH", "LD_LIBRARY_PATH")
# Compilers and CMake start these unseen.
_BUILD_TOOLS = ("ar", "as", "ld", "make", "ninja", "ranlib", "strip")


@dataclass
class Observed:
    """What a build read from the time `since` on. `unknown` says why that may not be all.

    `requires` holds the requirements that the backend asked for.
    """

    since: int = field(default_factory=time.time_ns)
    inputs: set[Input] = field(default_factory=set)
    requires: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)

    def add_files(self, package: Package, root: Path, names: Iterable[str]) -> None:
        """Add files of the project, which are named from its root."""
        self.inputs.update(_source_input("file", root / name, package) for name in names)

    def include(self, other: "Observed") -> None:
        """Add what another part of the build read."""
        self.since = min(self.since, other.since)
        self.inputs |= other.inputs
        self.requires |= other.requires
        self.unknown |= other.unknown


class Observer:
    """Has an environment's Python log what it uses. `variables` does that for any other Python."""

    def __init__(
        self, environment: Environment, package: Package, markers: Mapping[str, str]
    ) -> None:
        self._markers = markers
        self.environment = environment
        # An unpacked sdist in which git has answered as in the work tree.
        self.lent_git: Path | None = None
        self._package = package
        self._scratch = environment.task.scratch
        self._logs = self._scratch / LOG_FOLDER
        self._events: set[Event] = set()
        self._ignored = [self._scratch, *_NO_FILES]
        self._observed = Observed()
        self._programs = Programs(self._scratch, environment.variables)
        text = f"{_OBSERVER.read_text(encoding='utf-8')}\nstart({str(self._logs)!a})\n"
        site, shared = environment.site_packages, self._scratch / "observer"
        temporary = self._scratch / "tmp"
        for folder in self._logs, shared, temporary:
            folder.mkdir(exist_ok=True)
        (site / "_wheelbench_observer.py").write_text(text, encoding="utf-8")
        self._starter = site / "_wheelbench_observer.pth"
        self._starter.write_text("import _wheelbench_observer\n", encoding="utf-8")
        (shared / "sitecustomize.py").write_text(text, encoding="utf-8")
        search_path = filter(None, [str(shared), environment.variables.get("PYTHONPATH")])
        self.variables = {"PYTHONPATH": os.pathsep.join(search_path)}
        # Temporary files are then no inputs, and a compiler's way from them to the source is fixed.
        environment.variables.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)))

    def stop(self) -> None:
        """Observe no Python that starts from here on."""
        self._starter.unlink()
        self.variables = {}

    def install(self, requirements: Iterable[str]) -> None:
        """Install what the backend asks for."""
        requirements = applying(requirements, self._markers)
        self._observed.requires.update(requirements)
        self.environment.install(sorted(requirements))

    def ignore(self, folder: Path) -> None:
        """Take nothing in a folder for an input."""
        self._ignored.append(folder)

    def add_shell_command(self, command: str, folder: Path) -> None:
        """Take account of one of the project's own commands."""
        self._events.update(self._programs.of_shell(folder, command))

    def collect(self, copy: WorkCopy | None) -> Observed:
        """Return what was read since the last call, in this copy of the work tree or elsewhere."""
        events, self._events = self._events | set(self._logged()), set()
        observed, self._observed = self._observed, Observed()
        events |= set(_searched(events, self.environment.variables))
        for top in [_normal(name) for kind, name in events if kind == "tree"]:
            if not self._is_ignored(top, copy):
                events.update(_tree(top))
        # A link that is resolved first is then read by a path that holds only in this clone.
        probed = {name for kind, name in events if kind == "exists"}
        followed = [up for up in copy.links if str(copy.place_of(up)) in probed] if copy else []
        for kind, name in events:
            if kind == "unknown":
                observed.unknown.add(name)
            elif kind in ("environment", "program", "variable"):
                observed.inputs.add(Input(kind, name))
            elif kind == "git" and self.lent_git and _normal(name).is_relative_to(self.lent_git):
                observed.inputs.add(Input("git", "branch"))
            elif kind == "tool-variable":
                observed.inputs.update([] if describes_shell(name) else [Input("variable", name)])
            elif kind in ("file", "header", "library", "tool", "exists", "folder", "git"):
                path = _normal(name)
                if copy and any(map(path.is_relative_to, followed)):
                    path = copy.place_of(path)
                if not self._is_ignored(path, copy):
                    observed.inputs.update(self._inputs_at(kind, path, copy))
        if copy and observed.unknown:
            observed.inputs.add(_source_input("sources", copy.top, self._package))
        return observed

    def _logged(self) -> Iterator[Event]:
        lines: set[str] = set()
        for file in self._logs.iterdir():
            if file.suffix == ".trace":
                yield from self._programs.of_cmake(file)
            elif file.suffix == ".log":
                lines.update(file.read_text(encoding="ascii").splitlines())
            file.unlink()
        for line in lines:
            try:
                kind, name, *words = ast.literal_eval(line)
            except (SyntaxError, ValueError):
                kind, name, words = "unknown", "a program's log is cut short", []
            yield from self._programs.of_command(Path(name), words) if words else [(kind, name)]

    def _is_ignored(self, path: Path, copy: WorkCopy | None) -> bool:
        in_copy = copy is not None and path.is_relative_to(copy.folder)
        return not in_copy and any(map(path.is_relative_to, self._ignored))

    def _inputs_at(self, kind: str, path: Path, copy: WorkCopy | None) -> Iterator[Input]:
        search_path = self.environment.variables["PATH"].split(os.pathsep)
        stored = kind if kind in ("exists", "folder") else "file"
        if copy and path.is_relative_to(copy.folder):
            original = copy.original_of(path)
            # Backends walk through .git, and read its ignore rules, with no interest in commits.
            in_git = ".git" in original.parts
            reads_git = in_git and kind == "file" and path.is_file() and path.name != "exclude"
            if kind == "git" or reads_git:
                scripts = " ".join(build_scripts(self._package).values())
                by_branch = re.search(r"branch|abbrev-ref|symbolic-ref", scripts)
                yield Input("git", "branch" if by_branch else "")
            elif (kind, path.name) == ("exists", ".git") or not (
                in_git or copy.leaves_out(original)
            ):
                yield _source_input(stored, original, self._package)
        elif kind == "git":
            # Whatever repository that is, its state lies in these.
            top = next((up for up in (path, *path.parents) if (up / ".git").exists()), path)
            yield from (Input("file", str(top / ".git" / name)) for name in ("index", "logs/HEAD"))
        elif kind in ("exists", "tool") and str(path.parent) in search_path:
            yield Input("program", path.name)
        elif not _is_own_installation(kind, path):
            yield Input(stored, str(path))


def _source_input(kind: str, path: Path, package: Package) -> Input:
    return Input(kind, Path(os.path.relpath(path, package.folder)).as_posix())


def _is_own_installation(kind: str, path: Path) -> bool:
    """Whether a path only leads to wheelbench's own tools, whose versions are in the key."""
    site = Path(sysconfig.get_path("purelib"))
    if kind == "exists" and site.is_relative_to(path):
        return True
    return path.is_relative_to(site / "pyproject_hooks")


def _searched(events: set[Event], variables: Mapping[str, str]) -> Iterator[Event]:
    """Yield the folders in which a new header or library would be found, or found first."""

    def listed(*names: str) -> list[Path]:
        values = os.pathsep.join(variables.get(name, "") for name in names)
        return [Path(each) for each in values.split(os.pathsep) if Path(each).is_absolute()]

    read = {_normal(name).parent for kind, name in events if kind in ("header", "library")}
    prefixes = [Path(name) for kind, name in events if kind == "prefix"]
    if not (read or prefixes):
        return
    yield "environment", ""
    yield from (("program", name) for name in _BUILD_TOOLS)
    prefixes += [*listed("CMAKE_PREFIX_PATH"), *map(Path, ("/usr", "/usr/local"))]
    includes = {_normal(name) for kind, name in events if kind == "include-folder"}
    includes.update(listed(*_INCLUDE_VARIABLES), (prefix / "include" for prefix in prefixes))
    below = {up.relative_to(top) for up in read for top in includes if up.is_relative_to(top)}
    libraries = ("", "lib", "lib64", "lib/cmake", f"lib/{sysconfig.get_config_var('MULTIARCH')}")
    folders = {*read, *includes, *listed(*_LIBRARY_VARIABLES)}
    folders.update(top / name for top in includes for name in below)
    folders.update(prefix / name for prefix in prefixes for name in libraries)
    yield from (("folder", str(folder.absolute())) for folder in folders)


def _tree(top: Path) -> Iterator[Event]:
    yield "file", str(top)
    count = 0
    for parent, _, names in os.walk(top):
        count += len(names) + 1
        if count > _MOST_IN_TREE:
            yield "unknown", f"it may read anything in {top}"
            return
        yield "folder", parent
        yield from (("file", str(Path(parent, name))) for name in names)


def _normal(name: str) -> Path:
    """Take `..` out of a path as the system does, which follows links."""
    path = Path(name)
    if ".." not in path.parts:
        return path
    end = len(path.parts) - path.parts[::-1].index("..")
    return Path(os.path.realpath(Path(*path.parts[:end])), *path.parts[end:])
