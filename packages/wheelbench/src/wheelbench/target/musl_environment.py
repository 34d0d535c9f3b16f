"""A virtual environment of a musl Python that wheelbench sets up."""

from collections.abc import Sequence
from pathlib import Path

from wheelbench.process import Task
from wheelbench.target.elf_program import possible_programs
from wheelbench.target.environment import Argument, Environment
from wheelbench.target.identifier import Target
from wheelbench.target.interpreter import require_native_python
from wheelbench.target.musl import musl_loader, musl_python, require_musl_python, supply_loader
from wheelbench.target.qemu_environment import QemuEnvironment


class MuslEnvironment(Environment):
    """The shell and other system programs are this machine's. Python has musl."""

    find_python = staticmethod(musl_python)

    @classmethod
    def check(cls, task: Task, target: Target, python: Path | None) -> str:
        """Return the runner's name, or raise UnavailableError."""
        require_musl_python(task, target)
        return "native"

    @property
    def program_starter(self) -> list[str]:
        """The loader, which a program asks for where this machine has none."""
        return [*super().program_starter, str(musl_loader(self.task, self.target))]

    def install(self, requirements: Sequence[Argument], cwd: Path | None = None) -> None:
        """Install requirements, and give the programs that come with them their loader."""
        super().install(requirements, cwd)
        for path in possible_programs(self.folder):
            supply_loader(self.task, self.target, path)


class EmulatedMuslEnvironment(MuslEnvironment, QemuEnvironment):
    """The same for another architecture."""

    @classmethod
    def check(cls, task: Task, target: Target, python: Path | None) -> str:
        """Return the emulator's name, or raise UnavailableError."""
        name = cls._emulator(target)
        require_musl_python(task, target)
        require_native_python(task, target)
        return name
