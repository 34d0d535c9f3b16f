"""The compilers of this machine."""

import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.backend import ConfigSettings, call_backend
from wheelbench.build.binaries import binary_members
from wheelbench.build.observation import Observer
from wheelbench.build.request import BuildCase, BuildRequest
from wheelbench.build.wrappers import Wrappers
from wheelbench.errors import MissingToolError, UnavailableError
from wheelbench.platforms import HOST_OS
from wheelbench.platforms.host import split_command, system_install
from wheelbench.process import Task, inherited_variables, query
from wheelbench.target.environment import Environment, with_folder

_VSWHERE = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio", "Installer")
# /DEBUG alone would also turn these optimizations off, and put the PDB's whole path in the DLL.
_WRITE_PDB = ["/DEBUG", "/OPT:REF", "/OPT:ICF", "/INCREMENTAL:NO", "/PDBALTPATH:%_PDB%"]
_LINKER_VERSION, _OLDEST_LINKER = 26, 14
_USUAL_NAMES = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_TAKES_GCC_OPTIONS = re.compile(r"(.*-)?(g?cc|[cg]\+\+|clang(\+\+)?)(-[\d.]+)?")


class HostToolchain:
    """Whichever compilers the package's backend finds on this machine."""

    name = "host"

    def __init__(self, task: Task, request: BuildRequest, variables: Mapping[str, str]) -> None:
        self._request = request
        self._variables = variables

    @staticmethod
    def check(task: Task, case: BuildCase) -> str:
        """Raise if the target is another platform, or if there is no compiler."""
        if not case.target.is_native:
            raise UnavailableError(
                f"the host's compiler cannot build for {case.target.platform}. "
                "Use --toolchain zig or --builder cibuildwheel."
            )
        return check_compiler(task, case)

    def identity(self) -> Mapping[str, object]:
        """Describe each compiler that the build may start."""
        package = self._request.package
        if package.pure:
            return {}
        uses_rust = any(name.endswith("Cargo.toml") for name in package.files)
        paths = _compilers(self._variables, *(["rustc"] if uses_rust else []))
        found = {name: program_identity(path) for name, path in paths.items()}
        return {**found, "Visual Studio": _visual_studio()}

    def compiler(self, wheel: Path) -> str:
        """Return the name and the version of what has built the wheel."""
        return compiler_name(self._variables, wheel)

    def site_for_target(self, environment: Environment) -> Path:
        """Return the folder with the siblings that the build installs."""
        return environment.site_packages

    def activate(self, environment: Environment) -> Mapping[str, str]:
        """Put a wrapper in front of each compiler, whichever of them the backend will start."""
        if self._request.package.pure:
            return {}
        variables = environment.variables
        wrappers = Wrappers(environment, self._request, trace_links=True)
        if HOST_OS.uses_visual_studio:
            # Visual Studio's tools are not looked up on PATH. Its linker stamps the time.
            options = [variables.get("_LINK_", ""), "/Brepro"]
            options += _WRITE_PDB * self._request.package.settings.strip
            return {**wrappers.variables, "_LINK_": " ".join(options)}
        for name in _compiler_names(variables):
            if found := shutil.which(name, path=variables.get("PATH")):
                wrappers.wrap(Path(found).absolute(), name)
        # Apple's linker and archiver stamp the time unless ZERO_AR_DATE is set.
        added = {**wrappers.variables, "ZERO_AR_DATE": "1"}
        added["PATH"] = with_folder(variables["PATH"], wrappers.folder)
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


def check_compiler(task: Task, case: BuildCase) -> str:
    """Raise if this machine has no C or C++ compiler, unless a command is to say where one is."""
    variables = case.options.environment.apply(task, inherited_variables(), None)
    if not (_compilers(variables) or _visual_studio() or "$(" in case.options.tool.environment):
        install = HOST_OS.compiler_install or system_install("g++")
        raise MissingToolError("no C or C++ compiler is on PATH, or named in CC or CXX", install)
    return "host compiler"


def compiler_name(variables: Mapping[str, str], wheel: Path) -> str:
    """Name the compiler of a wheel that was built on this machine.

    On Windows `c++` is MinGW's, which most backends pass over, so the binaries have to tell.
    """
    if linker := _microsoft_linker(wheel):
        installed = (_visual_studio() or "").split()
        studio = f", of Visual Studio {installed[0]}" if len(installed) == 1 else ""
        return f"Visual C++ or clang-cl, with linker {linker}{studio}"
    command = split_command(variables.get("CXX") or "c++")
    return (query([*command, "--version"]) or "").partition("\n")[0].strip()


def _microsoft_linker(wheel: Path) -> str:
    """Return the linker's version from the extensions' headers, unless that is GNU ld's 2.x."""
    for name, data in binary_members(wheel):
        if name.endswith((".pyd", ".exe")) or (name.endswith(".dll") and ".libs/" not in name):
            start = int.from_bytes(data[0x3C:0x40], "little") + _LINKER_VERSION
            major, minor = data[start : start + 2].ljust(2, b"\0")
            return f"{major}.{minor}" if major >= _OLDEST_LINKER else ""
    return ""


def program_identity(path: Path) -> list[object]:
    """Describe a program so that an upgrade shows, also one behind a wrapper script."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns, query([path, "--version"])]


def _compilers(variables: Mapping[str, str], *more: str) -> dict[str, Path]:
    # CMake and meson start cc and c++; setuptools starts the compilers that built Python.
    lines = (variables.get(key) or sysconfig.get_config_var(key) or "cl" for key in ("CC", "CXX"))
    names = {"cc", "c++", *more, *(word for line in lines for word in split_command(line))}
    paths = {name: shutil.which(name.strip('"'), path=variables.get("PATH")) for name in names}
    return {name: Path(path) for name, path in paths.items() if path}


def _visual_studio() -> str | None:
    arguments = ["-products", "*", "-prerelease", "-property", "installationVersion"]
    return query([_VSWHERE / "vswhere.exe", *arguments]) if HOST_OS.uses_visual_studio else None


def _compiler_names(variables: Mapping[str, str]) -> set[str]:
    lines = [variables.get("CC"), variables.get("CXX"), *sysconfig.get_config_vars("CC", "CXX")]
    words = {*_USUAL_NAMES, *(word for line in lines for word in shlex.split(line or ""))}
    return {word for word in words if os.sep not in word and _TAKES_GCC_OPTIONS.fullmatch(word)}
