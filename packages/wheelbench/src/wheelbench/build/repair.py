"""Bundle a wheel's libraries and give it a portable tag."""

import glob
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from wheelbench.build.zig.platforms import GLIBC
from wheelbench.errors import StepError
from wheelbench.process import Command, CommandError, Task, fill
from wheelbench.target import Target, host_target

_TOOLS = {"linux": "auditwheel", "macos": "delocate", "windows": "delvewheel"}
_COMMAND_NOT_FOUND = 9009 if sys.platform == "win32" else 127


def repair_tool(target: Target) -> str:
    """Return the name and version of the tool that repairs the target's wheels on this machine."""
    name = _tool(target)
    return f"{name} {metadata.version(name)}"


def repair(
    task: Task,
    wheel: Path,
    target: Target,
    own_command: str | None,
    places: Mapping[str, Path],
    variables: Mapping[str, str],
    toolchain: str = "host",
) -> Path:
    """Repair a wheel with the project's own command, or else with the usual tool.

    `places` holds the `project` and `package` placeholders. An empty command means no repair.
    """
    if own_command == "":
        task.note("not repaired: repair-wheel-command is empty")
        return wheel
    destination = task.scratch / "repaired"
    # The repair tools and patchelf are installed beside the harness, which need not be on PATH.
    # They come right after the build environment, so that an older system copy does not win.
    first, _, rest = variables["PATH"].partition(os.pathsep)
    path = os.pathsep.join([first, sysconfig.get_path("scripts"), rest])
    variables = {**variables, "PATH": path}

    def run(command: Command, added: Mapping[str, str]) -> Path:
        shutil.rmtree(destination, ignore_errors=True)
        destination.mkdir()
        settings = {**variables, **added}
        task.run("repairing the wheel", command, cwd=places["project"], variables=settings)
        return _only_wheel(destination)

    if own_command is not None:
        obstacle = _obstacle(own_command, target)
        paths = {**places, "wheel": wheel, "dest_dir": destination}
        try:
            if not obstacle:
                return run(fill(own_command, {**paths, "delocate_archs": _archs(target)}), {})
        except CommandError as error:
            if target.is_native or error.returncode != _COMMAND_NOT_FOUND:
                raise
            obstacle = "it starts a program that this machine does not have"
        task.note(f"repaired with {_tool(target)}, not with repair-wheel-command: {obstacle}")
    command = [sys.executable, "-m", *_arguments(target, toolchain, wheel, destination)]
    # repairwheel takes the libc from this variable, and auditwheel rejects a foreign one in it.
    musl = {"AUDITWHEEL_PLAT": f"musllinux_1_2_{target.architecture}"}
    return run(command, musl if target.family == "musllinux" and not target.is_native else {})


def _tool(target: Target) -> str:
    host = host_target()
    return _TOOLS[target.system] if target.family == host.family else "repairwheel"


def _archs(target: Target) -> str:
    return target.architecture.replace("universal2", "x86_64,arm64")


def _arguments(target: Target, toolchain: str, wheel: Path, destination: Path) -> list[str]:
    tool = _tool(target)
    if tool == "repairwheel":
        return [tool, "--no-sys-paths", "-o", str(destination), glob.escape(str(wheel))]
    arguments = [tool, "repair"]
    if tool == "delocate":
        arguments = ["delocate.cmd.delocate_wheel", "--require-archs", _archs(target)]
    # Left to choose, auditwheel claims an older glibc than the one whose headers zig used.
    # It takes no --plat for another CPU.
    if toolchain == "zig" and target.family == "manylinux" and target.is_native:
        platform = f"manylinux_{GLIBC[0]}_{GLIBC[1]}_{target.architecture}"
        arguments += ["--plat", platform, "--only-plat"]
    return [*arguments, "-w", str(destination), str(wheel)]


def _obstacle(command: str, target: Target) -> str | None:
    """Say why a command that is written for the target's own machine cannot run on this one."""
    if target.is_native:
        return None
    host = host_target().system
    for system in ("linux", "macos"):
        if _TOOLS[system] in command and host != system:
            return f"{_TOOLS[system]} does not run on this system"
    if "auditwheel" in command and "--plat" in command:
        return "auditwheel takes no --plat but this machine's"
    if target.system == "windows" != host and re.search(r"%\w+%|\\\w", command):
        return "it is written for Windows's shell"
    if host == "windows" != target.system:
        return "it is written for a POSIX shell"
    return None


def _only_wheel(folder: Path) -> Path:
    repaired = list(folder.glob("*.whl"))
    if len(repaired) != 1:
        raise StepError(
            f"the repair left {len(repaired)} wheels in {{dest_dir}}, and must leave one"
        )
    return repaired[0]
