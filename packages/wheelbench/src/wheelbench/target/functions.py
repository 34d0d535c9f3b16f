"""Give the native addresses of a Linux process their functions, with or without symbols."""

import bisect
import difflib
import hashlib
import re
import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from wheelbench.platforms.editing import build_id, symbols_path
from wheelbench.platforms.table import Platform
from wheelbench.process import query

_SYMBOL, _FUNCTION_TYPES = struct.Struct("<IBxHQQ"), (2, 10)
# The start of an .eh_frame_hdr that has the usual table of 32-bit offsets.
_UNWIND_TABLE = b"\x01\x1b\x03\x3b"
# What compilers add to the name of a function's copy or part, and to a name in Rust.
_VARIANT = re.compile(r"(?:\.(?:cold|constprop|isra|llvm|lto_priv|part)(?:\.\d+)?)+$")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_LIBRARY_HEADER = re.compile(r"/include/(?:python|c\+\+)|^/usr/|/site-packages/|^/rustc/|/zig-")
_ADDRESSES_AT_ONCE = 5000
_MAPPING = re.compile(r"^(\w+)-(\w+) ..x. (\w+) \S+ \d+ +(/.*)$", re.MULTILINE)
_NUMBER = re.compile(r"-?\b(?:0x[0-9a-f]+|\d+)\b")
_MACHINES = {
    "EM_X86_64": ("CS_ARCH_X86", "CS_MODE_64"),
    "EM_AARCH64": ("CS_ARCH_ARM64", "CS_MODE_ARM"),
}


class NativeFunction(NamedTuple):
    """A range of addresses in a binary. One that has no symbol is named for its start."""

    start: int
    end: int
    name: str


class NativeFile:
    """One 64-bit ELF file. `symbols` are folders that may hold its unstripped twin."""

    def __init__(self, path: Path, symbols: Sequence[Path], platform: Platform) -> None:
        self._data = b""
        # The file with its debug data, and by address the functions that are inlined there.
        self.debug_file: Path | None = None
        self._inlined: dict[int, list[str]] = {}
        self._loads: list[tuple[int, int, int]] = []
        self.functions: list[NativeFunction] = []
        try:
            self._read(path, symbols, platform)
        except (OSError, ELFError, struct.error):
            self.functions = []

    def address_of(self, offset: int) -> int:
        """Return the address, as the file counts them, of an offset in it."""
        within = (
            address + offset - at for at, address, size in self._loads if 0 <= offset - at < size
        )
        return next(within, offset)

    def function_at(self, address: int) -> NativeFunction | None:
        """Return the function that holds an address."""
        index = bisect.bisect(self._starts, address) - 1
        return self.functions[index] if index >= 0 and address < self.functions[index].end else None

    def look_up_inlined(self, addresses: Iterable[int]) -> None:
        """Ask addr2line, if it is installed. What a library's header has inlined is left out."""
        wanted = sorted({*addresses} - self._inlined.keys()) if self.debug_file else []
        for start in range(0, len(wanted), _ADDRESSES_AT_ONCE):
            some = wanted[start : start + _ADDRESSES_AT_ONCE]
            answer = query(["addr2line", "-afi", "-e", str(self.debug_file), *map(hex, some)])
            blocks = re.split(r"(?m)^0x[0-9a-f]+\n", answer or "")[1:]
            for address, block in zip(some, blocks, strict=False):
                # A name and a place for each function, up to the one that holds the others.
                lines = block.splitlines()[:-2]
                pairs = zip(lines[::2], lines[1::2], strict=False)
                names = [name for name, place in pairs if not _LIBRARY_HEADER.search(place)]
                self._inlined[address] = [_VARIANT.sub("", name) for name in names]

    def inlined_at(self, address: int) -> Sequence[str]:
        """Return what has been looked up for an address, the innermost function first."""
        return self._inlined.get(address, ())

    def shape_of(self, function: NativeFunction) -> str:
        """Hash a function's instructions without their numbers, which depend on its place."""
        loads = (each for each in self._loads if 0 <= function.start - each[1] < each[2])
        offset = next((at + function.start - address for at, address, _ in loads), 0)
        code = self._data[offset : offset + function.end - function.start]
        lines = self._disassembler.disasm_lite(code, 0) if self._disassembler else ()
        text = " ".join(
            f"{word} {_NUMBER.sub('', operands)}"
            for _, _, word, operands in lines
            if "nop" not in word and word != "int3"
        )
        return hashlib.sha256(text.encode() or code).hexdigest()

    def take_names(self, other: "NativeFile") -> None:
        """Name each function that has no symbol after its counterpart in another build."""
        if all(not each.name.startswith("0x") for each in self.functions):
            return
        own, others = [
            [str(f.end - f.start) if f.name.startswith("0x") else f.name for f in each.functions]
            for each in (self, other)
        ]
        renamed = [
            each._replace(name=f"{each.name} in BASE") if each.name.startswith("0x") else each
            for each in self.functions
        ]
        for kind, start, end, first, last in difflib.SequenceMatcher(
            None, own, others
        ).get_opcodes():
            if kind == "equal" or end - start == last - first:
                for index, twin in enumerate(other.functions[first:last], start):
                    if renamed[index].name.startswith("0x"):
                        renamed[index] = renamed[index]._replace(name=twin.name)
        self.functions = renamed

    @cached_property
    def _starts(self) -> list[int]:
        return [each.start for each in self.functions]

    @cached_property
    def _disassembler(self) -> Any:
        import capstone

        names = _MACHINES.get(self._machine)
        return names and capstone.Cs(*(getattr(capstone, name) for name in names))

    def _read(self, path: Path, symbols: Sequence[Path], platform: Platform) -> None:
        self._data = path.read_bytes()
        with path.open("rb") as file:
            elf = ELFFile(file)
            if elf.elfclass != 64 or not elf.little_endian:
                return
            self._machine = elf["e_machine"]
            segments = elf.iter_segments("PT_LOAD")
            self._loads = [(s["p_offset"], s["p_vaddr"], s["p_filesz"]) for s in segments]
            found = {each.start: each for each in (*_unwound(elf), *_named(elf))}
            for stubs in filter(
                None, map(elf.get_section_by_name, (".plt", ".plt.got", ".plt.sec"))
            ):
                start = stubs["sh_addr"]
                found[start] = NativeFunction(
                    start, start + stubs["sh_size"], "the stubs for calls"
                )
            self.debug_file = path if elf.has_section(".debug_info") else None
        if symbols and build_id(self._data, platform):
            twins = (folder / symbols_path(self._data, platform) for folder in symbols)
            if twin := next(filter(Path.is_file, twins), None):
                with twin.open("rb") as file:
                    elf = ELFFile(file)
                    found |= {each.start: each for each in _named(elf)}
                    self.debug_file = twin if elf.has_section(".debug_info") else None
        self.functions = sorted(found.values())


