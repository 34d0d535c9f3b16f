"""Decide what can run a target's Python on this machine. Nothing is downloaded or installed."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wheelbench.errors import StepError
from wheelbench.process import Task, query
from wheelbench.target.conda import require_conda_python
from wheelbench.target.elf_program import read_program
from wheelbench.target.identifier import Target, host_target
from wheelbench.target.interpreter import installed_python, require_native_python
from wheelbench.target.missing import LackError, system_install

QEMU_ARCHITECTURES = ("x86_64", "aarch64")
_WINE_PLATFORMS = ("win_amd64", "win32")
_SYSTEM_NAMES = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}


@dataclass(frozen=True)
class Runner:
    """How a target runs. `python` is None where it is this machine's, or conda-forge's."""

    kind: Literal["native", "rosetta", "qemu", "wine"]
    name: str
    python: Path | None = None


def choose_runner(task: Task, target: Target, python: Path | None = None) -> Runner:
    """Return the target's runner, or raise LackError. `python` is one that the user configured."""
    host = host_target()
    if python and not python.is_file():
        raise LackError(f"the pythons setting names {python} for {target}, which is not a file")
    if target.is_native and not python:
        require_native_python(task, target)
        return Runner("native", "native")
    if host.system == target.system == "linux":
        return _on_linux(task, target, python)
    if (host.system, host.architecture) == (
        "linux",
        "x86_64",
    ) and target.platform in _WINE_PLATFORMS:
        find_wine()
        return _foreign(task, target, Runner("wine", "wine", python))
    if (host.platform, target.platform) == ("macosx_arm64", "macosx_x86_64"):
        return _under_rosetta(target, python)
    if python and host.system == target.system:
        return Runner("native", "native", python)
    if (host.platform, target.platform) == ("win_amd64", "win32"):
        return _as_32_bit(task, target)
    raise _needs_machine(target)


def find_qemu(architecture: str) -> Path:
    """Return qemu-user's program for an architecture."""
    for name in f"qemu-{architecture}", f"qemu-{architecture}-static":
        if found := shutil.which(name):
            return Path(found).absolute()
    raise LackError(f"qemu-{architecture} is not installed", system_install("qemu-user"))


def find_wine() -> tuple[Path, Path]:
    """Return wine's loader and its server."""
    loader, server = shutil.which("wine") or shutil.which("wine64"), shutil.which("wineserver")
    if not (loader and server):
        raise LackError("wine is not installed", system_install("wine"))
    return Path(loader).absolute(), Path(server).absolute()


def _on_linux(task: Task, target: Target, python: Path | None) -> Runner:
    if python and _starts_unaided(target, python):
        return Runner("native", "native", python)
    if target.architecture not in QEMU_ARCHITECTURES:
        raise _needs_machine(target)
    if not python:
        require_conda_python(target)
    find_qemu(target.architecture)
    return _foreign(task, target, Runner("qemu", f"qemu-{target.architecture}", python))


def _starts_unaided(target: Target, python: Path) -> bool:
    program = read_program(python)
    if program is None:
        return True
    family = "musllinux" if "musl" in program.loader else "manylinux"
    emulated = target.architecture in QEMU_ARCHITECTURES
    if (emulated and program.architecture != target.architecture) or (
        program.loader and family != target.family
    ):
        raise StepError(
            f"the pythons setting names {python} for {target}, "
            f"but it is a program for {family}_{program.architecture}"
        )
    has_loader = not program.loader or Path(program.loader).exists()
    return not emulated or (has_loader and target.architecture == host_target().architecture)


def _foreign(task: Task, target: Target, runner: Runner) -> Runner:
    if not runner.python:
        require_conda_python(target)
    # Requirements are installed from outside, with a native Python of the same version.
    require_native_python(task, target)
    return runner


def _under_rosetta(target: Target, python: Path | None) -> Runner:
    if query(["/usr/bin/arch", "-x86_64", "/usr/bin/true"]) is None:
        raise LackError("Rosetta is not installed", "softwareupdate --install-rosetta")
    if not python:
        require_conda_python(target)
    return Runner("rosetta", "rosetta", python)


def _as_32_bit(task: Task, target: Target) -> Runner:
    return Runner("native", "native", installed_python(task, target, "-windows-x86-none"))


def _needs_machine(target: Target) -> LackError:
    machine = f"{_SYSTEM_NAMES[target.system]} on {target.architecture}"
    return LackError(f"this machine cannot run {target.platform}: that needs {machine}")
