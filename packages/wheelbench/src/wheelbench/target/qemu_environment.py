"""A virtual environment of a Linux Python that runs under qemu-user."""

import os
from collections.abc import Sequence
from pathlib import Path

from wheelbench.target.environment import Argument
from wheelbench.target.foreign import ForeignEnvironment
from wheelbench.target.identifier import Target
from wheelbench.target.qemu import Emulation, find_qemu, write_executable
from wheelbench.target.sysroot import glibc_minor, sysroot_for


class QemuEnvironment(ForeignEnvironment):
    """The shell and other system programs are this machine's. Python is the target's."""

    @property
    def program_starter(self) -> list[str]:
        """qemu, with the CPU and the C library in use."""
        return self.emulation.starter

    def install(self, requirements: Sequence[Argument], cwd: Path | None = None) -> None:
        """Install requirements, and emulate the programs that come with them."""
        super().install(requirements, cwd)
        self.emulation.use(self.emulation.newest_cpu)

    @staticmethod
    def _emulator(target: Target) -> str:
        find_qemu(target)
        return target.facts.cpu.qemu_program

    def _create(self, base: Path) -> None:
        glibc = glibc_minor(self.siblings.wheels.values())
        platform = self.target.facts.uv_name(glibc)
        # The native Python writes the same bytecode, and far sooner than the emulated one would.
        self.uv_options = [f"--python-platform={platform}", "--compile-bytecode"]
        root = sysroot_for(self.task, self.target, base, glibc)
        versioned = f"python{self.target.version}{self.target.abi_flags}"
        (self.folder / "lib" / versioned / "site-packages").mkdir(parents=True)
        self.emulation = Emulation(self.folder, base, self.target, root)
        self.emulation.use(self.emulation.newest_cpu)

    def _redirect(self, script: Path, code: bytes) -> None:
        path = os.fsencode(self.python)
        # The kernel ends an interpreter's path at a space, and reads only so much of the line.
        fits = len(path.split()) == 1 and len(path) < 120
        write_executable(script, b"#!%s\n%s" % (path if fits else b"/usr/bin/env python", code))
