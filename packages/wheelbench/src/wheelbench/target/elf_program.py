"""What it takes to start a Linux program."""

from dataclasses import dataclass
from pathlib import Path

from wheelbench.platforms.table import ELF_MACHINES


@dataclass(frozen=True)
class Program:
    """An ELF file. `loader` is the path of its dynamic linker, or empty if it has none."""

    architecture: str
    loader: str


def read_program(path: Path) -> Program | None:
    """Describe an ELF file. Return None for a script, or any other file."""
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
