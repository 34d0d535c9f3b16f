"""What it takes to start a Linux program."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.importing import IMPORT_LOCK
from wheelbench.platforms.table import ELF_MACHINES
from wheelbench.target.identifier import Target, host_target

_LIBRARY = re.compile(r"\.so(\.|$)")


@dataclass(frozen=True)
class Program:
    """An ELF file. `loader` is the path of its dynamic linker, or empty if it has none."""

    architecture: str
    loader: str


def read_program(path: Path) -> Program | None:
    """Describe an ELF file. Return None for a script, or any other file."""
    with IMPORT_LOCK:
        from elftools.common.exceptions import ELFError
        from elftools.elf.elffile import ELFFile
    from elftools.elf.enums import ENUM_E_MACHINE

    with path.open("rb") as file:
        try:
            elf = ELFFile(file)
            names = [each.data().rstrip(b"\0") for each in elf.iter_segments("PT_INTERP")]
        except ELFError:
            return None
    machine = str(elf["e_machine"])
    key = (ENUM_E_MACHINE.get(machine, 0), elf.elfclass, "<" if elf.little_endian else ">")
    loader = names[0].decode(errors="replace") if names else ""
    return Program(ELF_MACHINES.get(key, machine.removeprefix("EM_").lower()), loader)


def possible_programs(folder: Path) -> list[Path]:
    """Return the executable files within a folder, apart from links and libraries."""
    paths = (path for path in folder.rglob("*") if not _LIBRARY.search(path.name))
    executable = (path for path in paths if os.access(path, os.X_OK))
    return [path for path in executable if path.is_file() and not path.is_symlink()]


def starts_unaided(target: Target, python: Path) -> bool:
    """Whether a configured Python needs no emulator. Raise if it is another platform's."""
    program = read_program(python)
    if program is None:
        return True
    family = "musllinux" if "musl" in program.loader else "manylinux"
    is_other_cpu = target.facts.cpu.newest_model and program.architecture != target.architecture
    if is_other_cpu or (program.loader and family != target.family):
        raise StepError(
            f"the pythons setting names {python} for {target}, "
            f"but it is a program for {family}_{program.architecture}"
        )
    has_loader = not program.loader or Path(program.loader).exists()
    return has_loader and target.architecture == host_target().architecture
