"""The compilers of this machine."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.backend import ConfigSettings, call_backend
from wheelbench.build.observation import Observer
from wheelbench.build.request import BuildRequest
from wheelbench.build.wrappers import LAUNCHER, Wrappers
from wheelbench.errors import MissingToolError, UnavailableError
from wheelbench.process import Task, query
from wheelbench.storage import sha256_of
from wheelbench.target.environment import Environment
from wheelbench.workspace import Package

_VSWHERE = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio", "Installer")
_USUAL_NAMES = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_TAKES_GCC_OPTIONS = re.compile(r"(.*-)?(g?cc|[cg]\+\+|clang(\+\+)?)(-[\d.]+)?")


class HostToolchain:
    """Whichever compilers the package's backend finds on this machine."""

    name = "host"

    def __init__(self, task: Task, request: BuildRequest, variables: Mapping[str, str]) -> None:
        self._task = task
        self._request = request
        self._variables = variables

    @staticmethod
    def check(request: BuildRequest) -> None:
        """Raise if the target is another platform."""
        if not request.target.is_native:
            raise UnavailableError(
                f"the host's compiler cannot build for {request.target.platform}. "
                "Use --toolchain zig or --builder cibuildwheel."
            )

    def identity(self) -> Mapping[str, object]:
        """Describe the compilers. Raise if the package needs one and there is none."""
        if self._request.package.pure:
            return {}
        compilers = compiler_identity(self._request.package, self._variables)
        return {**compilers, "launcher": sha256_of(LAUNCHER)}

    def compiler(self) -> str:
        """Return a name and a version."""
        return compiler_name(self._variables)

    def activate(self, environment: Environment) -> Mapping[str, str]:
        """Put a wrapper in front of each compiler, whichever of them the backend will start."""
        if self._request.package.pure:
            return {}
        variables = environment.variables
        wrappers = Wrappers(self._task, self._request, variables)
        if sys.platform == "win32":
            # Visual Studio's tools are not looked up on PATH. Its linker stamps the time.
            return {**wrappers.variables, "_LINK_": f"{variables.get('_LINK_', '')} /Brepro"}
        for name in _compiler_names(variables):
            if found := shutil.which(name, path=variables.get("PATH")):
                wrappers.wrap(Path(found).absolute(), name)
        # Apple's linker and archiver stamp the time unless ZERO_AR_DATE is set.
        added = {**wrappers.variables, "ZERO_AR_DATE": "1"}
        scripts, _, path = variables["PATH"].partition(os.pathsep)
        added["PATH"] = os.pathsep.join([scripts, str(wrappers.folder), path])
        for name in ("CC", "CXX"):
            first, *rest = shlex.split(variables.get(name, "")) or [""]
            program = Path(first)
            if program.is_absolute() and _TAKES_GCC_OPTIONS.fullmatch(program.name):
                wrapper = wrappers.wrap(program, f"{name}-by-path/{program.name}")
                added[name] = shlex.join([str(wrapper), *rest])
        return added

    def build(self, observer: Observer, source: Path, settings: ConfigSettings) -> Path:
        """Build the wheel."""
        return call_backend(observer, source, "wheel", settings)


def compiler_identity(package: Package, variables: Mapping[str, str]) -> dict[str, object]:
    """Describe each compiler that a build may start. Raise if there is no C or C++ compiler."""
    # CMake and meson start cc and c++; setuptools starts the compilers that built Python.
    commands = {"cc", "c++"}
    for name in ("CC", "CXX"):
        commands.add(variables.get(name) or sysconfig.get_config_var(name) or "cl")
    programs = {word for line in commands for word in shlex.split(line, posix=os.name != "nt")}
    found = _identify(programs, variables)
    if sys.platform == "win32":
        arguments = ["-products", "*", "-prerelease", "-property", "installationVersion"]
        if studio := query([_VSWHERE / "vswhere.exe", *arguments]):
            found["Visual Studio"] = studio
    if not found:
        raise MissingToolError(
            f"{package.name} needs a C or C++ compiler, and none was found. "
            "Install one, or name it in CC and CXX."
        )
    if any(name.endswith("Cargo.toml") for name in package.files):
        found |= _identify({"rustc"}, variables)
    return found


def compiler_name(variables: Mapping[str, str]) -> str:
    """Return the first line of the C++ compiler's version text."""
    command = shlex.split(variables.get("CXX") or "c++", posix=os.name != "nt")
    return (query([*command, "--version"]) or "").partition("\n")[0].strip()


def program_identity(path: Path) -> list[object]:
    """Describe a program so that an upgrade shows, also one behind a wrapper script."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns, query([path, "--version"])]


def _identify(programs: set[str], variables: Mapping[str, str]) -> dict[str, object]:
    paths = {name: shutil.which(name.strip('"'), path=variables.get("PATH")) for name in programs}
    return {name: program_identity(Path(path)) for name, path in paths.items() if path}


def _compiler_names(variables: Mapping[str, str]) -> set[str]:
    lines = [
        get(name) for get in (variables.get, sysconfig.get_config_var) for name in ("CC", "CXX")
    ]
    words = {*_USUAL_NAMES, *(word for line in lines for word in shlex.split(line or ""))}
    return {word for word in words if os.sep not in word and _TAKES_GCC_OPTIONS.fullmatch(word)}