def _named(elf: ELFFile) -> Iterable[NativeFunction]:
    """pyelftools would take seconds for the symbols of Python alone."""
    for table in (*elf.iter_sections("SHT_DYNSYM"), *elf.iter_sections("SHT_SYMTAB")):
        strings = elf.get_section(table["sh_link"]).data()
        for at, kind, section, start, size in _SYMBOL.iter_unpack(table.data()):
            if kind & 15 in _FUNCTION_TYPES and section and size:
                name = strings[at : strings.find(b"\0", at)].decode(errors="replace")
                yield NativeFunction(start, start + size, _VARIANT.sub("", name))


def _unwound(elf: ELFFile) -> Iterable[NativeFunction]:
    """Stripping keeps the table for exceptions, which has the range of each function."""
    header, frames = (elf.get_section_by_name(name) for name in (".eh_frame_hdr", ".eh_frame"))
    if header and frames and (table := header.data()).startswith(_UNWIND_TABLE):
        base, records, count = (
            header["sh_addr"],
            frames.data(),
            int.from_bytes(table[8:12], "little"),
        )
        for start, record in struct.iter_unpack("<ii", table[12 : 12 + 8 * count]):
            [size] = struct.unpack_from("<I", records, base + record - frames["sh_addr"] + 12)
            yield NativeFunction(base + start, base + start + size, f"{base + start:#x}")


class MemoryMap:
    """The code that a process has mapped, from the text of /proc/self/maps."""

    def __init__(self, text: str) -> None:
        rows = _MAPPING.findall(text)
        self._rows = [(int(a, 16), int(b, 16), int(at, 16), path) for a, b, at, path in rows]

    def locate(self, address: int) -> tuple[str, int] | None:
        """Return the file and the offset in it."""
        index = bisect.bisect(self._rows, address, key=lambda row: row[0]) - 1
        if index < 0 or address >= self._rows[index][1]:
            return None
        start, _, offset, path = self._rows[index]
        return path, offset + address - start


def demangled(names: Iterable[str]) -> dict[str, str]:
    """Map the names of C++ and Rust functions to readable ones, if c++filt is installed."""
    mangled = sorted({name for name in names if name.startswith(("_Z", "_R"))})
    found: dict[str, str] = {}
    for start in range(0, len(mangled), 100):
        some = mangled[start : start + 100]
        lines = (query(["c++filt", "--no-params", *some]) or "").splitlines()
        found |= {old: _RUST_HASH.sub("", new) for old, new in zip(some, lines, strict=False)}
    return found
