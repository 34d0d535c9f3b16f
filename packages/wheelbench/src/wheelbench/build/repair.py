"""Bundle a wheel's libraries and give it a portable tag."""

import os
import sys
import sysconfig
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.process import Command, Task, fill
from wheelbench.target import Target

_TOOLS = {"linux": "auditwheel", "macos": "delocate", "windows": "delvewheel"}


def repair_tool(target: Target) -> str:
    """Return the name and version of the target's usual repair tool."""
    name = _TOOLS[target.system]
    return f"{name} {metadata.version(name)}"


def repair(
    task: Task,
    wheel: Path,
    target: Target,
    own_command: str | None,
    places: Mapping[str, Path],
    variables: Mapping[str, str],
) -> Path:
    """Repair a wheel with the project's own command, or else with the usual tool.

    `places` holds the `project` and `package` placeholders. An empty command means no repair.
    """
    if own_command == "":
        task.note("not repaired: repair-wheel-command is empty")
        return wheel
    destination = task.scratch / "repaired"
    destination.mkdir()
    architectures = target.architecture.replace("universal2", "x86_64,arm64")
    command: Command
    if own_command is None:
        command = [
            sys.executable,
            "-m",
            *_arguments(target, architectures),
            "-w",
            destination,
            wheel,
        ]
    else:
        paths = {**places, "wheel": wheel, "dest_dir": destination}
        command = fill(own_command, {**paths, "delocate_archs": architectures})
    # The repair tools and patchelf are installed beside the harness, which need not be on PATH.
    # They come right after the build environment, so that an older system copy does not win.
    first, _, rest = variables["PATH"].partition(os.pathsep)
    path = os.pathsep.join([first, sysconfig.get_path("scripts"), rest])
    variables = {**variables, "PATH": path}
    task.run("repairing the wheel", command, cwd=places["project"], variables=variables)
    repaired = list(destination.glob("*.whl"))
    if len(repaired) != 1:
        raise StepError(
            f"the repair left {len(repaired)} wheels in {{dest_dir}}, and must leave one"
        )
    return repaired[0]


def _arguments(target: Target, architectures: str) -> list[str]:
    if target.system == "macos":
        return ["delocate.cmd.delocate_wheel", "--require-archs", architectures]
    return [_TOOLS[target.system], "repair"]
