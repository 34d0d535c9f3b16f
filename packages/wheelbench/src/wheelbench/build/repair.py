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

from wheelbench.build.request import BuildCase
from wheelbench.errors import StepError
from wheelbench.platforms.systems import HOST_OS, OPERATING_SYSTEMS
from wheelbench.platforms.zig import auditwheel_options, repairwheel_variables
from wheelbench.process import Command, CommandError, Task, fill
from wheelbench.target import Target, host_target


def repair_tool(target: Target) -> str:
    """Return the name and version of the tool that repairs the target's wheels on this machine."""
    name = _tool(target)
    return f"{name} {metadata.version(name)}"


def repair(
    task: Task,
    wheel: Path,
    case: BuildCase,
    places: Mapping[str, Path],
    variables: Mapping[str, str],
    toolchain: str,
) -> Path:
    """Repair a wheel with the project's own command, or else with the usual tool.

    `places` holds the `project` and `package` placeholders. An empty command means no repair.
    """
    target, own_command = case.target, case.options.repair_command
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
        wheels = list(destination.glob("*.whl"))
        if len(wheels) != 1:
            raise StepError(f"the repair left {len(wheels)} wheels in {{dest_dir}}, not one")
        return wheels[0]

    if own_command is not None:
        obstacle = _obstacle(own_command, target)
        paths = {**places, "wheel": wheel, "dest_dir": destination}
        try:
            if not obstacle:
                return run(fill(own_command, {**paths, "delocate_archs": _archs(target)}), {})
        except CommandError as error:
            if target.is_native or error.returncode != HOST_OS.command_not_found:
                raise
            obstacle = "it starts a program that this machine does not have"
        task.note(f"repaired with {_tool(target)}, not with repair-wheel-command: {obstacle}")
    command = [sys.executable, "-m", *_arguments(target, toolchain, wheel, destination)]
    # auditwheel rejects a foreign platform in these variables.
    return run(command, {} if target.is_native else repairwheel_variables(target.facts))


def _tool(target: Target) -> str:
    is_own = target.facts.family is host_target().facts.family
    return target.facts.os.repair_tool if is_own else "repairwheel"


def _archs(target: Target) -> str:
    return ",".join(target.facts.binary_architectures)


def _arguments(target: Target, toolchain: str, wheel: Path, destination: Path) -> list[str]:
    tool = _tool(target)
    if tool == "repairwheel":
        return [tool, "--no-sys-paths", "-o", str(destination), glob.escape(str(wheel))]
    arguments = [tool, "repair"]
    if tool == "delocate":
        arguments = ["delocate.cmd.delocate_wheel", "--require-archs", _archs(target)]
    # auditwheel takes no --plat for another CPU.
    if toolchain == "zig" and target.is_native:
        arguments += auditwheel_options(target.facts)
    return [*arguments, "-w", str(destination), str(wheel)]


def _obstacle(command: str, target: Target) -> str | None:
    """Say why a command that is written for the target's own machine cannot run on this one."""
    if target.is_native:
        return None
    for system in OPERATING_SYSTEMS:
        runs_here = system is HOST_OS or system.repair_tool_runs_anywhere
        if system.repair_tool in command and not runs_here:
            return f"{system.repair_tool} does not run on this system"
    if "auditwheel" in command and "--plat" in command:
        return "auditwheel takes no --plat but this machine's"
    system = target.facts.os
    if system.shell != HOST_OS.shell and re.search(system.shell_syntax, command):
        return f"it is written for {system.shell}"
    return None
