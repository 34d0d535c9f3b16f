"""Which targets cibuildwheel can run on this machine."""

import platform
from pathlib import Path

from wheelbench.build.cibuildwheel.container import Container
from wheelbench.errors import UnavailableError
from wheelbench.platforms.table import ROSETTA_PROBE, find_platform
from wheelbench.process import Task, query
from wheelbench.target import Target, host_target
from wheelbench.workspace.cibw import BuildOptions

_BINFMT = Path("/proc/sys/fs/binfmt_misc")


def check_machine(task: Task, target: Target, options: BuildOptions) -> str:
    """Like `runner_of`, but also raise if the target's container cannot start."""
    runner = runner_of(target)
    if options.tool.container:
        Container(task, options.tool.container).check()
    return runner


def runner_of(target: Target) -> str:
    """Return what runs the target's code: `native` or an emulator. Raise if nothing does."""
    host, machine, system = host_target(), platform.machine().lower(), target.facts.os
    if system is not host.facts.os:
        raise UnavailableError(f"cibuildwheel needs a {system.title} machine for {target.platform}")
    runners = {machine: "native", **find_platform(host.family, machine).also_runs}
    runner = runners.get(target.architecture)
    cause = f"this {machine} machine cannot run {target.platform}"
    if runner == "rosetta" and query(ROSETTA_PROBE) is None:
        raise UnavailableError(f"{cause} without Rosetta", "softwareupdate --install-rosetta")
    if runner:
        return runner
    if not system.has_containers:
        raise UnavailableError(cause)
    if not _has_qemu(target.facts.cpu.qemu_program):
        raise UnavailableError(f"{cause} containers: binfmt_misc has no qemu-user-static for them")
    return "qemu"


def _has_qemu(program: str) -> bool:
    """Whether binfmt_misc has the emulator with the flag F, without which no container sees it."""
    try:
        lines = (_BINFMT / program).read_text().splitlines()
    except OSError:
        return False
    fixed = any(line.startswith("flags:") and "F" in line for line in lines)
    return "enabled" in lines and fixed
