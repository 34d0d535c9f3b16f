"""PE headers. pefile wants the whole file in memory, and takes seconds over a large one."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from wheelbench.platforms.table import machine_names
from wheelbench.wheel import limits
from wheelbench.wheel.binary import Image, Kind
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.symbols import Symbols, blocks, by_library, numbers
from wheelbench.wheel.window import Window, text_at

_ARCHITECTURES = {0x1C4: "arm", 0x200: "ia64", **machine_names("PE")}
_EXPORTS, _IMPORTS, _CLR, _DELAYED = 0, 1, 14, 13
_IMAGE_FILE_DLL = 0x2000
_MOST_SECTIONS = 256
_MOST_LIBRARIES = 1024
_ROWS_AT_ONCE = 64
_PYTHON_DLL = re.compile(r"(?:lib)?(?:python|pypy)\d[\w.-]*\.dll", re.IGNORECASE)


class _Section(NamedTuple):
    name: bytes
    virtual_size: int
    address: int
    size: int
    offset: int


@dataclass(frozen=True)
class _File:
    window: Window
    sections: list[_Section]
    wide: bool

    def offset(self, address: int) -> int:
        for section in self.sections:
            if 0 <= address - section.address < section.size:
                return section.offset + address - section.address
        if self.sections and address < self.sections[0].offset:
            return address
        raise DamageError("a table's address lies outside every section")

    def offsets(self, addresses: list[int]) -> list[int]:
        """Like `offset`, and quick for addresses in one section, as those of names are."""
        ends = (min(addresses), max(addresses)) if addresses else ()
        shifts = {self.offset(address) - address for address in ends}
        if len(shifts) != 1:
            return list(map(self.offset, addresses))
        shift = shifts.pop()
        return [address + shift for address in addresses]

    def string(self, address: int) -> str:
        return self.window.string(self.offset(address))

    def rows(self, layout: str, address: int, most: int) -> Iterator[tuple[Any, ...]]:
        """Yield the rows of a table that a row of zeros ends."""
        start, step = self.offset(address), struct.calcsize(layout)
        for at in range(start, start + most * step, _ROWS_AT_ONCE * step):
            count = min(_ROWS_AT_ONCE, max(1, (self.window.size - at) // step))
            for row in self.window.table(layout, at, count):
                if not any(row):
                    return
                yield row
        raise DamageError("an import table has no end")


def is_pe(head: bytes) -> bool:
    """Whether a file starts with a DOS header that points to a PE signature."""
    at = int.from_bytes(head[0x3C:0x40], "little")
    return head[:2] == b"MZ" and head[at : at + 4] == b"PE\0\0"


def read_pe(window: Window) -> tuple[Image, ...]:
    """Return the file's one image."""
    at = window.unpack("<I", 0x3C)[0] + 4
    machine, count, coff, coff_count, optional_size, flags = window.unpack("<HH4xIIHH", at)
    optional = window.read(at + 20, optional_size)
    magic, major, minor = struct.unpack_from("<H46xHH", optional)
    if magic not in (0x10B, 0x20B) or count > _MOST_SECTIONS:
        raise DamageError("its optional header is neither PE32 nor PE32+")
    sections = [
        _Section(*row) for row in window.table("<8sIIII16x", at + 20 + optional_size, count)
    ]
    if any(section.size and section.offset + section.size > window.size for section in sections):
        raise DamageError("it is truncated: a section lies past the end of the file")
    file = _File(window, sections, wide=magic == 0x20B)
    addresses = _directories(optional, file.wide)

    symbols = Symbols()
    needed, origins = _read_imports(file, addresses.get(_IMPORTS), symbols)
    delayed = _read_delayed(file, addresses.get(_DELAYED))
    _read_exports(file, addresses.get(_EXPORTS), symbols)
    symbols.read_names(window, range(window.size))
    undefined = by_library(zip(origins, symbols.imports, strict=True))
    pythons = filter(_PYTHON_DLL.fullmatch, undefined)
    exports = frozenset(n for n in symbols.exports if n.startswith(("PyInit", "PyModExport")))
    kind: Kind = "library" if flags & _IMAGE_FILE_DLL else "program"
    # .NET assemblies and DLLs of resources state a machine, but run on any.
    is_managed = _CLR in addresses and not exports
    if is_managed or (kind == "library" and not needed and _EXPORTS not in addresses):
        kind = "other"
    image = Image(
        architecture=_ARCHITECTURES.get(machine, f"machine {machine:#x}"),
        kind=kind,
        system="windows",
        needed=needed,
        optional=delayed,
        minimum_os=(major, minor),
        imports=frozenset(name for library in pythons for name in undefined[library]),
        exports=exports,
        undefined=undefined,
        defined=symbols.defined,
        may_be_data=kind != "library",
        has_other_exports=len(symbols.defined) > len(exports),
        debug_size=_debug_size(file, coff + 18 * coff_count if coff else window.size),
    )
    return (image,)


def _directories(optional: bytes, wide: bool) -> dict[int, int]:
    at = 108 if wide else 92
    count = min(struct.unpack_from("<I", optional, at)[0], 16)
    rows = struct.iter_unpack("<I4x", optional[at + 4 : at + 4 + 8 * count])
    return {index: address for index, (address,) in enumerate(rows) if address}


def _read_imports(
    file: _File, address: int | None, symbols: Symbols
) -> tuple[tuple[str, ...], list[str]]:
    """Return the DLLs, and the DLL of each name that is added to `symbols`."""
    descriptors = list(file.rows("<I8xII", address, _MOST_LIBRARIES)) if address else []
    layout, by_ordinal = ("<Q", 1 << 63) if file.wide else ("<I", 1 << 31)
    # A linker may give one DLL several descriptors.
    libraries = [file.string(name) for _, name, _ in descriptors]
    origins: list[str] = []
    for library, (lookup, _, bound) in zip(libraries, descriptors, strict=True):
        rows = file.rows(layout, lookup or bound, limits.NAMES)
        # Two bytes of a hint come before each name.
        names = [entry + 2 for (entry,) in rows if not entry & by_ordinal]
        symbols.imported.extend(file.offsets(names))
        symbols.check_imports()
        origins += [library] * len(names)
    return tuple(dict.fromkeys(libraries)), origins


def _read_delayed(file: _File, address: int | None) -> tuple[str, ...]:
    descriptors = list(file.rows("<II24x", address, _MOST_LIBRARIES)) if address else []
    # Without the first attribute bit, the name is at an absolute address, as before 2002.
    return tuple(file.string(name) for attributes, name in descriptors if attributes & 1)


def _read_exports(file: _File, address: int | None, symbols: Symbols) -> None:
    count, names = file.window.unpack("<24xI4xI", file.offset(address)) if address else (0, 0)
    for block in blocks(file.window, file.offset(names), count, 4) if count else ():
        symbols.exported.extend(file.offsets(numbers("I", block, "<").tolist()))


def _debug_size(file: _File, strings: int) -> int:
    total = 0
    for section in file.sections:
        name = text_at(section.name, 0)
        # MinGW keeps DWARF in sections whose long names are in the COFF string table.
        if re.fullmatch(r"/[0-9]+", name) and strings + int(name[1:]) < file.window.size:
            name = file.window.string(strings + int(name[1:]))
        if name.startswith((".debug_", ".zdebug_")):
            total += section.size
    return total
