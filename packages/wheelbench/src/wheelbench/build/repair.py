"""Bundle a wheel's libraries and give it a portable tag."""

import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

from wheelbench.build.linking import exclusions, with_exclusions
from wheelbench.build.request import BuildRequest
from wheelbench.errors import StepError
from wheelbench.platforms.description import image_variables
from wheelbench.platforms.host import write_script
from wheelbench.platforms.systems import HOST_OS, OPERATING_SYSTEMS
from wheelbench.platforms.zig import auditwheel_options, repairwheel_variables
from wheelbench.process import Command, CommandError, Task, fill, hook_places
from wheelbench.storage import payload
from wheelbench.target import Target, host_target
from wheelbench.target.environment import with_folder
from wheelbench.target.image import with_image_programs


def repair_tool(target: Target) -> str:
    """Return the name and version of the tool that repairs the target's wheels on this machine."""
    name = _tool(target)
    return f"{name} {metadata.version(name)}"


def repair(
    task: Task,
    wheel: Path,
    request: BuildRequest,
    places: Mapping[str, Path],
    variables: Mapping[str, str],
    toolchain: str,
    library_folders: Sequence[Path],
) -> Path:
    """Repair a wheel with the project's own command, or else with the usual tool.

    `places` holds the `project` and `package` placeholders. An empty command means no repair.
    """
    target, own_command = request.target, request.options.repair_command
    if own_command == "":
        task.note("not repaired: repair-wheel-command is empty")
        return wheel
    destination, stand_ins = task.scratch / "repaired", task.scratch / "repair-tools"
    notes = stand_ins / "notes.txt"
    stand_in = _write_stand_ins(stand_ins, notes, request, toolchain, library_folders)
    # patchelf is installed beside the harness, which need not be on PATH.
    path = with_folder(variables["PATH"], sysconfig.get_path("scripts"))
    # For this machine's platform, a project may install a repair tool of its own.
    path = with_folder(path, stand_ins) if target.is_native else f"{stand_ins}{os.pathsep}{path}"
    variables = {**variables, "PATH": path}

    def run(command: Command, variables: Mapping[str, str]) -> Path:
        shutil.rmtree(destination, ignore_errors=True)
        destination.mkdir()
        task.run("repairing the wheel", command, cwd=places["project"], variables=variables)
        if notes.exists():
            task.note(notes.read_text(encoding="utf-8"))
        wheels = list(destination.glob("*.whl"))
        if len(wheels) != 1:
            raise StepError(f"the repair left {len(wheels)} wheels in {{dest_dir}}, not one")
        return wheels[0]

    if own_command is not None:
        obstacle = _obstacle(own_command, target)
        paths: dict[str, str | Path] = {"wheel": wheel, "dest_dir": destination}
        folders = hook_places(places["project"], places["package"], HOST_OS)
        paths["delocate_archs"] = _archs(target)
        try:
            if not obstacle:
                line = fill(with_exclusions(own_command, request.shipped), {**folders, **paths})
                return run(line, with_image_programs(task, own_command, variables))
        except CommandError as error:
            if target.is_native or error.returncode != HOST_OS.command_not_found:
                raise
            obstacle = "it starts a program that this machine does not have"
        task.note(f"repaired with {_tool(target)}, not with repair-wheel-command: {obstacle}")
    arguments = [*_arguments(target, toolchain), *exclusions(_tool(target), request.shipped)]
    return run([*stand_in, *arguments, "-w", destination, wheel], variables)


def _write_stand_ins(
    folder: Path, notes: Path, request: BuildRequest, toolchain: str, libraries: Sequence[Path]
) -> list[str | Path]:
    """Write a script under each repair tool's name, and return the command that they share."""
    target = request.target
    settings = {
        "tool": _tool(target),
        "is_native": target.is_native,
        "is_host_compiler": toolchain == "host",
        "image_policy": image_variables(target.facts).get("AUDITWHEEL_PLAT", ""),
        "repairwheel_variables": repairwheel_variables(target.facts),
        "library_folders": list(map(str, libraries)),
        "notes": str(notes),
    }
    file = folder / "settings.json"
    command: list[str | Path] = [sys.executable, "-P", payload("build", "repair_tool.py"), file]
    for tool in (system.repair_tool for system in OPERATING_SYSTEMS):
        write_script(folder / tool.replace("delocate", "delocate-wheel"), [*command, tool])
    file.write_text(json.dumps(settings), encoding="utf-8")
    return command


def _tool(target: Target) -> str:
    is_own = target.facts.family is host_target().facts.family
    return target.facts.os.repair_tool if is_own else "repairwheel"


def _archs(target: Target) -> str:
    return ",".join(target.facts.binary_architectures)


def _arguments(target: Target, toolchain: str) -> list[str]:
    tool = _tool(target)
    if tool == "delocate":
        return [tool, "--require-archs", _archs(target)]
    is_zig_here = toolchain == "zig" and target.is_native
    return [tool, "repair", *(auditwheel_options(target.facts) if is_zig_here else [])]


def _obstacle(command: str, target: Target) -> str | None:
    """Say why a command that is written for the target's own machine cannot run on this one."""
    system = target.facts.os
    if system.shell != HOST_OS.shell and re.search(system.shell_syntax, command):
        return f"it is written for {system.shell}"
    return None
