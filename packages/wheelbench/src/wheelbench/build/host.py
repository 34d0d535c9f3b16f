"""The compilers of this machine."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from wheelbench.errors import MissingToolError
from wheelbench.process import query
from wheelbench.workspace import Package

_VSWHERE = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio", "Installer")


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
