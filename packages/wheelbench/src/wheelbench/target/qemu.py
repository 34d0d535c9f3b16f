"""Put an environment's programs behind scripts that start them under qemu-user.

qemu emulates one process. A child is emulated too only if its program is such a script. Each
script holds all its settings, so a child that gets no environment variables stays on the same CPU.
"""

import os
import shlex
import shutil
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.platforms.host import system_install
from wheelbench.storage import replacing, write_text
from wheelbench.target.elf_program import possible_programs, read_program
from wheelbench.target.identifier import Target

_HIDDEN = ".{}.under-qemu"


def find_qemu(target: Target) -> Path:
    """Return qemu-user's program for a target."""
    name = target.facts.cpu.qemu_program
    if found := shutil.which(name) or shutil.which(f"{name}-static"):
        return Path(found).absolute()
    raise UnavailableError(f"{name} is not installed", system_install("qemu-user"))


class Emulation:
    """The launchers of the virtual environment in `folder`, whose real interpreter is `python`."""

    def __init__(self, folder: Path, python: Path, target: Target, root: Path | None) -> None:
        self._qemu = find_qemu(target)
        self._folder = folder
        self._architecture = target.architecture
        self.newest_cpu = target.facts.cpu.newest_model or "max"
        self._root = root
        self.starter: list[str] = []
        self._started = folder.with_name("qemu-started")
        self._programs = {_reroute_python(folder, python.resolve(), target): python.resolve()}

    @property
    def was_used(self) -> bool:
        """Whether any program has been emulated since the CPU was chosen."""
        return self._started.exists()

    def use(self, cpu: str, traces: Path | None = None) -> None:
        """Emulate this CPU from now on. With `traces`, log every process's system calls there."""
        self._adopt_programs()
        self._started.unlink(missing_ok=True)
        command = [str(self._qemu), "-cpu", cpu, *(["-L", str(self._root)] if self._root else [])]
        self.starter = command
        for index, (launcher, program) in enumerate(self._programs.items()):
            start = shlex.join(command)
            if traces:
                log = shlex.quote(str(traces / str(index)))
                start += f" -strace -d trace:user_dump_core_and_abort -D {log}-$$"
            # -0 makes the launcher sys.executable. qemu would write a core file for each crash.
            lines = ["#!/bin/sh", "ulimit -c 0", f": >> {shlex.quote(str(self._started))}"]
            lines.append(f'exec {start} -0 "$0" {shlex.quote(str(program))} "$@"\n')
            write_executable(launcher, os.fsencode("\n".join(lines)))

    def traced_program(self, trace: Path) -> Path:
        """Return the program that left this log, by the name that it was installed under."""
        index = int(trace.name.partition("-")[0])
        launcher, program = list(self._programs.items())[index]
        return launcher if index else program

    def _adopt_programs(self) -> None:
        """Find the programs that wheels brought. Each stays in its folder, for its run path."""
        known = {*self._programs, *self._programs.values()}
        for path in possible_programs(self._folder):
            program = None if path in known else read_program(path)
            if program and program.architecture == self._architecture:
                self._programs[path] = path.rename(path.with_name(_HIDDEN.format(path.name)))


def write_executable(path: Path, content: bytes) -> None:
    """Replace a file with a script. An installed file may be a hard link into uv's cache."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)
        scratch.chmod(0o755)


def _reroute_python(folder: Path, python: Path, target: Target) -> Path:
    """Base the environment on a copy of Python's prefix, in links, whose program is a launcher.

    Environments that the tests create for themselves are then emulated as well.
    """
    base = folder.with_name("emulated-python")
    (base / "bin").mkdir(parents=True)
    for name in ("include", "lib", "lib64", "share"):
        if (python.parent.parent / name).exists():
            (base / name).symlink_to(python.parent.parent / name)
    launcher = base / "bin" / f"python{target.version}"
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    for name in ("python", "python3", launcher.name):
        for link in {folder / "bin" / name, base / "bin" / name} - {launcher}:
            link.unlink(missing_ok=True)
            link.symlink_to(launcher)
    settings = f"home = {launcher.parent}\ninclude-system-site-packages = false\n"
    write_text(folder / "pyvenv.cfg", settings)
    return launcher
