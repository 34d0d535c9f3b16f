"""Mach-O headers, thin and fat. macholib wants a file on disk, and reads every symbol."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

from wheelbench.platforms.table import machine_names
from wheelbench.wheel import limits
from wheelbench.wheel.binary import Image, Kind
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.signature import signature_problem
from wheelbench.wheel.symbols import Symbols, blocks, both, by_library, c_names, selector
from wheelbench.wheel.window import Window, text_at

# The byte order and the size of the header, by the first four bytes.
THIN = {
    b"\xcf\xfa\xed\xfe": ("<", 32),
    b"\xce\xfa\xed\xfe": ("<", 28),
    b"\xfe\xed\xfa\xcf": (">", 32),
    b"\xfe\xed\xfa\xce": (">", 28),
}
FAT = {b"\xca\xfe\xba\xbe": ">8xII4x", b"\xca\xfe\xba\xbf": ">8xQQ8x"}
# A Java class has the same magic, and then its version, which is 45 or more.
MOST_SLICES = 30

_ARCHITECTURES = {7: "i386", 12: "arm", 18: "ppc", 0x01000012: "ppc64", **machine_names("Mach-O")}
_KINDS: dict[int, Kind] = {2: "program", 6: "library", 8: "library"}
_PLATFORMS = {1: "macos", 2: "ios", 3: "tvos", 4: "watchos", 6: "maccatalyst", 7: "ios-simulator"}
_VERSION_COMMANDS = {0x24: "macos", 0x25: "ios", 0x2F: "tvos", 0x30: "watchos"}
_LC_SYMTAB, _LC_DYSYMTAB, _LC_ID_DYLIB, _LC_BUILD_VERSION = 0x2, 0xB, 0xD, 0x32
_LC_RPATH, _LC_REEXPORT_DYLIB, _LC_CODE_SIGNATURE = 0x8000001C, 0x8000001F, 0x1D
_NEEDED_COMMANDS = (0xC, _LC_REEXPORT_DYLIB, 0x80000023)
_OPTIONAL_COMMANDS = (0x80000018, 0x20)
# No command has this number. It holds those of both kinds, in the order that symbols count them.
_LIBRARY_COMMANDS = -1
_MH_TWOLEVEL = 0x80
_SEGMENT_COMMANDS = {0x1: "8x16s8xII", 0x19: "8x16s16xQQ"}
# The types of external symbols: undefined; and absolute, indirect or in a section.
_UNDEFINED, _DEFINED = selector(0x01), selector(0x03, 0x0B, 0x0F)
_N_WEAK_REF = 0x40
_NOT_WEAK = selector(*(flags for flags in range(256) if not flags & _N_WEAK_REF))

_Commands = dict[int, list[bytes]]


def read_macho(window: Window) -> tuple[Image, ...]:
    """Return one image for each architecture."""
    magic, count = window.unpack(">4sI", 0)
    if magic not in FAT:
        return (_read_image(window, range(window.size)),)
    slices = sorted(window.table(FAT[magic], 8, count))
    if any(start + size > window.size for start, size in slices):
        raise DamageError("it is truncated: a slice lies past the end of the file")
    return tuple(
        _read_image(window, range(start, start + size))
        for start, size in slices
        # A fat static library holds archives, which no loader maps.
        if window.read(start, 7) != b"!<arch>"
    )


def _read_image(window: Window, extent: range) -> Image:
    magic = window.read(extent.start, 4)
    if magic not in THIN:
        raise DamageError("a slice of the fat file is not Mach-O")
    order, header_size = THIN[magic]
    cpu, file_type, count, size, flags = window.unpack(order + "4xI4xIIII", extent.start)
    commands = _split_commands(window.read(extent.start + header_size, size), count, order)

    def texts(*kinds: int) -> tuple[str, ...]:
        found = (command for kind in kinds for command in commands[kind])
        return tuple(text_at(item, struct.unpack_from(order + "8xI", item)[0]) for item in found)

    kind = _KINDS.get(file_type, "other")
    debug_size = 0
    for name, start, length in _segments(commands, order):
        if kind != "other" and start + length > len(extent):
            raise DamageError("it is truncated: a segment lies past the end of the file")
        if name == "__DWARF":
            debug_size += length
    architecture = _ARCHITECTURES.get(cpu, f"CPU type {cpu:#x}")
    system, minimum_os = _read_platform(commands, order, architecture)
    symbols, ordinals = Symbols(), b""
    if kind != "other" and commands[_LC_SYMTAB]:
        row_size = 16 if header_size == 32 else 12
        symbols, ordinals = _read_symbols(window, extent.start, commands, order, row_size)
    is_flat = not flags & _MH_TWOLEVEL
    libraries = {} if is_flat else dict(enumerate(texts(_LIBRARY_COMMANDS), 1))
    origins = (libraries.get(ordinal, "") for ordinal in ordinals)
    must_be_signed = (system, architecture) == ("macos", "arm64") and kind != "other"
    return Image(
        architecture=architecture,
        kind=kind,
        system=system,
        soname="".join(texts(_LC_ID_DYLIB)[:1]),
        needed=texts(*_NEEDED_COMMANDS),
        optional=texts(*_OPTIONAL_COMMANDS),
        rpath=texts(_LC_RPATH),
        minimum_os=minimum_os,
        imports=c_names(symbols.imports),
        exports=frozenset(symbols.exports),
        undefined=by_library(zip(origins, symbols.imports, strict=True)),
        defined=symbols.defined,
        is_flat=is_flat,
        reexports=bool(commands[_LC_REEXPORT_DYLIB]),
        signature_problem=_check_signature(window, extent, commands) if must_be_signed else "",
        debug_size=debug_size,
    )


def _check_signature(window: Window, extent: range, commands: _Commands) -> str:
    for command in commands[_LC_CODE_SIGNATURE]:
        return signature_problem(window, extent, *struct.unpack_from("<8xII", command))
    return "it has no code signature"


def _split_commands(data: bytes, count: int, order: str) -> _Commands:
    if count > limits.NAMES // 16:
        raise DamageError(f"it has over {limits.NAMES // 16:,} load commands")
    commands: _Commands = defaultdict(list)
    at = 0
    for _ in range(count):
        kind, size = struct.unpack_from(order + "II", data, at)
        if size < 8 or at + size > len(data):
            raise DamageError("a load command has an impossible size")
        commands[kind].append(data[at : at + size])
        if kind in _NEEDED_COMMANDS + _OPTIONAL_COMMANDS:
            commands[_LIBRARY_COMMANDS].append(commands[kind][-1])
        at += size
    return commands


def _segments(commands: _Commands, order: str) -> Iterator[tuple[str, int, int]]:
    for kind, layout in _SEGMENT_COMMANDS.items():
        for command in commands[kind]:
            name, start, length = struct.unpack_from(order + layout, command)
            yield text_at(name, 0), start, length


def _read_platform(
    commands: _Commands, order: str, architecture: str
) -> tuple[str, tuple[int, ...] | None]:
    stated = sorted(struct.unpack_from(order + "8xII", c) for c in commands[_LC_BUILD_VERSION])
    if stated:
        platform, version = stated[0]
        return _PLATFORMS.get(platform, f"Apple platform {platform}"), _version(version)
    for kind, system in _VERSION_COMMANDS.items():
        for command in commands[kind]:
            # The old command has no word for the simulator, which alone runs iOS on Intel.
            simulated = system == "ios" and architecture in ("i386", "x86_64")
            version = struct.unpack_from(order + "8xI", command)[0]
            return "ios-simulator" if simulated else system, _version(version)
    return "macos", None


def _version(packed: int) -> tuple[int, int]:
    return packed >> 16, packed >> 8 & 0xFF


def _read_symbols(
    window: Window, base: int, commands: _Commands, order: str, row_size: int
) -> tuple[Symbols, bytes]:
    """Also return the number of each import's library."""
    table, count, strings, size = struct.unpack_from(order + "8xIIII", commands[_LC_SYMTAB][0])
    first = 0
    # Local symbols come first, and are most of the table.
    for command in commands[_LC_DYSYMTAB][:1]:
        local_start, local_count = struct.unpack_from(order + "8xII", command)
        first = min(local_count, count) if not local_start else 0
    symbols, ordinals = Symbols(), b""
    flags_at, ordinal_at = (6, 7) if order == "<" else (7, 6)
    for block in blocks(window, base + table + first * row_size, count - first, row_size):
        types, flags = block[4::row_size], block[flags_at::row_size]
        imported = both(types.translate(_UNDEFINED), flags.translate(_NOT_WEAK))
        symbols.add(block, order, imported, exported=types.translate(_DEFINED))
        ordinals += bytes(compress(block[ordinal_at::row_size], imported))
    # Each name starts with an underscore, except that of dyld's own function.
    symbols.read_names(window, range(base + strings, base + strings + size), skip=1)
    symbols.imports = ["" if name == "yld_stub_binder" else name for name in symbols.imports]
    return symbols, ordinals
