"""A virtual environment of a musl Python that wheelbench sets up."""

from collections.abc import Sequence
from pathlib import Path

from wheelbench.platforms.host import write_script
from wheelbench.process import Task
from wheelbench.storage import tools_folder
from wheelbench.target.elf_program import possible_programs
from wheelbench.target.environment import Argument, Environment
from wheelbench.target.identifier import Target
from wheelbench.target.interpreter import require_native_python
from wheelbench.target.musl import (
    musl_compiler,
    musl_loader,
    musl_python,
    require_musl_python,
    supply_loader,
)
from wheelbench.target.qemu_environment import QemuEnvironment
from wheelbench.target.zig import zig_caches


class _WithLoader(Environment):
    """The shell and other system programs are this machine's. Python has musl."""

    find_python = staticmethod(musl_python)

    def install(self, requirements: Sequence[Argument], cwd: Path | None = None) -> None:
        """Install requirements, and give the programs that come with them their loader."""
        super().install(requirements, cwd)
        for path in possible_programs(self.folder):
            supply_loader(self.task, self.target, path)


class MuslEnvironment(_WithLoader):
    """For this machine's architecture. A requirement that has no wheel is compiled with zig."""

    @classmethod
    def check(cls, task: Task, target: Target, python: Path | None) -> str:
        """Return the runner's name, or raise UnavailableError."""
        require_musl_python(task, target)
        return "native"

    @property
    def program_starter(self) -> list[str]:
        """The loader, which a program asks for where this machine has none."""
        return [*super().program_starter, str(musl_loader(self.task, self.target))]

    def _create(self, base: Path) -> None:
        super()._create(base)
        folder = self.task.scratch / "compilers"
        self.variables |= zig_caches(folder / "cache")
        for name, language in {"CC": "cc", "CXX": "c++"}.items():
            command = musl_compiler(self.task, self.target, language)
            self.variables[name] = str(write_script(folder / language, command))
        # A wheel that an installer builds has no C library in its tag. From the usual caches,
        # it would pass between this Python and the user's own.
        for tool in ("uv", "pip"):
            self.variables[f"{tool.upper()}_CACHE_DIR"] = str(tools_folder() / "musl" / tool)


class EmulatedMuslEnvironment(_WithLoader, QemuEnvironment):
    """For another architecture."""

    @classmethod
    def check(cls, task: Task, target: Target, python: Path | None) -> str:
        """Return the emulator's name, or raise UnavailableError."""
        name = cls._emulator(target)
        require_musl_python(task, target)
        require_native_python(task, target)
        return name
