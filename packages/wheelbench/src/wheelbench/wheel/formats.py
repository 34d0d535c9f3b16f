"""Tell compiled code by its first bytes, and hand it to the reader of its format."""

import struct

from wheelbench.wheel import elf, macho, pe
from wheelbench.wheel.binary import Binary, Format
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.window import Window

_READERS = {"ELF": elf.read_elf, "PE": pe.read_pe, "Mach-O": macho.read_macho}


def recognise(head: bytes) -> Format | None:
    """Return the format of a file that starts with these bytes, if it is compiled code."""
    magic = head[:4]
    if magic == b"\x7fELF":
        return "ELF"
    if magic in macho.THIN:
        return "Mach-O"
    if magic in macho.FAT:
        return "Mach-O" if 0 < int.from_bytes(head[4:8], "big") <= macho.MOST_SLICES else None
    return "PE" if magic[:2] == b"MZ" and pe.is_pe(head) else None


def read_binary(path: str, kind: Format, window: Window) -> Binary:
    """Read a binary's headers. Damage to them is a fact, and damage to the archive is raised."""
    try:
        return Binary(path, kind, _READERS[kind](window))
    except (struct.error, OverflowError):
        return Binary(path, kind, (), "a header is cut short")
    except DamageError as error:
        if error.kind != "unreadable":
            raise
        return Binary(path, kind, (), str(error))
