"""ELF headers, read as the dynamic loader reads them.

pyelftools builds an object for every symbol and seeks freely, which is too slow and needs the
whole file.
"""

import re
import struct
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

from wheelbench.platforms.table import ELF_MACHINES
from wheelbench.wheel import limits
from wheelbench.wheel.binary import Image, Kind
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.symbols import Symbols, blocks, both, by_library, c_names, numbers, selector
from wheelbench.wheel.window import Window, text_at

_ET_EXEC, _ET_DYN = 2, 3
_PT_LOAD, _PT_DYNAMIC, _PT_INTERP, _PT_GNU_STACK = 1, 2, 3, 0x6474E551
_PF_X = 1
_SHT_NOBITS, _SHT_DYNSYM = 8, 11
_DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ = 1, 4, 5, 6, 10
_DT_SONAME, _DT_RPATH, _DT_RUNPATH = 14, 15, 29
_DT_GNU_HASH, _DT_FLAGS_1, _DT_VERNEED = 0x6FFFFEF5, 0x6FFFFFFB, 0x6FFFFFFE
_DT_VERSYM = 0x6FFFFFF0
_DF_1_PIE = 0x08000000
_ZERO = selector(0)
# The high half of a symbol's info byte is its binding: 0 for local, 1 for global, 2 for weak.
_GLOBAL, _VISIBLE = selector(*range(0x10, 0x20)), selector(*range(0x10, 0x100))
_VER_FLG_WEAK = 2
_EM_ARM, _EF_ARM_SOFT_FLOAT = 40, 0x200
_MOST_NAMES = 4096

# By machine, word size and byte order.
_ARCHITECTURES = ELF_MACHINES | {
    (8, 32, "<"): "mips",
    (8, 64, "<"): "mips64",
    (20, 32, ">"): "ppc",
    (43, 64, ">"): "sparc64",
    (62, 32, "<"): "x32",
    (183, 64, ">"): "aarch64_be",
    (243, 32, "<"): "riscv32",
}
# Code for a GPU, a DSP or the kernel's BPF machine, which no CPU's loader maps.
_DEVICES = {164: "hexagon", 190: "cuda", 205: "intelgt", 224: "amdgpu", 247: "bpf"}
_SYSTEMS = {0: "linux", 3: "linux", 2: "netbsd", 6: "solaris", 9: "freebsd", 12: "openbsd"}


class _Segment(NamedTuple):
    type: int
    offset: int
    address: int
    size: int
    flags: int


@dataclass(frozen=True)
class _File:
    window: Window
    order: str
    bits: int
    segments: list[_Segment]

    def offset(self, address: int) -> int:
        for segment in self.segments:
            if segment.type == _PT_LOAD and 0 <= address - segment.address < segment.size:
                return segment.offset + address - segment.address
        raise DamageError("the dynamic section points outside the loaded segments")


def read_elf(window: Window) -> tuple[Image, ...]:
    """Return the file's one image."""
    word, encoding, abi = window.unpack("4xBBxB", 0)
    if word not in (1, 2) or encoding not in (1, 2):
        raise DamageError("its word size or byte order is unknown")
    bits, order = 32 * word, "<" if encoding == 1 else ">"
    header = window.unpack(order + ("HH4x8xQQI4xH2xHH" if bits == 64 else "HH4x4xIII4xH2xHH"), 16)
    file_type, machine, segments_at, sections_at, flags, segment_count, count, names = header
    architecture = _ARCHITECTURES.get((machine, bits, order), f"{bits}-bit machine {machine}")
    if machine == _EM_ARM and flags & _EF_ARM_SOFT_FLOAT:
        architecture = "armel"
    system = _SYSTEMS.get(abi, f"OS ABI {abi}")
    if machine in _DEVICES:
        return (Image(architecture=_DEVICES[machine], kind="other", system=system),)

    if bits == 64:
        rows = window.table(order + "IIQQ8xQ16x", segments_at, segment_count)
        segments = [_Segment._make((kind, *rest, mode)) for kind, mode, *rest in rows]
    else:
        rows = window.table(order + "III4xI4xI4x", segments_at, segment_count)
        segments = [_Segment(*row) for row in rows]
    if len(segments) > _MOST_NAMES:
        raise DamageError(f"it has over {_MOST_NAMES:,} segments")
    if any(s.type == _PT_LOAD and s.size and s.offset + s.size > window.size for s in segments):
        raise DamageError("it is truncated: a segment lies past the end of the file")
    file = _File(window, order, bits, segments)
    by_type = {segment.type: segment for segment in segments if segment.size}
    dynamic = by_type.get(_PT_DYNAMIC)
    # In the file's own order, so that the window need not go back.
    sections_first = dynamic is None or sections_at < dynamic.offset
    sections = _read_sections(file, sections_at, count, names) if sections_first else None
    tags = _read_dynamic(file, dynamic) if dynamic else {}
    interpreter = window.string(by_type[_PT_INTERP].offset) if _PT_INTERP in by_type else ""
    kind = _kind(file_type, tags, interpreter)
    image = Image(
        architecture=architecture,
        kind=kind,
        system=system,
        interpreter=interpreter,
        is_flat=True,
        has_executable_stack=_has_executable_stack(segments, architecture),
        largest_page=_largest_page(segments),
    )
    if _DT_STRTAB in tags:
        image = _with_links(image, file, tags, sections[1] if sections else None)
    debug_size, _ = sections or _read_sections(file, sections_at, count, names)
    return (replace(image, debug_size=debug_size),)


