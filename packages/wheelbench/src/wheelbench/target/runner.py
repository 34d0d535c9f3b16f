"""Choose what runs a target's Python on this machine."""

from collections.abc import Mapping
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.target.elf_program import starts_unaided
from wheelbench.target.environment import Environment, Siblings
from wheelbench.target.identifier import Target, host_target
from wheelbench.target.musl_environment import EmulatedMuslEnvironment, MuslEnvironment
from wheelbench.target.qemu_environment import QemuEnvironment
from wheelbench.target.wine import needed_wine
from wheelbench.target.wine_environment import WineEnvironment


def check_runner(task: Task, target: Target, python: Path | None = None) -> str:
    """Return the name of the target's runner, or raise UnavailableError. Nothing is set up.

    `python` is an interpreter that the user configured for the target.
    """
    return _choose(target, python).check(task, target, python)


def runner_needs(target: Target) -> str:
    """Name the version of an emulator that the target needs here, if not every one will do."""
    return needed_wine(target) if target.facts.emulator_on(host_target().facts) == "wine" else ""


def create_environment(
    task: Task,
    target: Target,
    siblings: Siblings,
    variables: Mapping[str, str] | None = None,
    *,
    python: Path | None = None,
) -> Environment:
    """Return a new environment in which the target's wheels run. It lasts until the task ends."""
    kind = _choose(target, python)
    name = kind.check(task, target, python)
    environment = kind(task, python or kind.find_python(task, target), siblings, variables, target)
    environment.runner = name
    return environment


def _choose(target: Target, python: Path | None) -> type[Environment]:
    if python and not python.is_file():
        raise UnavailableError(
            f"the pythons setting names {python} for {target}, which is not a file"
        )
    emulator = target.facts.emulator_on(host_target().facts)
    if emulator == "wine":
        return WineEnvironment
    if emulator == "qemu" and target.facts.debian and not (python or target.is_native):
        is_own_cpu = target.architecture == host_target().architecture
        return MuslEnvironment if is_own_cpu else EmulatedMuslEnvironment
    is_native = starts_unaided(target, python) if python else target.is_native
    return QemuEnvironment if emulator == "qemu" and not is_native else Environment
