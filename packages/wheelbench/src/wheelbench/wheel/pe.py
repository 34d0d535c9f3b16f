"""PE headers. pefile wants the whole file in memory, and takes seconds over a large one."""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from wheelbench.platforms.table import machine_names
from wheelbench.wheel import limits
from wheelbench.wheel.binary import Image, Kind
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.symbols import check_count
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
    machine, count, symbols, symbol_count, optional_size, flags = window.unpack("<HH4xIIHH", at)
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

    needed, imports = _read_imports(file, addresses.get(_IMPORTS))
    delayed = _read_delayed(file, addresses.get(_DELAYED))
    exports, export_count = _read_exports(file, addresses.get(_EXPORTS))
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
        imports=imports,
        exports=exports,
        may_be_data=kind != "library",
        has_other_exports=export_count > len(exports),
        debug_size=_debug_size(file, symbols + 18 * symbol_count if symbols else window.size),
    )
    return (image,)


def _directories(optional: bytes, wide: bool) -> dict[int, int]:
    at = 108 if wide else 92
    count = min(struct.unpack_from("<I", optional, at)[0], 16)
    rows = struct.iter_unpack("<I4x", optional[at + 4 : at + 4 + 8 * count])
    return {index: address for index, (address,) in enumerate(rows) if address}


def _read_imports(file: _File, address: int | None) -> tuple[tuple[str, ...], frozenset[str]]:
    descriptors = list(file.rows("<I8xII", address, _MOST_LIBRARIES)) if address else []
    tables = {file.string(name): lookup or bound for lookup, name, bound in descriptors}
    layout, by_ordinal = ("<Q", 1 << 63) if file.wide else ("<I", 1 << 31)
    imports: set[str] = set()
    # A linker may give one DLL several descriptors.
    pythons = [row for row in descriptors if _PYTHON_DLL.fullmatch(file.string(row[1]))]
    for lookup, _, bound in pythons[:16]:
        entries = [entry for (entry,) in file.rows(layout, lookup or bound, limits.NAMES // 16)]
        imports.update(file.string(entry + 2) for entry in entries if not entry & by_ordinal)
    return tuple(tables), frozenset(imports)


def _read_delayed(file: _File, address: int | None) -> tuple[str, ...]:
    descriptors = list(file.rows("<II24x", address, _MOST_LIBRARIES)) if address else []
    # Without the first attribute bit, the name is at an absolute address, as before 2002.
    return tuple(file.string(name) for attributes, name in descriptors if attributes & 1)


def _read_exports(file: _File, address: int | None) -> tuple[frozenset[str], int]:
    """Return the initializers, and the number of all exported names."""
    if not address:
        return frozenset(), 0
    count, names = file.window.unpack("<24xI4xI", file.offset(address))
    check_count(count)
    if not count:
        return frozenset(), 0
    start = file.offset(names)

    def name(index: int) -> str:
        return file.string(file.window.unpack("<I", start + 4 * index)[0])

    # The names are sorted, for the loader's own binary search.
    found = set()
    for prefix in ("PyInit", "PyModExport"):
        first = bisect_left(range(count), prefix, key=name)
        for index in range(first, min(count, first + limits.NAMES // 16)):
            text = name(index)
            if not text.startswith(prefix):
                break
            found.add(text)
    return frozenset(found), count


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
