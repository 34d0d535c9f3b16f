"""The header before a member's data and the descriptor after it, held against the directory."""

import struct
from typing import BinaryIO

from wheelbench.wheel.directory import UTF8_FLAG, ZIP64_FIELD, ZipEntry, extra_fields, widen
from wheelbench.wheel.faults import DamageError, Fault

_HEADER = struct.Struct("<4s2xHH4xIIIHH")
# Encrypted, a patch, and strongly encrypted.
_UNREADABLE_FLAGS = 0x1 | 0x20 | 0x40
_DESCRIPTOR_FLAG = 0x8
_DESCRIPTORS = (struct.Struct("<III"), struct.Struct("<IQQ"))
_LONGEST_DESCRIPTOR = 24


def locate_data(file: BinaryIO, entry: ZipEntry, faults: list[Fault]) -> int:
    """Return where an entry's data starts, and add each disagreement to `faults`."""
    if entry.offset + _HEADER.size > entry.end:
        raise DamageError("it overlaps another member or the directory", "layout")
    file.seek(entry.offset)
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or header[:4] != b"PK\3\4":
        raise DamageError("no local header lies where the directory says", "header")
    _, flags, method, crc, compressed, size, name_length, extra_length = _HEADER.unpack(header)
    start: int = entry.offset + _HEADER.size + name_length + extra_length
    gap = entry.end - start - entry.compressed_size
    if gap < 0:
        raise DamageError("it overlaps another member or the directory", "layout")
    if (flags | entry.flags) & _UNREADABLE_FLAGS:
        raise DamageError("it is encrypted, or a patch to another file", "data")
    raw = file.read(name_length)
    name = raw.decode("utf-8" if flags & UTF8_FLAG or raw.isascii() else "cp437", "replace")
    if extra_length:
        wide = extra_fields(file.read(extra_length)).get(ZIP64_FIELD, b"")
        size, compressed = widen((size, compressed), wide)
    if flags & _DESCRIPTOR_FLAG:
        # A streaming writer leaves at zero what it does not know yet.
        crc, size = crc or entry.crc, size or entry.size
        compressed = compressed or entry.compressed_size
        file.seek(start + entry.compressed_size)
        if not _describes(file.read(min(gap, _LONGEST_DESCRIPTOR + 1)), entry):
            detail = "its data descriptor is missing or disagrees with the directory"
            faults.append(Fault("header", entry.name, detail))
    elif gap:
        faults.append(Fault("layout", entry.name, f"{gap:,} bytes after it belong to no member"))
    local = (name, method, crc, compressed, size)
    central = (entry.name, entry.method, entry.crc, entry.compressed_size, entry.size)
    if local != central:
        faults.append(Fault("header", entry.name, _differences(local, central)))
    return start


def _describes(descriptor: bytes, entry: ZipEntry) -> bool:
    expected = (entry.crc, entry.compressed_size, entry.size)
    return any(
        len(fields) == layout.size and layout.unpack(fields) == expected
        for fields in (descriptor, descriptor.removeprefix(b"PK\7\10"))
        for layout in _DESCRIPTORS
    )


def _differences(local: tuple[object, ...], central: tuple[object, ...]) -> str:
    labels = ("name", "compression method", "CRC-32", "compressed size", "size")
    return "; ".join(
        f"its local header gives the {label} {ours!r}, the directory {theirs!r}"
        for label, ours, theirs in zip(labels, local, central, strict=True)
        if ours != theirs
    )