def _has_executable_stack(segments: list[_Segment], architecture: str) -> bool:
    stacks = [segment.flags for segment in segments if segment.type == _PT_GNU_STACK]
    # On x86, glibc takes a file that does not say for one that needs it.
    return bool(stacks[-1] & _PF_X) if stacks else architecture in ("x86_64", "i686")


def _largest_page(segments: list[_Segment]) -> int:
    """A segment can be mapped only if its offset and its address are alike within a page."""
    shifts = [s.address - s.offset for s in segments if s.type == _PT_LOAD]
    return min((shift & -shift for shift in shifts if shift), default=Image.largest_page)


def _kind(file_type: int, tags: dict[int, list[int]], interpreter: str) -> Kind:
    if file_type == _ET_EXEC or tags.get(_DT_FLAGS_1, [0])[-1] & _DF_1_PIE:
        return "program"
    # A file of split debug data keeps the type of its library, and has no dynamic section.
    if file_type != _ET_DYN or not tags:
        return "other"
    return "program" if interpreter and _DT_SONAME not in tags else "library"


def _read_dynamic(file: _File, segment: _Segment) -> dict[int, list[int]]:
    layout = file.order + ("QQ" if file.bits == 64 else "II")
    tags = defaultdict(list)
    count = min(segment.size // struct.calcsize(layout), _MOST_NAMES)
    for tag, value in file.window.table(layout, segment.offset, count):
        if not tag:
            break
        tags[tag].append(value)
    return dict(tags)


def _read_sections(file: _File, at: int, count: int, names_index: int) -> tuple[int, int | None]:
    """Return the size of the debug sections and of the dynamic symbol table."""
    layout = file.order + ("II16xQQ24x" if file.bits == 64 else "II8xII16x")
    # The loader never reads sections, so a packer or a stripper may leave nonsense here.
    if not at or names_index >= count or at + count * struct.calcsize(layout) > file.window.size:
        return 0, None
    sections = file.window.table(layout, at, count)
    _, _, names_at, names_size = sections[names_index]
    if names_at + names_size > file.window.size or names_size > limits.TABLE_BYTES:
        return 0, None
    names = file.window.read(names_at, names_size)
    debug_size = sum(
        size
        for name, kind, _, size in sections
        if kind != _SHT_NOBITS and text_at(names, name).startswith((".debug_", ".zdebug_"))
    )
    return debug_size, next((size for _, kind, _, size in sections if kind == _SHT_DYNSYM), None)


def _with_links(
    image: Image, file: _File, tags: dict[int, list[int]], symbols_size: int | None
) -> Image:
    start = file.offset(tags[_DT_STRTAB][-1])
    strings = range(start, min(start + tags.get(_DT_STRSZ, [0])[-1], file.window.size))

    def texts(tag: int) -> tuple[str, ...]:
        return tuple(file.window.string(start + offset) for offset in tags.get(tag, ()))

    def folders(tag: int) -> tuple[str, ...]:
        return tuple(folder for text in texts(tag)[-1:] if text for folder in text.split(":"))

    symbols, imported_rows = _read_symbols(file, tags, symbols_size)
    symbols.read_names(file.window, strings)
    unversioned = symbols.imports
    if _DT_VERSYM in tags:
        column = file.window.read(file.offset(tags[_DT_VERSYM][-1]), 2 * len(imported_rows))
        indices = compress(numbers("H", column, file.order), imported_rows)
        unversioned = list(compress(symbols.imports, (index < 2 for index in indices)))
    versions = _read_versions(file, tags[_DT_VERNEED][-1], start) if _DT_VERNEED in tags else ()
    return replace(
        image,
        soname="".join(texts(_DT_SONAME)[-1:]),
        needed=tuple(dict.fromkeys(texts(_DT_NEEDED))),
        rpath=folders(_DT_RPATH),
        runpath=folders(_DT_RUNPATH),
        symbol_versions=versions,
        minimum_os=_newest_glibc(versions),
        imports=c_names(symbols.imports),
        exports=frozenset(symbols.exports),
        undefined=by_library(("", name) for name in unversioned),
        defined=symbols.defined,
    )


def _read_versions(file: _File, address: int, strings: int) -> tuple[tuple[str, str], ...]:
    window = file.window
    pairs = []
    at = file.offset(address)
    budget = _MOST_NAMES
    while budget > 0:
        count, library, first, following = window.unpack(file.order + "2xHIII", at)
        budget -= count + 1
        entry = at + first
        for _ in range(count if budget > 0 else 0):
            flags, name, step = window.unpack(file.order + "4xH2xII", entry)
            if not flags & _VER_FLG_WEAK:
                pairs.append((window.string(strings + library), window.string(strings + name)))
            entry += step
        if not following and budget > 0:
            return tuple(dict.fromkeys(pairs))
        at += following
    raise DamageError(f"it needs over {_MOST_NAMES:,} symbol versions")


def _newest_glibc(versions: tuple[tuple[str, str], ...]) -> tuple[int, ...] | None:
    matches = (
        re.match(r"GLIBC_(\d{1,4})\.(\d{1,4})", version)
        for library, version in versions
        # On aarch64, libgcc_s has a version GLIBC_2.0 of its own.
        if not library.startswith("libgcc_s")
    )
    return max(((int(match[1]), int(match[2])) for match in matches if match), default=None)


def _read_symbols(
    file: _File, tags: dict[int, list[int]], size: int | None
) -> tuple[Symbols, bytes]:
    """Also return the column that selects the imported rows."""
    symbols, rows = Symbols(), b""
    if _DT_SYMTAB not in tags:
        return symbols, rows
    row_size, info_at, section_at = (24, 4, 6) if file.bits == 64 else (16, 12, 14)
    count = size // row_size if size else _count_symbols(file, tags)
    for block in blocks(file.window, file.offset(tags[_DT_SYMTAB][-1]), count, row_size):
        info = block[info_at::row_size]
        halves = (block[at::row_size].translate(_ZERO) for at in (section_at, section_at + 1))
        undefined = both(*halves)
        defined = undefined.translate(_ZERO)
        imported = both(undefined, info.translate(_GLOBAL))
        symbols.add(block, file.order, imported, exported=both(defined, info.translate(_VISIBLE)))
        rows += imported
    return symbols, rows


def _count_symbols(file: _File, tags: dict[int, list[int]]) -> int:
    window, order = file.window, file.order
    if _DT_GNU_HASH not in tags:
        if _DT_HASH not in tags:
            return 0
        # Of the machines with wheels, only s390x is 64-bit and big-endian with wide hash words.
        narrow, second = window.unpack(order + "II", file.offset(tags[_DT_HASH][-1]))
        if file.bits == 64 and order == ">" and not narrow:
            second = window.unpack(">8xQ", file.offset(tags[_DT_HASH][-1]))[0]
        return int(second)
    at = file.offset(tags[_DT_GNU_HASH][-1])
    bucket_count, first, bloom_count = window.unpack(order + "III", at)
    at += 16 + bloom_count * file.bits // 8
    buckets = struct.iter_unpack(order + "I", window.read(at, 4 * bucket_count))
    last: int = max(buckets, default=(0,))[0]
    if last < first or not last:
        return int(first)
    chains = at + 4 * bucket_count - 4 * first
    for index in range(last, last + _MOST_NAMES):
        if window.unpack(order + "I", chains + 4 * index)[0] & 1:
            return index + 1
    raise DamageError("a chain of its symbol hash table has no end")
