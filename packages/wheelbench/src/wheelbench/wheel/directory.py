"""The central directory of a zip archive.

zipfile is not used: it hides the disagreements that a verifier has to report, and has no limits.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import BinaryIO

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError, Fault

UTF8_FLAG = 0x800
ZIP64_MARK = 0xFFFFFFFF
ZIP64_FIELD = 0x0001
_UNICODE_PATH_FIELD = 0x7075
_NEWEST_VERSION = 63
_END = struct.Struct("<4sHHHHIIH")
_LOCATOR = struct.Struct("<4sIQI")
_END64 = struct.Struct("<4sQ4xIIQQQQ")
_HEADER = struct.Struct("<4s2xBxHH4xIIIHHH4xII")


@dataclass(slots=True)
class ZipEntry:
    """What the directory says of a member. It must fit between `offset` and `end`."""

    name: str
    flags: int
    method: int
    crc: int
    compressed_size: int
    size: int
    mode: int
    offset: int
    end: int = 0


@dataclass(frozen=True)
class _Extent:
    start: int
    size: int
    count: int
    # How far data before the archive has moved everything.
    shift: int


def read_directory(file: BinaryIO, size: int) -> tuple[list[ZipEntry], list[Fault]]:
    """Return the entries in the order of their data, and the damage that reading survived."""
    faults: list[Fault] = []
    extent = _find_directory(file, size, faults)
    if extent.size > limits.DIRECTORY_BYTES:
        raise DamageError(f"the directory is over {limits.DIRECTORY_BYTES:,} bytes", "limit")
    entries = sorted(_entries(file, extent, faults), key=attrgetter("offset"))
    if len(entries) != extent.count:
        detail = f"the end record counts {extent.count} entries, the directory has {len(entries)}"
        faults.append(Fault("layout", "", detail))
    end = extent.start
    for entry in reversed(entries):
        entry.end = end
        end = min(entry.offset, end)
    if end:
        faults.append(Fault("layout", "", f"{end:,} bytes come before the first member"))
    inflated = sum(entry.size for entry in entries)
    allowed = max(limits.INFLATED_BYTES, limits.EXPANSION * size)
    if inflated > allowed:
        detail = f"{size:,} bytes would inflate to {inflated:,}, over the limit of {allowed:,}"
        raise DamageError(detail, "limit")
    return entries, faults


def extra_fields(extra: bytes) -> dict[int, bytes]:
    """Split a header's extra data by the fields' identifiers."""
    fields: dict[int, bytes] = {}
    at = 0
    while at + 4 <= len(extra):
        identifier, length = struct.unpack_from("<HH", extra, at)
        at += 4 + length
        if at > len(extra):
            raise DamageError("an extra field runs past its header", "header")
        if identifier in fields and identifier in (ZIP64_FIELD, _UNICODE_PATH_FIELD):
            raise DamageError(f"a header has the extra field {identifier:#06x} twice", "header")
        fields[identifier] = extra[at - length : at]
    return fields


def widen(values: tuple[int, ...], field: bytes) -> list[int]:
    """Replace each value that overflowed 32 bits by the next one of a zip64 field."""
    widened = []
    for value in values:
        if value == ZIP64_MARK and len(field) >= 8:
            value, field = int.from_bytes(field[:8], "little"), field[8:]
        widened.append(value)
    return widened


def _find_directory(file: BinaryIO, size: int, faults: list[Fault]) -> _Extent:
    tail_start = file.seek(max(0, size - _END.size - 0xFFFF))
    tail = file.read()
    at = tail.rfind(b"PK\5\6", 0, max(0, len(tail) - _END.size + 4))
    if at < 0:
        file.seek(0)
        if file.read(4) == b"PK\3\4":
            raise DamageError("the archive is truncated: its end record is missing")
        raise DamageError("the file is not a zip archive" if size else "the file is empty")
    _, disk, _, _, count, length, start, comment = _END.unpack_from(tail, at)
    surplus = len(tail) - at - _END.size - comment
    if surplus > 0:
        faults.append(Fault("layout", "", f"{surplus:,} bytes follow the end of the archive"))
    elif surplus < 0:
        faults.append(Fault("layout", "", "the archive is truncated within its comment"))
    end = tail_start + at
    wide = _read_end64(file, end)
    if wide:
        narrow = (count, length, start)
        end, disk, count, length, start = wide
        for short, long in zip(narrow, wide[2:], strict=True):
            if short not in (long, 0xFFFF, ZIP64_MARK):
                faults.append(Fault("layout", "", "the zip64 and plain end records disagree"))
                break
    if disk:
        raise DamageError("the archive is one part of several")
    if count > limits.ENTRIES:
        raise DamageError(f"{count:,} entries are over the limit of {limits.ENTRIES:,}", "limit")
    if start + length > end:
        raise DamageError("the archive is truncated: its directory would lie past its end")
    return _Extent(end - length, length, count, end - length - start)


def _read_end64(file: BinaryIO, end: int) -> tuple[int, int, int, int, int] | None:
    locator = end - _LOCATOR.size
    if locator < _END64.size:
        return None
    file.seek(locator)
    signature, first_disk, stated, disks = _LOCATOR.unpack(file.read(_LOCATOR.size))
    if signature != b"PK\6\7":
        return None
    if first_disk or disks > 1:
        raise DamageError("the archive is one part of several")
    nearest = locator - _END64.size
    for at in (min(stated, nearest), nearest):
        file.seek(at)
        signature, _, disk, _, _, count, length, start = _END64.unpack(file.read(_END64.size))
        if signature == b"PK\6\6":
            return at, disk, count, length, start
    raise DamageError("the zip64 end record is missing")


def _entries(file: BinaryIO, extent: _Extent, faults: list[Fault]) -> Iterator[ZipEntry]:
    file.seek(extent.start)
    left = extent.size
    modes: dict[int, int] = {}
    for _ in range(limits.ENTRIES + 1):
        if not left:
            return
        header = file.read(_HEADER.size)
        if left < _HEADER.size or header[:4] != b"PK\1\2":
            raise DamageError("the directory holds something that is no entry")
        fields = _HEADER.unpack(header)
        version, flags, method, crc, compressed, size = fields[1:7]
        name_length, extra_length, comment_length, attributes, offset = fields[7:]
        rest = file.read(name_length + extra_length + comment_length)
        left -= _HEADER.size + name_length + extra_length + comment_length
        if left < 0:
            raise DamageError("the directory's last entry is cut short")
        name = _decode(rest[:name_length], flags)
        if version > _NEWEST_VERSION:
            detail = f"it asks for version {version / 10} of the zip format, which pip refuses"
            faults.append(Fault("header", name, detail))
        if extra_length:
            extra = extra_fields(rest[name_length : name_length + extra_length])
            size, compressed, offset = widen(
                (size, compressed, offset), extra.get(ZIP64_FIELD, b"")
            )
            alias = extra.get(_UNICODE_PATH_FIELD, b"")[5:].decode(errors="replace")
            if alias and alias != name:
                faults.append(Fault("header", name, f"an extra field renames it to {alias!r}"))
        # Equal modes share one object, which counts with 200,000 entries.
        mode = modes.setdefault(attributes, attributes >> 16)
        yield ZipEntry(name, flags, method, crc, compressed, size, mode, offset + extent.shift)
    raise DamageError(f"the entries are over the limit of {limits.ENTRIES:,}", "limit")


def _decode(name: bytes, flags: int) -> str:
    try:
        return name.decode("utf-8" if flags & UTF8_FLAG or name.isascii() else "cp437")
    except UnicodeDecodeError as error:
        raise DamageError(f"the name {name[:120]!r} is marked as UTF-8, but is not") from error
